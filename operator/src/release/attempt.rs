//! The verdicts that an attempt's pods can earn it, each with the time at which it is due.

use appstack::{
    Digest, RolloutSection,
    diagnosis::{Diagnosis, Limits, PodHealth, after, diagnose},
    keys,
    release::{FailedPod, Phase, Record, Revision},
    status::{Failure, Reason},
};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::{SignedDuration, Timestamp},
};

use kube::ResourceExt;

use super::{
    images,
    moves::{Move, Prospect, Transition},
    part::Part,
};
use crate::model::{Observed, Progress, Role, TransitionKind, truncated};

/// The latest attempt at one revision.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub revision: &'a Revision,
    pub(super) observed: &'a Observed,
    pub(super) now: Timestamp,
}

impl<'a> Attempt<'a> {
    pub(super) fn of(observed: &'a Observed, revision: &'a Revision, now: Timestamp) -> Self {
        Self { revision, observed, now }
    }

    /// The attempts whose pods are meant to run, the older first. A newer attempt does not end the stabilization
    /// window of the one that serves.
    pub(super) fn all_open(observed: &'a Observed, now: Timestamp) -> impl Iterator<Item = Self> {
        let head = observed.history.head();
        let earlier = observed.history.serving().filter(|serving| {
            Some(serving.id) != head.map(|head| head.id) && serving.record.progress.phase != Phase::Stable
        });
        earlier.into_iter().chain(head).map(move |revision| Self::of(observed, revision, now))
    }

    pub(super) fn is_untried(&self) -> bool {
        let record = self.record();
        // 0.1.0 did not count the pods.
        let shows_no_pod = || !record.has_served() && self.observed.ready_pods_of(self.revision) == 0;
        let has_tried_a_worker =
            || self.judged().any(|part| *part.role != Role::Main && part.rolled_out_to() > Some(0));
        self.is_head()
            && record.progress.ready_pods.map_or_else(shows_no_pod, |pods| pods == 0)
            && !has_tried_a_worker()
    }

    pub(super) fn has_lost_its_target(&self) -> bool {
        self.is_head() && self.observed.history.target().is_none()
    }

    /// It fails with the first of its pods that does.
    pub(super) fn pod_failure(&self) -> Option<Prospect> {
        let before = self.observed.history.get(self.record().origin.previous);
        let usual_startup = before.and_then(|before| before.record.past.startup_seconds).unwrap_or(0);
        let limits = Limits::of(self.settings()).allowing_for(SignedDuration::from_secs(usual_startup));
        let of_part = |part: Part| {
            let failing = Limits { counted_from: part.clocks_from(), ..limits }.first_failure(part.pods())?;
            Some(self.failure(failing.at, part.role, failing.cause))
        };
        self.judged().filter_map(of_part).min_by_key(|failure| failure.at)
    }

    /// The workers follow once the main pods have rolled out, so a release that fails early has taken no message from
    /// a queue.
    pub(super) fn workers_turn(&self) -> Option<Prospect> {
        let before = self.observed.history.get(self.record().origin.previous);
        let is_new = |role| before.and_then(|before| before.template_id(role)) != self.revision.template_id(role);
        let must_move = self.record().progress.workers_on.is_some() || self.revision.workers().any(is_new);
        let are_waiting = self.record().progress.workers_from.is_none() && must_move;
        (are_waiting && self.is_head() && self.main().is_complete() && !self.observed.has_canary()).then(|| {
            self.transition(self.recovered_at(), TransitionKind::WorkersStarted, |record| {
                (record.progress.phase, record.progress.workers_from) = (Phase::Rolling, Some(self.now));
                record.progress.clocks_from = self.now;
            })
        })
    }

    /// It is Ready once every pod is its own, and available.
    pub(super) fn completion(&self) -> Option<Prospect> {
        (self.parts().all(Part::is_complete) && !self.observed.has_canary()).then(|| self.ready(self.now))
    }

    /// It fails if it makes no progress for `progressDeadlineSeconds`.
    pub(super) fn deadline(&self) -> Option<Prospect> {
        let of_part = |part: Part| part.standstill(self.now).map(|(since, cause)| self.stall(since, part.role, cause));
        self.judged().filter_map(of_part).min_by_key(|failure| failure.at)
    }

    /// One that rolled out to no pods rolls out again when it gets some, and is judged then.
    pub(super) fn first_pods(&self) -> Option<Prospect> {
        self.judged().chain([self.main()]).any(Part::gets_pods).then(|| self.rolling_again())
    }

    /// A release can turn Ready and stable on its workers, while the stack has no replicas. It rolls out again when the
    /// main Deployment gets some.
    pub(super) fn first_main_pods(&self) -> Option<Prospect> {
        let is_untried = |part: &Part| *part.role == Role::Main && part.rolled_out_to() == Some(0) && self.is_head();
        self.judged().filter(is_untried).any(Part::gets_pods).then(|| self.rolling_again())
    }

    fn rolling_again(&self) -> Prospect {
        self.transition(self.now, TransitionKind::Tried, |record| {
            record.past.was_stable &= record.progress.phase != Phase::Stable;
            (record.progress.phase, record.progress.clocks_from) = (Phase::Rolling, self.now);
        })
    }

    /// It is stable once enough of its pods have been ready, with no restart, for the whole window.
    pub(super) fn stability(&self) -> Option<Prospect> {
        let with_pods = || self.judged().filter(|part| part.desired() != Some(0));
        let has_no_pods = with_pods().next().is_none() && self.main().desired() == Some(0);
        if has_no_pods || self.pods().any(|pod| pod.crash.is_some() && pod.ready_since.is_none()) {
            return None;
        }
        let start =
            [self.record().progress.ready_at, self.last_restart()].into_iter().flatten().max().unwrap_or_default();
        let start = with_pods().try_fold(start, |start, part| Some(start.max(part.enough_ready_since()?)))?;
        let at = after(start, self.settings().stabilization());
        Some(self.transition(at, TransitionKind::Stable, |record| {
            (record.progress.phase, record.past.was_stable) = (Phase::Stable, true);
            (record.past.baselines, record.past.waived_checks, record.progress.watch) = Default::default();
        }))
    }

    /// It fails if too few pods are ready because some that run stay unready, for a cause with no limit of its own.
    pub(super) fn lasting_loss(&self) -> Option<Prospect> {
        let of_part = |part: Part| {
            let running = part.pods().filter(|pod| pod.running_since.is_some());
            let oldest = running.filter_map(|pod| pod.symptom.as_ref()).min_by_key(|symptom| symptom.since)?;
            Some(self.stall(oldest.since.max(part.clocks_from()), part.role, Some(oldest.diagnosis.message.clone())))
        };
        let short = self.judged().filter(|part| part.enough_ready_since().is_none());
        short.filter_map(of_part).min_by_key(|failure| failure.at)
    }

    /// One that has failed and stayed goes on if its pods recover. Having no pods is no recovery.
    pub(super) fn recovery(&self) -> Option<Prospect> {
        // Healthy pods do not answer what a check has found.
        if self.record().past.failure.as_deref().is_some_and(|failure| failure.reason == Reason::CheckFailed.as_str()) {
            return None;
        }
        // A Deployment counts a pod as available for a moment after its container has stopped.
        if self.pods().any(|pod| pod.crash.as_ref().is_some_and(|crash| crash.is_down)) {
            return None;
        }
        if self.revision.unpassed_canary().is_some() {
            return self.part(&Role::Canary).is_complete().then(|| {
                self.transition(self.recovered_at(), TransitionKind::CanaryAdvanced, |record| {
                    (record.progress.phase, record.progress.clocks_from) = (Phase::Rolling, self.now);
                    record.progress.canary.get_or_insert_default().step = 0;
                })
            });
        }
        let failed_with_pods = |part: Part| part.desired() > Some(0) || part.rolled_out_to() == Some(0);
        let has_pods = self.judged().all(failed_with_pods) && self.parts().any(|part| part.desired() > Some(0));
        let whole = || self.parts().all(Part::is_complete).then(|| self.ready(self.recovered_at()));
        has_pods.then(|| whole().or_else(|| self.workers_turn()))?
    }

    /// `abort` fails the latest attempt, even a stable one, and goes back whatever `autoRollback` says.
    pub(super) fn abort(&self) -> Option<Prospect> {
        let (stack, can_fail) = (&self.observed.stack, self.is_head() && self.record().progress.phase != Phase::Failed);
        let asked = self.revision.abort_by(stack).filter(|_| can_fail)?;
        let target = self.observed.history.predecessor()?.id;
        let why = stack.annotations().get(keys::ABORT_REASON).map(|why| format!(": {why}")).unwrap_or_default();
        let cause = Diagnosis { reason: Reason::Aborted, message: format!("it was aborted{why}") };
        Some(self.failure_to(Some(target), self.now, &Role::Main, cause).amended(|record| {
            (record.progress.abort, record.past.was_stable) = (Some(asked.clone()), false);
            // No pod's log explains an abort, and keeping a pod would have another one started.
            record.past.failed_pod.take_if(|pod| pod.container.is_none());
            record.progress.aborted_in = stack.metadata.generation.filter(|_| stack.spec.is_suspended());
        }))
    }

    /// For when `autoRollback` is switched on after the failure, or a revision to go back to appears.
    pub(super) fn rollback(&self) -> Option<Prospect> {
        let fallback = self.fallback()?.id;
        Some(self.transition(self.now, TransitionKind::RolledBack, |record| {
            record.progress.rolled_back_to = Some(fallback);
        }))
    }

    /// The revision that it went back to was still in its own window, and has failed since.
    pub(super) fn further_rollback(&self) -> Option<Prospect> {
        self.observed.history.target().filter(|target| target.record.progress.phase == Phase::Failed)?;
        self.rollback()
    }

    /// The revision that serves beside the canary has failed. The main pods go back, and the canary begins again.
    pub(super) fn rollback_of_serving(&self) -> Option<Prospect> {
        self.observed.history.target().filter(|target| target.record.progress.phase == Phase::Failed)?;
        let fallback = self.fallback()?.id;
        Some(self.transition(self.now, TransitionKind::RolledBack, |record| {
            (record.origin.previous, record.progress.workers_on) = (Some(fallback), None);
            record.progress.canary.get_or_insert_default().step = 0;
        }))
    }

    fn record(&self) -> &'a Record {
        &self.revision.record
    }

    fn settings(&self) -> &'a RolloutSection {
        self.observed.stack.spec.rollout()
    }

    fn is_head(&self) -> bool {
        self.observed.history.head().is_some_and(|head| head.id == self.revision.id)
    }

    fn main(&self) -> Part<'a> {
        self.part(&Role::Main)
    }

    /// For the main pods or the canary.
    pub(super) fn part(&self, role: &'a Role) -> Part<'a> {
        Part { role, template: self.revision.main_id(), record: self.record(), observed: self.observed }
    }

    /// The main pods, then each worker's.
    fn parts(&self) -> impl Iterator<Item = Part<'a>> + use<'a> {
        let (main, revision) = (self.main(), self.revision);
        let workers = revision
            .workers()
            .filter_map(move |role| Some(Part { role, template: revision.template_id(role)?, ..main }));
        [main].into_iter().chain(workers)
    }

    /// The parts that can fail the attempt: those that it has changed, once it has started them.
    fn judged(&self) -> impl Iterator<Item = Part<'a>> + use<'a> {
        let Self { revision, observed, .. } = *self;
        let has_started = move |role| {
            role == &Role::Main || revision.record.progress.workers_from.or(revision.record.progress.ready_at).is_some()
        };
        let canary = revision.unpassed_canary().map(|_| self.part(&Role::Canary));
        let is_judged =
            move |part: &Part<'a>| has_started(part.role) && !observed.history.has_proven(revision, part.role);
        canary.into_iter().chain(self.parts().filter(move |part| canary.is_none() && is_judged(part)))
    }

    fn pods(&self) -> impl Iterator<Item = &'a PodHealth> + use<'a> {
        self.judged().flat_map(Part::pods)
    }

    /// A pod in a crash loop is ready for moments, so an attempt that has failed must first go without a restart.
    fn recovered_at(&self) -> Timestamp {
        let restart = self.last_restart().filter(|_| self.record().progress.phase == Phase::Failed);
        restart.map_or(self.now, |restart| after(restart, self.settings().stabilization()))
    }

    fn last_restart(&self) -> Option<Timestamp> {
        self.pods()
            .filter_map(|pod| pod.crash.as_ref().map(|crash| pod.running_since.unwrap_or(crash.at).max(crash.at)))
            .max()
    }

    /// Only the latest attempt says where the pods go.
    fn fallback(&self) -> Option<&'a Revision> {
        let fallback = self.observed.history.fallback(|earlier| self.observed.ready_pods_of(earlier) > 0);
        fallback.filter(|_| self.is_head() && self.settings().auto_rollback())
    }

    fn ready(&self, at: Timestamp) -> Prospect {
        self.transition(at, TransitionKind::Ready, |record| {
            if record.progress.phase == Phase::Failed {
                record.progress.clocks_from = self.now;
            }
            (record.progress.phase, record.progress.ready_at, record.progress.ready_pods) =
                (Phase::Ready, Some(self.now), self.main().desired());
            let count = |(role, progress): (&Role, &Progress)| Some((role.process()?.to_owned(), progress.desired));
            record.progress.worker_pods.extend(self.observed.workers().filter_map(count));
        })
    }

    pub(super) fn stall(&self, since: Timestamp, role: &Role, cause: Option<String>) -> Prospect {
        let seconds = self.settings().progress_deadline_seconds();
        let message = format!("no progress for {seconds} s{}", cause.map(|it| format!(": {it}")).unwrap_or_default());
        let at = after(since, SignedDuration::from_secs(seconds.into()));
        self.failure(at, role, Diagnosis { reason: Reason::ProgressDeadlineExceeded, message })
    }

    pub(super) fn failure(&self, at: Timestamp, role: &Role, cause: Diagnosis) -> Prospect {
        let shared = self.trouble_of_earlier_pods().filter(|_| cause.reason != Reason::CheckFailed);
        let remark = shared.as_ref().map(|it| format!("; the serving pods were failing too: {}", it.message));
        let cause = Diagnosis { message: role.says(cause.message) + &remark.unwrap_or_default(), ..cause };
        self.failure_to(self.fallback().map(|fallback| fallback.id), at, role, cause)
            .amended(|record| record.past.shared_trouble = shared.is_some())
    }

    /// Of the role's pods, the one whose log says most. While there is a canary, it stands for the main pods.
    fn failed_pod(&self, role: &Role) -> Option<FailedPod> {
        let parts = self.judged().filter(|part| part.role == role || *part.role == Role::Canary);
        let spare = parts.flat_map(Part::pods).filter(|pod| self.observed.can_spare(pod));
        let pod =
            spare.max_by_key(|pod| (pod.crash.as_ref().map(|crash| (crash.is_down, crash.restarts)), &pod.name))?;
        Some(FailedPod { name: pod.name.clone(), container: pod.crash.as_ref().map(|crash| crash.container.clone()) })
    }

    /// What is wrong with the pods that the attempt was to replace, if anything.
    fn trouble_of_earlier_pods(&self) -> Option<Diagnosis> {
        let before = self.observed.history.get(self.record().origin.previous)?;
        let templates = before.roles().filter_map(|role| before.template_id(role));
        let replaced = templates.filter(|template| self.revision.role_of(*template).is_none());
        let pods: Vec<_> = replaced.flat_map(|template| self.observed.pods_with(template)).collect();
        // A pod in a crash loop is ready for moments.
        let crash =
            pods.iter().filter_map(|pod| pod.crash.as_ref()).find(|crash| crash.at > self.record().origin.opened_at);
        diagnose(pods.iter().copied(), None, None, self.now).or_else(|| Some(crash?.diagnosis.clone()))
    }

    pub(super) fn failure_to(
        &self,
        fallback: Option<Digest>,
        at: Timestamp,
        role: &Role,
        cause: Diagnosis,
    ) -> Prospect {
        let kind = if fallback.is_some() { TransitionKind::RolledBack } else { TransitionKind::Failed };
        self.transition(at, kind, |record| {
            (record.progress.phase, record.progress.rolled_back_to) = (Phase::Failed, fallback);
            (record.past.failed_pod, record.past.shared_trouble) = (self.failed_pod(role), false);
            record.past.failure = Some(Box::new(Failure {
                revision: self.revision.number,
                image: self.revision.image.clone(),
                changed_by: record.origin.changed_by.clone(),
                reason: cause.reason.to_string(),
                message: truncated(cause.message),
                time: Time(self.now),
            }));
        })
    }

    pub(super) fn transition(&self, at: Timestamp, kind: TransitionKind, change: impl FnOnce(&mut Record)) -> Prospect {
        let mut revision = self.revision.clone();
        change(&mut revision.record);
        // Measured at each transition, since the pods' watch can lag behind the Deployment's.
        let slowest = self.main().pods().filter_map(PodHealth::startup).max();
        revision.record.past.startup_seconds =
            slowest.map(|took| took.as_secs()).or(revision.record.past.startup_seconds);
        revision.record.past.image_digest = images::digest_of(self.observed, self.revision);
        Prospect { at, then: Move::Store(Transition { revision, kind }.into()) }
    }
}
