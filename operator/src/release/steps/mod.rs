//! Runs the steps in order, each until it has succeeded once for its definition and a revision's main pods.
//!
//! Those of `preDeploy` come before the revision's attempt opens. Those of `postDeploy` come once it is stable and alone.

mod jobs;

use appstack::{
    Digest, Process, Stage,
    diagnosis::PodHealth,
    json, keys,
    release::{Ledger, Phase, Revision, StepRun},
    render,
    status::Failure,
};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

pub use self::jobs::PROXY_QUITS_WITHIN;
use super::{images, moves::Move};
use crate::model::{JobState, KeptKind, LiveChild, LiveJob, Observed};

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
#[derive(Clone)]
pub struct NextStep<'a> {
    pub step: &'a Process,
    /// The name of its Job.
    pub job: String,
    stage: Stage,
    /// What the ledger will know it by.
    key: Digest,
    run: Digest,
}

pub struct Steps<'a> {
    observed: &'a Observed,
    now: Timestamp,
    /// The stored ledger, with what so far only the Jobs and the stack's annotations show.
    pub(super) ledger: Ledger,
    /// What they run for. `None` for a spec with no steps.
    revision: Option<Revision>,
    next: Option<NextStep<'a>>,
}

impl<'a> Steps<'a> {
    pub fn of(observed: &'a Observed, now: Timestamp) -> Self {
        let (spec, ledger) =
            (&observed.stack.spec, Ledger { afresh: observed.afresh(), ..Ledger::clone(&observed.ledger) });
        let revision = spec.has_steps().then(|| observed.wanted_revision());
        let mut steps = Self { observed, now, ledger, revision, next: None };
        for job in observed.jobs().filter(|job| has_succeeded(observed, job)) {
            let done = observed.pods_of_job(job).filter(|pod| pod.health.exit.is_none());
            let image = done.filter_map(|pod| pod.health.image).find(|image| image.is(spec.image()));
            // The Job of a step that 0.2.0 started has the same name, and another key.
            let own = steps.pending(job.stage).into_iter().find(|step| step.job == job.name);
            steps.ledger.note_success(own.map_or(job.key, |step| step.key), image.map(|image| image.digest));
        }
        if let Some(revision) = &mut steps.revision {
            steps.ledger.pin(revision);
        }
        let after = || steps.pending(Stage::PostDeploy).into_iter().next().filter(|_| steps.is_stable());
        steps.next = steps.pending(Stage::PreDeploy).into_iter().next().or_else(after);
        if steps.next.is_none() && (steps.revision.is_none() || steps.is_stable()) {
            steps.ledger.failed_after = None;
        }
        steps.note_abort();
        steps
    }

    pub fn pending(&self, stage: Stage) -> Vec<NextStep<'a>> {
        let (observed, stack) = (self.observed, &self.observed.stack);
        let Some(revision) = &self.revision else { return Vec::new() };
        let mut pending = self.ledger.pending(stage, &stack.spec, revision, &observed.history);
        pending.retain(|(step, _)| stage == Stage::PreDeploy || self.is_released_with(step));
        let with_job = |(step, key)| {
            // The run is the same for as long as the revision, the step and the retry annotation are, and nothing
            // else has been released. So a failed step stays failed.
            let attempts = observed.history.head().map(|head| head.record.wanted.sequence);
            let (by_image, retry) = (Ledger::key_by_image(step, &stack.spec), stack.annotations().get(keys::RETRY));
            let run = Digest::of(&(by_image, observed.source(), attempts, retry));
            NextStep { step, job: render::job_name(stack, step, run), stage, key, run }
        };
        pending.into_iter().map(with_job).collect()
    }

    /// A `postDeploy` step that came after the release, and so waits for the next.
    pub fn latecomer(&self) -> Option<&'a Process> {
        let (spec, history) = (&self.observed.stack.spec, &self.observed.history);
        let pending = self.ledger.pending(Stage::PostDeploy, spec, self.revision.as_ref()?, history);
        pending.into_iter().map(|(step, _)| step).find(|step| !self.is_released_with(step))
    }

    /// After a failure, an edit is taken for the fix.
    fn is_released_with(&self, step: &Process) -> bool {
        let mut released = self.revision.iter().flat_map(|revision| &revision.record.past.steps_after);
        self.observed.has_failed_after() || released.any(|it| *it == Digest::of(&json::to_value(step)))
    }

    pub fn is_at(&self, stage: Stage) -> bool {
        self.next.as_ref().is_some_and(|next| next.stage == stage)
    }

    /// The step that has failed, or the Job that must end before anything else starts.
    pub fn under_way(&self) -> Option<StepState<'a>> {
        let failed = self.next.as_ref().and_then(|next| self.observed.ledger.failure(next.stage));
        if let Some(failed) = failed.filter(|failed| self.wants(&failed.job)) {
            return Some(StepState::Failed(&failed.failure));
        }
        let wanted = self.observed.jobs().find(|job| self.wants(&job.name)).map(StepState::Running);
        wanted.or_else(|| self.working().map(StepState::Outdated))
    }

    /// Two migrations at once do harm that no later pass can undo, so a step waits for the last one's pod as well.
    pub fn next(&self) -> Option<StepState<'a>> {
        let left =
            self.observed.step_pods.iter().find(|pod| !pod.has_ended || (pod.is_evicted && self.wants(&pod.job)));
        self.next.clone().map(|next| left.map_or(StepState::Due(next), |pod| StepState::PodLeft(&pod.health.name)))
    }

    /// Where the `postDeploy` steps stand, once the release is stable.
    pub fn afterwards(&self) -> Option<StepState<'a>> {
        self.is_at(Stage::PostDeploy)
            .then(|| self.under_way().or_else(|| self.next().filter(|_| self.older().is_none())))?
    }

    /// The Job whose step has not ended.
    pub fn working(&self) -> Option<&'a LiveJob> {
        self.observed.jobs().find(|job| job.is_active() && jobs::exit_of(self.observed, job).is_none())
    }

    /// The attempt that waits for the next step, as `abort` names it.
    pub fn awaited_by(&self, job: &LiveJob) -> Option<String> {
        self.opening().filter(|_| self.wants(&job.name)).map(|revision| revision.attempt_name())
    }

    /// Something that runs, or could start, other code than the latest revision's.
    pub fn older(&self) -> Option<String> {
        let (observed, head) = (self.observed, self.observed.history.head()?);
        let is_other = |template: Option<Digest>| template.is_none_or(|id| head.role_of(id).is_none());
        let is_older = |pod: &&PodHealth| {
            (!pod.is_over || pod.stops_by.is_some()) && (is_other(pod.revision) || observed.is_stray(pod, head))
        };
        let is_behind = |child: &&LiveChild| match child.progress() {
            Some(it) => is_other(it.revision) || !it.is_observed || it.total > it.updated,
            None => child.timetable().is_some_and(|it| is_other(it.template)),
        };
        let of_runs = observed.run_pods.iter().map(|pod| &pod.health).filter(|pod| pod.revision.is_some());
        let pod = observed.pods.iter().chain(&observed.canary_pods).chain(of_runs).find(is_older);
        let run = observed.runs().find(|run| run.state.is_active() && is_other(Some(run.template)));
        (pod.map(|pod| format!("Pod {:?}", pod.name)))
            .or_else(|| run.map(|run| format!("Job {:?}", run.name)))
            .or_else(|| observed.owned().find(is_behind).map(|child| child.id().to_string()))
    }

    /// The run is noted first, so that no Job is ever unaccounted for.
    pub(super) fn start(&self, next: &NextStep) -> Vec<Move> {
        let (observed, stack) = (self.observed, &self.observed.stack);
        let Some(revision) = &self.revision else { return Vec::new() };
        let mut job = render::job(stack, next.stage, next.step, next.run, revision.template());
        job.annotations_mut().insert(keys::STEP_KEY.to_owned(), next.key.to_string());
        let [changed_by, retry, abort] =
            [keys::CHANGED_BY, keys::RETRY, keys::ABORT].map(|key| stack.annotations().get(key).cloned());
        let mut ledger = self.ledger.clone();
        ledger.note_run(StepRun {
            step: next.step.name.clone(),
            stage: next.stage,
            job: next.job.clone(),
            key: next.key,
            at: self.now,
            source: observed.source(),
            main: revision.main_id(),
            image: revision.image.clone(),
            digest: None,
            number: self.opening().map(|it| it.number),
            changed_by,
            retry,
            abort,
        });
        let note = (ledger != self.ledger).then(|| Move::WriteLedger(ledger.into()));
        note.into_iter()
            .chain([Move::StartJob { name: next.job.clone(), job: images::pinned(observed, revision, &job) }])
            .collect()
    }

    /// The revision whose attempt is to open after the steps, with the number that it will have.
    fn opening(&self) -> Option<Revision> {
        let history = &self.observed.history;
        let is_new =
            |it: &&Revision| [history.head(), history.serving()].iter().flatten().all(|known| known.id != it.id);
        let mut revision = self.revision.as_ref().filter(is_new)?.clone();
        revision.number = self.observed.next_number();
        Some(revision)
    }

    /// Writing a ledger that cannot be read would lose what it held.
    fn can_write(&self) -> bool {
        self.observed.unreadable(KeptKind::ConfigMap).is_none()
    }

    fn is_stable(&self) -> bool {
        let head = self.observed.history.head().filter(|head| head.record.progress.phase == Phase::Stable);
        head.zip(self.revision.as_ref()).is_some_and(|(head, wanted)| head.id == wanted.id)
    }

    fn wants(&self, job: &str) -> bool {
        self.next.as_ref().is_some_and(|next| next.job == job)
    }
}

fn has_succeeded(observed: &Observed, job: &LiveJob) -> bool {
    (job.state == JobState::Succeeded || matches!(jobs::exit_of(observed, job), Some((_, 0))))
        && !jobs::was_evicted(observed, job)
}
