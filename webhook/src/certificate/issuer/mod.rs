//! The self-issued certificate: watch the Secret and both configurations, plan, act.

mod configuration;
mod material;
mod plan;
mod schedule;
mod secret;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;

use std::{convert::Infallible, time::Duration};

use anyhow::{Context, Result};
use appstack::duration;
use futures::future::{OptionFuture, join, join_all};
use k8s_openapi::{
    api::admissionregistration::v1::{MutatingWebhookConfiguration, ValidatingWebhookConfiguration},
    jiff::Timestamp,
};
use kube::Client;
use prometheus_client::registry::Registry;
use rustls::pki_types::DnsName;
use tokio::time::sleep;

use self::{
    configuration::Configuration,
    material::Material,
    plan::{Observed, plan},
    schedule::Lifetimes,
    secret::SharedSecret,
};
use super::Serving;
use crate::{COMPONENT, write::attempt};

/// Planning costs no request, so looking at the clock this often is simpler than timers, and survives its jumps.
const TICK: Duration = Duration::from_millis(500);
/// Lets the watches catch up with a write, and bounds the rate of retries.
const PAUSE_AFTER_WRITE: Duration = Duration::from_millis(500);

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// The Secret, in this pod's namespace, in which the replicas keep their CA and certificate
    #[arg(long, value_name = "NAME", default_value = "appstack-webhook-tls")]
    cert_secret: String,

    /// The Service, in this pod's namespace, that the certificate is for
    #[arg(long, value_name = "NAME", default_value = "appstack-webhook")]
    service: String,

    /// The mutating and the validating webhook configuration whose caBundle to keep up to date
    #[arg(long, value_name = "NAME", default_value = "appstack")]
    webhook_configuration: String,

    /// How long a certificate lasts: at least 20s. It is renewed halfway
    #[arg(long, value_name = "DURATION", default_value = "90d", value_parser = duration::parse)]
    cert_lifetime: Duration,

    /// How long a CA lasts: at least twice as long as a certificate. It is replaced halfway
    #[arg(long, value_name = "DURATION", default_value = "3650d", value_parser = duration::parse)]
    ca_lifetime: Duration,
}

pub struct Issuer {
    host: String,
    lifetimes: Lifetimes,
    secret: SharedSecret,
    configurations: [Configuration; 2],
    serving: Option<Material>,
}

impl Issuer {
    pub async fn connect(args: Args, client: Option<Client>, registry: &mut Registry) -> Result<Self> {
        let lifetimes = Lifetimes::new(args.cert_lifetime, args.ca_lifetime)?;
        let client = match client {
            Some(client) => client,
            None => appstack_daemon::client::connect(COMPONENT, registry)
                .await
                .context("cannot issue a certificate (to serve one from files, set --webhook-cert-path)")?,
        };
        // The one name that API servers ask for, whatever the cluster's domain.
        let host = format!("{}.{}.svc", args.service, client.default_namespace());
        DnsName::try_from(&*host).with_context(|| format!("--service must be a Service's name, to go in {host:?}"))?;
        let configurations = [
            Configuration::watch::<MutatingWebhookConfiguration>(client.clone(), &args.webhook_configuration),
            Configuration::watch::<ValidatingWebhookConfiguration>(client.clone(), &args.webhook_configuration),
        ];
        let secret = SharedSecret::watch(client, args.cert_secret, host.clone());
        Ok(Self { host, lifetimes, secret, configurations, serving: None })
    }

    pub async fn run(mut self, serving: &Serving) -> Infallible {
        loop {
            self.step(serving, Timestamp::now()).await;
            let [mutating, validating] = &mut self.configurations;
            tokio::select! {
                Ok(()) = self.secret.seen.changed() => {}
                Ok(()) = mutating.seen.changed() => {}
                Ok(()) = validating.seen.changed() => {}
                () = sleep(TICK) => {}
            }
        }
    }

    async fn step(&mut self, serving: &Serving, now: Timestamp) {
        let Some(secret) = self.secret.seen.borrow_and_update().clone() else {
            return serving.report_readiness(now, "the API server to let us read the Secret");
        };
        let seen = self.configurations.each_mut().map(|configuration| configuration.seen.borrow_and_update().clone());
        let observed = Observed {
            stored: secret.material.as_ref(),
            bundles: seen.each_ref().map(|seen| seen.as_ref().map(|seen| &seen.bundle)),
            serving: self.serving.as_ref(),
        };
        let plan = plan(observed, self.lifetimes, now);

        if let Some(material) = plan.serve {
            serving.switch_to(&material.leaf, Some(&material.ca.certificate));
        }
        serving.report_readiness(now, &self.awaited(observed));

        let store = plan.store.map(|store| {
            let (issuer, secret) = (&*self, &secret);
            attempt(store.describe().into(), async move {
                Ok(issuer.secret.store(secret, &store.material(&issuer.host, issuer.lifetimes, now)?).await?)
            })
        });
        let bundles = self.configurations.iter().zip(&seen).zip(&plan.publish);
        let publish = bundles.filter_map(|((configuration, seen), contents)| {
            let action = format!("set the caBundle of {}", configuration.title);
            Some(attempt(action, configuration.publish(seen.as_ref()?, contents.as_ref()?)))
        });
        // A failed write needs no handling: the next plan asks for it again if it is still wanted.
        let (stored, published) = join(OptionFuture::from(store), join_all(publish)).await;
        if stored.is_some() || !published.is_empty() {
            sleep(PAUSE_AFTER_WRITE).await;
        }
        if let Some(material) = plan.serve {
            self.serving = Some(material.clone());
        }
    }

    /// What a replica without a valid certificate is waiting for.
    fn awaited(&self, observed: Observed<'_>) -> String {
        match self.configurations.iter().zip(observed.bundles).find(|(_, bundle)| bundle.is_none()) {
            Some((missing, _)) => format!("{} to exist and be readable", missing.title),
            None if observed.stored.is_none() => "a certificate to be stored in the Secret".into(),
            None => "the API servers to trust the Secret's certificate".into(),
        }
    }
}
