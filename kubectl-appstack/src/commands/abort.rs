//! `abort`: a rollback that leaves the spec alone, so that Git has nothing to undo.

use appstack::release::{History, Phase, Revision};
use appstack::{Role, keys};
use kube::ResourceExt;

use super::flags::{Waiting, Writing};
use super::{Verb, change, follow};
use crate::cluster::{Cluster, Flags};
use crate::model::error::Result;
use crate::model::revisions::is_superseded;
use crate::model::rights::{REVISIONS, may};
use crate::model::stack::Stack;
use crate::progress::Goal;
use crate::progress::request::Request;

pub const VERB: Verb = Verb {
    name: "abort",
    examples: "\
# Go back now, also under Argo CD or Flux
kubectl appstack abort api --reason=timeouts --wait",
    needs: &[change::RIGHTS, may("list", REVISIONS)],
    uses: &[follow::RIGHTS[0], may("get", "deployments.apps")],
};

#[derive(clap::Args)]
pub struct Args {
    /// The stack whose latest release is to be undone
    name: String,
    /// Why, for status and history to show
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    waiting: Waiting,
}

pub async fn run(args: Args, connection: &Flags) -> Result<()> {
    let cluster = Cluster::connect(connection)?;
    let stack = cluster.stack(&args.name).await?;
    let history = cluster.revisions(&stack).await?.whole()?.history;
    let (head, target) = choose(&stack, &history)?;

    let edit = async |stack: &mut Stack| {
        let annotations = stack.object.annotations_mut();
        annotations.insert(keys::ABORT.into(), head.request(None, cluster.now()));
        annotations.remove(keys::ABORT_REASON);
        annotations.extend(args.reason.clone().map(|reason| (keys::ABORT_REASON.into(), reason)));
        Ok(())
    };
    let (stack, _) =
        change::edit(&cluster, &args.name, &args.writing, &format!("aborts {head}, and returns to {target}"), edit)
            .await?;
    let replaced = [&Role::Main].into_iter().chain(target.workers()).cloned().collect();
    let request = args.writing.stored(Request::Abort(head.number));
    args.waiting.finish(&cluster, &stack, &Goal { replaced, request, ..Goal::default() }).await
}

/// The revision to abort, and the one to return to.
fn choose<'a>(stack: &Stack, history: &'a History) -> Result<(&'a Revision, &'a Revision)> {
    match history.head().zip(history.predecessor()) {
        None => Err(stack.refusal("there is no earlier revision to return to", "see", "history")),
        Some((head, _)) if is_superseded(head, stack)? => {
            let why = format!("a spec that is newer than {head} has not been released yet");
            Err(stack.refusal(why, "to take it back, run", "undo"))
        }
        Some((head, _)) if head.record.progress.phase == Phase::Failed => {
            let why = format!("{head} has already failed");
            Err(stack.refusal(why, "to make the spec say what served before, run", "undo"))
        }
        Some(both) => Ok(both),
    }
}
