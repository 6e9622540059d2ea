//! Reads and writes the `caBundle`s of a webhook configuration of either kind, and nothing else in it.

use k8s_openapi::{ByteString, jiff::Timestamp};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ApiResource, DynamicObject, Patch, PatchParams},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::plan::Bundle;
use crate::{COMPONENT, certificate::x509::Certificate, follow::follow};

pub struct Configuration {
    api: Api<DynamicObject>,
    name: String,
    /// Its kind and name, for messages.
    pub title: String,
    /// `None` while it is unread, missing or without webhooks.
    pub seen: watch::Receiver<Option<Seen>>,
}

#[derive(Clone)]
pub struct Seen {
    version: Option<String>,
    webhooks: usize,
    /// What all of its webhooks trust.
    pub bundle: Bundle,
}

impl Configuration {
    pub fn watch<K: Resource<DynamicType = ()>>(client: Client, name: &str) -> Self {
        let api = Api::all_with(client, &ApiResource::erase::<K>(&()));
        let seen = follow(api.clone(), name, |before, object| Seen::after(before, &object?, Timestamp::now()));
        Self { api, name: name.into(), title: format!("{} {name}", K::kind(&())), seen }
    }

    /// Fails with a conflict unless the configuration is still as `seen`.
    pub async fn publish(&self, seen: &Seen, authorities: &[&Certificate]) -> anyhow::Result<()> {
        let bundle = ByteString(authorities.iter().map(|ca| ca.to_pem()).collect::<String>().into_bytes());
        let set =
            |index| json!({"op": "add", "path": format!("/webhooks/{index}/clientConfig/caBundle"), "value": bundle});
        let unchanged = json!({"op": "replace", "path": "/metadata/resourceVersion", "value": seen.version});
        let patch = serde_json::from_value((0..seen.webhooks).map(set).chain([unchanged]).collect())?;
        let params = PatchParams { field_manager: Some(COMPONENT.into()), ..PatchParams::default() };
        self.api.patch(&self.name, &params, &Patch::Json::<()>(patch)).await?;
        Ok(())
    }
}

impl Seen {
    fn after(before: Option<Self>, object: &DynamicObject, now: Timestamp) -> Option<Self> {
        let webhooks = object.data["webhooks"].as_array()?;
        let common = webhooks.iter().map(authorities).reduce(|mut common, other| {
            common.retain(|ca| other.contains(ca));
            common
        })?;
        let bundle = before.map(|seen| seen.bundle).unwrap_or_default().followed_by(common, now);
        Some(Self { version: object.resource_version(), webhooks: webhooks.len(), bundle })
    }
}

fn authorities(webhook: &Value) -> Vec<Certificate> {
    Certificate::parse_bundle(&ByteString::deserialize(&webhook["clientConfig"]["caBundle"]).unwrap_or_default().0)
}
