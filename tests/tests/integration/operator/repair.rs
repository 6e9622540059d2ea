//! Hand edits are undone, and what other controllers add is left alone.

use appstack::status::Reason;
use k8s_openapi::api::{apps::v1::ReplicaSet, autoscaling::v2::HorizontalPodAutoscaler, core::v1::Service};
use kube::ResourceExt;

use super::*;

#[test]
fn each_deleted_child_comes_back() {
    let sandbox = running(with(web(), &json!({"autoscaling": {"enabled": true, "maxReplicas": 3}})));
    sandbox.delete::<Service>("api");
    sandbox.wait_for::<Service>("api", "be back", |_| true);
    sandbox.delete::<HorizontalPodAutoscaler>("api");
    sandbox.wait_for::<HorizontalPodAutoscaler>("api", "be back", |_| true);
    sandbox.delete::<Deployment>("api");
    sandbox.wait_for::<Deployment>("api", "be back", |_| true);
    assert_eq!(note(&sandbox, "Repaired"), r#"Service "api" was deleted; created it again"#);
}

#[test]
fn hand_edits_of_the_deployment_are_undone_additions_included() {
    let sandbox = running(web());
    let original = sandbox.get::<Deployment>("api").unwrap();
    for edit in [
        &["set", "env", "deployment/api", "DEBUG=1"][..],
        &["set", "image", "deployment/api", "api=api:9"],
        &["scale", "deployment/api", "--replicas=5"],
        &["rollout", "pause", "deployment/api"],
        &["label", "deployment/api", "added=by-hand"],
        &["label", "deployment/api", "apps.htunn.io/stack-"],
        &["patch", "deployment/api", "-p", r#"{"spec":{"template":{"spec":{"hostname":"x"}}}}"#],
    ] {
        sandbox.kubectl(edit).ok();
        sandbox.wait_for(&original.name_any(), &format!("undo {edit:?}"), |live: &Deployment| {
            live.spec == original.spec && live.labels() == original.labels()
        });
    }
}

#[test]
fn a_repaired_service_keeps_its_address() {
    let sandbox = running(web());
    let original = sandbox.get::<Service>("api").unwrap();
    sandbox.patch::<Service>("api", "kubectl-edit", json!({"spec": {"type": "NodePort", "selector": {"more": "x"}}}));
    let repaired = sandbox.wait_for("api", "be as it was", |live: &Service| live.spec == original.spec);
    assert_eq!(repaired.uid(), original.uid());
}

#[test]
fn an_edit_made_while_the_operator_was_down_is_undone() {
    let sandbox = running(web());
    sandbox.stop_operator();
    sandbox.kubectl(&["set", "env", "deployment/api", "DEBUG=1"]).ok();
    sandbox.start_operator();
    sandbox.wait_for("api", "lose the variable", |live: &Deployment| main_container(live).env.is_none());
}

#[test]
fn a_rollout_restart_happens_once_and_survives_later_writes() {
    let sandbox = running(web());
    sandbox.kubectl(&["rollout", "restart", "deployment/api"]).ok();
    sandbox.kubectl(&["rollout", "status", "deployment/api", "--timeout=90s"]).ok();
    let restarted = sandbox.get::<Deployment>("api").unwrap().spec.template;
    assert!(json!(restarted)["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"].is_string());

    sandbox.apply_stack("api", with(web(), &json!({"replicas": 3})));
    sandbox.wait_ready("api");
    assert_eq!(sandbox.get::<Deployment>("api").unwrap().spec.template, restarted);
    assert_eq!(sandbox.list::<ReplicaSet>().len(), 2);
}

#[test]
fn what_another_controller_adds_causes_no_write_and_survives_one() {
    let sandbox = running(web());
    let added = json!({"labels": {"mesh": "on"}, "annotations": {"example.com/seen": "1"}});
    sandbox.patch::<Deployment>("api", "mesh", json!({"metadata": added, "spec": {"template": {"metadata": added}}}));
    assert_eq!(writes_to(&sandbox, "deployments"), ["create"]);

    sandbox.apply_stack("api", with(web(), &json!({"image": "api:2"})));
    sandbox.wait_ready("api");
    let deployment = json!(sandbox.get::<Deployment>("api"));
    for metadata in [&deployment["metadata"], &deployment["spec"]["template"]["metadata"]] {
        assert_eq!(
            (&metadata["labels"]["mesh"], &metadata["annotations"]["example.com/seen"]),
            (&json!("on"), &json!("1"))
        );
    }
}

#[test]
fn a_suspended_stack_is_reported_on_but_not_repaired_until_resumed() {
    let sandbox = running(web());
    sandbox.apply_stack("api", with(web(), &json!({"suspend": true, "image": "api:2"})));
    sandbox.delete::<Service>("api");
    assert!(!sandbox.wait_reason("api", Reason::Suspended).is(ConditionType::Ready));
    assert_eq!([writes_to(&sandbox, "services"), writes_to(&sandbox, "deployments")], [["create"], ["create"]]);

    sandbox.apply_stack("api", with(web(), &json!({"image": "api:2"})));
    sandbox.wait_ready("api");
    assert!(sandbox.get::<Service>("api").is_some());
}
