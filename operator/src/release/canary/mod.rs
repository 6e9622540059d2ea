//! Takes a canary through its checks and steps.

mod jobs;

use appstack::{
    Canary, CanaryStep, Check, Digest,
    diagnosis::{Diagnosis, after, diagnose},
    keys,
    release::{CanaryRecord, Phase, Revision},
    render::ChildKind,
    status::{CheckResult, CheckStatus, Reason},
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use super::{
    attempt::Attempt,
    moves::{Move, Prospect},
    part::Part,
};
use crate::model::{Assignment, Milestone, Observed, Reading, Role, Stopwatch};

/// A step that is being watched has a pass at least this often.
const LOOK_EVERY: SignedDuration = SignedDuration::from_secs(10);

/// A longer gap between two passes was not watched.
const LONGEST_GAP_SECONDS: i64 = 15;

/// An attempt whose canary has not passed yet.
#[derive(Clone)]
pub struct Trial<'a> {
    pub attempt: Attempt<'a>,
    pub record: &'a CanaryRecord,
    /// Each check of the spec, with what it has found.
    pub readings: Vec<(&'a Check, Reading)>,
    pub stopwatch: Stopwatch,
    observed: &'a Observed,
    now: Timestamp,
}

/// What a canary waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The main pods are not all of the serving revision yet, or an earlier canary's are not gone.
    Room,
    Pods,
    /// For this check: before traffic, or because it holds the step.
    Check(usize),
    Time,
    Approval,
    Nothing,
}

impl<'a> Trial<'a> {
    pub(super) fn of(attempt: Attempt<'a>, record: &'a CanaryRecord, observed: &'a Observed, now: Timestamp) -> Self {
        let reading = |check: &'a Check| {
            let asked = observed.readings.iter().find(|(key, _)| *key == key_of(observed, attempt.revision, check));
            let found = match check.process() {
                Some(_) if record.step > 0 => Some(jobs::recorded(record, &check.name)),
                Some(process) => Some(jobs::reading(observed, attempt.revision, &process, now)),
                None => asked.map(|(_, reading)| reading.clone()),
            };
            (check, found.unwrap_or_else(|| Reading::pending("it has not asked yet")))
        };
        let of = (attempt.revision.number, record.step);
        let mut stopwatch = (observed.carried.stopwatch.clone().filter(|earlier| earlier.of == of))
            .unwrap_or(Stopwatch { of, seconds: 0, read_at: now, is_running: false, short_since: None });
        if stopwatch.is_running {
            stopwatch.seconds += now.duration_since(stopwatch.read_at).as_secs().clamp(0, LONGEST_GAP_SECONDS);
        }
        let readings = observed.stack.spec.checks().iter().map(reading).collect();
        let mut trial = Self { attempt, record, readings, stopwatch, observed, now };
        let stage = trial.stage();
        (trial.stopwatch.read_at, trial.stopwatch.is_running) = (now, stage == Stage::Time);
        trial.stopwatch.short_since = (stage == Stage::Pods).then(|| trial.stopwatch.short_since.unwrap_or(now));
        trial
    }

    pub fn steps(&self) -> &'a [CanaryStep] {
        self.observed.stack.spec.rollout().canary.as_ref().map_or(&[], Canary::steps)
    }

    /// `None` before traffic. If the spec has lost the step, the last one takes its place.
    pub fn step(&self) -> Option<&'a CanaryStep> {
        self.steps().get(self.record.step.checked_sub(1)?).or(self.steps().last())
    }

    pub fn takes_traffic(&self) -> bool {
        self.step().is_some_and(|step| step.percent > 0) && self.can_share_the_service()
    }

    pub fn seconds_left(&self) -> Option<i64> {
        self.step().map(|step| (step.seconds() - self.stopwatch.seconds).max(0))
    }

    pub fn stage(&self) -> Stage {
        let holds = |(_, reading): &(_, Reading)| match reading.result {
            CheckResult::Failing | CheckResult::Inconclusive | CheckResult::Unavailable => true,
            _ if self.record.step == 0 => !reading.allows_traffic,
            // After a restart of the operator, a check has no result for a moment.
            _ => {
                (reading.wants_requests && self.takes_traffic())
                    || (reading.canary.is_none() && !reading.allows_traffic)
            }
        };
        if !self.has_room() {
            Stage::Room
        } else if !self.part().is_complete() || self.ready_pods().count() == 0 {
            Stage::Pods
        } else if let Some(check) = self.readings.iter().position(holds) {
            Stage::Check(check)
        } else if self.seconds_left() > Some(0) {
            Stage::Time
        } else if self.step().is_some_and(|step| step.approve == Some(true)) {
            Stage::Approval
        } else {
            Stage::Nothing
        }
    }

    /// The Service can keep the canary out only by selecting the pods of one other revision.
    pub fn has_room(&self) -> bool {
        let (observed, template) = (self.observed, Some(self.attempt.revision.main_id()));
        if let Some(own) = observed.progress(&Role::Canary) {
            return own.revision == template && !observed.is_going_back();
        }
        let serving = observed.history.target().zip(observed.progress(&Role::Main));
        let can_hold = serving.is_some_and(|(serving, main)| {
            main.runs_only(serving.main_id()) && (!serving.is_adopted || observed.adopted_hash.is_some())
        });
        can_hold
            && observed
                .canary_pods
                .iter()
                .all(|pod| pod.revision == template || (pod.is_over && pod.stops_by.is_none()))
    }

    pub fn results(&self) -> Vec<CheckStatus> {
        self.readings.iter().map(|(check, reading)| reading.status(&check.name)).collect()
    }

    pub fn assignment(&self) -> Assignment {
        let (observed, revision) = (self.observed, self.attempt.revision);
        let asked = observed.stack.spec.checks().iter().filter(|check| check.job.is_none());
        let serving = observed.history.target().into_iter().flat_map(|serving| observed.pods_of(serving));
        let mut assignment = Assignment {
            checks: asked.map(|check| (key_of(observed, revision, check), check.clone())).collect(),
            canary: self.ready_pods().collect(),
            serving: serving.filter(|pod| pod.ready_since.is_some()).map(|pod| pod.name.clone()).collect(),
        };
        assignment.canary.sort();
        assignment.serving.sort();
        assignment
    }

    /// When the stopwatch is to be read again, or a Job that has not started to be looked at.
    pub(super) fn next_look(&self) -> Option<Timestamp> {
        if matches!(self.stage(), Stage::Check(check) if self.readings[check].0.job.is_some()) {
            return Some(after(self.now, LOOK_EVERY));
        }
        let left = self.seconds_left().filter(|_| self.stopwatch.is_running)?;
        Some(after(self.now, SignedDuration::from_secs(left).min(LOOK_EVERY)))
    }

    /// `promote` ends a step whatever the checks say. So does taking the canary out of the spec.
    pub(super) fn promotion(&self) -> Option<Prospect> {
        let (stack, attempt) = (&self.observed.stack, self.attempt.revision.attempt_name());
        let asked = stack.annotations().get(keys::PROMOTE);
        let ends_all = asked == Some(&attempt) || self.steps().is_empty();
        let ends_step = asked == Some(&format!("{attempt}/{}", self.record.step));
        (ends_all || ends_step).then(|| self.advance(ends_all, true))
    }

    pub(super) fn check_failure(&self) -> Option<Prospect> {
        let (check, reading) = self.readings.iter().find(|(_, reading)| reading.result == CheckResult::Failing)?;
        let sides = [("canary", &reading.canary), ("serving pods", &reading.serving)];
        let numbers = sides.into_iter().filter_map(|(side, measure)| Some(format!("{side}: {}", measure.as_ref()?)));
        let details: Vec<_> = reading.message.clone().into_iter().chain(numbers).collect();
        let message = format!("check {:?} failed; {}", check.name, details.join("; "));
        let cause = Diagnosis { reason: Reason::CheckFailed, message };
        Some(self.attempt.failure(self.now, &Role::Main, cause).amended(|record| {
            record.canary.get_or_insert_default().checks = self.results();
        }))
    }

    pub(super) fn next_step(&self) -> Option<Prospect> {
        (self.stage() == Stage::Nothing).then(|| self.advance(false, false))
    }

    /// Only the wait for its pods is timed.
    pub(super) fn deadline(&self) -> Option<Prospect> {
        let (part, since) = (self.part(), self.stopwatch.short_since?);
        let refused = self.observed.carried.refusals.iter().find(|(id, _)| *id == part.template);
        let of_pods = diagnose(part.pods(), part.progress().and_then(|it| it.refusal).as_deref(), None, self.now);
        let cause =
            refused.map(|(_, words)| format!("the API server refuses it: {words}")).or(of_pods.map(|it| it.message));
        Some(self.attempt.stall(since, &Role::Canary, cause))
    }

    pub(super) fn due_jobs(&self) -> impl Iterator<Item = Move> {
        let is_due = self.record.step == 0 && matches!(self.stage(), Stage::Check(_));
        let processes = self.observed.stack.spec.checks().iter().filter_map(Check::process).filter(move |_| is_due);
        let (observed, revision) = (self.observed, self.attempt.revision);
        processes.filter_map(move |it| {
            jobs::start(observed, revision, &it).or_else(|| jobs::renew(observed, revision, &it, self.now))
        })
    }

    fn advance(&self, ends_all: bool, is_promoted: bool) -> Prospect {
        let can_take_traffic = self.can_share_the_service();
        let later = || self.steps().iter().zip(1..).skip(self.record.step).filter(|_| !ends_all);
        let next = later().find(|(step, _)| step.percent == 0 || can_take_traffic);
        let serving = self.observed.progress(&Role::Main).map_or(0, |progress| progress.desired);

        let mut canary = CanaryRecord { checks: self.results(), ..self.record.clone() };
        canary.promoted.extend(is_promoted.then_some(self.record.step));
        canary.skipped_traffic = next.is_none() && later().next().is_some();
        match next {
            Some((step, number)) => (canary.step, canary.pods) = (number, step.pods_beside(serving)),
            None => canary.passed_at = Some(self.now),
        }
        self.attempt.transition(self.now, Milestone::CanaryAdvanced, |record| {
            if canary.passed_at.is_some() {
                record.clocks_from = self.now;
            }
            (record.phase, record.canary) = (Phase::Rolling, Some(canary));
        })
    }

    /// Whether the Service would select and target the canary as it does the serving pods.
    fn can_share_the_service(&self) -> bool {
        let Some(serving) = self.observed.history.target() else { return false };
        let service = |reaching: &Revision| {
            let mut children = serving.children_among(&self.observed.stack, None, &[reaching]).children.into_iter();
            children.find(|child| child.kind == ChildKind::Service)
        };
        service(serving) == service(self.attempt.revision)
    }

    fn part(&self) -> Part<'a> {
        self.attempt.part(&Role::Canary)
    }

    fn ready_pods(&self) -> impl Iterator<Item = String> {
        self.part().pods().filter(|pod| pod.ready_since.is_some()).map(|pod| pod.name.clone())
    }
}

fn key_of(observed: &Observed, revision: &Revision, check: &Check) -> Digest {
    Digest::of(&(&observed.stack.metadata.uid, revision.number, check))
}
