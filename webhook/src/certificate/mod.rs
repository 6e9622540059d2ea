//! Keeps a serving certificate in place: one from mounted files, or one that the replicas issue themselves.

mod files;
mod issuer;
mod serving;
mod x509;

use std::{convert::Infallible, path::PathBuf};

use kube::Client;
use prometheus_client::registry::Registry;

pub use self::serving::Serving;
use self::{files::Files, issuer::Issuer};

#[derive(Debug, clap::Args)]
#[group(id = "certificate")]
#[command(next_help_heading = "Certificate")]
pub struct Args {
    /// Serve tls.crt and tls.key from this directory, reloaded when they change, instead of issuing a certificate
    #[arg(long, value_name = "DIR")]
    #[arg(conflicts_with_all = ["cert_secret", "service", "webhook_configuration", "cert_lifetime", "ca_lifetime"])]
    webhook_cert_path: Option<PathBuf>,
    #[command(flatten)]
    issuer: issuer::Args,
}

pub enum Source {
    Files(Files),
    Issuer(Box<Issuer>),
}

impl Source {
    /// Connects to the cluster if it has to and there is no `client` yet.
    pub async fn open(
        args: Args,
        client: Option<Client>,
        serving: &Serving,
        registry: &mut Registry,
    ) -> anyhow::Result<Self> {
        Ok(match args.webhook_cert_path {
            Some(directory) => Self::Files(Files::load(directory, serving).await?),
            None => Self::Issuer(Box::new(Issuer::connect(args.issuer, client, registry).await?)),
        })
    }

    pub async fn keep_current(self, serving: &Serving) -> Infallible {
        match self {
            Self::Files(files) => files.follow(serving).await,
            Self::Issuer(issuer) => issuer.run(serving).await,
        }
    }
}
