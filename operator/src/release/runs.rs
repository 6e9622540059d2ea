//! Ends a cron job's run whose command is over, and that an injected container keeps going. Under `Forbid`, it would
//! stop every later run.

use appstack::diagnosis::after;

use super::{
    moves::{Move, Prospect},
    steps::PROXY_QUITS_WITHIN,
};
use crate::model::{JobState, Observed, Run};

pub fn endings(observed: &Observed) -> impl Iterator<Item = Prospect> {
    observed.runs().filter(|run| run.state == JobState::Running).filter_map(|run| ending(observed, run))
}

/// Such a Job can be made to fail, but not to succeed. So a success is noted on the CronJob, and the Job is deleted.
fn ending(observed: &Observed, run: &Run) -> Option<Prospect> {
    let cron_job = run.cron_job.as_ref()?;
    let timetable = observed.owned().filter(|child| *child.name == **cron_job).find_map(|child| child.timetable())?;
    let (ended, code) = observed.run_pods.iter().filter(|pod| pod.job == run.name).find_map(|pod| pod.exit)?;
    let then = match code {
        0 if timetable.last_success < Some(ended) => Move::NoteSuccess { cron_job: cron_job.clone(), at: ended },
        0 => Move::DeleteJob(run.name.clone()),
        _ => Move::FailRun { job: run.name.clone(), code },
    };
    Some(Prospect { at: after(ended, PROXY_QUITS_WITHIN), then })
}
