//! The conditions that follow from a verdict.

use appstack::{
    diagnosis::diagnose,
    status::{ConditionType, Reason},
};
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
        (ConditionType::Degraded, degraded(observed, verdict, now)),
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

/// The pods' own trouble is the most specific, and an autoscaler without metrics the least urgent.
fn degraded(observed: &Observed, verdict: &Verdict, now: Timestamp) -> Statement {
    let refusal = observed.rollout().and_then(|rollout| rollout.refusal.as_deref());
    let is_impaired = verdict.phase >= Phase::Impaired;
    let blindness = observed.owned().find_map(LiveChild::scaling).and_then(|scaling| scaling.blindness.as_deref());
    if let (Err(findings), false) = (&observed.profile, is_impaired)
        && let Some(finding) = findings.first()
    {
        return (true, Reason::InvalidScalingProfile, format!("the base values are in use: {finding}"));
    }
    match diagnose(&observed.pods, refusal, blindness.filter(|_| !is_impaired), now) {
        Some(diagnosis) => (true, diagnosis.reason, diagnosis.message),
        None if is_impaired => (true, verdict.reason, verdict.message.clone()),
        None => (false, Reason::Healthy, "nothing is wrong".to_owned()),
    }
}
