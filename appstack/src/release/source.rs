//! What a revision is made from. It leaves out how we render, so that a newer operator restarts nothing.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::config::Contents;
use crate::{AppStack, AppStackSpec, Digest, json, render::Derived};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Of what the user wrote that reaches the pods, and of which defaults that calls for.
    pub spec: Digest,
    /// Of the contents of the ConfigMaps in use.
    pub config: Digest,
}

impl Source {
    pub fn of(stack: &AppStack, contents: &Contents) -> Self {
        let derived: Vec<_> = Derived::wanted_by(&stack.spec).map(Derived::as_str).collect();
        let names: Vec<_> = contents.keys().collect();
        Self { spec: Digest::of(&(pod_fields(&stack.spec), derived, names)), config: Digest::of(contents) }
    }
}

/// The part of a spec that reaches the pods, as the user wrote it.
pub fn pod_fields(spec: &AppStackSpec) -> Value {
    json::to_value(&AppStackSpec {
        container: spec.container.clone(),
        container_name: spec.container_name.clone(),
        port: spec.port,
        pod: spec.pod.clone(),
        ..AppStackSpec::default()
    })
}
