//! What the installation lets checks do.

use std::{fs, path::PathBuf, sync::Arc};

use anyhow::{Context, ensure};
use appstack::Abilities;
use clap::ArgAction;
use http::Uri;
use kube::{Config, client::ConfigExt};
use rustls::ClientConfig;
use tokio::sync::{Mutex, Semaphore};

use crate::{model::Network, outbound::Server};

/// Of all stacks together.
const REQUESTS_AT_ONCE: usize = 256;

#[derive(clap::Args)]
#[group(id = "checks")]
#[command(next_help_heading = "Canary checks")]
pub struct Args {
    /// Whether to connect to pods, for httpGet and errorRate checks
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set)]
    direct_checks: bool,
    /// The Prometheus that prometheus checks query, such as `http://prometheus.monitoring:9090`
    #[arg(long, value_name = "URL")]
    prometheus_url: Option<Uri>,
    /// The CA certificate of that Prometheus
    #[arg(long, value_name = "FILE", requires = "prometheus_url")]
    prometheus_ca_file: Option<PathBuf>,
    /// A bearer token for that Prometheus. The file is read again for each query
    #[arg(long, value_name = "FILE", requires = "prometheus_url")]
    prometheus_token_file: Option<PathBuf>,
    /// For the local cluster, whose pods are simulated: connect to loopback addresses, and to no others
    #[arg(long, hide = true)]
    simulated_pods: bool,
}

pub struct Settings {
    pub network: Network,
    pub(super) direct: bool,
    pub(super) prometheus: Option<Prometheus>,
    /// As for a probe, it takes any certificate: a pod's is never for its address.
    pub(super) pod_tls: Arc<ClientConfig>,
    pub(super) permits: Semaphore,
    /// Held by whoever reads a piece of a page.
    pub(super) turn: Arc<Mutex<()>>,
}

pub(super) struct Prometheus {
    pub server: Server,
    /// The path of its URL.
    pub prefix: String,
    pub token_file: Option<PathBuf>,
}

impl Args {
    pub fn settings(self) -> anyhow::Result<Settings> {
        let prometheus = self.prometheus_url.map(|url| {
            ensure!(
                matches!(url.scheme_str(), Some("http" | "https")),
                "--prometheus-url must start with http:// or https://"
            );
            let authorities = self.prometheus_ca_file.map(|file| {
                let certificates =
                    pem::parse_many(fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?)?;
                anyhow::Ok(certificates.into_iter().map(pem::Pem::into_contents).collect())
            });
            let server = Server::at(&url, authorities.transpose()?)
                .context("cannot trust Prometheus; name its authority with --prometheus-ca-file")?;
            let prefix = url.path().trim_end_matches('/').to_owned();
            Ok(Prometheus { server, prefix, token_file: self.prometheus_token_file })
        });
        let mut trusting = Config::new(Uri::default());
        (trusting.accept_invalid_certs, trusting.root_cert) = (true, Some(Vec::new()));
        Ok(Settings {
            network: if self.simulated_pods { Network::Simulated } else { Network::Cluster },
            direct: self.direct_checks,
            prometheus: prometheus.transpose()?,
            pod_tls: trusting.rustls_client_config()?.into(),
            permits: Semaphore::new(REQUESTS_AT_ONCE),
            turn: Arc::default(),
        })
    }
}

impl Settings {
    pub(super) const fn abilities(&self) -> Abilities {
        Abilities { direct: self.direct, prometheus: self.prometheus.is_some(), ..Abilities::ALL }
    }
}
