//! Certificates and key pairs, parsed and checked once.

use std::sync::Arc;

use anyhow::{Context, Result};
use k8s_openapi::jiff::Timestamp;
use rustls::{
    crypto::ring,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    sign::CertifiedKey,
};
use x509_parser::{certificate::X509Certificate, parse_x509_certificate};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    pub der: CertificateDer<'static>,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
}

impl Certificate {
    fn from_der(der: CertificateDer<'static>) -> Result<Self> {
        let validity = parse_x509_certificate(&der)?.1.validity().clone();
        let not_before = Timestamp::from_second(validity.not_before.timestamp())?;
        // "No expiry" is spelled 9999-12-31, which is past the last timestamp.
        let not_after = Timestamp::from_second(validity.not_after.timestamp()).unwrap_or(Timestamp::MAX);
        Ok(Self { der, not_before, not_after })
    }

    /// Skips whatever is not a certificate, as the API server does.
    pub fn parse_bundle(pem: &[u8]) -> Vec<Self> {
        CertificateDer::pem_slice_iter(pem).filter_map(|der| Self::from_der(der.ok()?).ok()).collect()
    }

    pub fn to_pem(&self) -> String {
        let unix = pem::EncodeConfig::new().set_line_ending(pem::LineEnding::LF);
        pem::encode_config(&pem::Pem::new("CERTIFICATE", &*self.der), unix)
    }

    pub fn is_valid_at(&self, now: Timestamp) -> bool {
        (self.not_before..self.not_after).contains(&now)
    }

    pub fn details(&self) -> Result<X509Certificate<'_>> {
        Ok(parse_x509_certificate(&self.der)?.1)
    }
}

/// A certificate with the private key that belongs to it.
#[derive(Clone)]
pub struct Pair {
    pub certificate: Certificate,
    pub key_pem: Vec<u8>,
    pub signer: Arc<CertifiedKey>,
}

impl Pair {
    /// The key must be that of the chain's first certificate.
    pub fn parse(chain_pem: &[u8], key_pem: &[u8]) -> Result<Self> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(chain_pem).collect::<Result<_, _>>()?;
        let certificate = Certificate::from_der(chain.first().context("there is no certificate")?.clone())?;
        let key = PrivateKeyDer::from_pem_slice(key_pem).context("there is no private key")?;
        #[expect(deprecated, reason = "ring, our only provider, has no post-quantum key exchange")]
        let signer = CertifiedKey::from_der(chain, key, &ring::default_provider())?;
        Ok(Self { certificate, key_pem: key_pem.to_vec(), signer: Arc::new(signer) })
    }
}
