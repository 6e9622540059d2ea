//! What a user sees when `/validate` refuses or warns.

use appstack::AppStack;
use appstack_tests::Sandbox;
use serde_json::json;

use super::{assert_nothing_stored, assert_refused, manifest, stored, submit};

#[test]
fn the_example_is_admitted_with_advice_about_its_cpu_request() {
    let sandbox = Sandbox::without_operator();
    let example = include_str!("../../../../examples/api-service.yaml");
    let run = sandbox.try_apply(&example.replace("production", sandbox.namespace())).ok();
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    assert!(run.stderr.starts_with("Warning: spec.resources.requests.cpu: "), "{}", run.stderr);
}

#[test]
fn every_finding_is_printed_at_once_on_its_own_line() {
    let sandbox = Sandbox::without_operator();
    let spec = json!({
        "image": "Not An Image",
        "port": 70000,
        "env": [{"name": "A", "value": "1"}, {"name": "A", "value": "2"}, {"name": "B=C"}],
        "resources": {"requests": {"cpu": "2", "memory": "banana"}, "limits": {"cpu": "500m"}},
        "autoscaling": {"enabled": true, "minReplicas": 5, "maxReplicas": 3, "cpuTargetPercent": 0},
    });
    for command in [&["apply"][..], &["apply", "--server-side"], &["create", "--dry-run=server"]] {
        let run = submit(&sandbox, command, &manifest("api", &spec));
        assert_refused(&run, "\n* spec.autoscaling.minReplicas: Invalid value: 5: must not exceed maxReplicas (3)\n");

        let mut lines = run.stderr.lines().map(str::trim_end);
        assert_eq!(lines.next(), Some(r#"The AppStack "api" is invalid:"#));
        let mut paths: Vec<_> = lines.map(|line| line.split_once(": ").unwrap().0).collect();
        paths.sort_unstable();
        assert_eq!(
            paths,
            [
                "* spec.autoscaling.cpuTargetPercent",
                "* spec.autoscaling.minReplicas",
                "* spec.env[1].name",
                "* spec.env[2].name",
                "* spec.image",
                "* spec.port",
                "* spec.resources.requests.cpu",
                "* spec.resources.requests.memory",
            ]
        );
    }
    assert_nothing_stored(&sandbox);
}

#[test]
fn warnings_reach_the_user_whether_or_not_the_stack_is_admitted() {
    let sandbox = Sandbox::without_operator();
    let refused = sandbox.try_apply_stack("api", json!({"image": "api:latest", "port": 0}));
    assert_refused(&refused, "spec.port: Invalid value: 0");
    let admitted = sandbox.try_apply_stack("api", json!({"image": "api:latest"})).ok();
    for run in [refused, admitted] {
        assert!(run.stderr.starts_with("Warning: spec.image: with :latest"), "{}", run.stderr);
    }
    assert_eq!(sandbox.try_apply_stack("api", json!({"image": "api:1"})).ok().stderr, "");
}

#[test]
fn a_refused_edit_leaves_the_stack_as_it_was() {
    let sandbox = Sandbox::without_operator();
    sandbox.apply_stack("api", json!({"image": "api:1", "autoscaling": {"enabled": true, "maxReplicas": 10}}));
    let before = stored(&sandbox, "api");
    let edit = r#"{"spec": {"autoscaling": {"minReplicas": 11}}}"#;
    let run = sandbox.kubectl(&["patch", "appstack", "api", "--type=merge", "-p", edit]);
    assert_refused(&run, "spec.autoscaling.minReplicas: Invalid value: 11: must not exceed maxReplicas (10)");
    assert_eq!(stored(&sandbox, "api"), before);
}

#[test]
fn a_name_that_a_child_cannot_take_is_refused() {
    let sandbox = Sandbox::without_operator();
    for name in ["api.v2", "2048", &"a".repeat(64)] {
        let run = sandbox.try_apply_stack(name, json!({"image": "api:1", "port": 80}));
        assert_refused(&run, &format!("metadata.name: Invalid value: {name:?}"));
    }
    sandbox.try_apply_stack(&"a".repeat(63), json!({"image": "api:1", "port": 80})).ok();
}

#[test]
fn a_generated_name_is_checked_like_any_other() {
    let sandbox = Sandbox::without_operator();
    let create = |prefix: &str| {
        let mut object = manifest("", &json!({"image": "api:1", "port": 80}));
        object["metadata"] = json!({"generateName": prefix});
        submit(&sandbox, &["create"], &object)
    };
    let run = create("2048-");
    assert_refused(&run, r#"The AppStack "2048-"#);
    assert_refused(&run, "must start with a letter");

    create("api-").ok();
    let [stack] = sandbox.list::<AppStack>().try_into().unwrap();
    assert!(stack.metadata.name.unwrap().starts_with("api-"));
    assert!(stack.metadata.annotations.unwrap().contains_key(appstack::keys::CHANGED_BY));
}

#[test]
fn control_characters_in_a_stack_do_not_reach_the_terminal() {
    let sandbox = Sandbox::without_operator();
    let text = "\u{1b}[2J\u{9b}2J\n* forged";
    let spec = json!({"image": text, "env": [{"name": text}], "resources": {"limits": {text: "banana"}}});
    let run = submit(&sandbox, &["create"], &manifest("api", &spec));
    assert_refused(&run, "* spec.image: Invalid value: ");
    assert!(!run.stderr.contains(['\u{1b}', '\u{9b}']) && !run.stderr.contains("\n* forged"), "{:?}", run.stderr);
}

#[test]
fn autoscaling_without_enabled_is_refused_but_a_stored_one_runs_and_can_be_edited() {
    let sandbox = Sandbox::new();
    let spec = |image| json!({"image": image, "port": 80, "autoscaling": {"maxReplicas": 3}});
    let run = sandbox.try_apply_stack("api", spec("api:1"));
    assert_refused(&run, "spec.autoscaling.enabled: Required value: set it to true to autoscale, or to false");

    let mut restored = manifest("api", &spec("api:1"));
    restored["metadata"]["labels"] = json!({"velero.io/restore-name": "shop"});
    submit(&sandbox, &["apply"], &restored).ok();
    sandbox.kubectl(&["label", "appstack/api", "velero.io/restore-name-"]).ok();
    sandbox.wait_ready("api");

    let diff = submit(&sandbox, &["appstack", "diff"], &manifest("api", &spec("api:2")));
    assert!(diff.stdout.contains("api:2"), "{diff:?}");
    sandbox.try_apply_stack("api", spec("api:2")).ok();
    assert_eq!(sandbox.wait_ready("api").status.unwrap().revision.unwrap().image, "api:2");
}
