//! Whether the latest attempt has become ready, become stable or failed.

use appstack::{
    RolloutSection,
    diagnosis::{Diagnosis, PodHealth, after, diagnose},
    release::{Phase, Revision},
    status::{Failure, Reason},
};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::{SignedDuration, Timestamp},
};

use super::{Milestone, Step};
use crate::{cache::Rollout, observed::Observed, report::truncated};

/// A pod may stay unready for this many times what the serving revision's pods needed.
const STARTUP_MARGIN: i64 = 3;

/// The step that is due, or else when one will be if nothing changes.
pub fn judge(observed: &Observed, now: Timestamp) -> (Option<Step>, Option<Timestamp>) {
    let Some(head) = observed.history.head() else { return (None, None) };
    let attempt = Attempt {
        observed,
        head,
        settings: observed.stack.spec.rollout(),
        pods: observed.pods_of(head).collect(),
        rollout: observed
            .rollout()
            .filter(|rollout| (rollout.is_observed || rollout.is_blocked) && rollout.revision == Some(head.id)),
        now,
    };
    let prospects = attempt.prospects();
    match prospects.iter().find(|(at, _)| *at <= now) {
        Some((_, prospect)) => (Some(attempt.step(prospect)), None),
        None => (None, prospects.iter().map(|(at, _)| *at).min()),
    }
}

enum Prospect {
    Fail(Diagnosis),
    RollBack,
    Ready,
    Stable,
}

struct Attempt<'a> {
    observed: &'a Observed,
    head: &'a Revision,
    settings: &'a RolloutSection,
    pods: Vec<&'a PodHealth>,
    /// If the Deployment's controller has seen this revision.
    rollout: Option<&'a Rollout>,
    now: Timestamp,
}

impl Attempt<'_> {
    /// What will happen when, as things stand. Of those that are due, the first does.
    fn prospects(&self) -> Vec<(Timestamp, Prospect)> {
        let record = &self.head.record;
        let is_complete =
            self.rollout.is_some_and(|rollout| rollout.is_complete(self.observed.stack.spec.min_replicas()));
        let failures = self
            .pods
            .iter()
            .flat_map(|pod| self.failures_of(pod))
            .map(|(at, cause)| (at, Prospect::Fail(cause.clone())));
        match record.phase {
            Phase::Rolling => {
                failures.chain(is_complete.then_some((self.now, Prospect::Ready))).chain(self.deadline()).collect()
            }
            Phase::Ready => failures.chain(self.stable_at().map(|at| (at, Prospect::Stable))).collect(),
            Phase::Failed if record.rolled_back_to.is_none() => {
                // A pod in a crash loop is ready for moments, which are no recovery.
                let recovery =
                    self.last_restart().map_or(self.now, |restart| after(restart, self.settings.stabilization()));
                let recovery = is_complete.then_some((recovery, Prospect::Ready));
                recovery.into_iter().chain(self.fallback().map(|_| (self.now, Prospect::RollBack))).collect()
            }
            Phase::Failed | Phase::Stable => Vec::new(),
        }
    }

    fn failures_of<'p>(&self, pod: &'p PodHealth) -> impl Iterator<Item = (Timestamp, &'p Diagnosis)> + use<'p> {
        let clocks_from = self.head.record.clocks_from;
        let crash = pod
            .crash
            .as_ref()
            .filter(|crash| crash.restarts >= self.settings.fail_after_restarts() && crash.at >= clocks_from);
        let symptom = pod.symptom.as_ref().and_then(|symptom| {
            let patience = match symptom.diagnosis.reason {
                Reason::InvalidImageName => return Some((self.now, &symptom.diagnosis)),
                Reason::ImagePullFailed | Reason::ContainerConfigError => self.settings.fail_after(),
                Reason::ProbeFailing => {
                    self.settings.fail_after_unready().max(symptom.allowance).max(self.usual_startup())
                }
                _ => return None,
            };
            Some((after(symptom.since.max(clocks_from), patience), &symptom.diagnosis))
        });
        crash.map(|crash| (self.now, &crash.diagnosis)).into_iter().chain(symptom)
    }

    fn usual_startup(&self) -> SignedDuration {
        let before = self.observed.history.get(self.head.record.previous);
        SignedDuration::from_secs(
            before.and_then(|before| before.record.startup_seconds).unwrap_or(0).saturating_mul(STARTUP_MARGIN),
        )
    }

    /// The Deployment's own verdict can be left over from an attempt before a retry, so ours has its own clock too.
    fn deadline(&self) -> Option<(Timestamp, Prospect)> {
        let rollout = self.rollout.filter(|rollout| rollout.is_past_deadline || rollout.is_blocked)?;
        let seconds = self.settings.progress_deadline_seconds();
        let cause = diagnose(self.pods.iter().copied(), rollout.refusal.as_deref(), None, self.now);
        let message = format!(
            "no progress for {seconds} s{}",
            cause.map(|cause| format!(": {}", cause.message)).unwrap_or_default()
        );
        let at = after(self.head.record.clocks_from, SignedDuration::from_secs(seconds.into()));
        Some((at, Prospect::Fail(Diagnosis { reason: Reason::ProgressDeadlineExceeded, message })))
    }

    fn stable_at(&self) -> Option<Timestamp> {
        let first_ready = self.pods.iter().filter_map(|pod| pod.ready_since).min()?;
        let is_recovering = self.pods.iter().any(|pod| pod.crash.is_some() && pod.ready_since.is_none());
        let start =
            [self.head.record.ready_at, self.last_restart()].into_iter().flatten().fold(first_ready, Timestamp::max);
        (!is_recovering).then(|| after(start, self.settings.stabilization()))
    }

    fn last_restart(&self) -> Option<Timestamp> {
        self.pods
            .iter()
            .filter_map(|pod| pod.crash.as_ref().map(|crash| crash.at.max(pod.running_since.unwrap_or(crash.at))))
            .max()
    }

    fn fallback(&self) -> Option<&Revision> {
        let has_healthy_pod =
            |revision: &Revision| self.observed.pods_of(revision).any(|pod| pod.ready_since.is_some());
        self.observed.history.fallback(has_healthy_pod).filter(|_| self.settings.auto_rollback())
    }

    fn step(&self, prospect: &Prospect) -> Step {
        let mut revision = self.head.clone();
        let record = &mut revision.record;
        let milestone = match prospect {
            Prospect::Fail(_) | Prospect::RollBack => {
                if let Prospect::Fail(cause) = prospect {
                    record.failure = Some(Failure {
                        revision: self.head.number,
                        image: self.head.image.clone(),
                        changed_by: record.changed_by.clone(),
                        reason: cause.reason.to_string(),
                        message: truncated(cause.message.clone()),
                        time: Time(self.now),
                    });
                }
                (record.phase, record.rolled_back_to) = (Phase::Failed, self.fallback().map(|fallback| fallback.id));
                if record.rolled_back_to.is_some() { Milestone::RolledBack } else { Milestone::Failed }
            }
            Prospect::Ready => {
                if record.phase == Phase::Failed {
                    record.clocks_from = self.now;
                }
                (record.phase, record.ready_at) = (Phase::Ready, Some(self.now));
                Milestone::Ready
            }
            Prospect::Stable => {
                (record.phase, record.was_stable) = (Phase::Stable, true);
                Milestone::Stable
            }
        };
        // Measured at each step, since the pods' watch can lag behind the Deployment's.
        let startups =
            self.pods.iter().filter_map(|pod| Some(pod.ready_since?.duration_since(pod.running_since?).as_secs()));
        record.startup_seconds = startups.max().or(record.startup_seconds);
        Step { revision, milestone }
    }
}
