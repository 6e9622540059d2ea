//! Reading, changing and waiting for the objects in a sandbox.

use std::fmt::Debug;
use std::pin::pin;

use futures::StreamExt;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{Event, Pod};
use k8s_openapi::jiff::Timestamp;
use kube::api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::stacks::is_marker;
use super::{Recording, Sandbox, block_on, cluster};
use crate::cluster::pod_status;
use crate::wait::PATIENCE;

/// Any typed, namespaced kind.
pub trait Object:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()>
    + Clone
    + Debug
    + Serialize
    + DeserializeOwned
    + Send
    + 'static
{
}

impl<K> Object for K where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>
        + Clone
        + Debug
        + Serialize
        + DeserializeOwned
        + Send
        + 'static
{
}

impl Sandbox {
    #[track_caller]
    pub fn get<K: Object>(&self, name: &str) -> Option<K> {
        block_on(self.api().get_opt(name)).expect("get the object")
    }

    #[track_caller]
    pub fn list<K: Object>(&self) -> Vec<K> {
        let objects = block_on(self.api::<K>().list(&ListParams::default())).expect("list the objects");
        objects.into_iter().filter(|object| !is_marker(&object.name_any())).collect()
    }

    /// Applies an object on the server, without the cost of starting kubectl.
    #[track_caller]
    pub fn put(&self, object: &Value) {
        let object = DynamicObject::deserialize(object).expect("an object");
        let kind = GroupVersionKind::try_from(object.types.as_ref().expect("a kind")).expect("a kind");
        let api = Api::<DynamicObject>::namespaced_with(
            cluster().client.clone(),
            &self.namespace,
            &ApiResource::from_gvk(&kind),
        );
        block_on(api.patch(&object.name_any(), &PatchParams::apply("test"), &Patch::Apply(&object)))
            .expect("apply the object");
    }

    /// Applies a JSON merge patch.
    #[track_caller]
    pub fn patch<K: Object>(&self, name: &str, field_manager: &str, patch: Value) -> K {
        let params = PatchParams { field_manager: Some(field_manager.into()), ..PatchParams::default() };
        block_on(self.api().patch(name, &params, &Patch::Merge(patch))).expect("patch the object")
    }

    #[track_caller]
    pub fn delete<K: Object>(&self, name: &str) {
        block_on(self.api::<K>().delete(name, &DeleteParams::background())).expect("delete the object");
    }

    /// Watches the object until `condition` holds. `what` describes it, should it never.
    #[track_caller]
    pub fn wait_for<K: Object>(&self, name: &str, what: &str, mut condition: impl FnMut(&K) -> bool) -> K {
        self.watch_until(name, what, |object: Option<&K>| object.filter(|object| condition(object)).cloned())
    }

    #[track_caller]
    pub fn wait_until_gone<K: Object>(&self, name: &str) {
        self.watch_until(name, "be gone", |object: Option<&K>| object.is_none().then_some(()));
    }

    /// Starts to record every version of every object of a kind.
    pub fn record<K: Object>(&self) -> Recording<K> {
        Recording::start(self.api())
    }

    /// The events about an object, oldest first.
    #[track_caller]
    pub fn events(&self, kind: &str, name: &str) -> Vec<Event> {
        let about = ListParams::default().fields(&format!("involvedObject.kind={kind},involvedObject.name={name}"));
        let mut events = block_on(self.api::<Event>().list(&about)).expect("list the events").items;
        events.sort_by_key(|event| {
            event.event_time.as_ref().map(|time| time.0).or(event.first_timestamp.as_ref().map(|time| time.0))
        });
        events
    }

    /// Merges `status` into a pod's status, conditions by their type.
    #[track_caller]
    pub fn set_pod_status(&self, name: &str, status: Value) {
        // A kubelet only sees a pod once it is scheduled.
        self.wait_for::<Pod>(name, "be scheduled", |pod| pod.spec.iter().any(|spec| spec.node_name.is_some()));
        let mut patch = json!({});
        patch["status"] = status;
        block_on(self.api::<Pod>().patch_status(name, &PatchParams::default(), &Patch::Strategic(patch)))
            .expect("set the pod's status");
    }

    #[track_caller]
    pub fn make_ready(&self, pod_name: &str) {
        let pod = self.wait_for::<Pod>(pod_name, "exist", |_| true);
        self.set_pod_status(pod_name, pod_status::healthy(&pod, Timestamp::now()));
    }

    fn api<K: Object>(&self) -> Api<K> {
        Api::namespaced(cluster().client.clone(), &self.namespace)
    }

    #[track_caller]
    fn watch_until<K: Object, T>(&self, name: &str, what: &str, mut outcome: impl FnMut(Option<&K>) -> Option<T>) -> T {
        let mut last = Ok(None);
        let watch = async {
            let mut versions = pin!(watcher::watch_object(self.api::<K>(), name).default_backoff());
            loop {
                last = versions.next().await?;
                if let Some(outcome) = last.as_ref().ok().and_then(|object| outcome(object.as_ref())) {
                    return Some(outcome);
                }
            }
        };
        if let Ok(Some(outcome)) = block_on(async { tokio::time::timeout(PATIENCE, watch).await }) {
            return outcome;
        }
        let last = match last {
            Ok(Some(mut object)) => {
                object.meta_mut().managed_fields = None;
                format!("It is:\n{:#}", json!(object))
            }
            Ok(None) => "It does not exist.".into(),
            Err(error) => format!("The watch failed: {error}"),
        };
        panic!("waited {PATIENCE:?} in vain for {}/{name}: {what}\n{last}", K::kind(&()));
    }
}
