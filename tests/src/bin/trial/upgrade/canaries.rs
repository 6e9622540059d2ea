//! A canary in each of its stages, each stack named for it.

use appstack::AppStack;
use appstack::status::{ConditionType, Reason};
use appstack_tests::Sandbox;
use k8s_openapi::api::apps::v1::Deployment;
use serde_json::{Value, json};

use super::drive::{NEVER, edit, end_job, ready_next_pod, spec, start_job, wait_pod, wait_pods, wait_stable};

/// Pods of the tags `right…` and `wrong…` answer on it, at loopback addresses.
const PORT: u16 = 18080;

pub fn populate(sandbox: &Sandbox) {
    let brief = json!([{"percent": 25, "seconds": 0}]);
    let asked = |steps: &Value| json!({"canary": {"steps": steps, "checks": [{"name": "home", "httpGet": {}}]}});
    let smoke = json!({"name": "smoke", "job": {"image": "smoke:manual", "activeDeadlineSeconds": NEVER}});
    let mut kept = asked(&brief);
    kept["autoRollback"] = json!(false);
    let stages = [
        ("canary-pods", "1", "manual", json!({"canary": {"steps": brief}})),
        ("canary-checks", "1", "2", json!({"canary": {"steps": brief, "checks": [smoke]}})),
        ("canary-traffic", "right1", "right2", asked(&json!([{"percent": 25, "seconds": NEVER}]))),
        ("canary-approval", "1", "2", json!({"canary": {"steps": [{"percent": 25, "seconds": 0, "approve": true}]}})),
        ("canary-held", "wrong1", "wrong2", asked(&brief)),
        ("canary-passed", "1", "manual", json!({"canary": {"steps": brief}})),
        ("canary-undone", "right1", "wrong", asked(&brief)),
        ("canary-failed", "right1", "wrong", kept),
    ];
    for (name, serving, _, rollout) in &stages {
        sandbox.apply_stack(name, spec(&json!({"image": format!("api:{serving}"), "port": PORT, "rollout": rollout})));
    }
    for (name, serving, tried, _) in &stages {
        wait_stable(sandbox, name, 1, &format!("api:{serving}"));
        edit(sandbox, name, &json!({"image": format!("api:{tried}")}));
    }

    wait_pod(sandbox, "canary-pods-canary", "Pending");
    start_job(sandbox, "canary-checks-smoke");
    ready_next_pod(sandbox, "canary-passed-canary");
    wait_pods(sandbox, "canary-passed", 3, 1);
    wait_for_checks(sandbox);
    for (name, reason) in [
        ("canary-pods", Reason::CanaryRunning),
        ("canary-checks", Reason::CanaryRunning),
        ("canary-approval", Reason::WaitingForApproval),
        ("canary-passed", Reason::RollingOut),
        ("canary-undone", Reason::RolledBack),
        ("canary-failed", Reason::RolloutFailed),
    ] {
        sandbox.wait_reason(name, reason);
    }
    sandbox.wait_until_gone::<Deployment>("canary-undone-canary");
}

/// An operator keeps what its checks have found in memory, so each one must find it for itself.
pub fn wait_for_checks(sandbox: &Sandbox) {
    sandbox.wait_for("canary-traffic", "pass its check, with traffic", |stack: &AppStack| {
        let canary = &json!(stack.status)["canary"];
        canary["step"] == 1 && canary["checks"][0]["result"] == "Passing"
    });
    sandbox.wait_for("canary-held", "be held", |stack: &AppStack| {
        let degraded = stack.current_condition(ConditionType::Degraded);
        degraded.is_some_and(|degraded| degraded.reason == Reason::CheckInconclusive.as_str())
    });
}

pub fn finish(sandbox: &Sandbox) {
    end_job(sandbox, "canary-checks-smoke");
    edit(sandbox, "canary-traffic", &json!({"rollout": {"canary": {"steps": [{"percent": 25, "seconds": 0}]}}}));
    sandbox.kubectl(&["appstack", "promote", "canary-approval"]).ok();
    sandbox.kubectl(&["appstack", "promote", "canary-held", "--all"]).ok();
    for name in ["canary-undone", "canary-failed"] {
        edit(sandbox, name, &json!({"image": "api:right3"}));
    }
    // The first still needs its canary's pod, and both need their two main pods.
    for (name, pods) in [("canary-pods", 3), ("canary-passed", 2)] {
        (0..pods).for_each(|_| ready_next_pod(sandbox, name));
    }

    for (name, number, image) in [
        ("canary-pods", 2, "api:manual"),
        ("canary-checks", 2, "api:2"),
        ("canary-traffic", 2, "api:right2"),
        ("canary-approval", 2, "api:2"),
        ("canary-held", 2, "api:wrong2"),
        ("canary-passed", 2, "api:manual"),
        ("canary-undone", 3, "api:right3"),
        ("canary-failed", 3, "api:right3"),
    ] {
        wait_stable(sandbox, name, number, image);
        sandbox.wait_until_gone::<Deployment>(&format!("{name}-canary"));
    }
}
