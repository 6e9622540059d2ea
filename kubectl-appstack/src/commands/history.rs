//! `history`: a stack's attempts and restarts.

use super::Verb;
use super::flags::Format;
use crate::cluster::{Cluster, Flags};
use crate::local::terminal;
use crate::model::error::Result;
use crate::model::rights::{REVISIONS, STACKS, may};
use crate::view;
use crate::view::text::Line;

pub const VERB: Verb = Verb {
    name: "history",
    examples: "\
# Who released what, and what came of it
kubectl appstack history api",
    needs: &[may("get", STACKS), may("list", REVISIONS)],
    uses: &[may("get", "configmaps")],
};

#[derive(clap::Args)]
pub struct Args {
    /// The stack
    name: String,
    /// Print in this format, with every change in full
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
}

pub async fn run(args: Args, connection: &Flags) -> Result<()> {
    let cluster = Cluster::connect(connection)?;
    let stack = cluster.stack(&args.name).await?;
    let mut revisions = cluster.revisions(&stack).await?;
    let attempts = view::history::attempts(&revisions);
    revisions.values = cluster.values_of(attempts.into_iter().filter_map(|(_, to, from)| Some((from?, to)))).await;
    let failed_steps = match stack.status.last_failure.as_ref().and(stack.decode().ok()) {
        Some(typed) => match cluster.ledger(&typed).await {
            Ok(ledger) => ledger.log,
            Err(error) => {
                terminal::tell(view::notice::warning(&format!("failed preDeploy steps are not shown: {error}")));
                Vec::new()
            }
        },
        None => Vec::new(),
    };
    let log = view::history::log(&revisions, &failed_steps);
    match args.output {
        Some(format) => terminal::print(format.of(&log)?),
        None if log.revisions.is_empty() => {
            terminal::tell(Line::from("No revision yet. See why with: ").suggesting(&stack.command("status")));
            Ok(())
        }
        None => terminal::print(view::history::render(&log, cluster.now())),
    }
}
