//! Decides the next step of a release: opening an attempt, or judging the open one. Each step is one write of one
//! revision, and the children are then planned from what is stored. So a crash between writes changes no outcome.

mod judge;
mod open;
#[cfg(test)]
mod tests;

use appstack::{
    diagnosis::after,
    release::{Revision, Source},
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::observed::Observed;

/// One apply often writes a ConfigMap just before its stack, and should be one release.
const CONFIG_SETTLES_FOR: SignedDuration = SignedDuration::from_secs(5);

#[derive(Debug, Default)]
pub struct Release {
    pub step: Option<Step>,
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
}

impl Milestone {
    /// Whether the step is what makes the latest attempt stand for the spec.
    pub fn follows_the_spec(self) -> bool {
        matches!(self, Self::Started | Self::Resumed | Self::Respelled)
    }
}

pub fn decide(observed: &Observed, now: Timestamp) -> Release {
    let source = Source::of(&observed.stack, &observed.config_contents());
    let (wait, settles_at) = wait_for_config(observed, source, now).unzip();
    if wait.is_none()
        && let Some(step) = open::follow_spec(observed, source, now)
    {
        return Release { step: Some(step), ..Release::default() };
    }
    // The open attempt runs its course, even while the next one waits.
    let (step, judge_at) = judge::judge(observed, now);
    Release { step, wait, wake_at: [judge_at, settles_at.flatten()].into_iter().flatten().min() }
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
