//! The replica count passes between the stack and its autoscaler without a dip or a fight.

use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;

use super::*;

fn scaled(replicas: i32, enabled: bool) -> Value {
    let autoscaling = json!({"enabled": enabled, "minReplicas": 2, "maxReplicas": 9});
    with(web(), &json!({"replicas": replicas, "resources": {"requests": {"cpu": "10m"}}, "autoscaling": autoscaling}))
}

/// The counts that the Deployment went through, without repeats.
fn counts(versions: &[Deployment]) -> Vec<i32> {
    let mut counts: Vec<_> = versions.iter().filter_map(|deployment| deployment.spec.replicas).collect();
    counts.dedup();
    counts
}

fn scale_as_the_autoscaler(sandbox: &Sandbox, replicas: i32) {
    sandbox.patch::<Deployment>("api", "kube-controller-manager", json!({"spec": {"replicas": replicas}}));
}

#[test]
fn switching_on_keeps_the_live_count_and_switching_off_goes_straight_to_replicas() {
    let sandbox = running(scaled(4, false));
    let deployments = sandbox.record::<Deployment>();
    sandbox.apply_stack("api", scaled(3, true));
    sandbox.wait_ready("api");
    assert!(sandbox.get::<HorizontalPodAutoscaler>("api").is_some());
    assert_eq!(counts(&deployments.versions()), [4]);

    sandbox.apply_stack("api", scaled(3, false));
    sandbox.wait_ready("api");
    assert_eq!(sandbox.get::<HorizontalPodAutoscaler>("api"), None);
    assert_eq!(counts(&deployments.versions()), [4, 3]);
}

#[test]
fn the_autoscalers_count_is_never_fought_and_survives_a_release() {
    let sandbox = running(scaled(3, true));
    let (deployments, stacks) = (sandbox.record::<Deployment>(), sandbox.record::<AppStack>());
    scale_as_the_autoscaler(&sandbox, 5);
    sandbox.wait_for("api", "have 5 ready pods", |stack: &AppStack| stack.status.as_ref().unwrap().ready_replicas == 5);
    assert_eq!(writes_to(&sandbox, "deployments"), ["create"]);
    assert!(stacks.versions().iter().all(|stack| stack.is(ConditionType::Ready)));

    sandbox.apply_stack("api", with(scaled(3, true), &json!({"image": "api:2"})));
    sandbox.wait_ready("api");
    assert_eq!(counts(&deployments.versions()), [2, 5]);
}

#[test]
fn a_count_of_zero_which_would_disable_the_autoscaler_is_raised() {
    let sandbox = running(scaled(0, false));
    sandbox.apply_stack("api", scaled(0, true));
    assert_eq!(sandbox.wait_ready("api").status.unwrap().ready_replicas, 2);
    sandbox.kubectl(&["scale", "deployment/api", "--replicas=0"]).ok();
    sandbox.wait_for("api", "be raised", |deployment: &Deployment| deployment.spec.replicas == Some(2));
}

#[test]
fn a_cpu_request_is_derived_unless_a_limit_range_supplies_one() {
    let spec = with(scaled(1, true), &json!({"resources": null}));
    let sandbox = running(spec.clone());
    let cpu_request = |name| json!(main_container(&sandbox.get(name).unwrap()).resources)["requests"]["cpu"].clone();
    assert_eq!(cpu_request("api"), "100m");

    let limits = json!({"limits": [{"type": "Container", "default": {"cpu": "50m"}}]});
    sandbox.apply(
        &json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "cpu"}, "spec": limits}).to_string(),
    );
    sandbox.settle();
    sandbox.apply_stack("limited", spec);
    sandbox.wait_ready("limited");
    assert_eq!(cpu_request("limited"), Value::Null);
}

#[test]
fn an_autoscaler_without_metrics_degrades_a_stack_that_stays_ready() {
    let sandbox = running(scaled(1, true));
    let stack = sandbox.wait_for("api", "be Degraded", |stack: &AppStack| stack.is(ConditionType::Degraded));
    assert!(stack.is(ConditionType::Ready));
    assert!(note(&sandbox, "MetricsUnavailable").contains("metrics"));
}
