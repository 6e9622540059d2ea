//! Plain HTTP endpoints for Prometheus and the kubelet.

use std::{net::AddrParseError, str::FromStr, sync::Arc, time::Duration};

use anyhow::Context;
use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    routing::{MethodRouter, get},
};
use prometheus_client::{encoding::text::encode, registry::Registry};
use tokio::net::TcpListener;
use tracing::info;

use crate::{
    address::BindAddress,
    connections::{self, Limits},
    health::Health,
};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

const LIMITS: Limits = Limits { in_all: 512, for_each_peer: 32, counts_for: Duration::ZERO };

#[derive(Debug, clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Endpoints")]
pub struct Args {
    /// Where to serve /metrics, such as :8080. 0 is off.
    #[arg(long, value_name = "ADDRESS", default_value = "0")]
    metrics_bind_address: Endpoint,

    /// Where to serve /livez and /readyz, such as :8081. 0 is off.
    #[arg(long, value_name = "ADDRESS", default_value = "0")]
    health_probe_bind_address: Endpoint,
}

impl Args {
    /// Binds the addresses, and serves them for as long as the process lives, so also while it drains.
    pub fn serve(&self, registry: Registry, health: Health) -> anyhow::Result<()> {
        // This runs on the thread that does the server's work, so any answer shows that the work is not blocked.
        let alive = get(async || "ok\n");
        let probes =
            Router::new().route("/readyz", readiness(health)).route("/livez", alive.clone()).route("/healthz", alive);
        self.metrics_bind_address.serve("metrics", metrics(registry))?;
        self.health_probe_bind_address.serve("probes", probes)
    }
}

/// Answers `/metrics`.
pub fn metrics(registry: Registry) -> Router {
    let registry = Arc::new(registry);
    let page = get(async move || {
        let mut text = String::new();
        let encoded = encode(&mut text, &registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
        encoded.map(|()| ([(CONTENT_TYPE, OPEN_METRICS)], text))
    });
    Router::new().route("/metrics", page)
}

fn readiness(health: Health) -> MethodRouter {
    get(async move || match health.failures().concat() {
        failures if failures.is_empty() => (StatusCode::OK, "ok\n".to_owned()),
        failures => (StatusCode::SERVICE_UNAVAILABLE, failures),
    })
}

/// An address, or `0` for none.
#[derive(Clone, Debug)]
pub struct Endpoint(Option<BindAddress>);

impl FromStr for Endpoint {
    type Err = AddrParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        (text != "0").then(|| text.parse()).transpose().map(Self)
    }
}

impl Endpoint {
    pub fn listen(&self, endpoint: &str) -> anyhow::Result<Option<TcpListener>> {
        let Some(address) = &self.0 else { return Ok(None) };
        let listener = TcpListener::from_std(address.listen().with_context(|| format!("cannot serve {endpoint}"))?)?;
        info!(endpoint, address = %listener.local_addr()?, "listening");
        Ok(Some(listener))
    }

    fn serve(&self, endpoint: &str, router: Router) -> anyhow::Result<()> {
        if let Some(listener) = self.listen(endpoint)? {
            tokio::spawn(connections::accept(listener, LIMITS, move |socket| {
                connections::answer(socket, router.clone())
            }));
        }
        Ok(())
    }
}
