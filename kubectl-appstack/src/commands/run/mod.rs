//! `run`: a one-off command, or one run of a cron job, as a Job that the user creates.

mod attend;
mod cron_job;
mod job;

use std::time::Duration;

use appstack::duration;
use kube::ResourceExt;
use kube::api::DeleteParams;
use serde_json::json;

use self::attend::Attendant;
use super::Verb;
use crate::cluster::{Cluster, Flags};
use crate::local::kubectl::Streams;
use crate::local::{signals, terminal};
use crate::model::error::{Error, Result};
use crate::model::rights::{REVISIONS, STACKS, may};
use crate::view::text::Line;

pub const VERB: Verb = Verb {
    name: "run",
    examples: "\
# A command with the application's image, variables and volumes
kubectl appstack run api -- api reindex

# A console
kubectl appstack run api -it -- sh

# Tonight's report, now
kubectl appstack run api --cron-job report",
    needs: &[
        may("get", STACKS),
        may("list", REVISIONS),
        may("create delete", "jobs.batch"),
        may("list watch", "pods"),
        may("get", "pods/log"),
    ],
    uses: &[
        may("get", "pods cronjobs.batch"),
        may("list", "jobs.batch"),
        may("patch", "cronjobs.batch/status"),
        may("get create", "pods/attach"),
    ],
};

#[derive(clap::Args)]
pub struct Args {
    /// The stack
    name: String,
    /// Start from the pod of this worker or cron job, or of `canary` [default: the main pod]
    #[arg(long, value_name = "PROCESS")]
    process: Option<String>,
    /// Run this cron job now, in place of a command
    #[arg(long, value_name = "CRON_JOB", conflicts_with_all = ["process", "command", "stdin", "include", "deadline"])]
    cron_job: Option<String>,
    /// The init containers and sidecars to keep [default: init containers and native sidecars]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    include: Option<Vec<String>>,
    /// Stop the command after this long
    #[arg(long, value_name = "DURATION", default_value = "12h", value_parser = duration::parse)]
    deadline: Duration,
    /// Print the Job's name, and leave it running
    #[arg(short, long, conflicts_with = "stdin")]
    detach: bool,
    #[command(flatten)]
    streams: Streams,
    /// The command and its arguments
    #[arg(last = true, required_unless_present = "cron_job")]
    command: Vec<String>,
}

pub async fn run(args: Args, connection: &Flags) -> Result<()> {
    let cluster = Cluster::connect(connection)?;
    let stack = cluster.stack(&args.name).await?;

    // Before the Job exists, so that no signal can leave it behind.
    let interruption = signals::interruption().map_err(Error::Output)?;
    let job = match &args.cron_job {
        Some(name) => cron_job::Run::of(&cluster, &stack, name)?.start().await?,
        None => cluster.create_job(&job::of_command(&cluster, &stack, &args).await?).await?,
    };
    if args.detach {
        let logs = format!("kubectl logs -f job/{} -n {}", job.name_any(), stack.namespace());
        terminal::tell(Line::from("Follow it with: ").suggesting(&logs));
        return terminal::print(Line::from(format!("job.batch/{}", job.name_any())));
    }

    let attendant = Attendant { cluster: &cluster, stack: &stack, job: &job, streams: args.streams, connection };
    let (has_ended, outcome) = tokio::select! {
        outcome = Box::pin(attendant.until_it_ends()) => (outcome.is_ok(), outcome),
        code = interruption => (false, Ok(code)),
    };
    // A cron job's run that has ended is part of its history.
    if !(has_ended && args.cron_job.is_some()) {
        cluster.remove(&json!(job), DeleteParams::background()).await?;
    }
    match outcome? {
        0 => Ok(()),
        code => Err(Error::Exited(code)),
    }
}
