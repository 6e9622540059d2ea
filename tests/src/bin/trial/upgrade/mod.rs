//! An upgrade from the released version.
//!
//! The released operator makes plain [`stacks`], stacks with [`processes`], and [`canaries`]. The [`handover`] to
//! today's operator must disturb none of them, and that must then finish what was under way.

mod canaries;
mod drive;
mod handover;
mod processes;
mod stacks;

use std::collections::BTreeSet;
use std::path::{self, Path};

use anyhow::{Context, Result, ensure};
use appstack_tests::{Sandbox, paths};
use k8s_openapi::api::batch::v1::Job;
use kube::ResourceExt;

use self::handover::Handover;

pub fn run(released: &Path) -> Result<()> {
    let operator = path::absolute(released.join("appstack-operator"))?;
    ensure!(operator.is_file(), "{} does not exist; to have it built, run: make upgrade", operator.display());
    let sandbox = Sandbox::without_operator();

    println!("The released operator makes a stack in each state");
    sandbox.start_operator_from(&operator);
    stacks::populate(&sandbox);
    processes::populate(&sandbox);
    canaries::populate(&sandbox);

    println!("Today's operator takes over");
    let upgrade = Handover::to(&paths::built("appstack-operator")?, &sandbox);
    canaries::wait_for_checks(&sandbox);
    upgrade.check_workloads().and_then(|()| upgrade.check_verdicts()).context("the upgrade disturbed the stacks")?;

    println!("It finishes what was under way");
    finish(&sandbox)?;

    println!("An edit of one worker restarts nothing else");
    processes::edit_one_worker(&sandbox)?;

    println!("A new target port gets its probe");
    processes::change_a_target_port(&sandbox)?;

    // Dropping the sandbox checks the status invariants, which may still fail the test.
    drop(sandbox);
    println!("The upgrade test passed");
    Ok(())
}

fn finish(sandbox: &Sandbox) -> Result<()> {
    let jobs = sandbox.record::<Job>();
    let known: BTreeSet<_> = sandbox.list::<Job>().iter().map(ResourceExt::uid).collect();

    stacks::finish(sandbox);
    processes::finish(sandbox);
    canaries::finish(sandbox);

    sandbox.settle();
    let new: BTreeSet<_> =
        jobs.versions().iter().filter(|job| !known.contains(&job.uid())).map(ResourceExt::name_any).collect();
    ensure!(new.is_empty(), "a step or a check ran again, as {new:?}");
    Ok(())
}
