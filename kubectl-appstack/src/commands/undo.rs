//! `undo`: writes an earlier revision's fields back into the spec.

use appstack::AppStack;
use appstack::release::config::{self, snapshot_name};
use appstack::release::keys_read::Values;
use appstack::release::{Ledger, Phase, Revision};

use kube::api::DynamicObject;

use super::flags::{DryRun, Waiting, Writing};
use super::{Verb, change, follow};
use crate::cluster::{Cluster, Flags};
use crate::local::terminal;
use crate::model::error::{Error, Result};
use crate::model::restoration::{restore_pods, restore_service, restore_steps};
use crate::model::revisions::{Revisions, stands_for};
use crate::model::rights::{REVISIONS, may};
use crate::model::stack::Stack;
use crate::view;
use crate::view::text::Line;

pub const VERB: Verb = Verb {
    name: "undo",
    examples: "\
# After a rollback, make the spec say what is running; otherwise go back one
kubectl appstack undo api --wait

# See what going back to revision 4 would change
kubectl appstack undo api --to-revision 4 --dry-run=server

# After a bad edit of a ConfigMap, put that back too
kubectl appstack undo api --restore-config",
    needs: &[change::RIGHTS, may("list", REVISIONS), may("get", "configmaps")],
    uses: &[follow::RIGHTS[0], follow::RIGHTS[2], follow::RIGHTS[3], may("create update", "configmaps")],
};

#[derive(clap::Args)]
pub struct Args {
    /// The stack to take back
    name: String,
    /// A number from `history` [default: the last one that served before this spec]
    #[arg(long, value_name = "N")]
    to_revision: Option<i64>,
    /// Also give its ConfigMaps the contents that they had then
    #[arg(long)]
    restore_config: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    waiting: Waiting,
}

pub async fn run(args: Args, connection: &Flags) -> Result<()> {
    let cluster = Cluster::connect(connection)?;
    let stack = cluster.stack(&args.name).await?;
    let revisions = cluster.revisions(&stack).await?.whole()?;
    let typed = stack.decode()?;
    let (target, data) = choose(&revisions, &typed, args.to_revision)
        .and_then(|target| Ok((target, revisions.data(target).ok_or(format!("{target} cannot be read"))?)))
        .map_err(|why| stack.refusal(why, "list them with", "history"))?;

    // The revision is its ConfigMaps too, and we write those only when asked to.
    let mut differing = Vec::new();
    for (name, snapshot) in &target.snapshots {
        let live = cluster.config_map(name).await?.map(|live| live.data);
        let is_same = snapshot_name(&typed, name, live.as_ref().map(config::digest)) == *snapshot;
        let serves_as_well = match live.zip(target.keys_read(snapshot)).filter(|_| !is_same) {
            Some((live, keys)) => cluster.stand_in(snapshot, &keys, &Values::of(&live)).await?.is_some(),
            None => is_same,
        };
        differing.extend((!serves_as_well).then(|| (name.clone(), snapshot.clone())));
    }
    if !differing.is_empty() && !args.restore_config {
        return Err(Error::ConfigDiffers { revision: target.number, namespace: stack.namespace().into(), differing });
    }

    let mut snapshots = Vec::new();
    for (name, snapshot) in &differing {
        let absent = || {
            Error::Refused(format!(
                "{target} has no snapshot of ConfigMap {name:?}, which did not exist then; delete it"
            ))
        };
        snapshots.push((name, cluster.config_map(snapshot).await?.ok_or_else(absent)?));
    }

    let ledger = if typed.spec.steps().is_empty() { Ledger::default() } else { cluster.ledger(&typed).await? };
    let restore = async |read: &mut Stack| {
        if read.spec() != stack.spec() {
            return Err(Error::Conflict(args.name.clone()));
        }
        let before = read.clone();
        restore_pods(read, target, data, &revisions.history)?;
        restore_service(read, target)?;
        for step in restore_steps(read, data, &ledger)? {
            let warning = format!("{target} never ran the preDeploy step {step:?}, so undo removes it from the spec");
            terminal::tell(view::notice::warning(&warning));
        }
        if !target.record.sources.is_empty() && !stands_for(target, &read.decode()?) {
            let cause = format!(
                "{target} also differs in settings that undo leaves alone (rollout.zeroDowntime, \
                 rollout.liveConfigMaps, service or autoscaling)"
            );
            if read.spec() == stack.spec() {
                return Err(Error::Refused(format!("{cause}; change those back by hand")));
            }
            terminal::tell(view::notice::warning(&format!("{cause}, so this is a new revision")));
        }
        // Just before the spec, so that the two are one release.
        restore_config(&cluster, &snapshots, (&before, read), &args.writing).await
    };
    let (stack, goal) =
        change::edit(&cluster, &args.name, &args.writing, &format!("restored to {target}"), restore).await?;
    args.waiting.finish(&cluster, &stack, &goal).await
}

/// Writes nothing unless every ConfigMap and the stack's edit pass a dry-run.
async fn restore_config(
    cluster: &Cluster,
    snapshots: &[(&String, DynamicObject)],
    (before, after): (&Stack, &Stack),
    writing: &Writing,
) -> Result<()> {
    if writing.dry_run != DryRun::Client && !snapshots.is_empty() {
        for (name, snapshot) in snapshots {
            cluster.restore_config(name, snapshot, true).await?;
        }
        cluster.update_stack(before, after, true).await?;
    }
    for (name, snapshot) in snapshots {
        if writing.dry_run == DryRun::None {
            cluster.restore_config(name, snapshot, false).await?;
        }
        terminal::tell(Line::from(format!("configmap/{name} restored{}", writing.note())));
    }
    Ok(())
}

fn choose<'a>(revisions: &'a Revisions, stack: &AppStack, number: Option<i64>) -> Result<&'a Revision, String> {
    let history = &revisions.history;
    if let Some(number) = number {
        return history
            .revisions()
            .iter()
            .find(|revision| revision.numbers().any(|known| known == number))
            .ok_or(format!("no revision {number} is kept (one that failed in a preDeploy step never is)"));
    }
    let serving = history.serving();
    // A spec that failed, waits or is still rolling out is undone by returning to what serves.
    let spec_serves = serving.is_some_and(|serving| {
        history.head() == Some(serving) && serving.record.phase != Phase::Failed && stands_for(serving, stack)
    });
    let has_rolled_out = |revision: &&Revision| matches!(revision.record.phase, Phase::Ready | Phase::Stable);
    let earlier = history.lineage().into_iter().rev().filter(|revision| Some(*revision) != serving);
    let wanted = earlier.clone().find(|revision| stands_for(revision, stack));
    if let Some(wanted) = wanted.filter(|_| !serving.is_some_and(|serving| stands_for(serving, stack))) {
        return Err(format!(
            "the stack is still going back to {wanted}; wait for that, or name a revision with --to-revision"
        ));
    }
    // One that rolled out to no pods may not work at all.
    let earlier = earlier.filter(has_rolled_out).min_by_key(|revision| !revision.record.has_served());
    serving
        .filter(has_rolled_out)
        .filter(|_| !spec_serves)
        .or(earlier)
        .ok_or("no earlier revision has served that has not failed or been undone".into())
}
