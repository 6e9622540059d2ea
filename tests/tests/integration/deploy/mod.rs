//! What is in `deploy/`: the chart, the files generated from it, the alert rules and the settings for Argo CD.

mod alerts;
mod argocd;
mod argocd_actions;
mod bare;
mod generated;
mod guard;
mod lifecycle;
mod make;
mod rbac;
mod values;
mod webhooks;

use std::process::Command;

use appstack_tests::{LAZY_COLLECTOR, Run, paths::repository_file};
use serde_json::{Value, json};

const STACK: &str = "apiVersion: apps.htunn.io/v1alpha1
kind: AppStack
metadata: {name: web}
spec: {image: web:1}";

/// The path of an external tool at its pinned version.
fn tool(name: &str) -> String {
    Run::of(Command::new(repository_file("hack/tool.sh")).arg(name)).ok().stdout.trim().to_owned()
}

fn helm_template(namespace: &str, values: &[&str]) -> Run {
    let mut helm = Command::new(tool("helm"));
    helm.envs([LAZY_COLLECTOR])
        .args(["template", "appstack", "--namespace", namespace])
        .arg(repository_file("deploy/chart"));
    Run::of(helm.args(values.iter().flat_map(|value| ["--set", value])))
}

/// The chart's objects, given values as for `--set`.
fn render(namespace: &str, values: &[&str]) -> Vec<Value> {
    parse(&helm_template(namespace, values).ok().stdout)
}

fn parse(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

fn list(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// The objects of a kind, namespaced or not: `Role` includes `ClusterRole`.
fn of_kind(objects: &[Value], suffix: &str) -> Vec<Value> {
    let found: Vec<_> = objects.iter().filter(|object| text(&object["kind"]).ends_with(suffix)).cloned().collect();
    assert!(!found.is_empty(), "no {suffix} was rendered");
    found
}

#[track_caller]
fn named<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    let found = objects.iter().find(|object| object["kind"] == kind && object["metadata"]["name"] == name);
    found.unwrap_or_else(|| panic!("no {kind}/{name} was rendered"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}
