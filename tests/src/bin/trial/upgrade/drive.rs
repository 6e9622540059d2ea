//! Moves stacks and their pods along. A pod whose image's tag starts with `manual` stays pending until it is told.

use appstack::AppStack;
use appstack_tests::{Sandbox, eventually};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

/// In seconds, and longer than any run, so that no verdict falls due by time.
pub const NEVER: i32 = 24 * 60 * 60;

pub fn spec(edit: &Value) -> Value {
    let mut spec = json!({
        "image": "api:1", "port": 8080, "replicas": 2,
        "rollout": {
            "stabilizationSeconds": 0, "failAfterRestarts": 1,
            "failAfterSeconds": NEVER, "failAfterUnreadySeconds": NEVER, "progressDeadlineSeconds": NEVER,
        },
    });
    json_patch::merge(&mut spec, edit);
    spec
}

/// Merges a change into a stack's spec.
pub fn edit(sandbox: &Sandbox, name: &str, spec: &Value) {
    sandbox.patch::<AppStack>(name, "test", json!({"spec": spec}));
}

pub fn wait_stable(sandbox: &Sandbox, name: &str, number: i64, image: &str) {
    let wanted = json!({"number": number, "image": image, "stable": true});
    sandbox.wait_for(name, &format!("serve {wanted}"), |stack: &AppStack| json!(stack.status)["revision"] == wanted);
    sandbox.wait_ready(name);
}

pub fn wait_pods(sandbox: &Sandbox, name: &str, total: i32, updated: i32) {
    sandbox.wait_for(name, &format!("have {total} pods, {updated} of them updated"), |stack: &AppStack| {
        stack.status.as_ref().is_some_and(|status| (status.replicas, status.updated_replicas) == (total, updated))
    });
}

/// `owner` is the start of the pod's name.
pub fn wait_pod(sandbox: &Sandbox, owner: &str, phase: &str) -> Pod {
    let is_wanted = |pod: &Pod| pod.name_any().starts_with(owner) && json!(pod.status)["phase"] == phase;
    eventually(&format!("a pod of {owner} that is {phase}"), || sandbox.list().into_iter().find(is_wanted))
}

pub fn ready_next_pod(sandbox: &Sandbox, owner: &str) {
    sandbox.make_ready(&wait_pod(sandbox, owner, "Pending").name_any());
}

pub fn start_job(sandbox: &Sandbox, job: &str) {
    let state = json!({"running": {"startedAt": Timestamp::now()}});
    set_state(sandbox, &wait_pod(sandbox, job, "Pending"), "Running", &state);
}

pub fn end_job(sandbox: &Sandbox, job: &str) {
    let state = json!({"running": null, "terminated": {"exitCode": 0}});
    set_state(sandbox, &wait_pod(sandbox, job, "Running"), "Succeeded", &state);
}

fn set_state(sandbox: &Sandbox, pod: &Pod, phase: &str, state: &Value) {
    let main = &json!(pod.spec)["containers"][0];
    let container = json!({
        "name": main["name"], "image": main["image"], "imageID": "", "ready": phase == "Running", "restartCount": 0,
        "state": state,
    });
    let status = json!({"phase": phase, "startTime": pod.creation_timestamp(), "containerStatuses": [container]});
    sandbox.set_pod_status(&pod.name_any(), status);
}
