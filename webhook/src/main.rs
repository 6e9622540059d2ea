//! The admission webhook: stores an AppStack's defaults and refuses what cannot work.

mod certificate;
mod review;
mod routes;
mod server;

use std::process::ExitCode;

use appstack_daemon::{logging, shutdown};
use clap::Parser;
use tracing::error;

use crate::server::{Server, Timeouts};

#[derive(Debug, Parser)]
#[command(version, about)]
struct Args {
    #[command(flatten)]
    server: server::Args,
    #[command(flatten)]
    certificate: certificate::Args,
    #[command(flatten)]
    logging: logging::Args,
}

// A review is short and never blocks, so more threads would only add wake-ups and memory.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let args = Args::parse();
    args.logging.init();
    match run(args).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            error!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run(args: Args) -> anyhow::Result<()> {
    let shutdown = shutdown::on_signal()?;
    let tls = args.certificate.load().await?;
    let timeouts = Timeouts::default();
    Server::bind(&args.server)?.serve(routes::router(timeouts.body), tls, timeouts, shutdown).await
}
