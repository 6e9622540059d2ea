//! Reads and writes the Secret that the replicas share.

use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};
use tokio::sync::watch;
use tracing::warn;

use super::material::Material;
use crate::{COMPONENT, follow::follow};

pub struct SharedSecret {
    api: Api<Secret>,
    name: String,
    /// `None` until the API server has said whether the Secret exists.
    pub seen: watch::Receiver<Option<Seen>>,
}

#[derive(Clone)]
pub struct Seen {
    object: Option<Secret>,
    pub material: Option<Material>,
}

impl SharedSecret {
    pub fn watch(client: Client, name: String, host: String) -> Self {
        let api = Api::<Secret>::default_namespaced(client);
        let seen = follow(api.clone(), &name, move |_, object| {
            let material = object.as_ref().and_then(|secret| {
                Material::decode(&secret.data.clone().unwrap_or_default(), &host)
                    .inspect_err(|error| warn!(error = format!("{error:#}"), "the Secret is unusable"))
                    .ok()
            });
            Some(Seen { object, material })
        });
        Self { api, name, seen }
    }

    /// Fails with a conflict unless the Secret is still as `seen`.
    pub async fn store(&self, seen: &Seen, material: &Material) -> kube::Result<()> {
        let params = PostParams { field_manager: Some(COMPONENT.into()), ..PostParams::default() };
        let data = Some(material.encode());
        if let Some(secret) = &seen.object {
            return self.api.replace(&self.name, &params, &Secret { data, ..secret.clone() }).await.map(drop);
        }
        let labels = [("app.kubernetes.io/name", "appstack"), ("app.kubernetes.io/managed-by", COMPONENT)];
        let labels = Some(labels.map(|(key, value)| (key.into(), value.into())).into());
        let metadata = ObjectMeta { name: Some(self.name.clone()), labels, ..ObjectMeta::default() };
        self.api.create(&params, &Secret { metadata, data, ..Secret::default() }).await.map(drop)
    }
}
