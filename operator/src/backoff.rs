//! How long to wait after failing several times in a row.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(100);
/// Short enough that work resumes soon after an outage of any length.
pub const LONGEST: Duration = Duration::from_secs(12);

/// After a 429 whose `Retry-After` is not known. It is the least that the API server asks for.
pub const WHEN_THROTTLED: Duration = Duration::from_secs(1);

/// Doubles with each failure. Up to half is taken off at random, so that what failed together does not retry together.
pub fn delay(earlier_failures: u32) -> Duration {
    FIRST.saturating_mul(2_u32.saturating_pow(earlier_failures)).min(LONGEST).mul_f32(1.0 - fastrand::f32() / 2.0)
}
