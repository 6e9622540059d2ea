//! `status`: a table of stacks, or the report on one.

use k8s_openapi::jiff::Timestamp;

use crate::cluster::{Cluster, Flags};
use crate::error::Result;
use crate::terminal;
use crate::view::list::Columns;
use crate::view::{self, document};

pub const EXAMPLES: &str = "\
Examples:
  # List the stacks of one team, in every namespace
  kubectl appstack status -A -l team=shop

  # See the verdict, conditions, children, pods and events of one stack
  kubectl appstack status api -n shop";

#[derive(clap::Args)]
pub struct Args {
    /// The stack to report on [default: list them all]
    #[arg(conflicts_with_all = ["all_namespaces", "selector"])]
    name: Option<String>,
    /// List the stacks of every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// List only the stacks with these labels, such as team=shop,tier!=test
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// Print in this format
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Output>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Output {
    Json,
    Yaml,
    Wide,
    Name,
}

pub async fn run(args: Args, connection: &Flags) -> Result<()> {
    let cluster = Cluster::connect(connection)?;
    match &args.name {
        Some(name) => report(&cluster, name, args.output).await,
        None => list(&cluster, &args).await,
    }
}

async fn report(cluster: &Cluster, name: &str, output: Option<Output>) -> Result<()> {
    let stack = cluster.stack(name).await?;
    terminal::print(match output {
        None => view::report::render(&stack, &cluster.related(&stack).await, Timestamp::now()),
        Some(Output::Json) => document::json(&stack.object)?,
        Some(Output::Yaml) => document::yaml(&stack.object)?,
        Some(Output::Name) => document::name(&stack).into(),
        Some(Output::Wide) => view::list::render(&[stack], Columns { namespace: false, wide: true }, Timestamp::now()),
    })
}

async fn list(cluster: &Cluster, args: &Args) -> Result<()> {
    let stacks = cluster.stacks(args.all_namespaces, args.selector.as_deref()).await?;
    terminal::print(match args.output {
        Some(Output::Json) => document::json(&document::list(&stacks))?,
        Some(Output::Yaml) => document::yaml(&document::list(&stacks))?,
        Some(Output::Name) => stacks.iter().map(document::name).collect(),
        None | Some(Output::Wide) if stacks.is_empty() => {
            let namespace = (!args.all_namespaces).then(|| cluster.namespace());
            terminal::tell(view::list::nothing_found(namespace, args.selector.as_deref()));
            return Ok(());
        }
        None | Some(Output::Wide) => {
            let columns = Columns { namespace: args.all_namespaces, wide: args.output == Some(Output::Wide) };
            view::list::render(&stacks, columns, Timestamp::now())
        }
    })
}
