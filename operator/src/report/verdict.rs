//! The one-line answer to "how is this stack?", from which the conditions follow.

use appstack::{
    child::Obstacle,
    keys,
    render::ChildKind,
    status::{ConditionType, Reason},
};

use crate::{
    cache::Rollout,
    observed::Observed,
    outcome::{Outcome, Problem, Subject},
    plan::Plan,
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

pub fn verdict(observed: &Observed, plan: &Plan, outcome: &Outcome) -> Verdict {
    if !plan.invalid.is_empty() {
        let findings: Vec<_> = plan.invalid.iter().map(ToString::to_string).collect();
        return Phase::Stalled.because(Reason::InvalidSpec, findings.join("; "));
    }
    let problems = outcome.problems.iter().map(|(subject, problem)| of_problem(observed, subject, problem));
    if let Some(worst) = problems.rev().max_by_key(|verdict| verdict.phase) {
        return worst;
    }
    let progress = of_rollout(observed, outcome);
    match plan.writes.first() {
        _ if !plan.is_suspended => progress,
        Some(write) => {
            Phase::Paused.because(Reason::Suspended, format!("suspended; {} differs from the spec", write.subject()))
        }
        None => {
            let phase = if progress.phase == Phase::Ready { Phase::Ready } else { Phase::Paused };
            phase.because(Reason::Suspended, format!("suspended; {}", progress.message))
        }
    }
}

fn of_problem(observed: &Observed, subject: &Subject, problem: &Problem) -> Verdict {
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
    let rolling = |message: String| Phase::Progressing.because(Reason::RollingOut, message);
    let Some(rollout) = observed.rollout() else { return rolling("waiting for the Deployment".into()) };
    let &Rollout { desired, total, updated, available, .. } = rollout;
    let availability = format!("{available} of {desired} pods are available");

    // Once a release is complete, the autoscaler's moves are not a new one, and a lost pod is not one either.
    let was_complete = observed
        .stack
        .current_condition(ConditionType::Ready)
        .is_some_and(|ready| ready.status == "True" || ready.reason == Reason::PodsUnavailable.as_str());
    if was_complete && updated == total && total > 0 && !outcome.changed(ChildKind::Deployment) {
        return if available >= observed.stack.spec.min_replicas() {
            Phase::Ready.because(Reason::RolloutComplete, availability)
        } else {
            Phase::Impaired.because(Reason::PodsUnavailable, availability)
        };
    }

    if !rollout.is_observed {
        rolling("waiting for the Deployment's controller".into())
    } else if desired < observed.stack.spec.min_replicas() {
        rolling(format!("waiting for the autoscaler to add to the {desired} pods"))
    } else if updated == desired && total == desired && available >= desired {
        Phase::Ready.because(Reason::RolloutComplete, availability)
    } else if rollout.is_past_deadline {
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
