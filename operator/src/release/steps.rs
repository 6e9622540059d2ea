//! Runs the `preDeploy` steps in order, each until it has succeeded once for its image and definition.

use appstack::{
    Digest, Process,
    diagnosis::{Diagnosis, Failing, Limits, after},
    json, keys,
    release::{
        Ledger, Phase, StepFailure,
        log::{LogEntry, change_cause, keep_latest},
    },
    render,
    status::{Failure, Reason},
};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::Time,
    jiff::{SignedDuration, Timestamp},
};
use kube::ResourceExt;

use super::moves::{Move, Prospect};
use crate::model::{JobState, KeptKind, LiveJob, Observed, outlived, truncated};

/// Some proxies quit by themselves once the step has.
pub const PROXY_QUITS_WITHIN: SignedDuration = SignedDuration::from_secs(10);

pub enum StepState<'a> {
    Due(NextStep<'a>),
    Running(&'a LiveJob),
    /// The step of an earlier spec is still running.
    Outdated(&'a LiveJob),
    /// An earlier step's Job is over, and this pod of it has not ended.
    PodLeft(&'a str),
    Failed(&'a Failure),
}

/// The first step that has yet to succeed for the spec.
pub struct NextStep<'a> {
    pub step: &'a Process,
    /// The name of its Job.
    pub job: String,
    /// What the ledger will know it by.
    key: Digest,
    run: Digest,
}

pub struct Steps<'a> {
    observed: &'a Observed,
    /// The stored ledger, with the successes that so far only their Jobs show.
    ledger: Ledger,
    next: Option<NextStep<'a>>,
}

impl NextStep<'_> {
    pub(super) fn start(&self, observed: &Observed) -> Move {
        let mut job = render::job(&observed.stack, self.step, self.run, observed.wanted_revision().template());
        job.annotations_mut().insert(keys::STEP_KEY.to_owned(), self.key.to_string());
        Move::StartJob { name: self.job.clone(), job: json::to_value(&job) }
    }
}

impl<'a> Steps<'a> {
    pub fn of(observed: &'a Observed) -> Self {
        let mut ledger = observed.ledger.clone();
        let has_succeeded =
            |job: &&LiveJob| job.state == JobState::Succeeded || matches!(exit_of(observed, job), Some((_, 0)));
        for job in observed.jobs().filter(has_succeeded) {
            if !ledger.succeeded.contains(&job.key) {
                ledger.note_success(job.key);
            }
        }
        let next = ledger.pending(&observed.stack.spec).next().map(|(step, key)| {
            // The run is the same for as long as the revision, the step and the retry annotation are, and nothing
            // else has been released. So a failed step stays failed.
            let attempts = observed.history.head().map(|head| head.record.wanted.sequence);
            let run = Digest::of(&(key, observed.source(), attempts, observed.stack.annotations().get(keys::RETRY)));
            NextStep { step, job: render::job_name(&observed.stack, step, run), key, run }
        });
        Self { observed, ledger, next }
    }

    pub fn are_pending(&self) -> bool {
        self.next.is_some()
    }

    /// The step that has failed, or the Job that must end before anything else starts.
    pub fn under_way(&self) -> Option<StepState<'a>> {
        if let Some(failed) = self.observed.ledger.failed.as_ref().filter(|failed| self.wants(&failed.job)) {
            return Some(StepState::Failed(&failed.failure));
        }
        let wanted = self.observed.jobs().find(|job| self.wants(&job.name)).map(StepState::Running);
        let is_working = |job: &&LiveJob| job.is_active() && exit_of(self.observed, job).is_none();
        wanted.or_else(|| self.observed.jobs().find(is_working).map(StepState::Outdated))
    }

    /// Two migrations at once do harm that no later pass can undo, so a step waits for the last one's pod as well.
    pub fn next(self) -> Option<StepState<'a>> {
        let left = self.observed.step_pods.iter().find(|pod| !pod.has_ended);
        self.next.map(|next| left.map_or(StepState::Due(next), |pod| StepState::PodLeft(&pod.health.name)))
    }

    fn wants(&self, job: &str) -> bool {
        self.next.as_ref().is_some_and(|next| next.job == job)
    }

    fn follow(&self, job: &LiveJob, now: Timestamp) -> Vec<Prospect> {
        let due = |at, then| Prospect { at, then };
        let stop = || Move::StopJob(job.name.clone());
        let is_known_failed = self.ledger.failed.as_ref().is_some_and(|failed| failed.job == job.name);
        let is_wanted = self.wants(&job.name);
        match &job.state {
            JobState::Failed(words) if is_wanted && !is_known_failed => {
                vec![due(now, self.failure(job, &self.cause_of_failure(job, words), now))]
            }
            JobState::Running if is_known_failed => vec![due(now, stop())],
            JobState::Running if let Some((ended, code)) = exit_of(self.observed, job) => {
                let cause = Diagnosis { reason: Reason::PreDeployFailed, message: outlived(code) };
                let then = if is_wanted { self.failure(job, &cause, now) } else { Move::DeleteJob(job.name.clone()) };
                vec![due(after(ended, PROXY_QUITS_WITHIN), then)]
            }
            JobState::Running if !is_wanted && !self.has_started(job) => {
                vec![due(now, Move::DeleteJob(job.name.clone()))]
            }
            JobState::Running => {
                let Some(Failing { at, cause }) = self.cannot_start(job) else { return Vec::new() };
                let failure = is_wanted.then(|| self.failure(job, &cause, now));
                failure.into_iter().chain([stop()]).map(|then| due(at, then)).collect()
            }
            JobState::Failed(_) | JobState::Stopping | JobState::Succeeded => Vec::new(),
        }
    }

    /// If it has had a pod that is gone, that may have run.
    fn has_started(&self, job: &LiveJob) -> bool {
        let mut pods = self.observed.pods_of_job(job).peekable();
        if pods.peek().is_none() { job.has_had_pods } else { pods.any(|pod| pod.has_started) }
    }

    /// Such a Job stays active whatever its `backoffLimit`. One that is only slow to start gets its whole deadline.
    fn cannot_start(&self, job: &LiveJob) -> Option<Failing> {
        let settings = self.observed.stack.spec.rollout();
        if !job.has_had_pods {
            let message = format!("its pod cannot be created; see: kubectl describe job {}", job.name);
            let cause = Diagnosis { reason: Reason::PodsRefused, message };
            return Some(Failing { at: after(job.created, settings.fail_after()), cause });
        }
        let pods = || self.observed.pods_of_job(job).map(|pod| &pod.health);
        // A node autoscaler needs minutes, so a step waits for a node as long as the pods of a release do.
        let patience = SignedDuration::from_secs(settings.progress_deadline_seconds().into());
        let unscheduled = (pods().filter_map(|pod| pod.symptom.as_ref()))
            .find(|symptom| symptom.diagnosis.reason == Reason::Unschedulable)
            .map(|symptom| Failing { at: after(symptom.since, patience), cause: symptom.diagnosis.clone() });
        Limits { unready: None, ..Limits::of(settings) }.first_failure(pods()).or(unscheduled)
    }

    fn cause_of_failure(&self, job: &LiveJob, words: &str) -> Diagnosis {
        let exits = self.observed.pods_of_job(job).filter_map(|pod| pod.health.exit.as_ref());
        let exit = exits.max_by_key(|exit| exit.at).filter(|_| !words.contains("deadline"));
        exit.map_or_else(
            || Diagnosis { reason: Reason::PreDeployFailed, message: words.to_owned() },
            |exit| exit.diagnosis.clone(),
        )
    }

    fn failure(&self, job: &LiveJob, cause: &Diagnosis, now: Timestamp) -> Move {
        let stack = &self.observed.stack;
        let failure = Failure {
            revision: self.observed.next_number(),
            image: stack.spec.image().to_owned(),
            changed_by: stack.annotations().get(keys::CHANGED_BY).cloned(),
            reason: Reason::PreDeployFailed.to_string(),
            message: truncated(format!("step {:?} (Job {}) failed: {}", job.step, job.name, cause.message)),
            time: Time(now),
        };
        let mut log = self.ledger.log.clone();
        log.push(LogEntry {
            number: failure.revision,
            changed_by: failure.changed_by.clone(),
            change_cause: change_cause(stack, &self.observed.history),
            opened_at: job.created,
            phase: Phase::Failed,
            failure: Some(failure.clone()),
            ..LogEntry::default()
        });
        keep_latest(&mut log, stack);
        Move::WriteLedger(Ledger {
            failed: Some(StepFailure { job: job.name.clone(), failure }),
            log,
            ..self.ledger.clone()
        })
    }
}

/// How the step has ended, if an injected container keeps its Job from saying so.
fn exit_of(observed: &Observed, job: &LiveJob) -> Option<(Timestamp, i32)> {
    observed.pods_of_job(job).find_map(|pod| pod.exit)
}

/// Sees to the Jobs that exist, whatever else the release waits for.
pub fn follow_jobs(observed: &Observed, now: Timestamp) -> Vec<Prospect> {
    // Writing a ledger that cannot be read would lose what it held.
    if observed.jobs().next().is_none() || observed.unreadable(KeptKind::ConfigMap).is_some() {
        return Vec::new();
    }
    let steps = Steps::of(observed);
    let successes =
        (steps.ledger != observed.ledger).then(|| Prospect { at: now, then: Move::WriteLedger(steps.ledger.clone()) });
    successes.into_iter().chain(observed.jobs().flat_map(|job| steps.follow(job, now))).collect()
}
