//! Drain on the first signal, quit on the second.

use std::{io, process};

use anyhow::Context;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

/// Returns a token that the first SIGINT or SIGTERM cancels. The second ends the process.
pub fn on_signal() -> anyhow::Result<CancellationToken> {
    let mut signals = Signals::listen().context("cannot listen for signals")?;
    let token = CancellationToken::new();
    let draining = token.clone();
    tokio::spawn(async move {
        let signal = signals.next().await;
        info!(signal, "draining; signal again to quit at once");
        draining.cancel();

        let signal = signals.next().await;
        warn!(signal, "quitting before the drain is done");
        process::exit(1);
    });
    Ok(token)
}

struct Signals {
    interrupt: Signal,
    terminate: Signal,
}

impl Signals {
    fn listen() -> io::Result<Self> {
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    async fn next(&mut self) -> &'static str {
        tokio::select! {
            _ = self.interrupt.recv() => "SIGINT",
            _ = self.terminate.recv() => "SIGTERM",
        }
    }
}
