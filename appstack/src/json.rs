//! Serialization of API types, which cannot fail: their maps have string keys.
#![expect(clippy::expect_used, reason = "only a map with other keys fails to serialize")]

use serde::Serialize;
use serde_json::Value;

pub fn to_value(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("API types serialize")
}

pub fn to_string(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("API types serialize")
}
