//! The instruments that other tests trust: the simulated kubelet, recordings, the audit log and RBAC.

use appstack_tests::{Run, Sandbox};
use k8s_openapi::api::core::v1::{ConfigMap, ContainerStatus, Pod};
use serde_json::json;

fn run_pod(sandbox: &Sandbox, tag: &str) {
    sandbox.kubectl(&["run", tag, "--image", &format!("localhost:5000/app:{tag}")]).ok();
}

fn container(pod: &Pod) -> Option<&ContainerStatus> {
    pod.status.as_ref()?.container_statuses.as_ref()?.first()
}

#[test]
fn the_kubelet_reports_what_an_images_tag_asks_for() {
    let sandbox = Sandbox::without_operator();
    for tag in ["manual", "v1", "missing", "crash", "unready"] {
        run_pod(&sandbox, tag);
    }
    let reported = |name| json!(container(&sandbox.wait_for(name, "be reported", |pod| container(pod).is_some())));

    assert_eq!(reported("v1")["ready"], true);
    assert_eq!(reported("missing")["state"]["waiting"]["reason"], "ImagePullBackOff");
    assert_eq!(reported("crash")["state"]["waiting"]["reason"], "CrashLoopBackOff");
    assert_eq!(reported("crash")["lastState"]["terminated"]["exitCode"], 1);
    assert_eq!(reported("unready")["ready"], false);
    assert!(reported("unready")["state"]["running"].is_object());
    sandbox.wait_for("crash", "restart again", |pod| container(pod).is_some_and(|c| c.restart_count >= 2));

    assert_eq!(container(&sandbox.get("manual").unwrap()), None);
    sandbox.make_ready("manual");
    sandbox.kubectl(&["wait", "pod/manual", "pod/v1", "--for=condition=Ready", "--timeout=0"]).ok();

    sandbox.delete::<Pod>("v1");
    sandbox.wait_until_gone::<Pod>("v1");
}

#[test]
fn a_recording_holds_every_version_up_to_now() {
    let sandbox = Sandbox::without_operator();
    sandbox.kubectl(&["create", "configmap", "counter", "--from-literal=n=0"]).ok();
    let recording = sandbox.record::<ConfigMap>();

    for n in 1..=3 {
        sandbox.patch::<ConfigMap>("counter", "test", json!({"data": {"n": n.to_string()}}));
    }

    let counts: Vec<_> = recording.versions().into_iter().filter_map(|version| version.data?.remove("n")).collect();
    assert_eq!(counts, ["0", "1", "2", "3"]);
}

#[test]
fn the_audit_log_shows_the_operators_writes_but_not_the_tests_or_the_markers() {
    let sandbox = Sandbox::new();
    sandbox.settle();
    assert_eq!(sandbox.operator_writes(), []);

    sandbox.apply_stack("api", json!({"image": "api:1", "port": 8080}));
    sandbox.wait_ready("api");
    sandbox.settle();

    let writes = sandbox.operator_writes();
    let creates = |resource| writes.iter().any(|w| w.verb == "create" && w.resource == resource && w.name == "api");
    assert!(creates("deployments") && !creates("appstacks"), "{writes:#?}");
}

#[test]
fn a_new_user_has_no_rights() {
    let sandbox = Sandbox::without_operator();

    let run =
        Run::of(sandbox.command("kubectl").args(["get", "pods"]).env("KUBECONFIG", sandbox.kubeconfig_for("ada")));

    assert!(run.stderr.contains(r#"User "ada" cannot list resource "pods""#), "{run:?}");
}

#[test]
fn the_operator_has_only_its_shipped_rights() {
    let sandbox = Sandbox::without_operator();
    let can = |verb, resource| sandbox.kubectl(&["auth", "can-i", verb, resource, "--as=appstack-operator"]).stdout;

    assert_eq!(can("create", "deployments"), "yes\n");
    assert_eq!(can("get", "secrets"), "no\n");
}
