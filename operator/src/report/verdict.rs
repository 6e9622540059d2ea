//! The one-line answer to "how is this stack?", from which the conditions follow.

use std::fmt::Display;

use appstack::{
    child::Obstacle,
    diagnosis::diagnose,
    keys, release,
    render::ChildKind,
    status::{ConditionType, Reason},
};
use k8s_openapi::jiff::Timestamp;

use crate::{
    cache::Rollout,
    observed::Observed,
    outcome::{Outcome, Problem},
    plan::Plan,
    release::{Release, Wait},
};

#[derive(Debug, PartialEq, Eq)]
pub struct Verdict {
    pub phase: Phase,
    pub reason: Reason,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Ready,
    /// Not Ready, because the user asked for nothing to be done.
    Paused,
    Progressing,
    /// Something is wrong that may pass by itself.
    Impaired,
    /// Something is wrong that will not.
    Stalled,
}

impl Phase {
    fn because(self, reason: Reason, message: impl Into<String>) -> Verdict {
        Verdict { phase: self, reason, message: message.into() }
    }
}

pub fn verdict(observed: &Observed, plan: &Plan, outcome: &Outcome, now: Timestamp) -> Verdict {
    if !observed.invalid.is_empty() {
        let findings: Vec<_> = observed.invalid.iter().map(ToString::to_string).collect();
        return Phase::Stalled.because(Reason::InvalidSpec, findings.join("; "));
    }
    let progress = of_release(observed, &plan.release, now).unwrap_or_else(|| of_rollout(observed, outcome));
    if observed.stack.spec.is_suspended() {
        let (phase, message) = match plan.writes.first() {
            Some(write) => (Phase::Paused, format!("{} differs from the spec", write.subject())),
            None => (progress.phase.min(Phase::Paused), progress.message),
        };
        return phase.because(Reason::Suspended, format!("suspended; {message}"));
    }
    let of_children = outcome.problems.iter().map(|(subject, problem)| of_problem(observed, subject, problem));
    // A hiccup in keeping the record of a release does not make the release any less ready.
    let setback = outcome
        .setback
        .as_ref()
        .filter(|(_, problem)| progress.phase != Phase::Ready || !matches!(problem, Problem::Transient(_)));

    let problems =
        setback.into_iter().map(|(subject, problem)| of_problem(observed, subject, problem)).chain(of_children);
    // Of two that are equally bad, the earlier one explains the later.
    problems.rev().fold(progress, |later, earlier| if earlier.phase >= later.phase { earlier } else { later })
}

/// `None` if the latest attempt stands for the spec, and has not failed.
fn of_release(observed: &Observed, release: &Release, now: Timestamp) -> Option<Verdict> {
    let quoted = |names: &[String]| names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    let waiting = |reason, message: String| Some(Phase::Progressing.because(reason, message));
    match &release.wait {
        Some(Wait::MissingConfig(names)) => {
            return waiting(Reason::WaitingForConfig, format!("waiting for ConfigMap {} to exist", quoted(names)));
        }
        Some(Wait::Settling(names)) => {
            return waiting(
                Reason::RollingOut,
                format!("ConfigMap {} changed; its release is about to start", quoted(names)),
            );
        }
        Some(Wait::Dependency { name, why }) => {
            return waiting(Reason::WaitingForDependency, format!("waiting for stack {name:?}, which {why}"));
        }
        Some(Wait::Cycle(cycle)) => {
            return Some(Phase::Stalled.because(Reason::WaitingForDependency, format!("dependency cycle: {cycle}")));
        }
        Some(Wait::StepRunning { step, job, is_outdated }) => {
            let whose = if *is_outdated { " of an earlier spec" } else { "" };
            return waiting(Reason::PreDeployRunning, format!("waiting for step {step:?}{whose} (Job {job})"));
        }
        Some(Wait::StepFailed(message)) => return Some(Phase::Stalled.because(Reason::PreDeployFailed, message)),
        None if release.step.as_ref().is_some_and(|step| step.milestone.follows_the_spec()) => {
            return waiting(Reason::RollingOut, "the spec's release has not started".to_owned());
        }
        None => {}
    }

    let head = observed.history.head().filter(|head| head.record.phase == release::Phase::Failed)?;
    let failure = format!("{head} failed: {}", head.record.failure.as_ref().map_or("", |failure| &failure.message));
    let Some(target) = observed.history.target().filter(|target| target.id != head.id) else {
        let why = if observed.stack.spec.rollout().auto_rollback() {
            "There is no revision to go back to"
        } else {
            "autoRollback is off"
        };
        return Some(Phase::Stalled.because(Reason::RolloutFailed, format!("{failure}. {why}")));
    };
    let refusal = observed
        .rollout()
        .filter(|rollout| rollout.is_observed && rollout.revision == Some(target.id))
        .and_then(|rollout| rollout.refusal.as_deref());
    let message = match diagnose(observed.pods_of(target), refusal, None, now) {
        Some(trouble) => {
            format!("rolled back to {target}, which cannot start either: {}. Before that, {failure}", trouble.message)
        }
        None => format!("rolled back to {target}, because {failure}"),
    };
    Some(Phase::Stalled.because(Reason::RolledBack, message))
}

fn of_problem(observed: &Observed, subject: &impl Display, problem: &Problem) -> Verdict {
    match problem {
        Problem::Blocked(Obstacle::Taken { controller: Some(controller) }) => Phase::Stalled
            .because(Reason::NameConflict, format!("{subject} belongs to {controller}; delete it or use another name")),
        Problem::Blocked(Obstacle::Taken { controller: None }) => {
            let stack = observed.stack.metadata.name.as_deref().unwrap_or_default();
            let fix =
                format!("delete it, use another name, or hand it over with the annotation {}={stack}", keys::ADOPT);
            Phase::Stalled.because(Reason::NameConflict, format!("{subject} exists and is not this stack's; {fix}"))
        }
        Problem::Invalid(words) => {
            // The server lists several objections in no fixed order, so its first answer stands.
            let earlier = observed
                .stack
                .current_condition(ConditionType::Ready)
                .filter(|ready| ready.reason == Reason::InvalidSpec.as_str());
            let message = earlier
                .map_or_else(|| format!("the API server refused {subject}: {words}"), |ready| ready.message.clone());
            Phase::Stalled.because(Reason::InvalidSpec, message)
        }
        Problem::Forbidden(words) => {
            Phase::Impaired.because(Reason::ChildRefused, format!("the API server refused {subject}: {words}"))
        }
        Problem::KindMissing => Phase::Impaired.because(
            Reason::GatewayAPIMissing,
            format!("the cluster has no Gateway API; install it, and {subject} follows"),
        ),
        Problem::Blocked(Obstacle::Leaving) => {
            Phase::Progressing.because(Reason::RollingOut, format!("waiting for the earlier {subject} to be deleted"))
        }
        Problem::Transient(error) => {
            Phase::Progressing.because(Reason::RollingOut, format!("cannot write {subject} yet: {error}"))
        }
    }
}

fn of_rollout(observed: &Observed, outcome: &Outcome) -> Verdict {
    let Some(head) = observed.history.head() else {
        return Phase::Progressing.because(Reason::RollingOut, "there is no revision yet");
    };
    let rolling = |progress: String| Phase::Progressing.because(Reason::RollingOut, format!("{head}: {progress}"));
    let Some(rollout) = observed.rollout().filter(|rollout| rollout.revision == Some(head.id)) else {
        return rolling("waiting for the Deployment".into());
    };
    // Ready is said only once it is stored, since the Service's ports switch then.
    let has_rolled = head.record.phase != release::Phase::Rolling;
    let &Rollout { desired, total, updated, available, .. } = rollout;
    let availability = format!("{available} of {desired} pods are available");

    // Once a release is complete, the autoscaler's moves are not a new one, and a lost pod is not one either.
    let was_complete = observed
        .stack
        .current_condition(ConditionType::Ready)
        .is_some_and(|ready| ready.status == "True" || ready.reason == Reason::PodsUnavailable.as_str());
    if has_rolled
        && was_complete
        && updated == total
        && total > 0
        && desired >= observed.stack.spec.min_replicas()
        && !outcome.changed(ChildKind::Deployment)
    {
        return if available >= observed.stack.spec.min_replicas() {
            Phase::Ready.because(Reason::RolloutComplete, availability)
        } else {
            Phase::Impaired.because(Reason::PodsUnavailable, availability)
        };
    }

    if !rollout.is_observed {
        rolling("starting".into())
    } else if desired < observed.stack.spec.min_replicas() {
        rolling(format!("waiting for the autoscaler to add to the {desired} pods"))
    } else if has_rolled && rollout.is_complete(observed.stack.spec.min_replicas()) {
        Phase::Ready.because(Reason::RolloutComplete, availability)
    } else if has_rolled && rollout.is_past_deadline {
        Phase::Stalled
            .because(Reason::RolloutFailed, format!("the rollout passed its progress deadline; {availability}"))
    } else if updated < desired {
        rolling(format!("{updated} of {desired} pods are updated"))
    } else if total > desired && total == updated {
        rolling(format!("scaling down from {total} to {desired} pods"))
    } else if total > updated {
        rolling(format!("{updated} of {desired} pods are updated; old pods left: {}", total - updated))
    } else {
        rolling(availability)
    }
}
