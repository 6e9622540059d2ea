//! Takes a canary through its checks and steps.

mod jobs;
mod readiness;
pub mod step;
#[cfg(test)]
mod tests;

use appstack::{
    Canary, CanaryStep, Check, Digest,
    diagnosis::{Diagnosis, PodHealth, after, diagnose},
    keys,
    release::{CanaryRecord, Phase, Revision},
    render::{self, ChildKind},
    status::{CheckResult, CheckStatus, Reason},
};
use k8s_openapi::{
    apimachinery::pkg::util::intstr::IntOrString,
    jiff::{SignedDuration, Timestamp},
};
use kube::ResourceExt;

use self::step::{Assessment, Effect, READING_LASTS, Step, assess};
use super::{
    attempt::Attempt,
    moves::{Move, Prospect},
    part::Part,
};
use crate::model::{Assignment, Circumstances, Evidence, Milestone, Observed, Pods, Reading, Role, Stopwatch};

/// A step that is being watched has a pass at least this often.
const LOOK_EVERY: SignedDuration = SignedDuration::from_secs(10);

/// The same once its time is up, and only the next reading is missing.
const LOOK_SOON: SignedDuration = SignedDuration::from_secs(2);

/// A canary that a check cannot see keeps its traffic for this long.
const BLIND_FOR: SignedDuration = SignedDuration::from_mins(1);

/// An attempt whose canary has not passed yet.
#[derive(Clone)]
pub struct Trial<'a> {
    pub attempt: Attempt<'a>,
    pub record: &'a CanaryRecord,
    /// For each check of the spec.
    pub assessments: Vec<Assessment>,
    pub stopwatch: Stopwatch,
    /// When the first of the readings turns old.
    fresh_until: Option<Timestamp>,
    observed: &'a Observed,
    now: Timestamp,
}

/// What a canary waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The main pods are not all of the serving revision yet, or an earlier canary's are not gone.
    Room,
    Pods,
    /// For this check, while the step's time stands still.
    Check(usize),
    Time,
    /// The step's time is up, and this check wants more.
    Overtime(usize),
    Approval,
    Nothing,
}

impl<'a> Trial<'a> {
    pub(super) fn of(attempt: Attempt<'a>, record: &'a CanaryRecord, observed: &'a Observed, now: Timestamp) -> Self {
        let (assessments, stopwatch, fresh_until) = Default::default();
        let mut trial = Self { attempt, record, assessments, stopwatch, fresh_until, observed, now };
        let checks = observed.stack.spec.checks();
        let readings: Vec<_> = checks.iter().map(|check| trial.reading(check)).collect();
        let mut watch = trial.stopwatch();
        watch.read(readings.iter(), now);

        let step = trial.step().map(|step| Step { seconds: step.seconds(), has_traffic: trial.wants_traffic() });
        trial.assessments =
            checks.iter().zip(&readings).map(|(check, it)| assess(check, it, step, &watch, now)).collect();
        let asked = checks.iter().zip(&readings).filter(|(check, _)| check.job.is_none());
        trial.fresh_until = asked.map(|(_, it)| after(it.taken_at, READING_LASTS)).filter(|at| *at > now).min();
        trial.stopwatch = watch;

        let (stage, is_blind) =
            (trial.stage(), trial.assessments.iter().any(|it| it.result == CheckResult::Unavailable));
        let watch = &mut trial.stopwatch;
        watch.is_running = matches!(stage, Stage::Time | Stage::Overtime(_) | Stage::Approval) && !record.withdrawn;
        watch.has_ended |= stage == Stage::Approval;
        watch.short_since = (stage == Stage::Pods).then(|| watch.short_since.unwrap_or(now));
        watch.blind_since = is_blind.then(|| watch.blind_since.unwrap_or(now));
        trial
    }

    fn reading(&self, check: &Check) -> Reading {
        let (observed, revision) = (self.observed, self.attempt.revision);
        match check.process() {
            Some(_) if self.record.step > 0 => jobs::recorded(self.record, &check.name).at(self.now),
            Some(process) => jobs::reading(observed, revision, &process, self.now).at(self.now),
            None => {
                let asked = observed.readings.iter().find(|(key, _)| *key == key_of(observed, revision, check));
                asked.map_or_else(|| Reading::unasked().at(self.now), |(_, reading)| reading.clone())
            }
        }
    }

    /// As the last pass left it. A step begins again if a canary pod has lost readiness since.
    fn stopwatch(&self) -> Stopwatch {
        let of = (self.attempt.revision.number, self.record.step);
        let earlier =
            self.observed.carried.stopwatch.clone().filter(|earlier| earlier.of.0 == of.0).unwrap_or_default();
        let (mut readiness, length) = (earlier.readiness.clone(), self.step().map_or(0, CanaryStep::seconds));
        let (canary, serving): (Vec<_>, Vec<_>) = (self.part().pods().collect(), self.serving_pods().collect());
        let has_lost = readiness.follow(&canary, &serving, SignedDuration::from_secs(length), self.now);
        Stopwatch { of, readiness, ..if earlier.of == of && !has_lost { earlier } else { Stopwatch::default() } }
    }

    pub fn steps(&self) -> &'a [CanaryStep] {
        self.observed.stack.spec.rollout().canary.as_ref().map_or(&[], Canary::steps)
    }

    /// `None` before traffic. If the spec has lost the step, the last one takes its place.
    pub fn step(&self) -> Option<&'a CanaryStep> {
        self.steps().get(self.record.step.checked_sub(1)?).or(self.steps().last())
    }

    pub fn takes_traffic(&self) -> bool {
        self.wants_traffic() && !self.record.withdrawn
    }

    fn wants_traffic(&self) -> bool {
        self.step().is_some_and(|step| step.percent > 0) && self.can_share_the_service()
    }

    pub fn seconds_left(&self) -> Option<i64> {
        self.step().map(|step| (step.seconds() - self.stopwatch.seconds).max(0))
    }

    pub fn stage(&self) -> Stage {
        let first = |effect| self.assessments.iter().position(|it| it.effect >= effect);
        if !self.has_room() {
            Stage::Room
        } else if !self.part().is_complete() || !self.part().pods().any(|pod| pod.ready_since.is_some()) {
            Stage::Pods
        } else if let Some(check) = first(Effect::Holds).or(first(Effect::Pauses)) {
            Stage::Check(check)
        } else if self.seconds_left() > Some(0) {
            Stage::Time
        } else if let Some(check) =
            first(Effect::Continues).filter(|_| !(self.stopwatch.has_ended && self.needs_approval()))
        {
            Stage::Overtime(check)
        } else if self.needs_approval() {
            Stage::Approval
        } else {
            Stage::Nothing
        }
    }

    fn needs_approval(&self) -> bool {
        self.step().is_some_and(|step| step.approve == Some(true))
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
        self.assessments.iter().map(|assessment| assessment.status.clone()).collect()
    }

    pub fn assignment(&self) -> Assignment {
        let (observed, revision) = (self.observed, self.attempt.revision);
        let asked = observed.stack.spec.checks().iter().filter(|check| check.job.is_none());
        let warmup = observed.stack.spec.rollout().canary.as_ref().map(Canary::warmup).unwrap_or_default();
        Assignment {
            checks: asked.map(|check| (key_of(observed, revision, check), check.clone())).collect(),
            canary: ready(self.part().pods(), Some(revision)),
            serving: ready(self.serving_pods(), observed.history.target()),
            circumstances: Circumstances {
                step: self.record.step,
                has_traffic: self.takes_traffic(),
                warmup,
                front: render::front(&observed.stack),
            },
        }
    }

    /// When the stopwatch is to be read again, a reading turns old, or a Job that has not started is to be looked at.
    pub(super) fn next_look(&self) -> Option<Timestamp> {
        let delay = match self.stage() {
            Stage::Check(check) if self.observed.stack.spec.checks()[check].job.is_some() => LOOK_EVERY,
            Stage::Time => SignedDuration::from_secs(self.seconds_left()?).min(LOOK_EVERY),
            Stage::Overtime(check) if self.assessments[check].result == CheckResult::Undecided => LOOK_EVERY,
            Stage::Overtime(_) => LOOK_SOON,
            _ => return self.fresh_until,
        };
        Some(after(self.now, delay))
    }

    /// A canary has traffic only while it is watched. That is stored, so that a new operator does not give it back.
    pub(super) fn change_of_traffic(&self) -> Option<Prospect> {
        let at = if self.record.withdrawn {
            let has_seen = |check| self.reading(check).evidence != Evidence::Pending;
            (self.stopwatch.blind_since.is_none() && self.observed.stack.spec.checks().iter().all(has_seen))
                .then_some(self.now)?
        } else {
            after(self.stopwatch.blind_since.filter(|_| self.takes_traffic())?, BLIND_FOR)
        };
        let withdrawn = !self.record.withdrawn;
        Some(self.attempt.transition(at, Milestone::CanaryAdvanced, |record| {
            record.canary.get_or_insert_default().withdrawn = withdrawn;
        }))
    }

    pub(super) fn unsteadiness(&self) -> Option<Prospect> {
        let message = "a pod keeps losing readiness, and the serving pods do not".to_owned();
        let cause = Diagnosis { reason: Reason::ProbeFailing, message };
        self.stopwatch.readiness.keeps_being_lost().then(|| self.attempt.failure(self.now, &Role::Canary, cause))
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
        let check = &self.assessments.iter().find(|it| it.effect == Effect::Fails)?.status;
        let sides = [("canary", &check.canary), ("serving pods", &check.serving)];
        let numbers = sides.into_iter().filter_map(|(side, measure)| Some(format!("{side}: {}", measure.as_ref()?)));
        let details: Vec<_> = check.message.clone().into_iter().chain(numbers).collect();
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

        let mut canary = CanaryRecord { checks: self.results(), withdrawn: false, ..self.record.clone() };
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

    fn serving_pods(&self) -> impl Iterator<Item = &'a PodHealth> {
        let observed = self.observed;
        observed.history.target().into_iter().flat_map(|serving| observed.pods_of(serving))
    }
}

fn ready<'a>(pods: impl Iterator<Item = &'a PodHealth>, revision: Option<&Revision>) -> Pods {
    let mut names: Vec<_> = pods.filter(|pod| pod.ready_since.is_some()).map(|pod| pod.name.clone()).collect();
    names.sort();
    let first = revision.and_then(|it| Some(render::tcp_ports(&it.template().spec?).next()?.container_port));
    Pods { names, first_port: first.map(IntOrString::Int) }
}

fn key_of(observed: &Observed, revision: &Revision, check: &Check) -> Digest {
    Digest::of(&(&observed.stack.metadata.uid, revision.number, check))
}
