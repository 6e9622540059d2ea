//! What must hold for any spec, tried on generated ones. A case's number is its seed, so every run tries the same.

mod admitted;
mod changed;
mod converted;
mod mistakes;
mod specs;
mod user;

use appstack_tests::in_parallel;

/// A case mostly waits for the servers, but more at once would only queue up in them.
const AT_ONCE: usize = 4;

/// Runs every case, and fails the test with all that found a fault.
fn run_cases<T: Send>(count: u8, case: impl Fn(u8) -> Result<T, String> + Sync) -> Vec<T> {
    let outcomes =
        in_parallel(AT_ONCE, 0..count, |number| case(number).map_err(|fault| format!("case {number}: {fault}")));
    let faults: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err().cloned()).collect();
    assert!(faults.is_empty(), "{} of {count} cases failed:\n\n{}", faults.len(), faults.join("\n\n"));
    outcomes.into_iter().flatten().collect()
}
