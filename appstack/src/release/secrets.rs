//! The Secrets that pods use.

use k8s_openapi::api::core::v1::PodSpec;

use super::{Revision, config};
use crate::{AppStack, Role};

/// Whether a pod can start without a Secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Optional,
    Required,
}

/// Whether the spec's pods, of any role, name the Secret.
pub fn is_used(stack: &AppStack, secret: &str) -> bool {
    config::pods_of(stack).iter().any(|pod| use_of(pod, secret).is_some())
}

impl Revision {
    pub fn use_of_secret(&self, role: &Role, secret: &str) -> Option<Use> {
        use_of(&self.template_of(role)?.spec?, secret)
    }
}

fn use_of(pod: &PodSpec, secret: &str) -> Option<Use> {
    let in_containers = pod.containers.iter().chain(pod.init_containers.iter().flatten()).flat_map(|container| {
        let keys = container.env.iter().flatten().filter_map(|it| it.value_from.as_ref()?.secret_key_ref.as_ref());
        let wholes = container.env_from.iter().flatten().filter_map(|source| source.secret_ref.as_ref());
        keys.map(|it| (&it.name, it.optional)).chain(wholes.map(|it| (&it.name, it.optional)))
    });
    let in_volumes = pod.volumes.iter().flatten().flat_map(|volume| {
        let sources = volume.projected.iter().flat_map(|projected| projected.sources.iter().flatten());
        let projected = sources.filter_map(|source| source.secret.as_ref()).map(|it| (&it.name, it.optional));
        volume.secret.iter().filter_map(|it| Some((it.secret_name.as_ref()?, it.optional))).chain(projected)
    });
    let references = in_containers.chain(in_volumes).filter(|(name, _)| *name == secret);
    references.map(|(_, optional)| if optional == Some(true) { Use::Optional } else { Use::Required }).max()
}
