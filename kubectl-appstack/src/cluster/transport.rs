//! How requests travel to the API server.

use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::TokioExecutor;
use kube::client::ConfigExt;
use kube::client::retry::RetryPolicy;
use kube::{Client, Config};
use tower::retry::RetryLayer;
use tower::{BoxError, ServiceBuilder};

#[derive(Clone, Copy)]
pub enum Transport {
    /// kube's own, with a connection for each request under way. No long stream can hold up another.
    Separate,
    /// HTTP/2, where the server has it. For a burst of short requests, whose handshakes would take longer than they do.
    Shared,
}

impl Transport {
    pub fn client(self, config: Config) -> Result<Client, BoxError> {
        match self {
            Self::Shared if config.proxy_url.is_none() => shared(config),
            _ => Ok(Client::try_from(config)?),
        }
    }
}

fn shared(config: Config) -> Result<Client, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    let mut tls = HttpsConnectorBuilder::new().with_tls_config(config.rustls_client_config()?).https_or_http();
    if let Some(name) = config.tls_server_name.clone() {
        tls = tls.with_server_name_resolver(FixedServerNameResolver::new(name.try_into()?));
    }
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(RetryLayer::new(RetryPolicy::server_retry()))
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(legacy::Client::builder(TokioExecutor::new()).build(tls.enable_all_versions().wrap_connector(tcp)));
    Ok(Client::new(service, config.default_namespace))
}
