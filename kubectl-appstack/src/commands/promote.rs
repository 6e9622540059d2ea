//! `promote`: ends a canary's step.

use appstack::keys;
use appstack::release::Phase;
use kube::ResourceExt;

use super::flags::{Waiting, Writing};
use super::{Verb, change, follow};
use crate::cluster::{Cluster, Flags};
use crate::model::error::Result;
use crate::model::rights::{REVISIONS, may};
use crate::model::stack::Stack;
use crate::progress::Goal;
use crate::progress::request::Request;

pub const VERB: Verb = Verb {
    name: "promote",
    examples: "\
# Approve the step that waits
kubectl appstack promote api

# The check is wrong, and the release is urgent
kubectl appstack promote api --all --wait",
    needs: &[change::RIGHTS, may("list", REVISIONS)],
    uses: follow::RIGHTS,
};

#[derive(clap::Args)]
pub struct Args {
    /// The stack whose canary is to go on
    name: String,
    /// Skip all remaining steps, and release to every pod
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    waiting: Waiting,
}

pub async fn run(args: Args, connection: &Flags) -> Result<()> {
    let cluster = Cluster::connect(connection)?;
    let stack = cluster.stack(&args.name).await?;
    let history = cluster.revisions(&stack).await?.whole()?.history;
    let refusal = |why: &str, lead, verb| stack.refusal(format!("stack {:?} {why}", args.name), lead, verb);
    let (head, canary) = match history.head().and_then(|head| Some((head, head.unpassed_canary()?))) {
        None => return Err(refusal("has no canary to promote", "see", "status")),
        Some((head, _)) if head.record.phase == Phase::Failed => {
            return Err(refusal("has a canary that has failed", "to try it again, run", "retry"));
        }
        Some(running) => running,
    };

    let (step, past) = match canary.step {
        _ if args.all => (String::new(), "all its steps".to_owned()),
        0 => ("/0".to_owned(), "the checks before traffic".to_owned()),
        step => (format!("/{step}"), format!("step {step}")),
    };
    let edit = async |stack: &mut Stack| {
        stack.object.annotations_mut().insert(keys::PROMOTE.into(), head.attempt_name() + &step);
        Ok(())
    };
    let (stack, goal) =
        change::edit(&cluster, &args.name, &args.writing, &format!("promotes {head} past {past}"), edit).await?;
    args.waiting.finish(&cluster, &stack, &Goal { request: args.writing.stored(Request::Promotion), ..goal }).await
}
