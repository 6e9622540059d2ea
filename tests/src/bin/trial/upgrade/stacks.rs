//! A stack in every state of a plain release, each named for it.

use appstack::status::Reason;
use appstack_tests::Sandbox;
use k8s_openapi::api::apps::v1::Deployment;
use serde_json::{Value, json};

use super::drive::{NEVER, edit, end_job, ready_next_pod, spec, start_job, wait_pods, wait_stable};

pub fn populate(sandbox: &Sandbox) {
    create(sandbox);

    edit(sandbox, "mid-release", &json!({"image": "api:manual"}));
    edit(sandbox, "step-running", &json!({"image": "api:2", "preDeploy": step("schema:manual")}));
    edit(sandbox, "stabilizing", &json!({"image": "api:2", "rollout": {"stabilizationSeconds": NEVER}}));
    edit(sandbox, "rolled-back", &json!({"image": "api:crash"}));
    edit(sandbox, "step-failed", &json!({"image": "api:2", "preDeploy": step("schema:crash")}));
    edit(sandbox, "waiting", &json!({"image": "api:2", "dependsOn": [{"name": "mid-release"}]}));
    edit(sandbox, "suspended", &json!({"image": "api:2", "suspend": true}));
    edit(sandbox, "scaled-to-zero", &json!({"replicas": 0}));

    for (name, reason, pods) in [
        ("stable", Reason::RolloutComplete, 2),
        ("stabilizing", Reason::RolloutComplete, 2),
        ("rolled-back", Reason::RolledBack, 2),
        ("failed", Reason::RolloutFailed, 2),
        ("step-failed", Reason::PreDeployFailed, 2),
        ("waiting", Reason::WaitingForDependency, 2),
        ("adopted", Reason::RolloutComplete, 2),
        ("one-key", Reason::RolloutComplete, 2),
        ("suspended", Reason::Suspended, 2),
        ("scaled-to-zero", Reason::RolloutComplete, 0),
    ] {
        sandbox.wait_reason(name, reason);
        wait_pods(sandbox, name, pods, pods);
    }
    sandbox.wait_reason("mid-release", Reason::RollingOut);
    wait_pods(sandbox, "mid-release", 3, 1);
    sandbox.wait_reason("step-running", Reason::PreDeployRunning);
    start_job(sandbox, "step-running-migrate");
}

pub fn finish(sandbox: &Sandbox) {
    for _ in 0..2 {
        ready_next_pod(sandbox, "mid-release");
    }
    end_job(sandbox, "step-running-migrate");
    edit(sandbox, "suspended", &json!({"suspend": null}));

    wait_stable(sandbox, "mid-release", 2, "api:manual");
    for name in ["waiting", "step-running", "suspended"] {
        wait_stable(sandbox, name, 2, "api:2");
    }
}

/// Every stack but `failed` starts with a stable first revision.
fn create(sandbox: &Sandbox) {
    sandbox
        .put(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"A": "1"}}));
    offer_for_adoption(sandbox);
    let plain = [
        "stabilizing",
        "mid-release",
        "rolled-back",
        "step-running",
        "step-failed",
        "waiting",
        "suspended",
        "scaled-to-zero",
    ];
    for name in plain {
        sandbox.apply_stack(name, spec(&json!({})));
    }
    let stable = json!({
        "replicas": null, "autoscaling": {"enabled": true, "minReplicas": 2, "maxReplicas": 4},
        "envFrom": [{"configMapRef": {"name": "settings"}}], "preDeploy": step("schema:1"),
        "ingress": {"hosts": ["shop.example"]},
    });
    let adopted = json!({
        "selector": {"matchLabels": {"app": "adopted"}}, "pod": {"labels": {"app": "adopted"}},
        "rollout": {"zeroDowntime": false},
    });
    sandbox.apply_stack("stable", spec(&stable));
    change_an_unread_key(sandbox);
    sandbox.apply_stack("adopted", spec(&adopted));
    sandbox.apply_stack("failed", spec(&json!({"image": "api:crash"})));

    for name in plain.into_iter().chain(["stable", "adopted"]) {
        wait_stable(sandbox, name, 1, "api:1");
    }
    // Otherwise the adoption was a release, and these are ordinary pods.
    let template = json!(sandbox.get::<Deployment>("adopted"))["spec"]["template"].take();
    assert_eq!(template["metadata"]["labels"], json!({"app": "adopted"}), "the adopted template was replaced");
}

/// The pods keep a snapshot that is older than the ConfigMap.
fn change_an_unread_key(sandbox: &Sandbox) {
    let variable = json!({"name": "A", "valueFrom": {"configMapKeyRef": {"name": "keys", "key": "read"}}});
    for number in [1, 2] {
        let data = json!({"read": "1", "unread": number.to_string()});
        sandbox.put(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "keys"}, "data": data}));
        sandbox.apply_stack("one-key", spec(&json!({"env": [variable]})));
        wait_stable(sandbox, "one-key", 1, "api:1");
    }
}

fn offer_for_adoption(sandbox: &Sandbox) {
    let labels = json!({"app": "adopted"});
    let container = json!({"name": "adopted", "image": "api:1", "ports": [{"name": "http", "containerPort": 8080}]});
    sandbox.put(&json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "adopted", "annotations": {"apps.htunn.io/adopt": "adopted"}},
        "spec": {
            "replicas": 2, "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container]}},
        },
    }));
    sandbox.wait_for("adopted", "be available", |deployment: &Deployment| {
        json!(deployment.status)["availableReplicas"] == 2
    });
}

fn step(image: &str) -> Value {
    json!([{"name": "migrate", "image": image, "activeDeadlineSeconds": NEVER}])
}
