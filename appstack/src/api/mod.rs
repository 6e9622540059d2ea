//! The types that users read and write. Their doc comments are what `kubectl explain` prints.

pub mod autoscaling;
mod embedded;
pub mod keys;
pub mod spec;
pub mod status;
