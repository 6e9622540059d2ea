//! Snapshots of every view.

use appstack::render::ChildKind;
use insta::assert_snapshot;
use k8s_openapi::api::core::v1::{Event, Pod};
use k8s_openapi::jiff::Timestamp;
use kube::api::DynamicObject;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::list::{self, Columns};
use super::text::Text;
use super::{document, notice, report};
use crate::cluster::related::{Child, Related, Unread};
use crate::error::Error;
use crate::stack::Stack;

const DAYS_AGO: &str = "2026-03-01T12:00:00Z";
const MINUTES_AGO: &str = "2026-03-03T11:56:00Z";

fn now() -> Timestamp {
    "2026-03-03T12:00:00Z".parse().unwrap()
}

fn object<K: DeserializeOwned>(value: Value) -> K {
    serde_json::from_value(value).unwrap()
}

fn plain(text: &Text) -> String {
    anstream::adapter::strip_str(text.as_ansi()).to_string()
}

/// A stack at generation 2. Each condition is its type, status, reason and message.
fn stack(name: &str, conditions: &[[&str; 4]]) -> Stack {
    let conditions = conditions.iter().map(|[type_, status, reason, message]| {
        json!({
            "type": type_, "status": status, "reason": reason, "message": message,
            "observedGeneration": 2, "lastTransitionTime": MINUTES_AGO,
        })
    });
    Stack::from(object::<DynamicObject>(json!({
        "metadata": { "name": name, "namespace": "shop", "generation": 2, "creationTimestamp": DAYS_AGO },
        "spec": { "image": format!("{name}:1.4.2"), "replicas": 2 },
        "status": {
            "observedGeneration": 2, "replicas": 2, "readyReplicas": 2, "endpoint": format!("{name}.shop.svc:8080"),
            "conditions": conditions.collect::<Vec<_>>(),
        },
    })))
}

fn ready() -> Stack {
    stack("api", &[["Ready", "True", "RolloutComplete", "All pods are up to date."]])
}

fn stalled() -> Stack {
    let message = "spec.replicas: Invalid value: 3000000000";
    let mut stack =
        stack("big", &[["Ready", "False", "InvalidSpec", message], ["Stalled", "True", "InvalidSpec", message]]);
    stack.object.data["spec"]["replicas"] = json!(3_000_000_000_u64);
    stack
}

fn edited() -> Stack {
    let mut stack = ready();
    stack.object.metadata.generation = Some(3);
    stack
}

fn pod(name: &str, status: &Value) -> Pod {
    object(json!({ "metadata": { "name": name, "creationTimestamp": MINUTES_AGO }, "status": status }))
}

fn running(name: &str) -> Pod {
    pod(name, &json!({ "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] }))
}

fn with_container(name: &str, restarts: i32, state: &Value) -> Pod {
    let container = json!({ "name": "api", "restartCount": restarts, "state": state });
    pod(name, &json!({ "phase": "Running", "containerStatuses": [container] }))
}

fn event(kind: &str, type_: &str, reason: &str, message: &str, count: i32, time: &str) -> Event {
    object(json!({
        "metadata": {}, "involvedObject": { "kind": kind, "name": "api" },
        "type": type_, "reason": reason, "message": message, "count": count, "lastTimestamp": time,
    }))
}

fn children(pods: Vec<Pod>) -> Related {
    let cpu = |key: &str, percent: i32| {
        let resource = json!({ "name": "cpu", key: { "averageUtilization": percent } });
        json!([{ "type": "Resource", "resource": resource }])
    };
    let deployment = json!({ "spec": { "replicas": 2 }, "status": { "readyReplicas": 2, "updatedReplicas": 2 } });
    let service = json!({ "spec": { "type": "ClusterIP", "clusterIP": "10.0.0.7", "ports": [{ "port": 8080 }] } });
    let autoscaler = json!({
        "spec": { "minReplicas": 2, "maxReplicas": 10, "metrics": cpu("target", 60) },
        "status": { "currentMetrics": cpu("current", 41) },
    });
    let children = vec![
        child(ChildKind::Deployment, deployment),
        child(ChildKind::Service, service),
        child(ChildKind::Autoscaler, autoscaler),
    ];
    Related { children, pods, ..Related::default() }
}

fn child(kind: ChildKind, content: Value) -> Child {
    Child { kind, object: DynamicObject::new("api", &kind.api_resource()).data(content) }
}

#[test]
fn an_exposed_stack_shows_its_addresses_and_what_leads_to_it() {
    let mut stack = ready();
    stack.status.urls = vec!["https://shop.example/".into(), "http://api.example/orders".into()];
    let budget = json!({ "spec": { "minAvailable": "50%" }, "status": { "disruptionsAllowed": 1 } });
    let ingress = json!({
        "spec": { "ingressClassName": "edge", "rules": [{ "host": "shop.example" }] },
        "status": { "loadBalancer": { "ingress": [{ "ip": "192.0.2.7" }] } },
    });
    let refusal = json!({ "type": "Accepted", "status": "False", "reason": "NotAllowedByListeners" });
    let route = json!({
        "spec": { "parentRefs": [{ "name": "public" }], "hostnames": ["api.example"] },
        "status": { "parents": [{ "conditions": [refusal] }] },
    });
    let children = vec![
        child(ChildKind::DisruptionBudget, budget),
        child(ChildKind::Ingress, ingress),
        child(ChildKind::HttpRoute, route),
    ];
    let report = report::render(&stack, &Related { children, ..Related::default() }, now());
    let table = list::render(&[stack], Columns { namespace: false, wide: true }, now());
    assert_snapshot!(plain(&Text::paragraphs([report, table])));
}

#[test]
fn a_ready_stack_leads_with_its_verdict() {
    let mut related = children(vec![running("api-6d5f8c7b9-2xk4p"), running("api-6d5f8c7b9-9qv7d")]);
    related.events = vec![
        event("AppStack", "Normal", "RolloutComplete", "All pods are up to date.", 1, MINUTES_AGO),
        event("Pod", "Normal", "Pulled", "Routine, and so left out.", 1, MINUTES_AGO),
        event("Deployment", "Normal", "ScalingReplicaSet", "Scaled up to 2", 1, DAYS_AGO),
    ];
    assert_snapshot!(plain(&report::render(&ready(), &related, now())));
}

#[test]
fn failing_pods_come_first_and_give_the_next_command() {
    let stack = stack(
        "api",
        &[
            ["Ready", "False", "RollingOut", "1 of 2 updated."],
            ["Degraded", "True", "PodsFailing", "api exited with 1."],
        ],
    );
    let unschedulable =
        json!({ "conditions": [{ "type": "PodScheduled", "status": "False", "reason": "Unschedulable" }] });
    let mut pods: Vec<Pod> = (0..12).map(|index| running(&format!("api-old-{index}"))).collect();
    pods.extend([
        with_container("api-unready", 0, &json!({ "running": {} })),
        with_container("api-crashing", 3, &json!({ "waiting": { "reason": "CrashLoopBackOff" } })),
        with_container("api-greedy", 1, &json!({ "terminated": { "exitCode": 137, "reason": "OOMKilled" } })),
        pod("api-homeless", &unschedulable),
    ]);
    let mut related = children(pods);
    related.events = vec![event("Pod", "Warning", "BackOff", "Back-off\n\u{1b}[2Jrestarting", 7, MINUTES_AGO)];
    assert_snapshot!(plain(&report::render(&stack, &related, now())));
}

#[test]
fn a_rolled_back_stack_says_what_serves_what_failed_and_who_changed_it() {
    let cause = r#"container "api" exited with code 1 (2 restarts)"#;
    let message = format!("rolled back to revision 6 (api:1.4.2), because revision 7 (api:1.5.0) failed: {cause}");
    let mut stack =
        stack("api", &[["Ready", "False", "RolledBack", &message], ["Stalled", "True", "RolledBack", &message]]);
    stack.status.revision = Some(object(json!({"number": 6, "image": "api:1.4.2"})));
    let time = now() - k8s_openapi::jiff::SignedDuration::from_mins(4);
    stack.status.last_failure = Some(object(
        json!({"revision": 7, "image": "api:1.5.0", "changedBy": "ci", "reason": "ContainerCrashed", "message": cause, "time": time}),
    ));
    assert_snapshot!(plain(&report::render(&stack, &Related::default(), now())));
}

#[test]
fn a_stalled_stack_says_what_to_do() {
    assert_snapshot!(plain(&report::render(&stalled(), &Related::default(), now())));
}

#[test]
fn an_outdated_status_and_unread_kinds_are_named() {
    let unread = vec![
        Unread { resource: "services".into(), error: Error::Refused("etcd is busy".into()) },
        Unread { resource: "pods".into(), error: Error::Forbidden(String::new()) },
        Unread { resource: "events".into(), error: Error::Forbidden(String::new()) },
    ];
    assert_snapshot!(plain(&report::render(&edited(), &Related { unread, ..Related::default() }, now())));
}

#[test]
fn the_table_grows_with_its_flags() {
    let mut autoscaled = ready();
    autoscaled.object.data["spec"]["autoscaling"] = json!({ "enabled": true, "maxReplicas": 10 });
    let stacks = [autoscaled, stalled(), edited()];
    let tables = [false, true].map(|all| list::render(&stacks, Columns { namespace: all, wide: all }, now()));
    assert_snapshot!(plain(&Text::paragraphs(tables)));
}

#[test]
fn an_autoscaled_stack_wants_what_runs_and_at_least_its_minimum() {
    let mut stack = ready();
    stack.object.data["spec"]["autoscaling"] = json!({ "enabled": true, "minReplicas": 3 });
    assert_eq!(super::verdict::ready_count(&stack), "2/3");
    stack.status.replicas = 5;
    assert_eq!(super::verdict::ready_count(&stack), "2/5");
}

#[test]
fn findings_get_a_line_each() {
    let findings = vec!["spec.image: Required value".into(), "spec.port: Invalid value: 0".into()];
    assert_snapshot!(plain(&notice::error(&Error::Invalid { name: "api".into(), findings })));
}

#[test]
fn documents_escape_controls_and_read_back_the_same() {
    let hostile = ('\0'..='\u{a0}').chain('\u{2026}'..='\u{206a}');
    let value = json!(hostile.flat_map(|char| [format!("a{char}b"), format!("'{char}: ")]).collect::<Vec<_>>());
    let (json, yaml) = (document::json(&value).unwrap(), document::yaml(&value).unwrap());
    for text in [&json, &yaml] {
        assert!(!text.as_ansi().replace('\n', "").contains(char::is_control));
    }
    assert_eq!(serde_json::from_str::<Value>(json.as_ansi()).unwrap(), value);
    assert_eq!(serde_saphyr::from_str::<Value>(yaml.as_ansi()).unwrap(), value);
}
