//! A label picks a scaling profile, and only the autoscaler changes.

use k8s_openapi::{
    api::autoscaling::v2::HorizontalPodAutoscaler,
    jiff::{SignedDuration, Timestamp},
};

use super::*;

fn with_profiles(profiles: &Value) -> Value {
    with(web(), &json!({"autoscaling": {"enabled": true, "minReplicas": 2, "maxReplicas": 3, "profiles": profiles}}))
}

fn wait_for_range(sandbox: &Sandbox, min: i32, max: i32) {
    sandbox.wait_for("api", "have the range", |autoscaler: &HorizontalPodAutoscaler| {
        (autoscaler.spec.min_replicas, autoscaler.spec.max_replicas) == (Some(min), max)
    });
}

#[test]
fn a_profile_holds_until_its_time_and_changes_only_the_autoscaler() {
    let sandbox =
        running(with_profiles(&json!({"sale": {"minReplicas": 4, "maxReplicas": 9, "cpuTargetPercent": 40}})));
    sandbox.kubectl(&["label", "appstack/api", "apps.htunn.io/scaling-profile=sale"]).ok();
    wait_for_range(&sandbox, 4, 9);
    let autoscaler = json!(sandbox.get::<HorizontalPodAutoscaler>("api"));
    assert_eq!(autoscaler["spec"]["metrics"][0]["resource"]["target"]["averageUtilization"], 40);
    let stack = sandbox.wait_for("api", "run 4 pods", |stack: &AppStack| {
        stack.is(ConditionType::Ready) && json!(stack.status)["readyReplicas"] == 4
    });
    assert_eq!(json!(stack.status)["scalingProfile"], json!({"name": "sale"}));
    sandbox
        .kubectl(&["annotate", "appstack/api", "apps.htunn.io/scaling-profile-until=2999-01-01T01:00:00+01:00"])
        .ok();
    sandbox.wait_for("api", "show the expiry", |stack: &AppStack| {
        json!(stack.status)["scalingProfile"]["until"] == "2999-01-01T00:00:00Z"
    });
    assert!(
        sandbox
            .kubectl(&["appstack", "status", "api"])
            .ok()
            .stdout
            .contains("Scaling profile: sale, until 2999-01-01T00:00:00Z")
    );

    let until = format!("apps.htunn.io/scaling-profile-until={}", Timestamp::now() + SignedDuration::from_secs(5));
    sandbox.kubectl(&["annotate", "--overwrite", "appstack/api", &until]).ok();
    sandbox.kill_operator();
    sandbox.start_operator();
    wait_for_range(&sandbox, 2, 3);
    sandbox.wait_for("api", "show no profile", |stack: &AppStack| json!(stack.status)["scalingProfile"].is_null());
    assert_eq!(writes_to(&sandbox, "deployments"), ["create"]);
}

#[test]
fn admission_refuses_a_bad_profile_name_or_time_and_the_operator_falls_back() {
    let sandbox = running(with_profiles(&json!({"sale": {"maxReplicas": 9}})));
    let merged = sandbox.try_apply_stack("api", with_profiles(&json!({"big": {"minReplicas": 4}})));
    assert!(
        merged.stderr.contains("profiles.big.minReplicas: Invalid value: 4: must not exceed maxReplicas (3)"),
        "{merged:?}"
    );
    let label = ["label", "appstack/api", "apps.htunn.io/scaling-profile=sael"];
    assert!(sandbox.kubectl(&label).stderr.contains("no such profile"));
    assert!(
        sandbox
            .kubectl(&["annotate", "appstack/api", "apps.htunn.io/scaling-profile-until=2h"])
            .stderr
            .contains("RFC 3339")
    );

    sandbox.bypass_webhook();
    sandbox.kubectl(&label).ok();
    let stack = sandbox.wait_for("api", "say so", |stack: &AppStack| {
        stack.condition(ConditionType::Degraded).unwrap().reason == "InvalidScalingProfile"
    });
    assert!(stack.is(ConditionType::Ready));
    assert_eq!(writes_to(&sandbox, "horizontalpodautoscalers"), ["create"]);
}
