//! Takes a canary through its steps. A step is an exposure, and the gates that must open before the next one begins.

mod readiness;
mod share;
#[cfg(test)]
mod tests;

use appstack::{
    CanaryStep, Digest,
    diagnosis::{Diagnosis, after, diagnose, quote::REFUSES_THE_CHANGE},
    release::{CanaryRecord, Phase, Promotion, Rejection, Revision},
    render::{CanaryAddress, Child},
    status::{CheckResult, Reason},
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use self::share::Share;
use super::{
    attempt::Attempt,
    checks::{
        Checks,
        assessment::{Assessment, Effect, Step},
    },
    moves::{Move, Prospect},
    part::Part,
    traffic::Candidate,
};
use crate::model::{Acceptance, Assignment, Exposure, Observed, Role, Stopwatch, TransitionKind, truncated};

/// A step that is being watched has a pass at least this often.
pub(super) const LOOK_EVERY: SignedDuration = SignedDuration::from_secs(10);

/// The same while it waits for a Job, or only for the next reading.
pub(super) const LOOK_SOON: SignedDuration = SignedDuration::from_secs(2);

/// A canary that a check cannot see keeps its traffic for this long.
pub(super) const BLIND_FOR: SignedDuration = SignedDuration::from_mins(1);

/// An attempt whose canary is being watched.
#[derive(Clone)]
pub struct Trial<'a> {
    pub attempt: Attempt<'a>,
    pub record: &'a CanaryRecord,
    pub checks: Checks<'a>,
    pub stopwatch: Stopwatch,
    pub share: Share<'a>,
    /// What keeps the canary from having pods at all.
    lack: Option<Gate>,
}

/// What a step can wait for, in the order in which they open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// The stack is scaled to 0, so a canary would get every request.
    Replicas,
    /// The main pods are not all of the serving revision yet, or an earlier canary or Service is not gone.
    Room,
    Pods,
    /// The Service, a route or a readiness gate does not give the canary its exposure yet.
    Routed,
    /// For this check, while the step's time stands still.
    Check(usize),
    Time,
    /// The step's time is up, and this check wants more.
    Overtime(usize),
    Approval,
}

impl<'a> Trial<'a> {
    pub(super) fn of(attempt: Attempt<'a>, record: &'a CanaryRecord) -> Self {
        let (observed, now, step) = (attempt.observed, attempt.now, step_of(attempt.observed, record));
        let share = Share::of(observed, attempt.revision, record, step);
        let lack = match observed.main_size() {
            0 => Some(Gate::Replicas),
            _ => (!has_room(observed, attempt.revision, share.service.as_ref())).then_some(Gate::Room),
        };
        let mut stopwatch = stopwatch(attempt, record);
        let step = step.map(|step| Step { seconds: step.seconds(), has_traffic: share.offered != Exposure::None });
        let checks = Checks::of(attempt, attempt.part(&Role::Canary), step, &mut stopwatch);
        let mut trial = Self { attempt, record, checks, stopwatch, share, lack };
        let (gate, is_blind) = (trial.gate(), trial.checks.are_blind());
        let watch = &mut trial.stopwatch;
        watch.is_running = matches!(gate, Some(Gate::Time | Gate::Overtime(_) | Gate::Approval)) && !record.withdrawn;
        watch.has_ended |= gate == Some(Gate::Approval);
        watch.short_since = (gate == Some(Gate::Pods)).then(|| watch.short_since.unwrap_or(now));
        watch.blind_since = is_blind.then(|| watch.blind_since.unwrap_or(now));
        trial
    }

    pub fn steps(&self) -> &'a [CanaryStep] {
        self.attempt.observed.stack.spec.canary_steps()
    }

    /// What the step wants for the canary now. `None` while there is to be no canary.
    pub(super) fn candidate(&self) -> Option<Candidate<'a>> {
        let has_stray = self.part().pods().any(|pod| self.attempt.observed.is_stray(pod, self.attempt.revision));
        let exposure = if has_stray { Exposure::None } else { self.share.exposure(self.has_pods()) };
        let is_previewed = self.share.is_previewed();
        self.lack.is_none().then_some(Candidate { revision: self.attempt.revision, exposure, is_previewed })
    }

    /// Whether users do reach it, whatever is wanted. Without a Service, its pods take their share of any other work.
    pub fn has_traffic(&self) -> bool {
        let observed = self.attempt.observed;
        let is_given =
            |exposure| exposure != Exposure::None && observed.is_routed(exposure) && self.share.has_service();
        self.candidate().is_some_and(|candidate| is_given(candidate.exposure))
            || (observed.has_canary() && !observed.is_routed(Exposure::None))
    }

    pub fn address(&self) -> Option<CanaryAddress> {
        let observed = self.attempt.observed;
        CanaryAddress::of(&observed.stack, &observed.canary_service_name(), self.share.service.as_ref()?)
    }

    pub fn step(&self) -> Option<&'a CanaryStep> {
        step_of(self.attempt.observed, self.record)
    }

    pub fn seconds_left(&self) -> Option<i64> {
        self.step().map(|step| (step.seconds() - self.stopwatch.seconds).max(0))
    }

    /// The first that is closed. With none, the step is over.
    pub fn gate(&self) -> Option<Gate> {
        let needs_approval = self.needs_approval();
        // Once the status has asked for approval, a check that only wants more data does not withdraw the request.
        let overtime = self.checks.first(Effect::Continues).filter(|_| !(self.stopwatch.has_ended && needs_approval));
        let closed = [
            self.lack,
            (!self.has_pods()).then_some(Gate::Pods),
            (!self.share.is_in_place()).then_some(Gate::Routed),
            self.checks.first(Effect::Holds).or(self.checks.first(Effect::Pauses)).map(Gate::Check),
            (self.seconds_left() > Some(0)).then_some(Gate::Time),
            overtime.map(Gate::Overtime),
            needs_approval.then_some(Gate::Approval),
        ];
        closed.into_iter().flatten().next()
    }

    /// The steps can be edited under way, so an earlier one may ask for an approval that nobody has given.
    fn needs_approval(&self) -> bool {
        let asks = |step: &&CanaryStep| step.approve == Some(true);
        let given = self.record.promoted.iter().filter(|step| **step > 0).count();
        self.record.keeps_looking_worse()
            || self.step().iter().any(asks)
            || self.steps().iter().take(self.record.step).filter(asks).count() > given
    }

    pub fn assignment(&self) -> Assignment {
        self.checks.assignment(self.record.step, self.has_traffic(), self.share.shared.is_some())
    }

    /// When the stopwatch is to be read again, a reading turns old, or a Job that has not started is to be looked at.
    pub(super) fn next_look(&self) -> Option<Timestamp> {
        let delay = match self.gate()? {
            Gate::Check(check) if self.checks.of_spec()[check].job.is_some() => LOOK_SOON,
            Gate::Time => SignedDuration::from_secs(self.seconds_left()?).min(LOOK_EVERY),
            Gate::Overtime(check) if self.checks.assessments[check].result == CheckResult::Undecided => LOOK_EVERY,
            Gate::Overtime(_) => LOOK_SOON,
            _ => return self.checks.fresh_until(),
        };
        Some(after(self.attempt.now, delay))
    }

    /// A canary has traffic only while it is watched. That is stored, so that a new operator does not give it back.
    pub(super) fn change_of_traffic(&self) -> Option<Prospect> {
        let at = if self.record.withdrawn {
            (!self.checks.are_blind() && self.checks.have_all_read()).then_some(self.attempt.now)?
        } else {
            after(
                self.stopwatch.blind_since.filter(|_| self.lack.is_none() && self.share.offered != Exposure::None)?,
                BLIND_FOR,
            )
        };
        Some(self.amend(at, |canary| canary.withdrawn = !canary.withdrawn))
    }

    /// With all the traffic, the canary has nothing to be compared with. So while it looks worse, it has only a share.
    pub(super) fn comparison(&self) -> Option<Prospect> {
        let (checks, looks_worse) = (&self.checks, self.checks.doubt_what_users_get());
        let is_wanted = looks_worse || checks.want_comparison();
        let is_due = if self.record.compared {
            !is_wanted && !checks.are_blind() && checks.have_all_read() && !self.record.keeps_looking_worse()
        } else {
            is_wanted && self.attempt.observed.exposure() == Exposure::All
        };
        (is_due && self.share.shared.is_some()).then(|| {
            self.amend(self.attempt.now, |canary| {
                canary.compared = !canary.compared;
                canary.doubts = looks_worse.then(|| canary.doubts.unwrap_or(0) + 1).or(canary.doubts);
            })
        })
    }

    /// A route that is rejected with the canary in it goes back to what it was. If that is rejected too, the canary was
    /// not the cause, and is tried again once the route is accepted.
    pub(super) fn rejection(&self) -> Option<Prospect> {
        let Attempt { observed, now, .. } = self.attempt;
        let Acceptance::Rejected(words) = observed.acceptance(Role::Main)? else { return None };
        let is_in_route = observed.weight().is_some() || observed.has_preview_header();
        let rejection = is_in_route.then(|| Rejection::new(&observed.stack.spec, truncated(words.to_string())));
        (is_in_route != self.share.rejection().is_some()).then(|| self.amend(now, |it| it.rejection = rejection))
    }

    /// A Service that the stack does not own has come to select the canary. Only a readiness gate can keep that one out.
    pub(super) fn gating(&self) -> Option<Prospect> {
        let Attempt { observed, revision, now } = self.attempt;
        (self.record.gated == Some(false) && observed.neighbours.select_canary_of(&observed.stack, revision))
            .then(|| self.amend(now, |canary| canary.gated = Some(true)))
    }

    pub(super) fn readiness_failure(&self) -> Option<Prospect> {
        let message = "a pod keeps losing readiness, and the serving pods do not".to_owned();
        let cause = Diagnosis { reason: Reason::ProbeFailing, message };
        self.stopwatch
            .readiness
            .keeps_being_lost()
            .then(|| self.attempt.failure(self.attempt.now, &Role::Canary, cause))
    }

    /// `promote` ends a step whatever the checks say. Taking the canary out of the spec ends them all.
    pub(super) fn promotion(&self) -> Option<Prospect> {
        let promotion = self.attempt.revision.promotion_by(&self.attempt.observed.stack);
        let promotion = promotion.filter(|it| it.step.is_none_or(|step| step == self.record.step));
        (promotion.is_some() || self.steps().is_empty()).then(|| self.advance(promotion))
    }

    pub(super) fn check_failure(&self) -> Option<Prospect> {
        let failure = self.attempt.failure(self.attempt.now, &Role::Main, self.checks.failure()?);
        Some(failure.amended(|record| record.progress.canary.get_or_insert_default().checks = self.checks.results()))
    }

    pub(super) fn next_step(&self) -> Option<Prospect> {
        self.gate().is_none().then(|| self.advance(None))
    }

    /// Only the wait for its pods is timed.
    pub(super) fn deadline(&self) -> Option<Prospect> {
        let (part, since) = (self.part(), self.stopwatch.short_since?);
        let refused = part.observed.carried.refusals.iter().find(|(id, _)| *id == part.template);
        let of_pods =
            diagnose(part.pods(), part.progress().and_then(|it| it.refusal).as_deref(), None, self.attempt.now);
        let cause = refused.map(|(_, words)| format!("{REFUSES_THE_CHANGE}{words}")).or(of_pods.map(|it| it.message));
        Some(self.attempt.stall(since, &Role::Canary, cause))
    }

    pub(super) fn due_jobs(&self) -> impl Iterator<Item = Move> {
        let are_due = self.record.step == 0 && matches!(self.gate(), Some(Gate::Check(_)));
        are_due.then(|| self.checks.due_jobs(self.address())).into_iter().flatten()
    }

    fn advance(&self, promotion: Option<Promotion>) -> Prospect {
        let (now, step) = (self.attempt.now, self.record.step);
        let next = self.steps().get(step).filter(|_| promotion.is_none_or(|it| it.step.is_some()));
        let mut canary = CanaryRecord {
            checks: self.checks.results(),
            withdrawn: false,
            compared: false,
            doubts: None,
            rejection: None,
            ..self.record.clone()
        };
        canary.promoted.extend(promotion.map(|_| step));
        canary.skipped_traffic |= self.step().is_some_and(|it| it.percent > 0) && self.share.offered == Exposure::None;
        match next {
            Some(next) => {
                (canary.step, canary.pods) = (step + 1, self.attempt.observed.canary_pods_in(next, self.record));
            }
            None => canary.passed_at = Some(now),
        }
        self.attempt.transition(now, TransitionKind::CanaryAdvanced, |record| {
            if canary.passed_at.is_some() {
                (record.progress.clocks_from, record.past.baselines) = (now, self.checks.baselines());
                // Whoever promoted it past a check has taken that upon themselves. A mere approval overrules nothing.
                let skips_all = promotion.is_some_and(|it| it.step.is_none());
                let is_overruled = |it: &&Assessment| {
                    !record.past.baselines.contains_key(&it.status.name) && (skips_all || !it.has_no_objection())
                };
                let overruled = self.checks.assessments.iter().filter(is_overruled);
                record.past.waived_checks = overruled.map(|it| it.status.name.clone()).collect();
            }
            record.progress.spent_promotions.extend(promotion.map(|it| it.value.to_owned()));
            (record.progress.phase, record.progress.canary) = (Phase::Rolling, Some(canary.into()));
        })
    }

    fn amend(&self, at: Timestamp, change: impl FnOnce(&mut CanaryRecord)) -> Prospect {
        self.attempt.transition(at, TransitionKind::CanaryAdvanced, |record| {
            change(record.progress.canary.get_or_insert_default());
        })
    }

    fn has_pods(&self) -> bool {
        let size = self.attempt.observed.size(&Role::Canary).min();
        self.part().is_complete() && self.part().desired() == Some(size) && self.attempt.observed.has_ready_canary_pod()
    }

    fn part(&self) -> Part<'a> {
        self.attempt.part(&Role::Canary)
    }
}

/// `None` before traffic.
fn step_of<'a>(observed: &'a Observed, record: &CanaryRecord) -> Option<&'a CanaryStep> {
    record.step_in(&observed.stack.spec).filter(|_| record.step > 0)
}

/// As the last pass left it. A step begins again if a canary pod has lost readiness since, a check has been edited,
/// the stack has been scaled to 0, or a comparison has begun or ended.
fn stopwatch(attempt: Attempt, record: &CanaryRecord) -> Stopwatch {
    let (observed, of) = (attempt.observed, (attempt.revision.number, record.step));
    let earlier = observed.carried.stopwatch.clone().filter(|earlier| earlier.of.0 == of.0).unwrap_or_default();
    let (mut readiness, length) = (earlier.readiness.clone(), step_of(observed, record).map_or(0, CanaryStep::seconds));
    let (canary, serving): (Vec<_>, Vec<_>) =
        (attempt.part(&Role::Canary).pods().collect(), observed.target_pods().collect());
    let has_lost = readiness.follow(&canary, &serving, SignedDuration::from_secs(length), attempt.now);
    let checks = Some(Digest::of(&(observed.stack.spec.checks(), record.compared)));
    let goes_on = (earlier.of, earlier.checks) == (of, checks) && !has_lost && observed.main_size() > 0;
    Stopwatch { of, checks, readiness, ..if goes_on { earlier } else { Stopwatch::default() } }
}

/// A canary starts only when all main pods run the serving revision, and no Service is left that is being replaced.
/// Only then can the Service keep it out, by selecting that revision.
pub(super) fn has_room(observed: &Observed, revision: &Revision, service: Option<&Child>) -> bool {
    let template = Some(revision.main_id());
    if let Some(own) = observed.progress(&Role::Canary) {
        let main = observed.progress(&Role::Main).map(|main| main.revision);
        let is_alone = main != Some(template) && observed.pods_of(revision).next().is_none();
        return own.revision == template && is_alone && !observed.is_going_back();
    }
    let Some((serving, main)) = observed.history.target().zip(observed.progress(&Role::Main)) else { return false };
    main.runs_only(serving.main_id())
        && (!serving.is_adopted || observed.adopted_hash.is_some())
        && observed.main_services().all(|live| service.is_some_and(|wanted| *live.name == wanted.name))
        && observed.live_canary_pods().all(|pod| pod.revision == template)
}
