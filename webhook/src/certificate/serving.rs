//! The certificate that new connections get, and what readiness and the metrics say of it.

use std::sync::Arc;

use appstack_daemon::health::{Check, Health};
use axum_server::tls_rustls::RustlsConfig;
use k8s_openapi::jiff::Timestamp;
use parking_lot::RwLock;
use prometheus_client::{
    metrics::{family::Family, gauge::Gauge},
    registry::{Registry, Unit},
};
use rustls::{
    ServerConfig,
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use tracing::info;

use super::x509::{Certificate, Pair};

pub struct Serving {
    slot: Arc<Slot>,
    ready: Check,
    expiry: Family<[(&'static str, &'static str); 1], Gauge>,
}

impl Serving {
    /// Handshakes fail until the first [`Self::switch_to`].
    pub fn new(health: &Health, registry: &mut Registry) -> Self {
        let expiry = Family::default();
        let help = "When the certificate that this replica serves, or its CA, expires";
        registry.register_with_unit("certificate_expiry_timestamp", help, Unit::Seconds, expiry.clone());
        Self { slot: Arc::default(), ready: health.readiness("certificate"), expiry }
    }

    pub fn tls(&self) -> RustlsConfig {
        #[expect(deprecated, reason = "ring, our only provider, has no post-quantum key exchange")]
        let mut config = ServerConfig::builder().with_no_client_auth().with_cert_resolver(self.slot.clone());
        config.alpn_protocols = vec!["h2".into(), "http/1.1".into()];
        RustlsConfig::from_config(Arc::new(config))
    }

    pub(super) fn switch_to(&self, pair: &Pair, ca: Option<&Certificate>) {
        *self.slot.0.write() = Some(pair.clone());
        for (name, certificate) in [("serving", &pair.certificate)].into_iter().chain(ca.map(|ca| ("ca", ca))) {
            self.expiry.get_or_create(&[("certificate", name)]).set(certificate.not_after.as_second());
        }
        info!(expires = %pair.certificate.not_after, "serving a new certificate");
    }

    /// Only expiry takes readiness away again. Other trouble hits all replicas at once, and they would all leave the
    /// Service for longer than the trouble lasts.
    pub(super) fn report_readiness(&self, now: Timestamp, awaited: &str) {
        match self.slot.0.read().as_ref().map(|pair| pair.certificate.not_after) {
            Some(expiry) if now < expiry => self.ready.pass(),
            Some(expiry) => self.ready.fail(format!("expired at {expiry}; waiting for {awaited}")),
            None => self.ready.fail(format!("waiting for {awaited}")),
        }
    }
}

#[derive(Default)]
struct Slot(RwLock<Option<Pair>>);

impl ResolvesServerCert for Slot {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.read().as_ref().map(|pair| pair.signer.clone())
    }
}

impl std::fmt::Debug for Slot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Slot").finish_non_exhaustive()
    }
}
