//! Short fingerprints of JSON values.

use std::{fmt, num::ParseIntError, str::FromStr};

use serde::Serialize;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use sha2::{Digest as _, Sha256};

/// The first 64 bits of the SHA-256 of a value's JSON. Digests are stored, so the method must never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr)]
pub struct Digest(u64);

impl Digest {
    pub fn of(value: &impl Serialize) -> Self {
        let hash = Sha256::digest(crate::json::to_string(value));
        Self(hash.iter().take(size_of::<u64>()).fold(0, |bits, byte| bits << 8 | u64::from(*byte)))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for Digest {
    type Err = ParseIntError;

    fn from_str(hex: &str) -> Result<Self, Self::Err> {
        u64::from_str_radix(hex, 16).map(Self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Also fails if a dependency makes `serde_json` keep keys in the order of insertion.
    #[test]
    fn a_digest_is_the_start_of_the_sha256_of_json_with_sorted_keys() {
        let digest = Digest::of(&json!({"b": 2, "a": 1}));
        assert_eq!(digest.to_string(), "43258cff783fe703");
        assert_eq!("43258cff783fe703".parse(), Ok(digest));
    }
}
