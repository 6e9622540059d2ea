//! The states of a release, and the one function that says which it is in.

use appstack::{
    Digest, Stage,
    release::{Phase, Unreadable},
};
use k8s_openapi::jiff::Timestamp;

use super::{
    aborted::{self, Hold, Veto},
    adopt,
    attempt::Attempt,
    canary::Trial,
    config::{self, ConfigWait},
    dependencies::{self, Blocker},
    moves::Transition,
    open, restore,
    steps::{StepState, Steps},
    watch::WayBack,
};
use crate::model::{KeptKind, Observed, TransitionKind};

pub enum State<'a> {
    InvalidSpec,
    Unreadable(Damage<'a>),
    /// With the state that it would be in otherwise.
    Suspended(Box<Self>),
    WaitingForRestore {
        until: Timestamp,
    },
    WaitingForConfig(ConfigWait),
    WaitingForDependency(Blocker),
    /// The spec still has what somebody aborted.
    Vetoed(Box<Veto>),
    PreDeploy(StepState<'a>),
    /// Nothing stands in the way, and the attempt is about to be stored.
    Opening(Box<Transition>),
    Canary(Box<Trial<'a>>),
    /// It has no canary, and a step asks for approval all the same.
    Unapproved(Attempt<'a>),
    /// Its canary is not watched and does not go on, since a newer spec waits or the stack is suspended.
    Paused(Attempt<'a>),
    Rolling(Attempt<'a>),
    /// It has rolled out to no pods, so nothing is known about it.
    Untried(Attempt<'a>),
    Stabilizing(Attempt<'a>),
    /// Its pods look worse, and a canary of the previous revision is being judged beside them.
    WayBack(Box<WayBack<'a>>),
    Stable(Attempt<'a>),
    /// It has failed, and its pods keep trying.
    Failed(Attempt<'a>),
    RolledBack(Attempt<'a>),
}

/// Something stored that a decision needs, and cannot have.
pub enum Damage<'a> {
    Revision {
        name: &'a str,
        why: &'a Unreadable,
    },
    Ledger {
        name: &'a str,
        why: &'a Unreadable,
    },
    /// The revision that the main pods should run has been deleted.
    MissingTarget,
}

impl<'a> State<'a> {
    /// The state of the release that the spec asks for.
    pub fn of(observed: &'a Observed, steps: &Steps<'a>, now: Timestamp) -> Self {
        if !observed.invalid.is_empty() {
            return Self::InvalidSpec;
        }
        // Only its record could say that it is not the latest attempt, or that it has not failed.
        if let Some((name, why)) = observed.unreadable(KeptKind::Revision) {
            return Self::Unreadable(Damage::Revision { name, why });
        }
        if let Some(until) = restore::wait(observed, now) {
            return Self::WaitingForRestore { until };
        }
        if observed.stack.spec.is_suspended() {
            return Self::Suspended(Self::of_spec(observed, steps, Self::of_unwatched, now).into());
        }
        Self::of_spec(observed, steps, Self::of_watched, now)
    }

    fn of_spec(observed: &'a Observed, steps: &Steps<'a>, of_attempt: fn(Attempt<'a>) -> Self, now: Timestamp) -> Self {
        let source = observed.source();
        if let Some(adoption) = adopt::transition(observed, source, now) {
            return Self::Opening(adoption.into());
        }
        if let Some(wait) = config::wait(observed, source, now) {
            return Self::WaitingForConfig(wait);
        }
        match open::next(observed, source, now) {
            open::Next::Open(mut opening) => {
                // The last step may have ended only now, and the stored ledger does not yet say which code it ran.
                steps.ledger.pin(&mut opening.revision);
                let is_attempt = opening.kind == TransitionKind::Started;
                match is_attempt.then(|| aborted::hold(observed, &steps.ledger, &opening.revision)).flatten() {
                    Some(Hold::Veto(veto)) => Self::Vetoed(veto),
                    Some(Hold::Lifted(amendment)) => Self::Opening(amendment),
                    None => {
                        Self::held(observed, steps, is_new(observed, &opening), now).unwrap_or(Self::Opening(opening))
                    }
                }
            }
            open::Next::Continue(head) => {
                Self::held(observed, steps, false, now).unwrap_or_else(|| of_attempt(Attempt::of(observed, head, now)))
            }
        }
    }

    /// What must come first, for a spec with steps that have not run or for a revision that `is_new`.
    fn held(observed: &'a Observed, steps: &Steps<'a>, is_new: bool, now: Timestamp) -> Option<Self> {
        if let Some((name, why)) = observed.unreadable(KeptKind::ConfigMap)
            && observed.stack.spec.has_steps()
        {
            return Some(Self::Unreadable(Damage::Ledger { name, why }));
        }
        if !is_new && !steps.is_at(Stage::PreDeploy) {
            return None;
        }
        // Dependencies only delay starting a step. If one is already running or has failed, report that instead.
        if let Some(step) = steps.under_way() {
            return Some(Self::PreDeploy(step));
        }
        if let Some(blocker) = dependencies::wait(observed, now) {
            return Some(Self::WaitingForDependency(blocker));
        }
        steps.next().map(Self::PreDeploy)
    }

    fn of_watched(attempt: Attempt<'a>) -> Self {
        let record = &attempt.revision.record;
        match attempt.revision.unpassed_canary().filter(|_| record.progress.phase == Phase::Rolling) {
            Some(_) if record.progress.no_canary.is_some() => Self::Unapproved(attempt),
            Some(canary) if !attempt.has_lost_its_target() => Self::Canary(Trial::of(attempt, canary).into()),
            _ => WayBack::of(attempt).map_or_else(|| Self::of_unwatched(attempt), |tried| Self::WayBack(tried.into())),
        }
    }

    /// The state of an attempt whose checks do not run: an earlier one than the spec's, or a suspended stack's.
    pub(super) fn of_unwatched(attempt: Attempt<'a>) -> Self {
        let record = &attempt.revision.record;
        match record.progress.phase {
            Phase::Rolling if attempt.has_lost_its_target() => Self::Unreadable(Damage::MissingTarget),
            Phase::Rolling if attempt.revision.unpassed_canary().is_some() => Self::Paused(attempt),
            Phase::Rolling => Self::Rolling(attempt),
            Phase::Ready if attempt.is_untried() => Self::Untried(attempt),
            Phase::Ready => Self::Stabilizing(attempt),
            Phase::Stable => Self::Stable(attempt),
            Phase::Failed if record.progress.rolled_back_to.is_none() => Self::Failed(attempt),
            Phase::Failed if attempt.has_lost_its_target() => Self::Unreadable(Damage::MissingTarget),
            Phase::Failed => Self::RolledBack(attempt),
        }
    }

    /// The revision whose attempt the state is about.
    pub fn attempt(&self) -> Option<Digest> {
        match self {
            Self::Unapproved(attempt)
            | Self::Paused(attempt)
            | Self::Rolling(attempt)
            | Self::Untried(attempt)
            | Self::Stabilizing(attempt)
            | Self::Stable(attempt)
            | Self::Failed(attempt)
            | Self::RolledBack(attempt) => Some(attempt.revision.id),
            Self::Canary(trial) => Some(trial.attempt.revision.id),
            Self::WayBack(tried) => Some(tried.attempt.revision.id),
            _ => None,
        }
    }

    /// Whether the checks are free to ask the main pods.
    pub(super) const fn leaves_checks_free(&self) -> bool {
        !matches!(
            self,
            Self::InvalidSpec
                | Self::Unreadable(_)
                | Self::Suspended(_)
                | Self::WaitingForRestore { .. }
                | Self::Canary(_)
                | Self::WayBack(_)
        )
    }

    /// When time alone may change it.
    pub(super) fn changes_at(&self) -> Option<Timestamp> {
        match self {
            Self::Suspended(otherwise) => otherwise.changes_at(),
            Self::WayBack(tried) => tried.next_look(),
            Self::Canary(trial) => trial.next_look(),
            Self::WaitingForRestore { until }
            | Self::WaitingForConfig(ConfigWait::Settling { until, .. })
            | Self::WaitingForDependency(Blocker::Settling { until }) => Some(*until),
            _ => None,
        }
    }
}

/// Going back to a revision that has served must not wait for anything: it is how an outage is ended.
fn is_new(observed: &Observed, opening: &Transition) -> bool {
    let has_served = observed.history.get(Some(opening.revision.id)).is_some_and(|known| known.record.has_served());
    opening.kind == TransitionKind::Started && !has_served
}
