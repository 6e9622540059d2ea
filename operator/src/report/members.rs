//! What the status says of workers and cron jobs.

use appstack::{
    diagnosis::Diagnosis,
    keys,
    release::Revision,
    status::{CronJobStatus, FailedRun, Reason, WorkerStatus},
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::ResourceExt;

use crate::model::{JobState, LiveChild, Observed, Progress, Role, Run, Timetable, outlived, truncated};

pub fn workers(observed: &Observed) -> Vec<WorkerStatus> {
    let status = |(role, progress): (&Role, &Progress)| {
        let name = role.process()?;
        let has_run = |revision: &Revision| {
            revision.template_id(role) == progress.revision && revision.record.progress.worker_pods.get(name) > Some(&0)
        };
        Some(WorkerStatus {
            name: name.to_owned(),
            replicas: progress.total,
            ready_replicas: progress.ready,
            updated_replicas: progress.updated,
            untried: progress.desired == 0 && !observed.history.revisions().iter().any(has_run),
        })
    };
    let mut workers: Vec<_> = observed.workers().filter_map(status).collect();
    workers.sort_by(|a, b| a.name.cmp(&b.name));
    workers
}

pub fn cron_jobs(observed: &Observed) -> Vec<CronJobStatus> {
    let status = |child: &LiveChild| {
        let (name, timetable) = (child.slot.role.process()?, child.timetable()?);
        let serving = observed.history.serving().filter(|it| it.template_id(&child.slot.role) == timetable.template);
        Some(CronJobStatus {
            name: name.to_owned(),
            revision: serving.or(observed.history.with_template(timetable.template)).map(|revision| revision.number),
            last_failure: last_failure(observed, child, timetable),
        })
    };
    let mut cron_jobs: Vec<_> = observed.owned().filter_map(status).collect();
    cron_jobs.sort_by(|a, b| a.name.cmp(&b.name));
    cron_jobs
}

pub fn failed_run(cron_jobs: &[CronJobStatus]) -> Option<Diagnosis> {
    let (name, run) = cron_jobs.iter().find_map(|it| Some((&it.name, it.last_failure.as_ref()?)))?;
    let message = format!("the last run of cron job {name:?} (Job {}) failed: {}", run.job, run.message);
    Some(Diagnosis { reason: Reason::CronJobFailed, message })
}

/// A history limit of 0 deletes a Job as soon as it ends, so a failure stays in the status until a success follows.
fn last_failure(observed: &Observed, child: &LiveChild, timetable: &Timetable) -> Option<FailedRun> {
    let reported = observed.stack.status.iter().flat_map(|status| &status.cron_jobs);
    let reported =
        reported.filter(|it| Some(&*it.name) == child.slot.role.process()).find_map(|it| it.last_failure.clone());
    let ended = observed.runs().filter(|run| run.cron_job.as_deref() == Some(&child.name) && !run.state.is_active());
    let newest = ended.filter(|run| reported.as_ref().is_none_or(|it| it.started_at.0 <= run.created));
    let failure = match newest.max_by_key(|run| (run.created, &run.name)) {
        Some(run @ Run { state: JobState::Failed(words), .. }) => {
            let known = reported.filter(|reported| reported.job == run.name).map(|reported| reported.message);
            let exit = run.exit_code.map(outlived).or_else(|| observed.exit_of_run(run).map(str::to_owned));
            let message = exit.or(known).unwrap_or_else(|| words.clone());
            FailedRun { job: run.name.clone(), message: truncated(message), started_at: Time(run.created) }
        }
        Some(_) => return None,
        None => reported?,
    };
    (timetable.last_success <= Some(failure.started_at.0)).then_some(failure)
}

/// A Service that the stack does not own, and that sends a worker requests.
pub fn misled_worker(observed: &Observed) -> Option<Diagnosis> {
    observed.neighbours.services.first()?;
    observed.history.lineup().into_iter().find_map(|(role, revision)| {
        observed.progress(role).filter(|progress| progress.desired > 0)?;
        let service = &observed.neighbours.misleading_to(&revision.template_of(role)?)?.service;
        let message = format!(
            "Service {service:?} sends requests to {role}, which does not declare their port. Add a label that only the \
             main pods have to that Service's selector, such as {}: {}",
            keys::STACK,
            observed.stack.name_any()
        );
        Some(Diagnosis { reason: Reason::ServiceSelectsWorker, message })
    })
}
