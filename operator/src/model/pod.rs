//! What is kept of a pod, and how many are enough.

use appstack::diagnosis::PodHealth;
use k8s_openapi::{api::core::v1::Pod, jiff::Timestamp};
use kube::api::DynamicObject;
use serde::Deserialize;

pub fn health_of(pod: DynamicObject) -> PodHealth {
    PodHealth::of(&typed(pod))
}

pub(super) fn typed(pod: DynamicObject) -> Pod {
    let (spec, status) =
        (Deserialize::deserialize(&pod.data["spec"]).ok(), Deserialize::deserialize(&pod.data["status"]).ok());
    Pod { metadata: pod.metadata, spec, status }
}

/// How many of so many pods must be ready. As for a Deployment with the default strategy, a quarter may be missing.
pub const fn quorum(pods: i32) -> i32 {
    pods - pods / 4
}

/// A pod goes on showing its last failed pull while the kubelet makes the next. Only its `events` tell the two apart.
pub fn is_pulling_again(events: &[DynamicObject]) -> bool {
    let time = |event: &DynamicObject| Timestamp::deserialize(&event.data["lastTimestamp"]).ok();
    let is_failure = |event: &&DynamicObject| {
        event.data["reason"] == "Failed"
            && event.data["message"].as_str().is_some_and(|it| it.starts_with("Failed to pull"))
    };
    let is_retried = |failure: &DynamicObject| {
        let container = &failure.data["involvedObject"]["fieldPath"];
        let later = |event: &&DynamicObject| {
            event.data["involvedObject"]["fieldPath"] == *container && time(event) > time(failure)
        };
        events.iter().filter(later).any(|event| event.data["reason"] == "Pulling")
    };
    events.iter().filter(is_failure).max_by_key(|failure| time(failure)).is_some_and(is_retried)
}

/// The pod that a `Killing` event is about, and when it last happened.
pub fn kill_in(event: &DynamicObject) -> Option<(String, Timestamp)> {
    let at = Timestamp::deserialize(&event.data["lastTimestamp"]).ok()?;
    Some((event.data["involvedObject"]["name"].as_str()?.to_owned(), at))
}
