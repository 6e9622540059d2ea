//! A Kubernetes client that names itself, counts its requests and logs the API server's warnings.

use std::time::Duration;

use anyhow::Context;
use http::{
    Request, Response,
    header::{USER_AGENT, WARNING},
};
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use kube::{
    Client, Config,
    client::{Body, ClientBuilder, ConfigExt},
};
use prometheus_client::{
    metrics::{counter::Counter, family::Family},
    registry::Registry,
};
use tower::{BoxError, ServiceBuilder, ServiceExt, service_fn};
use tracing::warn;

const PROBE_EVERY: Duration = Duration::from_secs(5);
const UNANSWERED_PROBES: u32 = 2;

type Requests = Family<[(&'static str, String); 2], Counter>;

/// Uses the current kubeconfig, or else the pod's service account.
pub async fn connect(component: &'static str, registry: &mut Registry) -> anyhow::Result<Client> {
    let mut config = Config::infer().await.context("cannot find a cluster: set KUBECONFIG, or run in a pod")?;
    config.headers.push((USER_AGENT, format!("{component}/{}", env!("CARGO_PKG_VERSION")).try_into()?));
    // kube's retries can hold one call for minutes. Callers have their own deadlines and backoff.
    config.default_retry = false;
    let client = match config.proxy_url {
        Some(_) => ClientBuilder::try_from(config).map(ClientBuilder::build),
        None => direct(config),
    };
    let client = client.context("cannot set up a client for the cluster")?;

    let requests = Requests::default();
    registry.register("api_requests", "Requests to the API server; code is `none` if no answer came", requests.clone());
    let namespace = client.default_namespace().to_owned();
    let counting = service_fn(move |request: Request<Body>| {
        let mut tally = Tally { requests: requests.clone(), method: request.method().clone(), code: None };
        let client = client.clone();
        async move { client.send(request).await.inspect(|response| tally.answered(response)) }
    });
    Ok(Client::new(counting.map_response(log_warnings), namespace))
}

/// kube's own client, but for TCP keepalive, which it has no setting for. Without that, a watch whose peer has
/// vanished goes unnoticed for five minutes.
fn direct(config: Config) -> kube::Result<Client> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(Some(2 * PROBE_EVERY));
    tcp.set_keepalive(Some(PROBE_EVERY));
    tcp.set_keepalive_interval(Some(PROBE_EVERY));
    tcp.set_keepalive_retries(Some(UNANSWERED_PROBES));
    let http = legacy::Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .build(config.rustls_https_connector_with_connector(tcp)?);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, config.default_namespace))
}

/// Counts when dropped, so that a request that is given up on counts too.
struct Tally {
    requests: Requests,
    method: http::Method,
    code: Option<u16>,
}

impl Tally {
    fn answered<B>(&mut self, response: &Response<B>) {
        self.code = Some(response.status().as_u16());
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let code = self.code.map_or_else(|| "none".to_owned(), |code| code.to_string());
        self.requests.get_or_create(&[("method", self.method.to_string()), ("code", code)]).inc();
    }
}

fn log_warnings<B>(response: Response<B>) -> Response<B> {
    for header in response.headers().get_all(WARNING) {
        warn!(warning = ?String::from_utf8_lossy(header.as_bytes()), "the API server sent a warning");
    }
    response
}
