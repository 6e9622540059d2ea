//! Runs each scenario undisturbed, then under faults, and compares where it ends and the way there.

pub mod backup;
mod fault;
mod proxy;
mod rewriter;
mod rig;
mod scenario;
mod story;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

pub use self::fault::{Fault, Refusal};
pub use self::rewriter::Rewriter;
pub use self::rig::Rig;
pub use self::scenario::Scenario;
use self::story::{Ending, Way, Witness};
use crate::wait;

/// From the end of a fault.
pub const CONVERGES_WITHIN: Duration = Duration::from_secs(30);

/// A scenario with no fault.
pub struct Baseline {
    pub scenario: Scenario,
    /// How many writes the operator made.
    pub writes: usize,
    ending: Ending,
    way: Way,
}

impl Baseline {
    pub fn of(scenario: Scenario) -> Result<Self> {
        caught(|| {
            let (rig, witness) = begin(scenario, Fault::None);
            scenario.wait_for_end(&rig);
            rig.settle();
            let way = witness.way()?;
            Ok(Self { scenario, writes: rig.proxy.writes(), ending: Ending::of(&rig), way })
        })
    }

    /// Fails if the run diverges. Says whether the fault struck: with fewer status writes, a late one does not.
    pub fn compare(&self, fault: Fault) -> Result<bool> {
        caught(|| {
            let (rig, witness) = begin(self.scenario, fault);
            // Polled, to learn when it was reached. The limit on that is checked below.
            let mut ending = Ending::default();
            let has_ended = wait::poll_within(wait::PATIENCE + fault.duration(), || {
                ending = Ending::of(&rig);
                (ending == self.ending).then_some(())
            });
            ensure!(has_ended.is_some(), "it ended otherwise: {}", self.ending.difference(&ending));
            if let Some(took) = rig.proxy.since_recovery() {
                ensure!(took <= CONVERGES_WITHIN, "it converged {took:?} after the API server was back");
            }

            // Whatever the fault held back arrives now, and must change nothing.
            rig.settle();
            rig.proxy.check_restraint()?;
            let ending = Ending::of(&rig);
            ensure!(ending == self.ending, "it moved on: {}", self.ending.difference(&ending));
            witness.way()?.keeps_to(&self.way)?;
            Ok(rig.proxy.has_struck())
        })
    }
}

fn begin(scenario: Scenario, fault: Fault) -> (Rig, Witness) {
    let rig = Rig::new();
    scenario.prepare(&rig);
    rig.settle();
    let witness = Witness::start(&rig);
    rig.proxy.arm(fault);
    scenario.act(&rig);
    (rig, witness)
}

/// A sandbox fails by panicking, also when the status invariants do not hold.
fn caught<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        Err(anyhow!("{}", panic.downcast_ref::<String>().map_or("it panicked", String::as_str)))
    })
}
