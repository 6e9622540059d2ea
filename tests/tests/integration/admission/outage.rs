//! What still works when a webhook is down, or was not there when a stack was stored.

use appstack::{AppStack, keys::CHANGED_BY};
use appstack_tests::{Sandbox, eventually};
use serde_json::{Value, json};
use tokio::net::TcpSocket;

use super::{assert_refused, manifest, stored, submit};

const MUTATING: &str = "mutatingwebhookconfiguration";
const VALIDATING: &str = "validatingwebhookconfiguration";

/// A copy of one of the cluster's webhook configurations that applies only to the sandbox.
struct PrivateWebhook<'a> {
    sandbox: &'a Sandbox,
    kind: &'static str,
    configuration: Value,
}

impl<'a> PrivateWebhook<'a> {
    fn copy(sandbox: &'a Sandbox, kind: &'static str) -> Self {
        let shared = sandbox.kubectl(&["get", kind, "appstack", "-o", "json"]).ok();
        let mut configuration: Value = serde_json::from_str(&shared.stdout).unwrap();
        configuration["metadata"] = json!({"name": sandbox.namespace()});
        configuration["webhooks"][0]["namespaceSelector"] =
            json!({"matchLabels": {"kubernetes.io/metadata.name": sandbox.namespace()}});
        Self { sandbox, kind, configuration }
    }

    fn register(&self, changes: &Value) {
        let mut configuration = self.configuration.clone();
        json_patch::merge(&mut configuration["webhooks"][0], changes);
        submit(self.sandbox, &["apply"], &configuration).ok();
    }
}

impl Drop for PrivateWebhook<'_> {
    fn drop(&mut self) {
        self.sandbox.kubectl(&["delete", self.kind, self.sandbox.namespace()]);
    }
}

/// A loopback port that stays ours and refuses connections, and a webhook's `clientConfig` for it.
fn dead_endpoint() -> (TcpSocket, Value) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let client_config = json!({"url": format!("https://{}", socket.local_addr().unwrap())});
    (socket, client_config)
}

/// The API server takes up a configuration some time after storing it.
fn wait_for_dry_run(sandbox: &Sandbox, spec: &Value, output: &str) {
    eventually(&format!("a dry-run to say {output:?}"), || {
        let run = submit(sandbox, &["create", "--dry-run=server"], &manifest("probe", spec));
        (run.stdout.contains(output) || run.stderr.contains(output)).then_some(())
    });
}

/// Stores an invalid stack, without its defaults, that a finalizer holds.
fn store_invalid_stack(sandbox: &Sandbox) {
    let mut object = manifest("legacy", &json!({"image": "api:1", "port": 0, "autoscaling": {"enabled": true}}));
    object["metadata"]["finalizers"] = json!(["example.com/hold"]);
    submit(sandbox, &["create"], &object).ok();
}

fn delete_held_stack(sandbox: &Sandbox) {
    sandbox.kubectl(&["delete", "appstack", "legacy", "--wait=false"]).ok();
    let release = r#"{"metadata": {"finalizers": null}}"#;
    sandbox.kubectl(&["patch", "appstack", "legacy", "--type=merge", "-p", release]).ok();
    sandbox.wait_until_gone::<AppStack>("legacy");
}

#[test]
fn with_mutation_down_stacks_are_still_admitted_and_still_checked() {
    let sandbox = Sandbox::without_operator();
    sandbox.bypass_webhook();
    let (_port, dead) = dead_endpoint();
    let (mutating, validating) = (PrivateWebhook::copy(&sandbox, MUTATING), PrivateWebhook::copy(&sandbox, VALIDATING));
    let spec = json!({"image": "api:1", "autoscaling": {"enabled": true, "maxReplicas": 3}});

    // Failing closed for a moment proves that the API server does call the dead endpoint.
    mutating.register(&json!({"clientConfig": dead, "failurePolicy": "Fail"}));
    wait_for_dry_run(&sandbox, &spec, "failed calling webhook");
    mutating.register(&json!({"clientConfig": dead}));
    validating.register(&json!({}));
    wait_for_dry_run(&sandbox, &json!({"image": "api:1", "port": 0}), "spec.port: Invalid value: 0");

    sandbox.try_apply_stack("api", spec).ok();
    let stack = stored(&sandbox, "api");
    assert_eq!(stack["metadata"]["annotations"].get(CHANGED_BY), None);
    assert_eq!(stack["spec"]["replicas"], 1, "the schema's own default");
}

#[test]
fn with_validation_down_no_spec_is_written_but_a_stack_can_be_deleted() {
    let sandbox = Sandbox::without_operator();
    sandbox.bypass_webhook();
    store_invalid_stack(&sandbox);
    let (_port, dead) = dead_endpoint();
    let validating = PrivateWebhook::copy(&sandbox, VALIDATING);
    validating.register(&json!({"clientConfig": dead}));
    wait_for_dry_run(&sandbox, &json!({"image": "api:1"}), "failed calling webhook");

    for name in ["new", "legacy"] {
        assert_refused(&sandbox.try_apply_stack(name, json!({"image": "api:2"})), "failed calling webhook");
    }
    delete_held_stack(&sandbox);
}

#[test]
fn an_invalid_stack_can_be_labelled_and_deleted_even_if_every_write_is_reviewed() {
    let sandbox = Sandbox::without_operator();
    sandbox.bypass_webhook();
    store_invalid_stack(&sandbox);
    let webhooks = [MUTATING, VALIDATING].map(|kind| PrivateWebhook::copy(&sandbox, kind));
    for webhook in &webhooks {
        let mut rules = webhook.configuration["webhooks"][0]["rules"].clone();
        rules[0]["operations"] = json!(["*"]);
        webhook.register(&json!({"matchConditions": null, "rules": rules}));
    }
    // Only mutation makes the decimal acceptable to the schema, and only validation then objects to its sign.
    let negative = json!({"image": "api:1", "resources": {"limits": {"cpu": -0.5}}});
    wait_for_dry_run(&sandbox, &negative, "must not be negative");

    sandbox.kubectl(&["label", "appstack", "legacy", "team=shop"]).ok();
    let edit = sandbox.kubectl(&["patch", "appstack", "legacy", "--type=merge", "-p", r#"{"spec": {"replicas": 2}}"#]);
    assert_refused(&edit, "spec.port: Invalid value: 0");
    delete_held_stack(&sandbox);
}
