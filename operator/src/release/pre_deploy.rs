//! Runs the `preDeploy` steps in order, each until it has succeeded once for its image and definition.

use appstack::{
    Digest, PreDeployStep,
    diagnosis::{Diagnosis, after},
    json, keys,
    release::{Ledger, Source, StepFailure},
    render,
    status::{Failure, Reason},
};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::Time, jiff::Timestamp};
use kube::ResourceExt;
use serde_json::Value;

use super::{Wait, open};
use crate::{
    cache::{JobState, LiveJob},
    observed::Observed,
    report::truncated,
};

#[derive(Debug)]
pub enum Task {
    /// An outcome is stored before anything follows from it, since its Job may be cleaned up at any time.
    Record(Ledger),
    Start(Value),
    Stop(String),
}

/// The steps that have yet to succeed for the spec.
pub struct Steps<'a> {
    observed: &'a Observed,
    source: Source,
    /// The first of them, and what the ledger will know it by.
    next: Option<(&'a PreDeployStep, Digest)>,
}

impl<'a> Steps<'a> {
    pub fn of(observed: &'a Observed, source: Source) -> Self {
        Self { observed, source, next: observed.ledger.pending(&observed.stack.spec).next() }
    }

    pub fn are_pending(&self) -> bool {
        self.next.is_some()
    }

    /// Sees to the Jobs that exist, whatever else the release waits for. With nothing to do, says when there may be.
    pub fn tend(&self, now: Timestamp) -> (Option<Task>, Option<Timestamp>) {
        let mut ledger = self.observed.ledger.clone();
        let mut wake_at = None;
        for job in self.observed.owned_jobs() {
            let is_wanted = self.next_job().as_ref() == Some(&job.name);
            let is_known_failed = ledger.failed.as_ref().is_some_and(|failed| failed.job == job.name);
            let cause = match &job.state {
                JobState::Succeeded if !ledger.succeeded.contains(&job.key) => {
                    ledger.note_success(job.key);
                    return (Some(Task::Record(ledger)), None);
                }
                JobState::Failed(words) if !is_known_failed && is_wanted => self.cause_of_failure(job, words),
                JobState::Running if is_known_failed => return (Some(Task::Stop(job.name.clone())), None),
                JobState::Running => match self.cannot_start(job, is_wanted, now) {
                    Some((at, _)) if at <= now && !is_wanted => return (Some(Task::Stop(job.name.clone())), None),
                    Some((at, cause)) if at <= now => cause,
                    other => {
                        wake_at = other.map(|(at, _)| at);
                        continue;
                    }
                },
                _ => continue,
            };
            ledger.failed = Some(self.failure(job, &cause, now));
            return (Some(Task::Record(ledger)), None);
        }
        (None, wake_at)
    }

    /// What the release waits for, and the Job to start if that is due.
    pub fn advance(&self) -> Option<(Wait, Option<Task>)> {
        let next_job = self.next_job();
        if let Some(failed) =
            self.observed.ledger.failed.as_ref().filter(|failed| Some(&failed.job) == next_job.as_ref())
        {
            return Some((Wait::StepFailed(failed.failure.message.clone()), None));
        }
        if let Some(running) = self.running() {
            let is_outdated = Some(&running.name) != next_job.as_ref();
            return Some((
                Wait::StepRunning { step: running.step.clone(), job: running.name.clone(), is_outdated },
                None,
            ));
        }
        let ((step, key), job) = (self.next?, next_job?);
        let start = self.observed.owned_jobs().all(|existing| existing.name != job).then(|| {
            let template = open::revision_for(self.observed, self.source).template();
            let mut job = render::job(&self.observed.stack, step, self.run(key), template);
            job.annotations_mut().insert(keys::STEP_KEY.to_owned(), key.to_string());
            Task::Start(json::to_value(&job))
        });
        Some((Wait::StepRunning { step: step.name.clone(), job, is_outdated: false }, start))
    }

    fn running(&self) -> Option<&LiveJob> {
        self.observed.owned_jobs().find(|job| job.is_active())
    }

    /// The same for as long as the revision, the step and the retry annotation are, and nothing else has been
    /// released. So a failed step stays failed.
    fn run(&self, key: Digest) -> Digest {
        let attempts = self.observed.history.head().map(|head| head.record.sequence);
        Digest::of(&(key, self.source, attempts, self.observed.stack.annotations().get(keys::RETRY)))
    }

    fn next_job(&self) -> Option<String> {
        self.next.map(|(step, key)| render::job_name(&self.observed.stack, step, self.run(key)))
    }

    /// Such a Job stays active whatever its `backoffLimit`, and would hold up its own fix. One that is only slow to
    /// start gets its whole deadline, unless a newer spec is waiting.
    fn cannot_start(&self, job: &LiveJob, is_wanted: bool, now: Timestamp) -> Option<(Timestamp, Diagnosis)> {
        let settings = self.observed.stack.spec.rollout();
        let patience = settings.fail_after();
        if !job.has_had_pods {
            let message = format!("its pod cannot be created; see: kubectl describe job {}", job.name);
            return Some((after(job.created, patience), Diagnosis { reason: Reason::PodsRefused, message }));
        }
        self.observed.pods_of_job(job).find_map(|pod| {
            // Only a native sidecar is ever restarted here, and the step waits for it.
            if let Some(crash) = pod.crash.as_ref().filter(|crash| crash.restarts >= settings.fail_after_restarts()) {
                return Some((now, crash.diagnosis.clone()));
            }
            let symptom = pod.symptom.as_ref()?;
            let at = match symptom.diagnosis.reason {
                Reason::InvalidImageName => now,
                Reason::ImagePullFailed | Reason::ContainerConfigError | Reason::Unschedulable => {
                    after(symptom.since, patience)
                }
                Reason::SlowStart if !is_wanted && pod.running_since.is_none() => after(symptom.since, patience),
                _ => return None,
            };
            Some((at, symptom.diagnosis.clone()))
        })
    }

    fn cause_of_failure(&self, job: &LiveJob, words: &str) -> Diagnosis {
        let exit = self.observed.pods_of_job(job).filter_map(|pod| pod.exit.as_ref()).max_by_key(|exit| exit.at);
        let exit = exit.filter(|_| !words.contains("deadline")).map(|exit| exit.diagnosis.clone());
        exit.unwrap_or_else(|| Diagnosis { reason: Reason::PreDeployFailed, message: words.to_owned() })
    }

    fn failure(&self, job: &LiveJob, cause: &Diagnosis, now: Timestamp) -> StepFailure {
        let stack = &self.observed.stack;
        let failure = Failure {
            revision: self.observed.history.next_number(),
            image: stack.spec.image().to_owned(),
            changed_by: stack.annotations().get(keys::CHANGED_BY).cloned(),
            reason: Reason::PreDeployFailed.to_string(),
            message: truncated(format!("step {:?} (Job {}) failed: {}", job.step, job.name, cause.message)),
            time: Time(now),
        };
        StepFailure { job: job.name.clone(), failure }
    }
}
