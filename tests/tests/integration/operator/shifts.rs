//! Workers that exit with 0 on purpose.

use appstack::status::Reason;
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::*;

fn with_worker(image: &str) -> Value {
    let mail = json!({"name": "mail", "image": image, "replicas": 1});
    with(web(), &json!({"workers": [mail], "rollout": {"stabilizationSeconds": 0}}))
}

/// A release whose worker has one pod, with no status yet.
fn releasing() -> (Sandbox, String) {
    let sandbox = stable(web());
    sandbox.apply_stack("api", with_worker("mail:manual"));
    let pod = eventually("the worker's pod", || pods(&sandbox).into_iter().find(|name| name.starts_with("api-mail")));
    (sandbox, pod)
}

fn exit_after(sandbox: &Sandbox, pod: &str, seconds: i64) {
    let time = |ago| format!("{:.0}", Timestamp::now() - SignedDuration::from_secs(ago));
    let exit = json!({"exitCode": 0, "reason": "Completed", "startedAt": time(seconds), "finishedAt": time(0)});
    let container = json!({
        "name": "mail", "image": "mail:manual", "imageID": "", "ready": false, "restartCount": 3,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": exit},
    });
    sandbox.set_pod_status(pod, json!({"phase": "Running", "startTime": time(200), "containerStatuses": [container]}));
}

#[test]
fn a_worker_that_exits_after_its_time_limit_turns_stable() {
    let (sandbox, pod) = releasing();
    exit_after(&sandbox, &pod, 40);
    let stack = sandbox.wait_for("api", "be stable", |stack: &AppStack| {
        stack.status.iter().flat_map(|status| &status.revision).any(|it| it.number == 2 && it.stable)
    });
    assert!(stack.is(ConditionType::Ready) && !stack.is(ConditionType::Degraded), "{stack:#?}");
}

#[test]
fn a_worker_that_exits_at_once_fails() {
    let (sandbox, pod) = releasing();
    exit_after(&sandbox, &pod, 1);
    assert!(message(&sandbox.wait_reason("api", Reason::RolledBack), ConditionType::Ready).contains("code 0"));
}

#[test]
fn a_worker_that_exits_with_0_when_its_probe_has_it_stopped_fails() {
    let (sandbox, pod) = releasing();
    let about = json!({"kind": "Pod", "namespace": sandbox.namespace(), "name": pod});
    sandbox.put(&json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "kill"}, "involvedObject": about, "reason": "Killing",
    }));
    exit_after(&sandbox, &pod, 40);
    assert!(message(&sandbox.wait_reason("api", Reason::RolledBack), ConditionType::Ready).contains("liveness"));
}
