//! A simulated kubelet: it runs nothing, and reports for each pod what its images' tags ask for.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::api::{DeleteParams, Patch, PatchParams, Preconditions};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use super::pod_status;

const NODE: &str = "simulated";
const RECHECK: Duration = Duration::from_secs(1);

/// A node with room for every test's pods.
pub fn node(logs: SocketAddr) -> Value {
    let room = json!({"cpu": "1000", "memory": "4Ti", "ephemeral-storage": "4Ti", "pods": "10000"});
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": NODE, "labels": {"kubernetes.io/hostname": NODE, "kubernetes.io/os": "linux"}},
        "status": {
            "capacity": room,
            "allocatable": room,
            "conditions": [{"type": "Ready", "status": "True"}],
            "addresses": [{"type": "InternalIP", "address": logs.ip()}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": logs.port()}},
        },
    })
}

pub async fn run(client: Client) {
    let on_this_node = watcher::Config::default().fields(&format!("spec.nodeName={NODE}"));
    Controller::new(Api::all(client.clone()), on_this_node)
        .run(sync, |_, _, _| Action::requeue(RECHECK), Arc::new(client))
        .for_each(async |_| {})
        .await;
}

async fn sync(pod: Arc<Pod>, client: Arc<Client>) -> kube::Result<Action> {
    let pods = Api::<Pod>::namespaced(Client::clone(&client), &pod.namespace().unwrap_or_default());
    if pod.metadata.deletion_timestamp.is_some() {
        let this_pod = Preconditions { uid: pod.uid(), resource_version: None };
        pods.delete(&pod.name_any(), &DeleteParams::default().grace_period(0).preconditions(this_pod)).await?;
        return Ok(Action::await_change());
    }
    if let Some(status) = pod_status::next(&pod, Timestamp::now()) {
        // The version keeps a stale view from overwriting what a test has set.
        let patch = json!({"metadata": {"resourceVersion": pod.resource_version()}, "status": status});
        pods.patch_status(&pod.name_any(), &PatchParams::default(), &Patch::Strategic(patch)).await?;
    }
    Ok(if pod_status::is_crashing(&pod) { Action::requeue(RECHECK) } else { Action::await_change() })
}
