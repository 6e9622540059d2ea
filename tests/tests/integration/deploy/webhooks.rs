//! Which requests the shipped webhook configurations send to the webhook.

use appstack::keys::CHANGED_BY;
use appstack_tests::{Run, Sandbox, cluster, eventually};
use serde_json::json;

use super::{STACK, list, of_kind, render, text};

/// A namespace with one stack, watched by a copy of a shipped configuration whose every call fails.
fn behind_a_dead_webhook(kind: &str) -> Sandbox {
    let sandbox = Sandbox::without_operator();
    sandbox.apply(STACK);
    sandbox.bypass_webhook();

    let mut copies = of_kind(&render("home", &[&format!("watchNamespaces={{{}}}", sandbox.namespace())]), kind);
    copies[0]["metadata"]["name"] = json!(sandbox.namespace());
    let webhook = &mut copies[0]["webhooks"][0];
    assert_eq!(text(&webhook["clientConfig"]["service"]["name"]), "appstack-webhook");
    // With no caBundle, the API server does not trust the cluster's own webhook.
    webhook["clientConfig"] = json!({"url": format!("https://{}", cluster().webhook_address())});
    webhook["failurePolicy"] = json!("Fail");
    sandbox.apply(&list(&copies));

    let change = ["patch", "appstack/web", "--dry-run=server", "--type=merge", r#"--patch={"spec":{"image":"web:2"}}"#];
    eventually("a change of the spec calls the webhook", || was_sent(&sandbox.kubectl(&change)).then_some(()));
    sandbox
}

fn was_sent(run: &Run) -> bool {
    run.stderr.contains("failed calling webhook")
}

#[test]
fn a_dead_webhook_blocks_neither_labels_nor_deletion_nor_other_namespaces() {
    for kind in ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"] {
        let sandbox = behind_a_dead_webhook(kind);
        assert!(was_sent(&sandbox.try_apply(&STACK.replace("name: web", "name: new"))));
        Sandbox::without_operator().apply(STACK);

        sandbox.kubectl(&["label", "appstack/web", "team=shop"]).ok();
        sandbox.kubectl(&["delete", "appstack/web", "--cascade=foreground", "--timeout=90s"]).ok();
    }
}

#[test]
fn the_mutating_webhook_sees_an_edit_of_who_changed_the_stack() {
    let sandbox = behind_a_dead_webhook("MutatingWebhookConfiguration");
    assert!(was_sent(&sandbox.kubectl(&["annotate", "appstack/web", "--overwrite", &format!("{CHANGED_BY}=other")])));
    let drop_all = r#"--patch={"metadata":{"annotations":null}}"#;
    assert!(was_sent(&sandbox.kubectl(&["patch", "appstack/web", "--type=merge", drop_all])));
}
