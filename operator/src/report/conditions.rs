//! The conditions that follow from a verdict.

use appstack::status::{ConditionType, Reason};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{Condition, Time},
    jiff::Timestamp,
};

use super::{
    truncated,
    verdict::{Phase, Verdict},
};
use crate::{cache::LiveChild, observed::Observed};

/// Whether a condition holds, its reason and its message.
type Statement = (bool, Reason, String);

pub fn conditions(observed: &Observed, verdict: &Verdict, now: Timestamp) -> Vec<Condition> {
    let in_phase = |phase| (verdict.phase == phase, verdict.reason, verdict.message.clone());
    let statements = [
        (ConditionType::Ready, in_phase(Phase::Ready)),
        (ConditionType::Available, available(observed)),
        (ConditionType::Progressing, in_phase(Phase::Progressing)),
        (ConditionType::Degraded, degraded(observed, verdict)),
        (ConditionType::Stalled, in_phase(Phase::Stalled)),
    ];
    statements
        .into_iter()
        .filter(|(type_, (holds, ..))| *holds || *type_ != ConditionType::Stalled)
        .map(|(type_, (holds, reason, message))| {
            let status = if holds { "True" } else { "False" };
            let unchanged = observed.stack.condition(type_).filter(|previous| previous.status == status);
            Condition {
                type_: type_.to_string(),
                status: status.to_owned(),
                reason: reason.to_string(),
                message: truncated(message),
                observed_generation: observed.stack.metadata.generation,
                last_transition_time: unchanged.map_or(Time(now), |previous| previous.last_transition_time.clone()),
            }
        })
        .collect()
}

/// As for a Deployment with the default strategy, a quarter of the pods may be missing. Pods that an autoscaler has
/// added above the minimum are not counted on.
fn available(observed: &Observed) -> Statement {
    let Some(rollout) = observed.rollout() else {
        return (false, Reason::MinimumReplicasUnavailable, "there is no Deployment".to_owned());
    };
    let minimum = observed
        .stack
        .spec
        .active_autoscaling()
        .map_or(rollout.desired, |autoscaling| autoscaling.min_replicas().clamp(1, rollout.desired.max(1)));
    let holds = rollout.available >= minimum - minimum / 4;
    let reason = if holds { Reason::MinimumReplicasAvailable } else { Reason::MinimumReplicasUnavailable };
    (holds, reason, format!("{} of {} pods are available", rollout.available, rollout.desired))
}

fn degraded(observed: &Observed, verdict: &Verdict) -> Statement {
    let refusal = observed.rollout().and_then(|rollout| rollout.refusal.as_deref());
    let blindness = observed.owned().find_map(LiveChild::scaling).and_then(|scaling| scaling.blindness.as_deref());
    if let Some(refusal) = refusal {
        (true, Reason::PodsRefused, refusal.to_owned())
    } else if verdict.phase >= Phase::Impaired {
        (true, verdict.reason, verdict.message.clone())
    } else if let Some(blindness) = blindness {
        (true, Reason::MetricsUnavailable, blindness.to_owned())
    } else {
        (false, Reason::Healthy, "nothing is wrong".to_owned())
    }
}
