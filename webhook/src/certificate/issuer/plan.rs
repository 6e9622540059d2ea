//! What one replica does next. Pure.
//!
//! Replicas need no leader, because these rules hold whoever acts, and on however stale a view:
//! - every write names the version that it replaces, so of two racing writes one fails;
//! - a CA is published only once it is stored, and no replica takes it out of a bundle before it expires;
//! - each replica moves to another CA only after it has itself seen that CA stay in both bundles.

use anyhow::Result;
use k8s_openapi::jiff::Timestamp;

use super::{
    material::Material,
    schedule::{Lifetimes, PROPAGATION, is_due},
};
use crate::certificate::x509::Certificate;

/// The CAs that a webhook configuration trusts, each with the time since which we have seen it there without a break.
#[derive(Clone, Default)]
pub struct Bundle(Vec<(Certificate, Timestamp)>);

impl Bundle {
    pub fn followed_by(&self, authorities: Vec<Certificate>, now: Timestamp) -> Self {
        let dated = |ca| {
            let since = self.trusted_since(&ca).unwrap_or(now);
            (ca, since)
        };
        Self(authorities.into_iter().map(dated).collect())
    }

    fn trusted_since(&self, ca: &Certificate) -> Option<Timestamp> {
        self.0.iter().find(|(trusted, _)| trusted == ca).map(|&(_, since)| since)
    }
}

#[derive(Clone, Copy)]
pub struct Observed<'a> {
    /// `None` if the Secret is missing or unusable.
    pub stored: Option<&'a Material>,
    /// The mutating and the validating configuration's; `None` for one that does not exist.
    pub bundles: [Option<&'a Bundle>; 2],
    pub serving: Option<&'a Material>,
}

/// The steps are independent: any may fail without making the others unsafe.
pub struct Plan<'a> {
    pub store: Option<Store<'a>>,
    /// New contents for each bundle.
    pub publish: [Option<Vec<&'a Certificate>>; 2],
    pub serve: Option<&'a Material>,
}

#[derive(Clone, Copy)]
pub enum Store<'a> {
    Restored(&'a Material),
    NewLeaf(&'a Material),
    NewCa { previous: Option<&'a Material> },
}

impl Store<'_> {
    pub fn material(self, host: &str, lifetimes: Lifetimes, now: Timestamp) -> Result<Material> {
        match self {
            Self::Restored(material) => Ok(material.clone()),
            Self::NewLeaf(material) => material.with_new_leaf(host, lifetimes, now),
            Self::NewCa { previous } => Material::with_new_ca(previous, host, lifetimes, now),
        }
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Restored(_) => "restore the Secret",
            Self::NewLeaf(_) => "store a new certificate",
            Self::NewCa { .. } => "store a new CA",
        }
    }
}

pub fn plan(observed: Observed<'_>, lifetimes: Lifetimes, now: Timestamp) -> Plan<'_> {
    Plan {
        store: store(observed, lifetimes, now),
        publish: observed.bundles.map(|bundle| publish(bundle?, observed, now)),
        serve: observed.stored.filter(|stored| should_serve(stored, observed, now)),
    }
}

fn store(observed: Observed<'_>, lifetimes: Lifetimes, now: Timestamp) -> Option<Store<'_>> {
    match observed.stored.or(observed.serving) {
        None => Some(Store::NewCa { previous: None }),
        Some(held) if is_due(&held.ca.certificate, lifetimes.ca, now) => Some(Store::NewCa { previous: Some(held) }),
        Some(held) if is_due(&held.leaf.certificate, lifetimes.certificate, now) => Some(Store::NewLeaf(held)),
        Some(held) => observed.stored.is_none().then_some(Store::Restored(held)),
    }
}

/// Expired CAs go only when another is added. Replicas whose clocks differ would otherwise fight over them.
fn publish<'a>(bundle: &'a Bundle, observed: Observed<'a>, now: Timestamp) -> Option<Vec<&'a Certificate>> {
    let is_live = |ca: &&Certificate| now < ca.not_after;
    let mut contents: Vec<_> = bundle.0.iter().map(|(ca, _)| ca).filter(is_live).collect();
    let kept = contents.len();
    for needed in observed.stored.into_iter().chain(observed.serving).flat_map(Material::authorities).filter(is_live) {
        if !contents.contains(&needed) {
            contents.push(needed);
        }
    }
    (contents.len() > kept).then_some(contents)
}

fn should_serve(stored: &Material, observed: Observed<'_>, now: Timestamp) -> bool {
    let (ca, leaf) = (&stored.ca.certificate, &stored.leaf.certificate);
    let has_propagated = |bundle: Option<&Bundle>| {
        bundle.and_then(|bundle| bundle.trusted_since(ca)).is_some_and(|since| now >= since + PROPAGATION)
    };
    match observed.serving {
        _ if !leaf.is_valid_at(now) => false,
        Some(serving) if serving.ca.certificate == *ca => serving.leaf.certificate != *leaf,
        _ => observed.bundles.into_iter().all(has_propagated),
    }
}
