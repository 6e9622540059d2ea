//! The connection to the API server. Every request goes through [`Cluster::call`].

mod explain;
mod flags;
mod kubeconfig;
pub mod related;
mod stacks;
mod wait;
mod warnings;

use std::fmt::Debug;
use std::time::Duration;

use http::HeaderValue;
use http::header::USER_AGENT;
use kube::Client;
use kube::api::{Api, ListParams};
use kube::client::ClientBuilder;
use serde::de::DeserializeOwned;
use tower::util::MapResponseLayer;

pub use self::flags::{Flags, given};
use crate::duration::within;
use crate::error::{Error, Result};

/// kubectl's default `--chunk-size`.
const PAGE_SIZE: u32 = 500;

pub struct Cluster {
    client: Client,
    server: String,
    request_timeout: Duration,
}

impl Cluster {
    pub fn connect(flags: &Flags) -> Result<Self> {
        let mut config = kubeconfig::load(flags)?;
        let agent = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));
        config.headers.push((USER_AGENT, HeaderValue::from_static(agent)));
        let server = config.cluster_url.to_string().trim_end_matches('/').to_owned();
        let builder = ClientBuilder::try_from(config).map_err(|error| Error::BadConnection(error.to_string()))?;
        let client = builder.with_layer(&MapResponseLayer::new(warnings::show)).build();
        Ok(Self { client, server, request_timeout: flags.request_timeout })
    }

    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// Sends one request under `--request-timeout`, and explains its failure.
    async fn call<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
        match within(self.request_timeout, request).await {
            Some(answer) => answer.map_err(|error| self.explain(error)),
            None => Err(Error::NoAnswer { server: self.server.clone(), limit: self.request_timeout }),
        }
    }

    async fn list<K>(&self, api: Api<K>, selector: Option<&str>) -> Result<Vec<K>>
    where
        K: Clone + Debug + DeserializeOwned,
    {
        let mut params =
            ListParams { label_selector: selector.map(Into::into), ..ListParams::default() }.limit(PAGE_SIZE);
        let mut items = Vec::new();
        loop {
            let page = self.call(api.list(&params)).await?;
            items.extend(page.items);
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(items);
            }
        }
    }
}
