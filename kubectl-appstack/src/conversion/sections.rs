//! The ways to say an object as a section of a spec, the shortest first.

use appstack::DisruptionBudget;
use appstack::render::ChildKind;
use serde_json::{Value, json};

use super::object::{items, name_of};

/// `object` has been tidied.
pub fn candidates(kind: ChildKind, object: &Value, stack: &Value) -> Vec<Value> {
    let spec = &object["spec"];
    if !spec.is_object() {
        return Vec::new();
    }
    let sections = match kind {
        ChildKind::Deployment | ChildKind::CronJob | ChildKind::Job => Vec::new(),
        ChildKind::Service => service(spec),
        ChildKind::Autoscaler => vec![autoscaling(spec)],
        ChildKind::DisruptionBudget => vec![budget(spec)],
        ChildKind::Ingress => {
            let hosts: Vec<_> = items(&spec["rules"]).filter_map(|rule| rule["host"].as_str()).collect();
            let paths = items(&spec["rules"][0]["http"]["paths"]).map(|path| {
                let port = &path["backend"]["service"]["port"];
                routed(
                    &path["path"],
                    &path["pathType"],
                    if port["name"].is_null() { &port["number"] } else { &port["name"] },
                )
            });
            with_paths(
                &json!({"className": spec["ingressClassName"], "hosts": hosts, "tls": spec["tls"]}),
                paths.collect(),
            )
        }
        ChildKind::HttpRoute => {
            let paths = items(&spec["rules"]).map(|rule| {
                let path = &rule["matches"][0]["path"];
                routed(&path["value"], &path["type"], &rule["backendRefs"][0]["port"])
            });
            with_paths(&json!({"parentRefs": spec["parentRefs"], "hostnames": spec["hostnames"]}), paths.collect())
        }
    };
    let name = Some(name_of(object)).filter(|name| *name != name_of(stack));
    let metadata =
        json!({"name": name, "labels": object["metadata"]["labels"], "annotations": object["metadata"]["annotations"]});
    sections.iter().map(|section| merged(section, &metadata)).collect()
}

/// A null in `edit` removes the field.
fn merged(section: &Value, edit: &Value) -> Value {
    let mut section = section.clone();
    json_patch::merge(&mut section, edit);
    section
}

fn service(spec: &Value) -> Vec<Value> {
    let ports = [json!({"ports": null}), json!({"ports": null, "port": spec["ports"][0]["port"]}), json!({})];
    let selectors = [json!({"selector": null}), json!({})];
    ports.iter().flat_map(|ports| selectors.iter().map(|selector| merged(&merged(spec, ports), selector))).collect()
}

/// The shorthands render last, CPU before memory, so only metrics in those places become them.
fn autoscaling(spec: &Value) -> Value {
    let mut section = merged(spec, &json!({"enabled": true, "scaleTargetRef": null}));
    for (resource, shorthand) in [("memory", "memoryTargetPercent"), ("cpu", "cpuTargetPercent")] {
        let percent = |metric: &Value| metric["resource"]["target"]["averageUtilization"].clone();
        let is_it = |metric: &mut Value| metric["resource"]["name"] == resource && !percent(metric).is_null();
        let last = section["metrics"].as_array_mut().and_then(|metrics| metrics.pop_if(is_it));
        section[shorthand] = last.as_ref().map(percent).unwrap_or_default();
    }
    section
}

/// A stack's default policy is not Kubernetes', so a budget that has none must now name the one that it had.
fn budget(spec: &Value) -> Value {
    let policy = spec["unhealthyPodEvictionPolicy"].as_str().unwrap_or(DisruptionBudget::IF_HEALTHY_BUDGET);
    json!({
        "minAvailable": spec["minAvailable"], "maxUnavailable": spec["maxUnavailable"],
        "unhealthyPodEvictionPolicy": (policy != DisruptionBudget::ALWAYS_ALLOW).then_some(policy),
    })
}

fn routed(path: &Value, type_: &Value, port: &Value) -> Value {
    let is_prefix = *type_ == "Prefix" || *type_ == "PathPrefix";
    json!({"path": path, "pathType": (!is_prefix).then_some(type_), "port": port})
}

fn with_paths(section: &Value, paths: Vec<Value>) -> Vec<Value> {
    let portless = paths.iter().map(|path| merged(path, &json!({"port": null}))).collect();
    [Vec::new(), portless, paths].iter().map(|paths| merged(section, &json!({"paths": paths}))).collect()
}
