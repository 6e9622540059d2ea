//! Waiting for what cannot be watched.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

/// How long any one wait may take. It only bounds a failure, so it allows for a very busy machine.
pub const PATIENCE: Duration = Duration::from_secs(90);

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// Calls `probe` until it gives a value, and fails the test if it never does.
#[track_caller]
pub fn eventually<T>(what: &str, probe: impl FnMut() -> Option<T>) -> T {
    eventually_within(PATIENCE, what, probe)
}

/// For what is meant to take longer than [`PATIENCE`].
#[track_caller]
pub fn eventually_within<T>(limit: Duration, what: &str, probe: impl FnMut() -> Option<T>) -> T {
    let Some(value) = poll_within(limit, probe) else { panic!("waited {limit:?} in vain for: {what}") };
    value
}

/// For a condition with several parts, so that a failure says which was not met.
#[track_caller]
pub fn eventually_ok<T>(what: &str, attempt: impl FnMut() -> Result<T>) -> T {
    match retry(attempt) {
        Ok(value) => value,
        Err(error) => panic!("waited {PATIENCE:?} in vain for: {what}: {error:#}"),
    }
}

/// The first success, or else the last failure.
pub(crate) fn retry<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut failure = anyhow!("there was no time to try");
    poll(|| attempt().map_err(|error| failure = error).ok()).ok_or(failure)
}

pub(crate) fn poll<T>(probe: impl FnMut() -> Option<T>) -> Option<T> {
    poll_within(PATIENCE, probe)
}

pub(crate) fn poll_within<T>(limit: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + limit;
    let mut pause = FIRST_PAUSE;
    while Instant::now() < deadline {
        if let Some(value) = probe() {
            return Some(value);
        }
        sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
    None
}
