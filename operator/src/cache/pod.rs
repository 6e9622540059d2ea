//! What the cache keeps of pods, and of the events that alone can say why a volume does not mount.

use appstack::diagnosis::{PodHealth, after};
use k8s_openapi::{
    api::core::v1::Pod,
    jiff::{SignedDuration, Timestamp},
};
use kube::api::DynamicObject;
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

    fn follow(&mut self, earlier: &Self) {
        self.date_error(earlier, Timestamp::now());
    }
}

#[derive(Clone, PartialEq)]
pub struct MountFailure {
    pub words: String,
    /// When it must have recurred, if it still holds.
    pub expires: Timestamp,
}

/// The kubelet doubles its pause after each failure. This allows for its first pauses, and for lag.
const MOUNT_RETRY_SLACK: SignedDuration = SignedDuration::from_secs(10);

impl Projection for MountFailure {
    type Context = ();

    fn project(object: DynamicObject, (): &()) -> Self {
        let time = |field: &str| Timestamp::deserialize(&object.data[field]).unwrap_or_default();
        let (first, last) = (time("firstTimestamp"), time("lastTimestamp"));
        Self {
            words: object.data["message"].as_str().unwrap_or_default().to_owned(),
            expires: after(last, last.duration_since(first) + MOUNT_RETRY_SLACK),
        }
    }

    /// An event has no labels, so it is filed under its pod's name, and wakes no stack.
    fn stack_of(object: &DynamicObject) -> Option<&str> {
        object.data["involvedObject"]["name"].as_str()
    }
}
