//! What the cache keeps of pods, and of the events that alone can say why a volume does not mount.

use appstack::{diagnosis::PodHealth, keys};
use k8s_openapi::api::core::v1::Pod;
use kube::{ResourceExt, api::DynamicObject};
use serde::Deserialize;

use super::Projection;

impl Projection for PodHealth {
    type Context = ();

    fn project(object: DynamicObject, (): &()) -> Self {
        let (spec, status) = (
            Deserialize::deserialize(&object.data["spec"]).ok(),
            Deserialize::deserialize(&object.data["status"]).ok(),
        );
        Self::of(&Pod { metadata: object.metadata, spec, status })
    }

    fn stack_of(object: &DynamicObject) -> Option<&str> {
        object.labels().get(keys::STACK).map(String::as_str)
    }
}

#[derive(Clone, PartialEq)]
pub struct MountFailure(pub String);

impl Projection for MountFailure {
    type Context = ();

    fn project(object: DynamicObject, (): &()) -> Self {
        Self(object.data["message"].as_str().unwrap_or_default().to_owned())
    }

    /// An event has no labels, so it is filed under its pod's name, and wakes no stack.
    fn stack_of(object: &DynamicObject) -> Option<&str> {
        object.data["involvedObject"]["name"].as_str()
    }
}
