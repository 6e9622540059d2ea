//! `wait`: it passes on the present spec and ConfigMaps only, and fails with the cause.

use appstack::AppStack;
use appstack_tests::Sandbox;
use serde_json::json;

use super::background::Background;
use super::rights::as_documented;
use super::{assert_error, configured, line_with, plugin, running, set_config, web, with_image};

#[test]
fn a_crashing_release_ends_the_wait_for_all_with_the_cause_and_the_containers_last_lines() {
    let sandbox = running(web());
    sandbox.apply_stack("slow", with_image("slow:manual"));
    let user = as_documented(&sandbox, "wait");
    let mut waiting = Background::start(&sandbox, &format!("wait slow api --image web:crash {user}"));
    waiting.until_it_says("waiting for the spec to have web:crash; it has web:1");

    sandbox.apply_stack("api", with_image("web:crash"));

    waiting.until_it_says("error: stack \"api\" failed (RolledBack)");
    let order = [
        line_with(&waiting.said, &["✗ RolledBack", "exited with code 1"]),
        line_with(&waiting.said, &["The last lines of container \"api\" in pod api-"]),
        line_with(&waiting.said, &["| fatal: simulated crash"]),
    ];
    assert!(order.is_sorted(), "{}", waiting.said);
    assert_eq!(waiting.code(), Some(3));
}

#[test]
fn a_ready_status_from_before_a_config_change_does_not_pass() {
    let sandbox = configured();
    sandbox.stop_operator();
    set_config(&sandbox, "two");

    let mut waiting = Background::start(&sandbox, &format!("wait api {}", as_documented(&sandbox, "wait")));
    waiting.until_it_says("has not yet seen the change to ConfigMap \"settings\"");
    sandbox.start_operator();

    waiting.until_it_says("✓ RolloutComplete  1/1 ready, revision 2");
    assert_eq!(waiting.code(), Some(0));
}

#[test]
fn it_waits_for_a_stack_to_be_delivered_and_then_to_be_stable() {
    let sandbox = Sandbox::new();
    assert_error(&plugin(&sandbox, "wait api"), &["no stack \"api\""]);
    let mut waiting = Background::start(&sandbox, "wait api --image web:1 --stable");
    waiting.until_it_says("waiting for the stack to be created");

    sandbox.apply_stack("api", web());
    waiting.until_it_says("waiting out the stabilization window");
    sandbox.patch::<AppStack>("api", "test", json!({"spec": {"rollout": {"stabilizationSeconds": 1}}}));

    assert_eq!(waiting.code(), Some(0));
    assert!(sandbox.wait_ready("api").status.unwrap().revision.unwrap().stable);
}

#[test]
fn an_image_that_is_overtaken_is_an_error_and_no_pass() {
    let sandbox = Sandbox::without_operator();
    sandbox.apply_stack("api", web());
    let mut waiting = Background::start(&sandbox, "wait api --image web:1");
    waiting.until_it_says("has not yet seen generation");

    sandbox.apply_stack("api", with_image("web:2"));

    waiting.until_it_says("somebody changed spec.image");
    assert_eq!(waiting.code(), Some(1));
    assert_error(&plugin(&sandbox, "wait -l team=nobody"), &["no stack has these labels"]);
}

#[test]
fn a_failed_migration_is_shown_with_its_log_and_a_retry_runs_it_again() {
    let sandbox = Sandbox::new();
    sandbox.apply_stack("api", json!({"image": "web:1", "preDeploy": [{"name": "migrate", "image": "db:crash"}]}));

    let [first, second] = ["wait api", "retry api --wait"].map(|args| plugin(&sandbox, args));

    let job = |run: &appstack_tests::Run| {
        assert_eq!(run.code, 3, "{run:#?}");
        line_with(&run.stderr, &["| migrate started db:crash"]);
        let verdict = run.stderr.lines().find(|line| line.contains("✗ PreDeployFailed")).unwrap();
        verdict.split_once("(Job ").unwrap().1.to_owned()
    };
    assert_ne!(job(&first), job(&second));
    let same = json!(sandbox.get::<AppStack>("api").unwrap()).to_string();
    line_with(&super::piped(&sandbox, "diff -f -", &same).ok().stdout, &["nothing changes; this release has failed"]);
    line_with(&plugin(&sandbox, "logs api --pre-deploy").ok().stdout, &["[api-migrate-", "fatal: simulated crash"]);
}

#[test]
fn a_change_that_is_put_back_does_not_pass_on_the_old_release() {
    let sandbox = running(web());
    sandbox.stop_operator();
    let mut waiting = Background::start(&sandbox, "set api --env A=1 --wait");
    waiting.until_it_says("has not yet seen generation");

    sandbox.apply_stack("api", web());

    waiting.until_it_says("somebody changed spec.env");
    assert_eq!(waiting.code(), Some(1));
}

#[test]
fn a_stack_that_was_ready_is_still_followed_while_another_is_not() {
    let sandbox = running(web());
    sandbox.apply_stack("slow", with_image("slow:manual"));
    let mut waiting = Background::start(&sandbox, "wait api slow");
    waiting.until_it_says("/api  ✓");

    sandbox.apply_stack("api", with_image("web:crash"));

    assert_eq!(waiting.code(), Some(3));
}
