//! Waiting for what cannot be watched.

use std::thread::sleep;
use std::time::{Duration, Instant};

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
