//! What the status says of a canary.

use appstack::{
    diagnosis::{Diagnosis, after},
    release::{Exemption, Revision},
    render, share_of_pods,
    status::{CanaryStatus, CheckResult, CheckStatus, Reason},
};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::{SignedDuration, Timestamp},
};

use super::verdict::{Severity::Progressing, Verdict};
use crate::{
    model::{Acceptance, Exposure, Observed, Role, Silence},
    release::{
        Gate, Trial,
        assessment::{Assessment, Effect},
    },
};

/// Numbers alone are not worth a write more often.
pub const NUMBERS_LAST: SignedDuration = SignedDuration::from_secs(10);

const PROMOTE: &str = "waiting for: kubectl appstack promote";

pub fn verdict(trial: &Trial) -> Verdict {
    let place = match trial.record.step {
        0 => "gets no traffic yet".to_owned(),
        step if trial.record.withdrawn => format!("has been taken out of traffic in step {step}"),
        step if trial.record.keeps_looking_worse() => {
            format!("has looked worse each time that it had all the traffic of step {step}, and now shares it")
        }
        step if trial.record.compared => {
            format!("shares the traffic of step {step} with the serving pods, to be compared with them")
        }
        step => format!("is in step {step} of {}", trial.steps().len().max(step)),
    };
    let wait = match trial.gate() {
        Some(Gate::Replicas) => "waiting for the stack to have replicas".to_owned(),
        Some(Gate::Room) => "waiting for the pods or the Service of an earlier release to go".to_owned(),
        Some(Gate::Pods) => "waiting for its pods".to_owned(),
        Some(Gate::Routed) if trial.share.lacks_endpoints() => "waiting for its Service to have endpoints".to_owned(),
        Some(Gate::Routed) => "waiting for its share of the traffic to take effect".to_owned(),
        Some(gate @ (Gate::Check(index) | Gate::Overtime(index))) => {
            let Assessment { result, status: CheckStatus { name, .. }, .. } = &trial.checks.assessments[index];
            match (gate, result) {
                (Gate::Overtime(_), CheckResult::Passing) => "being watched".to_owned(),
                (Gate::Overtime(_), CheckResult::NoData) => format!("waiting for check {name:?} to see enough"),
                (_, CheckResult::Undecided) => format!("waiting for check {name:?}, by which it looks worse so far"),
                _ => format!("waiting for check {name:?}"),
            }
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
    let earlier = observed.stack.status.as_ref().and_then(|it| it.canary.as_ref());
    let count = |count: usize| count.try_into().unwrap_or(i32::MAX);
    let status = CanaryStatus {
        revision: revision.number,
        image: revision.image.clone(),
        step: count(trial.record.step),
        steps: count(trial.steps().len().max(trial.record.step)),
        pods,
        percent: real_percent(observed, trial, earlier.filter(|it| it.revision == revision.number)),
        wanted_percent: Some(trial.step().map_or(0, |step| step.percent)),
        endpoint: trial.address().filter(|_| observed.has_canary()).map(|address| address.endpoint),
        urls: if trial.share.has_preview() { render::preview_urls(&observed.stack) } else { Vec::new() },
        seconds_left: trial.seconds_left(),
        checks: trial.checks.results(),
        way_back: false,
        updated_at: Time(now),
    };
    unless_as_before(observed, status, now)
}

/// Without their numbers.
pub fn results(checks: &[CheckStatus]) -> Vec<(String, String, bool)> {
    checks.iter().map(|check| (check.name.clone(), check.result.clone(), check.serving_fails)).collect()
}

/// The stored status, if `status` has nothing to add that is worth a write.
pub fn unless_as_before(observed: &Observed, status: CanaryStatus, now: Timestamp) -> CanaryStatus {
    let earlier = observed.stack.status.as_ref().and_then(|it| it.canary.clone());
    let essence = |status: &CanaryStatus| {
        (
            status.revision,
            status.step,
            status.steps,
            (status.percent, status.wanted_percent, status.endpoint.clone(), status.urls.clone()),
            results(&status.checks),
        )
    };
    let says_as_much = |earlier: &CanaryStatus| {
        let is_recent = now < after(earlier.updated_at.0, NUMBERS_LAST) && status.seconds_left != Some(0);
        (is_recent && essence(earlier) == essence(&status))
            || CanaryStatus { updated_at: Time(now), ..earlier.clone() } == status
    };
    earlier.filter(says_as_much).unwrap_or(status)
}

/// A weight or a selector has changed the share only once the proxies have followed.
fn real_percent(observed: &Observed, trial: &Trial, earlier: Option<&CanaryStatus>) -> i32 {
    let serving = observed.progress(&Role::Main).map_or(0, |progress| progress.desired);
    let written = match observed.exposure() {
        _ if !trial.has_traffic() => 0,
        Exposure::None | Exposure::Pods => share_of_pods(observed.size(&Role::Canary).min(), serving),
        Exposure::Weight(weight) => weight.into(),
        Exposure::All => 100,
    };
    let is_rejected = matches!(observed.acceptance(Role::Main), Some(Acceptance::Rejected(_)));
    let is_sure = !observed.names_canary() || (observed.has_settled() && !is_rejected);
    if is_sure { written } else { earlier.map_or(0, |earlier| earlier.percent) }
}

/// What a Gateway does to hold a canary's release, or its removal.
pub fn gateway_trouble(observed: &Observed) -> Option<Diagnosis> {
    let record = observed.history.running_as(&Role::Canary).and_then(Revision::unpassed_canary);
    if let Some(words) = record.and_then(|record| record.rejection_of(&observed.stack.spec)) {
        let message = format!(
            "the canary is held, and has been taken out of the route, because its parent {words}. Change \
             rollout.canary to do without what the Gateway lacks, or try again with: kubectl appstack retry"
        );
        return Some(Diagnosis { reason: Reason::RouteRejected, message });
    }
    let Silence { route, parent } = observed.overdue_silence()?;
    let message = format!(
        "its parent {parent} has not answered for {route}, so the canary's traffic may not be as the route has it. The \
         release waits, and keeps the canary; see to the Gateway's controller"
    );
    Some(Diagnosis { reason: Reason::RouteNotAccepted, message })
}
