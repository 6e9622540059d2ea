use serde_json::json;

use super::*;
use crate::fixtures::stack;

fn render(spec: &Value) -> Vec<Child> {
    let stack = stack(spec);
    children(&stack, pod_template(&stack, NamespaceDefaults::default()))
}

fn kinds(spec: &Value) -> Vec<ChildKind> {
    render(spec).iter().map(|child| child.kind).collect()
}

fn spec_of(kind: ChildKind, spec: &Value) -> Value {
    render(spec).into_iter().find(|child| child.kind == kind).unwrap().object["spec"].take()
}

fn autoscaled() -> Value {
    json!({"port": 8080, "replicas": 3, "autoscaling": {"enabled": true, "maxReplicas": 5}})
}

#[test]
fn a_stack_gets_only_the_children_that_it_asks_for() {
    use ChildKind::*;
    assert_eq!(kinds(&json!({"autoscaling": {"enabled": false, "maxReplicas": 5}})), [Deployment]);
    assert_eq!(kinds(&json!({"port": 80})), [Deployment, Service]);
    assert_eq!(kinds(&autoscaled()), [Deployment, Service, Autoscaler]);
}

#[test]
fn every_child_is_labelled_and_owned() {
    for child in render(&autoscaled()) {
        let metadata = &child.object["metadata"];
        assert_eq!(child.object["kind"], child.kind.as_str());
        assert_eq!(
            metadata["labels"],
            json!({"apps.htunn.io/stack": "api", "app.kubernetes.io/managed-by": "appstack"})
        );
        assert_eq!(metadata["ownerReferences"][0]["uid"], "1234");
        assert_eq!(metadata["ownerReferences"][0]["controller"], true);
    }
}

#[test]
fn the_service_targets_a_port_by_name_where_it_has_one() {
    assert_eq!(
        spec_of(ChildKind::Service, &json!({"port": 8080}))["ports"],
        json!([{"name": "http", "port": 8080, "targetPort": "http"}])
    );
    assert_eq!(
        spec_of(ChildKind::Service, &json!({"ports": [{"containerPort": 53, "protocol": "UDP"}]}))["ports"],
        json!([{"name": "udp-53", "port": 53, "protocol": "UDP", "targetPort": 53}])
    );
}

#[test]
fn an_autoscaler_owns_the_replica_count_and_aims_for_80_percent() {
    assert_eq!(spec_of(ChildKind::Deployment, &json!({}))["replicas"], 1);
    assert_eq!(spec_of(ChildKind::Deployment, &autoscaled()).get("replicas"), None);
    let metrics = &spec_of(ChildKind::Autoscaler, &autoscaled())["metrics"];
    assert_eq!(
        metrics[0]["resource"],
        json!({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}})
    );
}

#[test]
fn a_cpu_request_is_derived_only_where_nothing_else_gives_one() {
    let requests = |spec: &Value, cpu_request| {
        let template = json::to_value(&pod_template(&stack(spec), NamespaceDefaults { cpu_request }));
        template["spec"]["containers"][0]["resources"]["requests"].clone()
    };
    let mut limited = autoscaled();
    limited["resources"] = json!({"limits": {"cpu": "50m"}});

    assert_eq!(requests(&autoscaled(), false), json!({"cpu": "100m"}));
    assert_eq!(requests(&autoscaled(), true), Value::Null);
    assert_eq!(requests(&limited, false), Value::Null);
    assert_eq!(requests(&json!({}), false), Value::Null);
}
