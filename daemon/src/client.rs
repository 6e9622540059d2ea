//! A Kubernetes client that names itself and logs the API server's warnings.

use anyhow::Context;
use http::{
    Response,
    header::{USER_AGENT, WARNING},
};
use kube::{Client, Config, client::ClientBuilder};
use tower::util::MapResponseLayer;
use tracing::warn;

/// Uses the current kubeconfig, or else the pod's service account.
pub async fn connect(component: &'static str) -> anyhow::Result<Client> {
    let mut config = Config::infer().await.context("cannot find a cluster: set KUBECONFIG, or run in a pod")?;
    config.headers.push((USER_AGENT, format!("{component}/{}", env!("CARGO_PKG_VERSION")).try_into()?));
    // kube's retries can hold one call for minutes. Callers have their own deadlines and backoff.
    config.default_retry = false;

    let builder = ClientBuilder::try_from(config).context("cannot set up a client for the cluster")?;
    Ok(builder.with_layer(&MapResponseLayer::new(log_warnings)).build())
}

fn log_warnings<B>(response: Response<B>) -> Response<B> {
    for header in response.headers().get_all(WARNING) {
        warn!(warning = ?String::from_utf8_lossy(header.as_bytes()), "the API server sent a warning");
    }
    response
}
