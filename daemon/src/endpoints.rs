//! Plain HTTP endpoints for Prometheus and the kubelet.

use std::{
    net::{AddrParseError, Ipv6Addr, SocketAddr},
    sync::Arc,
};

use anyhow::Context;
use axum::{
    Router,
    http::{StatusCode, header::CONTENT_TYPE},
    routing::{MethodRouter, get},
};
use prometheus_client::{encoding::text::encode, registry::Registry};
use tokio::net::TcpListener;
use tracing::info;

use crate::health::{Health, Probe};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Where to serve /metrics, such as :8080. 0 is off.
    #[arg(long, value_name = "ADDRESS", default_value = "0", value_parser = BindAddress::parse)]
    metrics_bind_address: BindAddress,

    /// Where to serve /livez and /readyz, such as :8081. 0 is off.
    #[arg(long, value_name = "ADDRESS", default_value = "0", value_parser = BindAddress::parse)]
    health_probe_bind_address: BindAddress,
}

impl Args {
    /// Binds the addresses, and serves them for as long as the process lives, so also while it drains.
    pub async fn serve(&self, registry: Registry, health: Health) -> anyhow::Result<()> {
        let registry = Arc::new(registry);
        let metrics = get(async move || {
            let mut text = String::new();
            let encoded = encode(&mut text, &registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
            encoded.map(|()| ([(CONTENT_TYPE, OPEN_METRICS)], text))
        });
        let probes = Router::new()
            .route("/readyz", answer(health.readiness))
            .route("/livez", answer(health.liveness.clone()))
            .route("/healthz", answer(health.liveness));
        self.metrics_bind_address.serve("metrics", Router::new().route("/metrics", metrics)).await?;
        self.health_probe_bind_address.serve("probes", probes).await
    }
}

fn answer(probe: Probe) -> MethodRouter {
    get(async move || match probe.failures().concat() {
        failures if failures.is_empty() => (StatusCode::OK, "ok\n".to_owned()),
        failures => (StatusCode::SERVICE_UNAVAILABLE, failures),
    })
}

/// The addresses to try in turn. None means off.
#[derive(Clone, Debug, PartialEq, Eq)]
struct BindAddress(Vec<SocketAddr>);

impl BindAddress {
    /// A bare port means every address of both families, or of IPv4 where the kernel has no IPv6.
    fn parse(text: &str) -> Result<Self, AddrParseError> {
        Ok(Self(match text {
            "0" => Vec::new(),
            _ if text.starts_with(':') => {
                let ipv4: SocketAddr = format!("0.0.0.0{text}").parse()?;
                vec![(Ipv6Addr::UNSPECIFIED, ipv4.port()).into(), ipv4]
            }
            _ => vec![text.parse()?],
        }))
    }

    async fn serve(&self, endpoint: &str, router: Router) -> anyhow::Result<()> {
        let Some(wanted) = self.0.last() else { return Ok(()) };
        let listener =
            TcpListener::bind(&*self.0).await.with_context(|| format!("cannot serve {endpoint} on {wanted}"))?;
        info!(endpoint, address = %listener.local_addr()?, "listening");
        tokio::spawn(axum::serve(listener, router).into_future());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_spelled_as_for_kubebuilder() {
        let parse = |text| BindAddress::parse(text).map(|address| format!("{:?}", address.0));
        assert_eq!(parse("0").unwrap(), "[]");
        assert_eq!(parse(":8080").unwrap(), "[[::]:8080, 0.0.0.0:8080]");
        assert_eq!(parse("127.0.0.1:80").unwrap(), "[127.0.0.1:80]");
        assert!(parse("8080").is_err());
    }
}
