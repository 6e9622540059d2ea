//! Decides the next step of a release: opening an attempt, or judging the open one. Each step is one write of one
//! revision, and the children are then planned from what is stored. So a crash between writes changes no outcome.

mod adopt;
mod dependencies;
mod judge;
mod open;
mod pre_deploy;
#[cfg(test)]
mod tests;

use appstack::{
    diagnosis::after,
    release::{Ledger, Revision, Source},
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use self::pre_deploy::Steps;
pub use self::{
    adopt::Predecessor,
    dependencies::{Peer, Peers},
    pre_deploy::Task,
};
use crate::observed::Observed;

/// One apply often writes a ConfigMap just before its stack, and should be one release.
const CONFIG_SETTLES_FOR: SignedDuration = SignedDuration::from_secs(5);

#[derive(Debug, Default)]
pub struct Release {
    pub step: Option<Step>,
    /// What is due for the `preDeploy` steps.
    pub task: Option<Task>,
    /// Why the spec has no attempt yet.
    pub wait: Option<Wait>,
    /// When to decide again, if nothing changes before then.
    pub wake_at: Option<Timestamp>,
}

#[derive(Debug)]
pub struct Step {
    /// As it is to be stored.
    pub revision: Revision,
    pub milestone: Milestone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Milestone {
    Adopted,
    Started,
    /// The spec wants the serving revision again.
    Resumed,
    /// The spec changed, and the pods that it renders did not.
    Respelled,
    Ready,
    Stable,
    Failed,
    RolledBack,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Wait {
    MissingConfig(Vec<String>),
    Settling(Vec<String>),
    Dependency { name: String, why: String },
    Cycle(String),
    StepRunning { step: String, job: String, is_outdated: bool },
    StepFailed(String),
}

impl Release {
    /// Whether its step is a verdict on an attempt that cannot be taken back.
    pub fn judges_attempt(&self) -> bool {
        self.step
            .as_ref()
            .is_some_and(|step| matches!(step.milestone, Milestone::Failed | Milestone::RolledBack | Milestone::Stable))
    }

    /// The same for a `preDeploy` step.
    pub fn condemns_step(&self, ledger: &Ledger) -> bool {
        matches!(&self.task, Some(Task::Stop(_)))
            || matches!(&self.task, Some(Task::Record(next)) if next.failed != ledger.failed)
    }

    /// Not while the config is in flux, nor for a release that may wait for long.
    pub fn needs_snapshots(&self) -> bool {
        matches!(self.wait, None | Some(Wait::StepRunning { is_outdated: false, .. }))
    }
}

impl Milestone {
    /// Whether the step is what makes the latest attempt stand for the spec.
    pub fn follows_the_spec(self) -> bool {
        matches!(self, Self::Adopted | Self::Started | Self::Resumed | Self::Respelled)
    }
}

pub fn decide(observed: &Observed, now: Timestamp) -> Release {
    let source = Source::of(&observed.stack, &observed.config_contents());
    if let Some(adoption) = adopt::step(observed, source, now) {
        return Release { step: Some(adoption), ..Release::default() };
    }
    let steps = Steps::of(observed, source);
    let (tending, tend_at) = steps.tend(now);
    let (opening, start, wait, settles_at) = if let Some((wait, settles_at)) = wait_for_config(observed, source, now) {
        (None, None, Some(wait), settles_at)
    } else {
        let opening = open::follow_spec(observed, source, now);
        let (wait, start) = gate(observed, &steps, opening.as_ref()).unzip();
        (opening.filter(|_| wait.is_none()), start.flatten(), wait, None)
    };
    // The open attempt runs its course, even while the next one waits.
    let (step, judge_at) = opening.map_or_else(|| judge::judge(observed, now), |opening| (Some(opening), None));
    Release {
        step,
        task: tending.or(start),
        wait,
        wake_at: [judge_at, tend_at, settles_at].into_iter().flatten().min(),
    }
}

/// What holds up the opening of an attempt, and the step to start meanwhile.
fn gate(observed: &Observed, steps: &Steps, opening: Option<&Step>) -> Option<(Wait, Option<Task>)> {
    let dependency = || dependencies::blocker(&observed.stack, &observed.peers).map(|wait| (wait, None));
    // Going back to what serves is never held up, unless it brings a step that has not run.
    let is_new = opening.is_some_and(|step| step.milestone == Milestone::Started);
    if !(steps.are_pending() || is_new) {
        return None;
    }
    match steps.advance() {
        // Dependencies hold up a step's start, and say nothing about one that runs or has failed.
        start @ Some((_, Some(_))) => dependency().or(start),
        None => dependency(),
        running_or_failed => running_or_failed,
    }
}

fn wait_for_config(observed: &Observed, source: Source, now: Timestamp) -> Option<(Wait, Option<Timestamp>)> {
    let missing: Vec<_> = observed
        .config
        .iter()
        .filter(|used| used.is_required && used.state.content.is_none())
        .map(|used| used.name.clone())
        .collect();
    if !missing.is_empty() {
        return Some((Wait::MissingConfig(missing), None));
    }
    let changed = observed.config_changed_alone(source);
    let settles_at = after(changed.iter().map(|used| used.state.seen_at).max()?, CONFIG_SETTLES_FOR);
    (now < settles_at)
        .then(|| (Wait::Settling(changed.iter().map(|used| used.name.clone()).collect()), Some(settles_at)))
}
