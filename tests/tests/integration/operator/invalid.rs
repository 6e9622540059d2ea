//! A stack that cannot be acted on says why, keeps its running children, and affects no other.

use appstack::status::Reason;
use k8s_openapi::api::{autoscaling::v2::HorizontalPodAutoscaler, core::v1::Service};

use super::*;

#[test]
fn an_invalid_spec_that_got_past_the_webhook_leaves_the_children_running() {
    let sandbox = running(web());
    sandbox.bypass_webhook();
    sandbox.apply_stack("api", json!({"image": "Not An Image", "replicas": 0}));
    let stack = sandbox.wait_reason("api", Reason::InvalidSpec);
    assert!(message(&stack, ConditionType::Stalled).starts_with("spec.image: Invalid value"));
    assert!(stack.is(ConditionType::Available));
    assert_eq!([writes_to(&sandbox, "services"), writes_to(&sandbox, "deployments")], [["create"], ["create"]]);

    sandbox.apply_stack("api", web());
    sandbox.wait_ready("api");
}

#[test]
fn an_undecodable_stack_stops_no_other_even_after_a_restart() {
    let sandbox = running(web());
    sandbox.bypass_webhook();
    sandbox.stop_operator();
    sandbox.apply_stack("api", with(web(), &json!({"livenessProbe": {"tcpSocket": {"port": 3_000_000_000_u32}}})));
    sandbox.start_operator();

    sandbox.apply_stack("other", web());
    sandbox.wait_ready("other");
    assert!(note(&sandbox, "InvalidSpec").starts_with("spec.livenessProbe.tcpSocket.port: Invalid value: 3000000000"));
    assert!(sandbox.kubectl(&["get", "appstack", "api"]).ok().stdout.contains("InvalidSpec"));
    assert!(sandbox.get::<Service>("api").is_some());
}

#[test]
fn a_child_that_the_api_server_refuses_is_reported_in_its_words() {
    let sandbox = running(with(web(), &json!({"autoscaling": {"enabled": true, "maxReplicas": 3}})));
    sandbox.bypass_webhook();
    sandbox.apply_stack("api", with(web(), &json!({"port": null, "imagePullPolicy": "Sometimes"})));
    let stack = sandbox.wait_reason("api", Reason::InvalidSpec);
    assert!(message(&stack, ConditionType::Stalled).contains(r#"imagePullPolicy: Unsupported value: "Sometimes""#));
    assert!(sandbox.get::<Service>("api").is_some(), "the pods that still run keep their Service");
    assert!(sandbox.get::<HorizontalPodAutoscaler>("api").is_some());
}

#[test]
fn a_quota_is_reported_and_the_stack_recovers_when_it_is_lifted() {
    let sandbox = Sandbox::new();
    sandbox.kubectl(&["create", "quota", "none", "--hard=services=0"]).ok();
    sandbox.kubectl(&["wait", "quota/none", "--for=jsonpath={.status.hard.services}=0", "--timeout=90s"]).ok();
    sandbox.apply_stack("api", web());
    let stack = sandbox.wait_reason("api", Reason::ChildRefused);
    assert!(message(&stack, ConditionType::Degraded).contains("exceeded quota"));
    sandbox.kubectl(&["delete", "quota/none"]).ok();
    sandbox.wait_ready("api");
}
