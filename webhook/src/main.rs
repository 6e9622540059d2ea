//! The admission webhook: stores an AppStack's defaults and refuses what cannot work.

mod certificate;
mod follow;
mod guard;
mod metrics;
mod preflight;
mod review;
mod routes;
mod server;
mod write;

use std::process::ExitCode;

use anyhow::Context;
use appstack::Abilities;
use appstack_daemon::{client, endpoints, health::Health, logging, shutdown};
use clap::{ArgAction, Parser};

use crate::{
    certificate::{Serving, Source},
    metrics::Admissions,
    preflight::Preflight,
    server::{Server, Timeouts},
};

const COMPONENT: &str = "appstack-webhook";

#[derive(Debug, Parser)]
// The last of a repeated flag wins, so that the chart's extraArgs can replace one of its own.
#[command(version, about, args_override_self = true)]
struct Args {
    #[command(flatten)]
    server: server::Args,
    #[command(flatten)]
    endpoints: endpoints::Args,
    #[command(flatten)]
    certificate: certificate::Args,
    #[command(flatten)]
    preflight: preflight::Args,
    /// Whether to accept httpGet and errorRate checks, for which the operator connects to pods
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, help_heading = "Canary checks")]
    direct_checks: bool,
    /// Accept prometheus checks. Set this only if the operator runs with --prometheus-url
    #[arg(long, help_heading = "Canary checks")]
    prometheus_checks: bool,
    /// Accept rollout.followSecrets. Set this only if the operator runs with --follow-secrets
    #[arg(long)]
    follow_secrets: bool,
    #[command(flatten)]
    guard: guard::Args,
    #[command(flatten)]
    logging: logging::Args,
}

// A review is short and never blocks, so more threads would only add wake-ups and memory.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let args = Args::parse();
    args.logging.init();
    logging::exit_code(run(args).await)
}

async fn run(args: Args) -> anyhow::Result<()> {
    let shutdown = shutdown::on_signal()?;
    let (health, mut registry) = (Health::default(), appstack_daemon::metrics::registry(COMPONENT));
    let serving = Serving::new(&health, &mut registry);
    let client = if args.preflight.preflight || args.guard.guard_crd {
        Some(client::connect(COMPONENT, &mut registry).await.context("--preflight and --guard-crd need a cluster")?)
    } else {
        None
    };
    if let Some(client) = &client
        && args.guard.guard_crd
    {
        guard::start(client);
    }
    let preflight = client.clone().filter(|_| args.preflight.preflight);
    let preflight = preflight.map(|client| Preflight::new(&args.preflight, client, &mut registry));
    let certificates = Source::open(args.certificate, client, &serving, &mut registry).await?;
    let timeouts = Timeouts::default();
    let abilities =
        Abilities { direct: args.direct_checks, prometheus: args.prometheus_checks, secrets: args.follow_secrets };
    let router = routes::router(timeouts.body, &Admissions::register(&mut registry), abilities, preflight);
    let server = Server::bind(&args.server, &health)?;
    args.endpoints.serve(registry, health)?;
    tokio::select! {
        result = server.serve(router, serving.tls(), timeouts, shutdown) => result,
        never = certificates.keep_current(&serving) => match never {},
    }
}
