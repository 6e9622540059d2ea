//! `create`: its flags, dry runs, warnings and findings.

use appstack::AppStack;
use appstack_tests::{Run, Sandbox};
use kube::ResourceExt;
use serde_json::json;

use super::{assert_error, command, line_with, parse, plugin};

#[test]
fn every_flag_reaches_the_stored_spec_under_our_field_manager() {
    let sandbox = Sandbox::without_operator();
    let flags = "--port 8080 --replicas 3 --env Z=a=b,c --env A= --min-replicas 2 --max-replicas 10 --cpu-target 60";

    let run = plugin(&sandbox, &format!("create api --image api:1 {flags}")).ok();

    assert_eq!(run.stdout, "appstack.apps.htunn.io/api created\n");
    let stack = sandbox.get::<AppStack>("api").unwrap();
    let wanted = json!({
        "image": "api:1", "port": 8080, "replicas": 3,
        "env": [{"name": "Z", "value": "a=b,c"}, {"name": "A", "value": ""}],
        "autoscaling": {"enabled": true, "minReplicas": 2, "maxReplicas": 10, "cpuTargetPercent": 60},
    });
    for (field, value) in wanted.as_object().unwrap() {
        assert_eq!(&json!(stack.spec)[field], value, "{field}");
    }
    assert_eq!(stack.managed_fields()[0].manager.as_deref(), Some("appstack-cli"));
    assert_error(&plugin(&sandbox, "create api --image api:2"), &["already exists", "kubectl edit appstack api"]);
}

#[test]
fn a_client_dry_run_needs_no_cluster_and_prints_only_what_was_asked_for() {
    let sandbox = Sandbox::without_operator();
    let mut offline = command(&sandbox, "create api --image api:1 --port 80 -n shop --dry-run=client -o json");
    let empty = tempfile::NamedTempFile::new().unwrap();

    let run = Run::of(offline.env("KUBECONFIG", empty.path())).ok();

    let wanted = json!({
        "apiVersion": "apps.htunn.io/v1alpha1", "kind": "AppStack",
        "metadata": {"name": "api", "namespace": "shop"}, "spec": {"image": "api:1", "port": 80},
    });
    assert_eq!(parse(&run.stdout), wanted);
}

#[test]
fn a_server_dry_run_shows_the_defaults_and_stores_nothing() {
    let sandbox = Sandbox::without_operator();

    let run = plugin(&sandbox, "create api --image api:1 --dry-run=server -o json").ok();

    assert_eq!(parse(&run.stdout)["spec"]["replicas"], 1);
    assert!(sandbox.get::<AppStack>("api").is_none());
}

#[test]
fn warnings_go_to_standard_error_from_server_and_client_alike() {
    let sandbox = Sandbox::without_operator();
    let [client, server] = ["--dry-run=client", ""]
        .map(|mode| plugin(&sandbox, &format!("create api --image api:latest -o name {mode}")).ok());

    line_with(&server.stderr, &["Warning: spec.image", "latest"]);
    assert_eq!(server.stdout, "appstack.apps.htunn.io/api\n");
    assert_eq!(client.stderr, server.stderr);
}

#[test]
fn every_finding_gets_a_line_from_server_and_client_alike() {
    let sandbox = Sandbox::without_operator();
    let args = "create api --image Not//An:Image --min-replicas 11 --max-replicas 10";
    for mode in ["", "--dry-run=server", "--dry-run=client"] {
        let run = plugin(&sandbox, &format!("{args} {mode}"));

        assert_eq!((run.code, run.stdout.as_str()), (1, ""), "{run:#?}");
        line_with(&run.stderr, &[r#"The AppStack "api" is invalid:"#]);
        line_with(&run.stderr, &["* spec.image: Invalid value"]);
        line_with(&run.stderr, &["* spec.autoscaling.minReplicas: Invalid value: 11", "maxReplicas"]);
    }
    assert!(sandbox.get::<AppStack>("api").is_none());
}

#[test]
fn what_the_schema_refuses_is_shown_as_a_finding_too() {
    let sandbox = Sandbox::without_operator();
    for mode in ["", "--dry-run=client"] {
        let run = plugin(&sandbox, &format!("create api --image api:1 --port 70000 {mode}"));

        assert_eq!(run.code, 1);
        line_with(&run.stderr, &["* spec.port: Invalid value: 70000"]);
    }
}
