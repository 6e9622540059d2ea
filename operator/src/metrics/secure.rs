//! Serves the metrics that name a stack: over TLS, to a scraper whom the API server knows and allows.

use std::{sync::Arc, time::Duration};

use anyhow::Context;
use appstack_daemon::{
    connections::{self, Limits},
    endpoints::{self, Endpoint},
};
use axum::{
    extract::{Request, State},
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
};
use clap::ArgAction;
use http::header::AUTHORIZATION;
use kube::Client;
use prometheus_client::registry::Registry;
use rustls::{ServerConfig, pki_types::PrivatePkcs8KeyDer};
use tokio_rustls::TlsAcceptor;

use super::{Metrics, scraper};
use crate::COMPONENT;

/// Each connection can cost a handshake and two calls to the API server, so these are also limits for each second.
const LIMITS: Limits = Limits { in_all: 32, for_each_peer: 4, counts_for: Duration::from_secs(1) };

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Endpoints")]
pub struct Args {
    /// Whether to export metrics for each stack, about six series each
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set)]
    pub stack_metrics: bool,

    /// Where to serve them over TLS, such as :8443, to a bearer of a token that may get /metrics. 0 is off.
    #[arg(long, value_name = "ADDRESS", default_value = "0")]
    stack_metrics_bind_address: Endpoint,
}

impl Args {
    /// Binds the address, and serves it for as long as the process lives.
    pub fn serve(&self, metrics: &Metrics, client: &Client) -> anyhow::Result<()> {
        if !self.stack_metrics {
            return Ok(());
        }
        let Some(listener) = self.stack_metrics_bind_address.listen("stack metrics")? else { return Ok(()) };
        let mut registry = Registry::with_prefix("appstack");
        registry.register_collector(Box::new(metrics.vitals.clone()));
        let router = endpoints::metrics(registry).route_layer(from_fn_with_state(client.clone(), admit));
        let tls = self_signed().context("cannot make a certificate for the stacks' metrics")?;
        tokio::spawn(connections::accept(listener, LIMITS, move |socket| {
            let (handshake, router) = (tls.accept(socket), router.clone());
            async move {
                if let Ok(stream) = handshake.await {
                    connections::answer(stream, router).await;
                }
            }
        }));
        Ok(())
    }
}

async fn admit(State(client): State<Client>, request: Request, next: Next) -> Response {
    let header = request.headers().get(AUTHORIZATION).and_then(|header| header.to_str().ok()?.split_once(' '));
    let token = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.to_owned());
    match scraper::review(client, token).await {
        Ok(()) => next.run(request).await,
        Err(refusal) => (refusal.code(), format!("{refusal}\n")).into_response(),
    }
}

/// As controller-runtime's, it lives in memory and no scraper can verify it.
fn self_signed() -> anyhow::Result<TlsAcceptor> {
    let issued = rcgen::generate_simple_self_signed([COMPONENT.to_owned()])?;
    let key = PrivatePkcs8KeyDer::from(issued.signing_key.serialize_der());
    #[expect(deprecated, reason = "ring, our only provider, has no post-quantum key exchange")]
    let config =
        ServerConfig::builder().with_no_client_auth().with_single_cert(vec![issued.cert.into()], key.into())?;
    Ok(Arc::new(config).into())
}
