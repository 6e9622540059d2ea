//! Children are created, changed, pruned and deleted with their stack.

use k8s_openapi::api::{autoscaling::v2::HorizontalPodAutoscaler, core::v1::Service};
use kube::ResourceExt;

use super::*;

#[test]
fn the_example_manifest_becomes_three_owned_children_and_is_ready() {
    let sandbox = Sandbox::new();
    let manifest = include_str!("../../../../examples/api-service.yaml");
    sandbox.apply(&manifest.replace("production", sandbox.namespace()));
    sandbox.kubectl(&["wait", "--for=condition=Ready", "appstack/api-service", "--timeout=90s"]).ok();

    let stack = sandbox.get::<AppStack>("api-service").unwrap();
    let deployment = sandbox.get::<Deployment>("api-service").unwrap();
    let service = sandbox.get::<Service>("api-service").unwrap();
    let autoscaler = sandbox.get::<HorizontalPodAutoscaler>("api-service").unwrap();
    for metadata in [&deployment.metadata, &service.metadata, &autoscaler.metadata] {
        assert_eq!(Some(&metadata.owner_references.as_ref().unwrap()[0].uid), stack.metadata.uid.as_ref());
    }
    assert_eq!(json!(main_container(&deployment).env), json!([{"name": "LOG_LEVEL", "value": "info"}]));
    assert_eq!(json!(service)["spec"]["type"], "ClusterIP");
    assert_eq!((autoscaler.spec.min_replicas, autoscaler.spec.max_replicas), (Some(2), 10));
    assert_eq!(json!(autoscaler.spec.metrics)[0]["resource"]["target"]["averageUtilization"], 60);

    let status = stack.status.unwrap();
    assert_eq!((status.replicas, status.ready_replicas, status.updated_replicas), (2, 2, 2));
    assert_eq!(status.endpoint.unwrap(), format!("api-service.{}.svc:8080", sandbox.namespace()));
    let pods = sandbox.kubectl(&["get", "pods", "-o", "name", "-l", &status.selector.unwrap()]).ok();
    assert_eq!(pods.stdout.lines().count(), 2);
}

#[test]
fn a_field_removed_from_the_spec_leaves_the_deployment() {
    let probe = json!({"httpGet": {"port": "http"}});
    let sandbox = running(with(web(), &json!({"args": ["--debug"], "livenessProbe": probe})));
    sandbox.apply_stack("api", with(web(), &json!({"livenessProbe": {"exec": {"command": ["true"]}}})));
    sandbox.wait_ready("api");

    let deployment = sandbox.get::<Deployment>("api").unwrap();
    assert_eq!(main_container(&deployment).args, None);
    assert_eq!(main_container(&deployment).liveness_probe.as_ref().unwrap().http_get, None);
}

#[test]
fn a_service_is_pruned_when_the_port_goes() {
    let sandbox = running(web());
    sandbox.apply_stack("api", with(web(), &json!({"port": null})));
    sandbox.wait_until_gone::<Service>("api");
    assert_eq!(sandbox.wait_ready("api").status.unwrap().endpoint, None);
    assert!(note(&sandbox, "Pruned").starts_with(r#"Service "api""#));
}

#[test]
fn kubectl_scale_adds_pods_and_restarts_none() {
    let sandbox = running(web());
    let before = sandbox.list::<Pod>();
    sandbox.kubectl(&["scale", "appstack/api", "--replicas=3"]).ok();
    assert_eq!(sandbox.wait_ready("api").status.unwrap().ready_replicas, 3);
    assert!(before.iter().all(|pod| sandbox.get::<Pod>(&pod.name_any()).is_some()));
}

#[test]
fn nothing_is_recreated_during_a_foreground_deletion() {
    let sandbox = running(web());
    sandbox.kubectl(&["delete", "appstack/api", "--cascade=foreground", "--timeout=90s"]).ok();
    assert_eq!(writes_to(&sandbox, "services"), ["create"]);
    assert_eq!((sandbox.get::<Deployment>("api"), sandbox.get::<Service>("api")), (None, None));
}

#[test]
fn orphaned_children_keep_running_and_a_new_stack_takes_them_back() {
    let sandbox = running(web());
    let pods = || sandbox.list::<Pod>().iter().map(ResourceExt::uid).collect::<Vec<_>>();
    let before = pods();
    sandbox.kubectl(&["delete", "appstack/api", "--cascade=orphan", "--timeout=90s"]).ok();
    sandbox.settle();
    assert_eq!(sandbox.get::<Deployment>("api").unwrap().owner_references(), []);

    sandbox.apply_stack("api", web());
    let stack = sandbox.wait_ready("api");
    assert_eq!(Some(sandbox.get::<Deployment>("api").unwrap().owner_references()[0].uid.clone()), stack.uid());
    assert_eq!(pods(), before);
}

#[test]
fn an_orphaned_autoscaler_that_the_new_stack_does_not_want_is_pruned() {
    let sandbox = running(with(web(), &json!({"autoscaling": {"enabled": true, "minReplicas": 3, "maxReplicas": 4}})));
    sandbox.kubectl(&["delete", "appstack/api", "--cascade=orphan", "--timeout=90s"]).ok();
    sandbox.apply_stack("api", web());
    sandbox.wait_until_gone::<HorizontalPodAutoscaler>("api");
    assert_eq!(sandbox.wait_ready("api").status.unwrap().replicas, 2);
}

#[test]
fn a_stack_recreated_while_the_operator_is_down_gets_children_of_its_own() {
    let sandbox = running(web());
    sandbox.kill_operator();
    sandbox.delete::<AppStack>("api");
    sandbox.apply_stack("api", web());
    sandbox.start_operator();
    let stack = sandbox.wait_ready("api");
    assert_eq!(Some(sandbox.get::<Service>("api").unwrap().owner_references()[0].uid.clone()), stack.uid());
}
