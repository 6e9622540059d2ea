//! What the shared Secret holds: a CA, the serving certificate that it signed, and the CAs before it.

use std::{collections::BTreeMap, iter, time::SystemTime};

use anyhow::{Context, Result, ensure};
use k8s_openapi::{ByteString, jiff::Timestamp};
use rcgen::{BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose};
use x509_parser::extensions::GeneralName;

use super::schedule::{BACKDATE, Lifetimes};
use crate::certificate::x509::{Certificate, Pair};

/// The signing CA, then its predecessors.
const CA_CERTIFICATES: &str = "ca.crt";
const CA_KEY: &str = "ca.key";
const CERTIFICATE: &str = "tls.crt";
const KEY: &str = "tls.key";

pub type SecretData = BTreeMap<String, ByteString>;

#[derive(Clone)]
pub struct Material {
    pub ca: Pair,
    pub leaf: Pair,
    /// A replica that has not heard of `ca` may serve from these until they expire.
    predecessors: Vec<Certificate>,
}

impl Material {
    pub fn with_new_ca(previous: Option<&Self>, host: &str, lifetimes: Lifetimes, now: Timestamp) -> Result<Self> {
        let mut params = params(&format!("appstack-webhook-ca@{}", now.as_second()), now, now + lifetimes.ca);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let key = KeyPair::generate()?;
        let ca = Pair::parse(params.self_signed(&key)?.pem().as_bytes(), key.serialize_pem().as_bytes())?;
        let predecessors = previous.into_iter().flat_map(Self::authorities).filter(|ca| now < ca.not_after);
        Ok(Self { leaf: issue(&ca, host, lifetimes, now)?, ca, predecessors: predecessors.cloned().collect() })
    }

    pub fn with_new_leaf(&self, host: &str, lifetimes: Lifetimes, now: Timestamp) -> Result<Self> {
        Ok(Self { leaf: issue(&self.ca, host, lifetimes, now)?, ..self.clone() })
    }

    pub fn authorities(&self) -> impl Iterator<Item = &Certificate> {
        iter::once(&self.ca.certificate).chain(&self.predecessors)
    }

    /// Accepts only what can both be served as `host` and be renewed. Expiry is for the plan to judge.
    pub fn decode(data: &SecretData, host: &str) -> Result<Self> {
        let entry = |key| data.get(key).map(|value| &*value.0).with_context(|| format!("{key} is missing"));
        let pair = |chain, key| {
            Pair::parse(entry(chain)?, entry(key)?).with_context(|| format!("{chain} and {key} are not a pair"))
        };
        let (ca, leaf) = (pair(CA_CERTIFICATES, CA_KEY)?, pair(CERTIFICATE, KEY)?);
        signer(&ca).with_context(|| format!("{CA_KEY} cannot sign"))?;

        let (issuer, subject) = (ca.certificate.details()?, leaf.certificate.details()?);
        let is_signed = issuer.is_ca() && subject.verify_signature(Some(issuer.public_key())).is_ok();
        ensure!(is_signed, "{CERTIFICATE} is not signed by the first CA in {CA_CERTIFICATES}");
        let names = subject.subject_alternative_name()?.map(|names| &*names.value.general_names).unwrap_or_default();
        ensure!(names.contains(&GeneralName::DNSName(host)), "{CERTIFICATE} is not for {host}");

        let predecessors = Certificate::parse_bundle(entry(CA_CERTIFICATES)?).into_iter().skip(1).collect();
        Ok(Self { ca, leaf, predecessors })
    }

    pub fn encode(&self) -> SecretData {
        [
            (CA_CERTIFICATES, self.authorities().map(Certificate::to_pem).collect::<String>().into_bytes()),
            (CA_KEY, self.ca.key_pem.clone()),
            (CERTIFICATE, self.leaf.certificate.to_pem().into_bytes()),
            (KEY, self.leaf.key_pem.clone()),
        ]
        .map(|(key, value)| (key.to_owned(), ByteString(value)))
        .into()
    }
}

/// The certificate never outlives its CA, so nothing can be served from an expired CA.
fn issue(ca: &Pair, host: &str, lifetimes: Lifetimes, now: Timestamp) -> Result<Pair> {
    let mut params = params("appstack-webhook", now, ca.certificate.not_after.min(now + lifetimes.certificate));
    params.subject_alt_names = vec![rcgen::SanType::DnsName(host.try_into()?)];
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    params.use_authority_key_identifier_extension = true;
    let key = KeyPair::generate()?;
    Pair::parse(params.signed_by(&key, &signer(ca)?)?.pem().as_bytes(), key.serialize_pem().as_bytes())
}

fn signer(ca: &Pair) -> Result<rcgen::Issuer<'static, KeyPair>> {
    let key = KeyPair::from_pem(str::from_utf8(&ca.key_pem)?)?;
    Ok(rcgen::Issuer::from_ca_cert_der(&ca.certificate.der, key)?)
}

fn params(common_name: &str, now: Timestamp, expiry: Timestamp) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.not_before = SystemTime::from(now - BACKDATE).into();
    params.not_after = SystemTime::from(expiry).into();
    params
}
