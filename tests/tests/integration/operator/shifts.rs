//! Workers that exit with 0 on purpose.

use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::*;

const BACK_OFF: &str = "CrashLoopBackOff";

/// A release whose worker has one pod, with no status yet.
fn releasing(worker: &Value) -> (Sandbox, String) {
    let sandbox = stable(web());
    let mail = with(json!({"name": "mail", "image": "mail:manual", "replicas": 1}), worker);
    sandbox.apply_stack("api", with(web(), &json!({"workers": [mail], "rollout": {"stabilizationSeconds": 0}})));
    let pod = eventually("the worker's pod", || pods(&sandbox).into_iter().find(|name| name.starts_with("api-mail")));
    (sandbox, pod)
}

fn exit_after(sandbox: &Sandbox, pod: &str, seconds: i64, waits_for: &str) {
    let time = |ago| format!("{:.0}", Timestamp::now() - SignedDuration::from_secs(ago));
    let exit = json!({"exitCode": 0, "reason": "Completed", "startedAt": time(seconds), "finishedAt": time(0)});
    let container = json!({
        "name": "mail", "image": "mail:manual", "imageID": "", "ready": false, "restartCount": 3,
        "state": {"waiting": {"reason": waits_for}}, "lastState": {"terminated": exit},
    });
    sandbox.set_pod_status(pod, json!({"phase": "Running", "startTime": time(200), "containerStatuses": [container]}));
}

fn wait_until_stable(sandbox: &Sandbox) -> AppStack {
    sandbox.wait_for("api", "be stable", |stack: &AppStack| {
        stack.status.iter().flat_map(|status| &status.revision).any(|it| it.number == 2 && it.stable)
    })
}

fn wait_degraded(sandbox: &Sandbox, words: &str) {
    sandbox.wait_for("api", &format!("say {words:?}"), |stack: &AppStack| {
        stack.is(ConditionType::Degraded) && message(stack, ConditionType::Degraded).contains(words)
    });
}

#[test]
fn a_worker_that_exits_after_its_time_limit_turns_stable_and_is_missed_if_it_cannot_start_again() {
    let (sandbox, pod) = releasing(&json!({}));
    exit_after(&sandbox, &pod, 40, BACK_OFF);
    let stack = wait_until_stable(&sandbox);
    assert!(stack.is(ConditionType::Ready) && !stack.is(ConditionType::Degraded), "{stack:#?}");

    exit_after(&sandbox, &pod, 40, "CreateContainerConfigError");
    wait_degraded(&sandbox, "cannot be created");
}

#[test]
fn a_worker_that_exits_with_0_when_its_probe_has_it_stopped_is_reported_also_once_it_is_stable() {
    let (sandbox, pod) = releasing(&json!({"livenessProbe": {"exec": {"command": ["true"]}}}));
    exit_after(&sandbox, &pod, 40, BACK_OFF);
    wait_until_stable(&sandbox);

    let about = json!({"kind": "Pod", "namespace": sandbox.namespace(), "name": pod});
    sandbox.put(&json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "kill"}, "involvedObject": about, "reason": "Killing",
        "lastTimestamp": format!("{:.0}", Timestamp::now()),
    }));
    exit_after(&sandbox, &pod, 60, BACK_OFF);

    wait_degraded(&sandbox, "liveness");
}
