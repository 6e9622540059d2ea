//! What the status says of a canary.

use appstack::{
    diagnosis::{Diagnosis, after},
    release::{Exemption, Revision},
    status::{CanaryStatus, CheckResult, CheckStatus, Reason},
};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::{SignedDuration, Timestamp},
};

use super::verdict::{Severity::Progressing, Verdict};
use crate::{
    model::{Observed, Role},
    release::{Gate, Trial, assessment::Effect},
};

/// Numbers alone are not worth a write more often.
const NUMBERS_LAST: SignedDuration = SignedDuration::from_secs(10);

const PROMOTE: &str = "waiting for: kubectl appstack promote";

pub fn verdict(trial: &Trial) -> Verdict {
    let place = match trial.record.step {
        0 => "gets no traffic yet".to_owned(),
        step if trial.record.withdrawn => format!("has been taken out of traffic in step {step}"),
        step => format!("is in step {step} of {}", trial.steps().len().max(step)),
    };
    let assessment = |index: usize| &trial.checks.assessments[index];
    let wait = match trial.gate() {
        Some(Gate::Replicas) => "waiting for the stack to have replicas".to_owned(),
        Some(Gate::Room) => "waiting for the pods or the Service of an earlier release to go".to_owned(),
        Some(Gate::Pods) => "waiting for its pods".to_owned(),
        Some(Gate::Routed) => "waiting for its traffic to be as the step has it".to_owned(),
        Some(Gate::Overtime(index)) if assessment(index).result == CheckResult::Passing => "being watched".to_owned(),
        Some(Gate::Check(index) | Gate::Overtime(index)) => {
            format!("waiting for check {:?}", assessment(index).status.name)
        }
        Some(Gate::Time) | None => "being watched".to_owned(),
        Some(Gate::Approval) => PROMOTE.to_owned(),
    };
    let reason = if trial.gate() == Some(Gate::Approval) { Reason::WaitingForApproval } else { Reason::CanaryRunning };
    Progressing.because(reason, format!("the canary of {} {place}, {wait}", trial.attempt.revision))
}

/// For a release that has no canary, or whose canary is not watched.
pub fn waiting(revision: &Revision) -> Verdict {
    match revision.record.progress.no_canary {
        Some(why @ Exemption::ServingDeleted) => Progressing.because(
            Reason::WaitingForApproval,
            format!("{revision} has no canary, because {why}. The children are left as they are while it is {PROMOTE}"),
        ),
        Some(why) => Progressing.because(
            Reason::WaitingForApproval,
            format!("{revision} has no canary, because {why}. It needs one approval all the same, and is {PROMOTE}"),
        ),
        None => Progressing.because(
            Reason::CanaryRunning,
            format!("the canary of {revision} has no traffic, and begins its step again when the stack goes on"),
        ),
    }
}

/// The check that holds the canary, if one does.
pub fn hold(trial: &Trial) -> Option<Diagnosis> {
    let held = trial.checks.assessments.iter().find(|assessment| assessment.effect == Effect::Holds)?;
    let reason =
        if held.result == CheckResult::Unavailable { Reason::CheckUnavailable } else { Reason::CheckInconclusive };
    Some(Diagnosis { reason, message: format!("the canary is held, because {}", held.status) })
}

pub fn status(observed: &Observed, trial: &Trial, now: Timestamp) -> CanaryStatus {
    let (revision, pods) = (trial.attempt.revision, observed.size(&Role::Canary).min());
    let serving = observed.progress(&Role::Main).map_or(0, |progress| progress.desired);
    let count = |count: usize| count.try_into().unwrap_or(i32::MAX);
    let all = pods.saturating_add(serving).max(1);
    let status = CanaryStatus {
        revision: revision.number,
        image: revision.image.clone(),
        step: count(trial.record.step),
        steps: count(trial.steps().len().max(trial.record.step)),
        pods,
        percent: if trial.has_traffic() { pods.saturating_mul(100).saturating_add(all / 2) / all } else { 0 },
        seconds_left: trial.seconds_left(),
        checks: trial.checks.results(),
        updated_at: Time(now),
    };
    let essence = |status: &CanaryStatus| {
        let result = |check: &CheckStatus| (check.name.clone(), check.result.clone());
        (
            status.revision,
            status.step,
            status.steps,
            status.percent,
            status.checks.iter().map(result).collect::<Vec<_>>(),
        )
    };
    let says_as_much = |earlier: &CanaryStatus| {
        let is_recent = now < after(earlier.updated_at.0, NUMBERS_LAST) && status.seconds_left != Some(0);
        (is_recent && essence(earlier) == essence(&status))
            || CanaryStatus { updated_at: Time(now), ..earlier.clone() } == status
    };
    observed.stack.status.as_ref().and_then(|it| it.canary.clone()).filter(says_as_much).unwrap_or(status)
}
