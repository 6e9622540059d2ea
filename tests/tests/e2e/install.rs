//! Installing, upgrading and uninstalling, as the manual says to.

use std::fs;

use appstack::AppStack;
use appstack::guard::ALLOW_DELETION;
use appstack_tests::paths::repository_file;
use appstack_tests::{Exclusive, Run, Sandbox, eventually};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::{demo, servers};

const CRD: &str = "crd/appstacks.apps.htunn.io";

fn shipped(path: &str) -> String {
    repository_file(path).display().to_string()
}

fn make_undeploy(system: &Sandbox) {
    // Naming the tools keeps make from fetching its own, which it could not do from in here.
    let mut make = system.command("make");
    Run::of(make.args(["undeploy", "HELM=helm", "KUBECTL=kubectl"]).current_dir(repository_file(""))).ok();
}

fn remove_every_trace(system: &Sandbox) {
    make_undeploy(system);
    system.kubectl(&["annotate", CRD, &format!("{ALLOW_DELETION}=true")]).ok();
    system.kubectl(&["delete", CRD, &format!("namespace/{}", system.namespace()), "--timeout=90s"]).ok();
}

/// Applies once, with no retry, and expects that both webhooks took part.
fn first_application(system: &Sandbox) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.try_apply_stack("web", demo(1)).ok();
    assert!(sandbox.wait_ready("web").annotations().contains_key(appstack::keys::CHANGED_BY));
    assert_eq!(sandbox.wait_for_answer("web"), "version 1");

    let labels = system.kubectl(&["get", "namespace", system.namespace(), "--show-labels"]).ok().stdout;
    assert!(labels.contains("pod-security.kubernetes.io/enforce=restricted"), "{labels}");
    servers::assert_nothing_was_forbidden(system);
    sandbox
}

fn assert_only_the_servers_go(system: &Sandbox, sandbox: &Sandbox, uninstall: impl FnOnce()) {
    let uids = || sandbox.list::<Pod>().iter().map(ResourceExt::uid).collect::<Vec<_>>();
    let pods = uids();
    let traffic = sandbox.traffic("web");

    uninstall();

    eventually("the servers to go", || system.list::<Pod>().is_empty().then_some(()));
    let kinds = "clusterroles,clusterrolebindings,mutatingwebhookconfigurations,validatingwebhookconfigurations";
    let left = system.kubectl(&["get", kinds, "--output=name"]).ok().stdout;
    assert!(!left.contains("appstack"), "{left}");
    assert_eq!(sandbox.get::<AppStack>("web").unwrap().metadata.deletion_timestamp, None);
    assert_eq!(uids(), pods);
    traffic.stop().assert_none_failed();
}

#[test]
fn install_yaml_works_at_once_and_deleting_it_twice_keeps_the_applications() {
    let _exclusive = Exclusive::take();
    let system = Sandbox::system();
    remove_every_trace(&system);

    system.kubectl(&["apply", "--filename", &shipped("deploy/install.yaml")]).ok();
    system.kubectl(&["wait", "deployments", "--all", "--for=condition=Available", "--timeout=90s"]).ok();

    let sandbox = first_application(&system);
    assert_only_the_servers_go(&system, &sandbox, || {
        for _ in 0..2 {
            let refusal = system.kubectl(&["delete", "--filename", &shipped("deploy/install.yaml")]).stderr;
            assert!(refusal.contains(ALLOW_DELETION), "{refusal}");
        }
        // After an error, kubectl does not wait for what it did delete.
        let namespace = ["get", "namespace", system.namespace(), "--ignore-not-found"];
        eventually("the namespace to go", || system.kubectl(&namespace).ok().stdout.is_empty().then_some(()));
    });
}

#[test]
fn the_chart_works_at_once_upgrades_the_crd_and_leaves_the_applications_when_uninstalled() {
    let _exclusive = Exclusive::take();
    let system = Sandbox::system();
    remove_every_trace(&system);
    let short_names = || system.kubectl(&["get", CRD, "--output=jsonpath={.spec.names.shortNames[*]}"]).ok().stdout;

    let older = tempfile::tempdir().unwrap();
    Run::of(system.command("cp").args(["-rL", &shipped("deploy/chart/.")]).arg(older.path())).ok();
    let path = older.path().join("files/crd.yaml");
    let mut crd: Value = serde_saphyr::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
    crd["spec"]["names"]["shortNames"] = json!(["older"]);
    fs::write(&path, serde_saphyr::to_string(&crd).unwrap()).unwrap();
    system.helm(&["install", "appstack", older.path().to_str().unwrap(), "--create-namespace", "--wait"]).ok();
    let mut sandbox = first_application(&system);
    assert_eq!(short_names(), "older");
    sandbox.end_history();

    system.helm(&["upgrade", "appstack", &shipped("deploy/chart"), "--wait"]).ok();
    assert_eq!(short_names(), "ast");

    assert_only_the_servers_go(&system, &sandbox, || drop(system.helm(&["uninstall", "appstack"]).ok()));
}

#[test]
fn with_watch_namespaces_the_operator_serves_those_and_has_no_rights_elsewhere() {
    let exclusive = Exclusive::take();
    let (first, second, unwatched) = (Sandbox::new(), Sandbox::new(), Sandbox::new());

    exclusive.install(&[&format!("watchNamespaces={{{},{}}}", first.namespace(), second.namespace())]);

    for sandbox in [&unwatched, &first, &second] {
        sandbox.apply_stack("web", demo(1));
    }
    for sandbox in [&first, &second] {
        sandbox.wait_ready("web");
        assert!(crate::rights::can(sandbox, "operator", "create", "deployments"));
    }
    assert_eq!(unwatched.list::<Deployment>(), []);
    assert!(!crate::rights::can(&unwatched, "operator", "create", "deployments"));
    assert!(!crate::rights::can(&unwatched, "operator", "list", "appstacks"));
    servers::assert_nothing_was_forbidden(&Sandbox::system());
}
