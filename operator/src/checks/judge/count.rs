//! What one side has answered.

use std::{collections::BTreeMap, ops::Add};

use appstack::status::Measure;

/// Fractions come from taking the operator's own requests out of a count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Count {
    pub requests: f64,
    pub bad: f64,
}

/// One side's part of a sample.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    pub all: Count,
    pub routes: BTreeMap<String, Count>,
    pub mean_seconds: Option<f64>,
}

impl Count {
    pub fn one(is_bad: bool) -> Self {
        Self { requests: 1.0, bad: is_bad.into() }
    }

    pub fn rate(self) -> f64 {
        self.bad / self.requests.max(1.0)
    }

    /// With `newer` added, and as much of itself forgotten as keeps the sum near `limit` requests.
    pub fn rolled(self, newer: Self, limit: f64) -> Self {
        let kept = ((limit - newer.requests) / self.requests.max(1.0)).clamp(0.0, 1.0);
        Self { requests: self.requests * kept, bad: self.bad * kept } + newer
    }

    pub fn measure(self, mean_seconds: Option<f64>) -> Measure {
        let whole = |number: f64| i64::from(whole(number));
        Measure {
            requests: Some(whole(self.requests)),
            bad: Some(whole(self.bad)),
            milliseconds: mean_seconds.map(|seconds| whole(seconds * 1000.0)),
            value: None,
        }
    }
}

impl Add for Count {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { requests: self.requests + other.requests, bad: self.bad + other.bad }
    }
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates, as it should")]
pub fn whole(number: f64) -> u32 {
    number.round() as u32
}
