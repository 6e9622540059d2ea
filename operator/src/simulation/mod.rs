//! Drives the pure engine through seeded random histories, and checks the invariants after everything that happens.
//!
//! `event` makes up what users and pods do, `cluster` stands in for Kubernetes, and `operator` for the I/O of a pass.
//! `HISTORIES=5000 cargo test simulation` tries more, and `SEED=7` only that one.

mod cluster;
mod controllers;
mod event;
mod invariants;
mod operator;
mod pod;
mod user;
mod wiring;
mod world;

use std::{collections::BTreeSet, thread};

use anyhow::{Context, Result};
use appstack::status::ConditionType;
use fastrand::Rng;

use self::{cluster::Cluster, event::Event, invariants::Witness, operator::Operator, world::World};

const HISTORIES: u64 = 100;
/// Beyond those, the seeds that have shown a fault.
const TELLING_SEEDS: [u64; 1] = [187];
const EVENTS: usize = 20;

/// Returns the states that were reached.
fn play(events: &[Event]) -> Result<BTreeSet<String>> {
    let mut world = World { cluster: Cluster::new(), operator: Operator::default(), witness: Witness::default() };
    for event in events {
        let seconds = world.happen(*event);
        world.run_for(seconds).with_context(|| {
            let status = world.cluster.stack.condition(ConditionType::Ready).map(|it| (&it.reason, &it.message));
            format!("at {} s, with the status {status:?}", world.cluster.now)
        })?;
    }
    Ok(world.witness.reached)
}

/// A history that fails is first cut down to the events that it needs for that.
fn simulate(seed: u64) -> BTreeSet<String> {
    let mut events = Event::history(&mut Rng::with_seed(seed), EVENTS);
    play(&events).unwrap_or_else(|mut violation| {
        for index in (0..events.len()).rev() {
            let shorter = [&events[..index], &events[index + 1..]].concat();
            if let Err(still) = play(&shorter) {
                (events, violation) = (shorter, still);
            }
        }
        panic!(
            "seed {seed}, {violation:#}\n{}",
            events.iter().map(|it| format!("{it:?}")).collect::<Vec<_>>().join("\n")
        )
    })
}

#[test]
fn the_invariants_hold_throughout_any_history() {
    let number = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    if let Some(seed) = number("SEED") {
        simulate(seed);
        return;
    }
    let seeds = || (0..number("HISTORIES").unwrap_or(HISTORIES)).chain(TELLING_SEEDS);
    let cores = thread::available_parallelism().unwrap().get();
    let reached: BTreeSet<_> = thread::scope(|scope| {
        let share =
            |first| scope.spawn(move || seeds().skip(first).step_by(cores).flat_map(simulate).collect::<Vec<_>>());
        let shares: Vec<_> = (0..cores).map(share).collect();
        shares.into_iter().flat_map(|share| share.join().unwrap()).collect()
    });

    let kinds =
        "Started Resumed Amended CanaryAdvanced WorkersStarted Ready Tried Stable Failed RolledBack Watched Restarted";
    let reasons = "WaitingForConfig WaitingForDependency PreDeployRunning PreDeployFailed ChildRefused RolloutFailed \
                   CanaryRunning WaitingForApproval CheckFailed Aborted Suspended HistoryUnreadable CheckFailing TryingWayBack \
                   PostDeployFailed WayBackTaken";
    let missed: Vec<_> = kinds.split(' ').chain(reasons.split(' ')).filter(|it| !reached.contains(*it)).collect();
    assert!(missed.is_empty(), "no history reached {missed:?}");
}
