//! An object that the stack does not own is never written.

use appstack::status::Reason;
use k8s_openapi::api::{autoscaling::v2::HorizontalPodAutoscaler, core::v1::Service};
use kube::ResourceExt;

use super::*;

fn with_a_strangers_service() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.kubectl(&["create", "service", "clusterip", "api", "--tcp=80"]).ok();
    sandbox
}

#[test]
fn a_taken_name_is_a_conflict_until_the_object_goes() {
    let sandbox = with_a_strangers_service();
    let strangers = sandbox.get::<Service>("api");
    sandbox.apply_stack("api", web());
    let stack = sandbox.wait_reason("api", Reason::NameConflict);
    assert!(message(&stack, ConditionType::Stalled).starts_with(r#"Service "api" exists and is not this stack's"#));
    assert_eq!(writes_to(&sandbox, "services"), ["create"], "the one attempt that found the name taken");
    assert_eq!(sandbox.get::<Service>("api"), strangers);

    sandbox.delete::<Service>("api");
    assert!(!sandbox.wait_ready("api").is(ConditionType::Stalled));
}

#[test]
fn a_strangers_service_is_not_pruned() {
    let sandbox = with_a_strangers_service();
    sandbox.kubectl(&["label", "service/api", "apps.htunn.io/stack=api"]).ok();
    sandbox.apply_stack("api", with(web(), &json!({"port": null})));
    sandbox.wait_ready("api");
    assert_eq!(writes_to(&sandbox, "services"), [""; 0]);
}

#[test]
fn no_autoscaler_is_pointed_at_a_strangers_deployment() {
    let sandbox = Sandbox::new();
    sandbox.kubectl(&["create", "deployment", "api", "--image=theirs:1"]).ok();
    sandbox.apply_stack("api", with(web(), &json!({"autoscaling": {"enabled": true, "maxReplicas": 3}})));
    assert!(!sandbox.wait_reason("api", Reason::NameConflict).is(ConditionType::Available));
    assert_eq!(sandbox.get::<HorizontalPodAutoscaler>("api"), None);
    assert_eq!(main_container(&sandbox.get("api").unwrap()).image.as_deref(), Some("theirs:1"));
}

#[test]
fn an_object_marked_for_the_stack_is_taken_over_in_place() {
    let sandbox = with_a_strangers_service();
    let before = sandbox.get::<Service>("api").unwrap();
    sandbox.apply_stack("api", web());
    sandbox.wait_reason("api", Reason::NameConflict);
    sandbox.kubectl(&["annotate", "service/api", "apps.htunn.io/adopt=api"]).ok();
    sandbox.wait_ready("api");

    let after = sandbox.get::<Service>("api").unwrap();
    assert_eq!((after.uid(), after.owner_references().len()), (before.uid(), 1));
    assert_eq!(after.spec.unwrap().cluster_ip, before.spec.unwrap().cluster_ip);
}
