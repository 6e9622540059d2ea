//! The built webhook, behind the real API server and on its own.

mod defaults;
mod mounted;
mod outage;
mod preflight;
mod process;
mod protocol;
mod replica;
mod schema;
mod self_issued;
mod validation;

use appstack::AppStack;
use appstack_tests::{Run, Sandbox};
use serde_json::{Value, json};

fn manifest(name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "apps.htunn.io/v1alpha1", "kind": "AppStack", "metadata": {"name": name}, "spec": spec})
}

/// Runs a kubectl command, such as `apply --server-side`, on one object.
fn submit(sandbox: &Sandbox, command: &[&str], object: &Value) -> Run {
    sandbox.kubectl_with_input(&[command, &["-f", "-"]].concat(), &object.to_string())
}

/// The stack as the API server holds it, which a typed read could hide or fail on.
fn stored(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.kubectl(&["get", "appstack", name, "-o", "json"]).ok().stdout).unwrap()
}

#[track_caller]
fn assert_refused(run: &Run, because: &str) {
    assert_eq!(run.code, 1, "admitted: {}", run.stdout);
    assert!(run.stderr.contains(because), "expected {because:?} in: {}", run.stderr);
}

#[track_caller]
fn assert_nothing_stored(sandbox: &Sandbox) {
    assert_eq!(sandbox.list::<AppStack>(), []);
}
