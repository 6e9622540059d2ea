//! Keeps each AppStack's children true to its spec: watch, observe, plan, execute, report.

mod backoff;
mod cache;
mod child;
mod controller;
#[cfg(test)]
mod fixtures;
mod key;
mod observed;
mod outcome;
mod plan;
mod queue;
mod reconcile;
mod report;
mod writer;

use appstack_daemon::{client, logging, shutdown};
use clap::Parser;

/// The operator's name as a client, a field manager and a source of events.
const COMPONENT: &str = "appstack-operator";

#[derive(Parser)]
#[command(version, about)]
struct Args {
    /// Watch only this namespace. Repeat the flag, or separate names with commas. The default is all namespaces.
    #[arg(long = "namespace", value_name = "NAME", value_delimiter = ',')]
    namespaces: Vec<String>,

    #[command(flatten)]
    logging: logging::Args,
}

// The work is waiting for the API server, which one thread does with the least memory.
#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let args = Args::parse();
    args.logging.init();
    let shutdown = shutdown::on_signal()?;
    let client = client::connect(COMPONENT).await?;
    controller::run(client, &args.namespaces, shutdown).await
}
