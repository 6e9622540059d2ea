//! `history` is a log, and `undo` finds its way in it.

use appstack::keys;
use appstack::status::Reason;
use k8s_openapi::api::core::v1::ConfigMap;
use serde_json::{Value, json};

use super::*;

fn release(sandbox: &Sandbox, image: &str, cause: &str) {
    let mut stack = manifest(&with_image(image));
    stack["metadata"]["annotations"] = json!({keys::CHANGE_CAUSE: cause});
    sandbox.apply(&stack.to_string());
    sandbox.wait_ready("api");
}

fn column(sandbox: &Sandbox, field: &str) -> Value {
    let log = parse(&plugin(sandbox, "history api -o json").ok().stdout);
    log["revisions"].as_array().unwrap().iter().map(|entry| entry[field].clone()).collect()
}

#[test]
fn every_attempt_keeps_its_entry_and_its_number_and_undo_never_returns_to_what_was_undone() {
    let sandbox = running(web());
    release(&sandbox, "web:2", "faster search");
    release(&sandbox, "web:3", "new checkout");
    line_with(&plugin(&sandbox, "undo api --wait").ok().stdout, &["web:3", "web:2"]);
    plugin(&sandbox, "restart api --wait").ok();

    assert_eq!(column(&sandbox, "revision"), json!([4, 3, 2, 1]));
    assert_eq!(column(&sandbox, "image"), json!(["web:2", "web:3", "web:2", "web:1"]));
    assert_eq!(column(&sandbox, "changeCause"), json!([null, "new checkout", "faster search", null]));
    assert!(column(&sandbox, "changedBy")[2].is_string());
    let text = plugin(&sandbox, "history api").ok().stdout;
    assert!(line_with(&text, &["restart", "the main pods"]) < line_with(&text, &["revision 4"]));

    line_with(&plugin(&sandbox, "undo api --wait").ok().stdout, &["web:2", "web:1"]);
    assert_error(&plugin(&sandbox, "undo api"), &["no earlier revision", "undone"]);
    line_with(&plugin(&sandbox, "undo api --to-revision 2 --wait").ok().stdout, &["web:1", "web:2"]);
}

#[test]
fn an_undo_that_has_not_finished_is_not_undone_by_the_next() {
    let sandbox = running(web());
    release(&sandbox, "web:2", "faster search");
    sandbox.stop_operator();
    plugin(&sandbox, "undo api").ok();
    assert_error(&plugin(&sandbox, "undo api"), &["still going back to revision 1"]);
}

#[test]
fn each_failed_step_has_an_entry() {
    let sandbox = running(web());
    for image in ["web:crash1", "web:crash2"] {
        sandbox.apply_stack(
            "api",
            json!({"image": image, "port": 8080, "preDeploy": [{"name": "migrate", "command": ["migrate"]}]}),
        );
        sandbox.wait_reason("api", Reason::PreDeployFailed);
    }
    assert_eq!(column(&sandbox, "image"), json!(["web:crash2", "web:crash1", "web:1"]));
}

#[test]
fn a_config_change_is_named_by_its_keys_and_undo_restores_it_when_asked_to() {
    let sandbox = configured();
    set_config(&sandbox, "two");
    plugin(&sandbox, "wait api").ok();
    line_with(&plugin(&sandbox, "history api").ok().stdout, &["ConfigMap/settings", "changed A"]);
    line_with(&plugin(&sandbox, "undo api").stderr, &["--restore-config"]);

    let value = || sandbox.get::<ConfigMap>("settings").unwrap().data.unwrap()["A"].clone();
    plugin(&sandbox, "undo api --restore-config --dry-run=server").ok();
    assert_eq!(value(), "two");
    plugin(&sandbox, &format!("undo api --restore-config --wait {}", rights::as_documented(&sandbox, "undo"))).ok();
    assert_eq!((value(), column(&sandbox, "revision")), ("one".into(), json!([3, 2, 1])));
}

/// A stack that read `A=1` from `settings` through `source`, and has since been released with other contents.
fn after_an_edit(mut source: Value, edited: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    let config =
        |data: &Value| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": data});
    sandbox.put(&config(&json!({"A": "1", "B": "1"})));
    json_patch::merge(&mut source, &web());
    sandbox.apply_stack("api", source);
    sandbox.wait_ready("api");
    sandbox.put(&config(edited));
    plugin(&sandbox, "wait api").ok();
    sandbox
}

fn settings(sandbox: &Sandbox) -> Value {
    json!(sandbox.get::<ConfigMap>("settings").unwrap().data)
}

fn reading(key: &str) -> Value {
    json!({"env": [{"name": key, "valueFrom": {"configMapKeyRef": {"name": "settings", "key": key}}}]})
}

#[test]
fn undo_shows_and_restores_only_the_keys_that_the_stack_reads() {
    let sandbox = after_an_edit(reading("A"), &json!({"A": "2", "B": "2", "C": "2"}));

    let said = plugin(&sandbox, "undo api --restore-config --wait").ok().stderr;

    assert_eq!(settings(&sandbox), json!({"A": "1", "B": "2", "C": "2"}));
    assert!(line_with(&said, &["A: 2 → 1"]) < line_with(&said, &["configmap/settings restored"]));
    assert_eq!(sandbox.list::<k8s_openapi::api::apps::v1::ControllerRevision>().len(), 2);
}

#[test]
fn undo_asks_before_it_touches_a_key_that_may_be_somebody_elses() {
    let edited = json!({"A": "2", "B": "2", "C": "2"});
    let sandbox = after_an_edit(json!({"envFrom": [{"configMapRef": {"name": "settings"}}]}), &edited);
    let mut blog = reading("B");
    json_patch::merge(&mut blog, &json!({"image": "blog:1", "replicas": 0}));
    sandbox.apply_stack("blog", blog);

    let refused = piped(&sandbox, "undo api --restore-config", "");

    assert_eq!((refused.code, settings(&sandbox)), (1, edited), "{refused:#?}");
    line_with(&refused.stderr, &["others read", "AppStack/blog"]);
    line_with(&refused.stderr, &["\"C\" may be somebody else's"]);
    plugin(&sandbox, "undo api --restore-config --yes").ok();
    assert_eq!(settings(&sandbox), json!({"A": "1", "B": "1"}));
}
