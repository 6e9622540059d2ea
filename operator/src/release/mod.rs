//! Decides the next step of a release: opening an attempt, or judging the open one. Each step is one write of one
//! revision, and the children are then planned from what is stored. So a crash between writes changes no outcome.

mod dependencies;
mod judge;
mod open;
mod pre_deploy;
#[cfg(test)]
mod tests;

use appstack::{
    diagnosis::after,
    release::{Revision, Source},
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use self::pre_deploy::Steps;
pub use self::{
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
    /// Not while the config is in flux, nor for a release that may wait for long.
    pub fn needs_snapshots(&self) -> bool {
        matches!(self.wait, None | Some(Wait::StepRunning { is_outdated: false, .. }))
    }
}

impl Milestone {
    /// Whether the step is what makes the latest attempt stand for the spec.
    pub fn follows_the_spec(self) -> bool {
        matches!(self, Self::Started | Self::Resumed | Self::Respelled)
    }
}

pub fn decide(observed: &Observed, now: Timestamp) -> Release {
    let source = Source::of(&observed.stack, &observed.config_contents());
    let steps = Steps::of(observed, source);
    let (mut task, tend_at) = steps.tend(now);
    let (mut wait, settles_at) = wait_for_config(observed, source, now).unzip();
    if wait.is_none() {
        let opening = open::follow_spec(observed, source, now);
        // Going back to what serves is never held up, unless it brings a step that has not run.
        let is_new = opening.as_ref().is_some_and(|step| step.milestone == Milestone::Started);
        if steps.are_pending() || (is_new && steps.is_one_running()) {
            let (step_wait, start) = steps.advance().unzip();
            // Dependencies hold up a step's start, and say nothing about one that runs or has failed.
            let start = start.flatten();
            let blocker = start.as_ref().and_then(|_| dependencies::blocker(&observed.stack, &observed.peers));
            task = task.or(start.filter(|_| blocker.is_none()));
            wait = blocker.or(step_wait);
        } else if is_new {
            wait = dependencies::blocker(&observed.stack, &observed.peers);
        }
        if wait.is_none() && opening.is_some() {
            return Release { step: opening, task, wait, wake_at: tend_at };
        }
    }
    // The open attempt runs its course, even while the next one waits.
    let (step, judge_at) = judge::judge(observed, now);
    Release { step, task, wait, wake_at: [judge_at, tend_at, settles_at.flatten()].into_iter().flatten().min() }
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
