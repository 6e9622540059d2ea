//! Each common failure gives one plain line that says what to do.

use std::net::TcpListener;

use appstack_tests::{Run, Sandbox};

use super::relay::Relay;
use super::{assert_error, command, plugin, server};

const VERBS: [&str; 3] = ["status", "status api", "create api --image api:1"];

#[track_caller]
fn assert_every_verb_fails(sandbox: &Sandbox, flags: &str, parts: &[&str]) {
    for verb in VERBS {
        assert_error(&plugin(sandbox, &format!("{verb} {flags}")), parts);
    }
}

#[test]
fn no_kubeconfig_says_how_to_give_one() {
    let sandbox = Sandbox::without_operator();
    let home = tempfile::tempdir().unwrap();

    let run = Run::of(command(&sandbox, "status").env_remove("KUBECONFIG").env("HOME", home.path()));

    assert_error(&run, &["no cluster is configured", "KUBECONFIG"]);
}

#[test]
fn an_unreachable_cluster_is_named() {
    let sandbox = Sandbox::without_operator();
    let relay = Relay::start(&sandbox);
    relay.cut();

    assert_every_verb_fails(&sandbox, &format!("-s {}", relay.url()), &["cannot reach", &relay.url(), "--context"]);
}

#[test]
fn a_silent_cluster_is_given_up_on_at_the_request_timeout() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let flags = format!("-s https://{} --request-timeout 100ms", silent.local_addr().unwrap());

    assert_every_verb_fails(&Sandbox::without_operator(), &flags, &["did not answer within 100ms"]);
}

#[test]
fn a_cluster_that_does_not_serve_stacks_says_to_install_them() {
    let sandbox = Sandbox::without_operator();
    // Other tests need the CRD. Under this prefix the server gives the 404 that it gives for an unknown group.
    let flags = format!("-s {}/apis/absent.htunn.io/v1", server(&sandbox));

    assert_every_verb_fails(&sandbox, &flags, &["AppStack is not installed", "install it"]);
}

#[test]
fn no_permission_names_the_user_and_what_was_denied() {
    let parts = [r#"User "stranger" cannot"#, "appstacks", "ask a cluster administrator"];
    assert_every_verb_fails(&Sandbox::without_operator(), "--as stranger", &parts);
}

#[test]
fn no_such_stack_or_namespace_says_what_to_run() {
    let sandbox = Sandbox::without_operator();

    assert_error(&plugin(&sandbox, "status ghost"), &[r#"no stack "ghost""#, sandbox.namespace(), "status -A"]);
    assert_error(&plugin(&sandbox, "create api --image api:1 -n nowhere"), &["kubectl create namespace nowhere"]);
}

#[test]
fn wrong_usage_exits_2_and_names_the_flag() {
    let sandbox = Sandbox::without_operator();
    for (args, part) in [
        ("create api", "--image"),
        ("create api --image a:1 --env A", "KEY=VALUE"),
        ("create api --image a:1 --cpu-target 60", "--max-replicas"),
        ("create api --image a:1 --timeout 1m", "--wait"),
        ("create api --image a:1 --wait --timeout soon", "such as 30s"),
        ("create api --image a:1 --wait --dry-run=server", "--dry-run"),
        ("status api -A", "--all-namespaces"),
        ("status -n a/b", "lower-case letters"),
        ("status -o xml", "json, yaml, wide, name"),
    ] {
        let run = plugin(&sandbox, args);
        assert!(run.code == 2 && run.stderr.contains(part), "{args}: {run:#?}");
    }
}
