//! Long pauses of the API server, with the Lease's default timings.

use std::time::Duration;

use anyhow::Result;
use appstack_tests::chaos::rollbacks_after_pauses;

pub fn run() -> Result<()> {
    let times = rollbacks_after_pauses(3, Duration::from_mins(1), &[])?;
    println!("No operator exited. From the end of each pause to the rollback: {times:.1?}");
    Ok(())
}
