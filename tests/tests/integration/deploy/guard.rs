//! No way of uninstalling deletes the CRD, and with it every application, unless it is told to.

use std::fs;

use appstack::guard::{ALLOW_DELETION, NAME, Part};
use appstack_tests::{Operator, Process, Run, eventually, paths};
use serde_json::Value;

use super::bare::{Bare, CRD, GUARD};
use super::{items, named, parse, render, text};

impl Bare {
    /// The webhook as its pod would run it: with the flags of its Deployment, and the rights of its account.
    fn run_webhook(&self, namespace: &str) -> Process {
        let deployment = parse(&self.kubectl(&format!("get deployment appstack-webhook -n {namespace} -o yaml")));
        let flags = items(&deployment[0]["spec"]["template"]["spec"]["containers"][0]["args"]).iter().map(text);
        let account = format!("system:serviceaccount:{namespace}:appstack-webhook");
        let mut webhook = self.0.command_as(&account, namespace, paths::built("appstack-webhook").unwrap()).unwrap();
        webhook
            .args(flags)
            .args(["webhook", "metrics", "health-probe"].map(|it| format!("--{it}-bind-address=127.0.0.1:0")));
        Process::spawn(&webhook, &self.0.dir().join("installed-webhook.log")).unwrap()
    }

    /// The UIDs of its pods. The API server cannot reach the installed webhook, so it is no longer asked.
    fn run_application(&self) -> String {
        self.kubectl("delete validatingwebhookconfiguration/appstack mutatingwebhookconfiguration/appstack");
        let _operator = Operator::spawn(&self.0, "admin", &[], &self.0.dir().join("operator.log")).unwrap();
        self.create_stack();
        self.kubectl("wait appstack/web --for=condition=Ready --timeout=90s");
        Some(self.pods()).filter(|pods| !pods.is_empty()).unwrap()
    }

    fn pods(&self) -> String {
        self.kubectl("get pods -o jsonpath={.items[*].metadata['uid','deletionTimestamp']}")
    }

    fn try_kubectl(&self, words: &str) -> Run {
        Run::of(&mut self.command("kubectl", words))
    }

    #[track_caller]
    fn wait_until_guarded(&self) {
        eventually("the guard to take effect", || {
            is_refused(&self.try_kubectl(&format!("delete {CRD} --dry-run=server"))).then_some(())
        });
    }

    fn doctor(&self) -> String {
        let report: Value = serde_json::from_str(&self.try_kubectl("appstack doctor -o json").stdout).unwrap();
        text(&items(&report["checks"]).iter().find(|check| check["name"] == "guard").unwrap()["result"]).into()
    }

    /// With the commands that the install page gives.
    fn remove_everything(&self) {
        let page = fs::read_to_string(paths::repository_file("docs/install.md")).unwrap();
        let script = page.split("```").find(|block| block.starts_with("sh") && block.contains("--cascade=orphan"));
        Run::of(self.0.command("sh").args(["-ec", &script.unwrap()[2..]])).ok();
        assert_eq!(self.kubectl(&format!("get {CRD} {GUARD} namespace/appstack-system --ignore-not-found")), "");
    }
}

fn is_refused(run: &Run) -> bool {
    run.code != 0 && run.stderr.contains(&format!("kubectl annotate crd appstacks.apps.htunn.io {ALLOW_DELETION}=true"))
}

#[test]
fn deleting_the_manifests_twice_stops_no_pod_and_the_install_page_removes_everything() {
    let cluster = Bare::start();
    cluster.kubectl("apply -f deploy/install.yaml");
    let webhook = cluster.run_webhook("appstack-system");
    let pods = cluster.run_application();
    cluster.wait_until_guarded();
    drop(webhook);

    for uninstall in [
        "delete -f deploy/install.yaml --wait=false",
        "delete -k deploy --wait=false",
        "delete -f deploy/crd.yaml --cascade=foreground",
        "delete --raw /apis/apiextensions.k8s.io/v1/customresourcedefinitions",
    ] {
        for _ in 0..2 {
            let run = cluster.try_kubectl(uninstall);
            assert!(is_refused(&run), "{uninstall}: {run:?}");
        }
    }
    assert_eq!(cluster.kubectl("get appstack/web -o jsonpath={.metadata.deletionTimestamp}"), "");
    assert_eq!(cluster.pods(), pods);

    cluster.kubectl("wait namespace/appstack-system --for=delete --timeout=90s");
    cluster.remove_everything();
    assert_eq!(cluster.kubectl("get deployment/web -o jsonpath={.metadata.ownerReferences}"), "");
    assert_eq!(cluster.pods(), pods);
}

#[test]
fn wherever_it_runs_the_webhook_restores_the_guard_and_no_other_policy_and_the_guard_goes_with_the_crd() {
    let (cluster, overlay) = (Bare::start(), tempfile::tempdir().unwrap());
    Run::of(cluster.command("cp", "-R deploy").arg(overlay.path())).ok();
    fs::write(overlay.path().join("kustomization.yaml"), "resources: [deploy]\nnamespace: platform").unwrap();
    Run::of(cluster.command("kubectl", "apply -k").arg(overlay.path())).ok();
    assert_eq!(cluster.doctor(), "warning");

    let _webhook = cluster.run_webhook("platform");
    let owners = [cluster.kubectl(&format!("get {CRD} -o jsonpath={{.metadata.uid}}")).as_str(); 2].join(" ");
    let wait_until_whole = || {
        eventually("the guard to be whole", || {
            let found = cluster.try_kubectl(&format!("get {GUARD} -o jsonpath={{..ownerReferences[*].uid}}")).stdout;
            (found == owners && cluster.doctor() == "ok").then_some(())
        });
    };
    wait_until_whole();
    let never = r#"[{"op":"add","path":"/spec/matchConditions/-","value":{"name":"never","expression":"false"}}]"#;
    for damage in [
        format!("delete {GUARD} --wait=false"),
        format!("patch validatingadmissionpolicy/{NAME} --type=json --patch={never}"),
        format!(r#"patch {GUARD} --type=merge --patch={{"metadata":{{"ownerReferences":null}}}}"#),
    ] {
        cluster.kubectl(&damage);
        wait_until_whole();
    }
    cluster.wait_until_guarded();

    for verb in ["create", "patch", "update", "delete"] {
        let other =
            "validatingadmissionpolicies/appstack-webhook-dry-run --as=system:serviceaccount:platform:appstack-webhook";
        assert_eq!(cluster.try_kubectl(&format!("auth can-i {verb} {other}")).stdout.trim(), "no");
    }

    cluster.kubectl(&format!("annotate {CRD} {ALLOW_DELETION}=true"));
    assert_eq!(cluster.doctor(), "warning");
    cluster.kubectl(&format!("delete {CRD}"));
    eventually("the guard to go", || {
        cluster.kubectl(&format!("get {GUARD} --ignore-not-found")).is_empty().then_some(())
    });
}

#[test]
fn with_cert_manager_helm_applies_the_guard_and_leaves_it_when_uninstalling() {
    let cluster = Bare::start();
    // The cluster has no cert-manager to take its objects.
    let chart = cluster.0.dir().join("chart");
    Run::of(cluster.command("cp", "-R deploy/chart").arg(&chart)).ok();
    fs::remove_file(chart.join("templates/webhook/cert-manager.yaml")).unwrap();
    let release = format!("upgrade --install appstack {} -n appstack-system --create-namespace", chart.display());
    cluster.helm(&release);
    let webhook = cluster.run_webhook("appstack-system");
    cluster.wait_until_guarded();
    drop(webhook);

    for _ in 0..2 {
        cluster.helm(&format!("{release} --set certManager.enabled=true"));
        assert_eq!(cluster.doctor(), "ok");
        cluster.kubectl(&format!("delete validatingadmissionpolicybinding/{NAME}"));
    }
    cluster.helm(&format!("{release} --set certManager.enabled=true"));
    cluster.run("make", "undeploy");
    assert_eq!(cluster.doctor(), "ok");
    cluster.wait_until_guarded();
    cluster.remove_everything();
}

#[test]
fn the_chart_has_either_the_webhook_apply_the_guard_or_the_very_same_one_as_a_hook() {
    for values in [&[][..], &["watchNamespaces={shop}"], &["webhook.preflight=false"]] {
        let objects = render("home", values);
        named(&objects, "ClusterRoleBinding", "appstack-webhook-crd-guard");
        assert!(named(&objects, "Deployment", "appstack-webhook").to_string().contains("--guard-crd"));
        assert!(objects.iter().all(|object| object["metadata"]["name"] != NAME));
    }
    let objects = render("home", &["certManager.enabled=true"]);
    for part in Part::BOTH {
        assert_eq!(named(&objects, &part.api_resource().kind, NAME)["spec"], part.spec());
    }
}

#[test]
fn argo_cd_neither_prunes_nor_deletes_the_crd_or_the_namespace() {
    let objects = render("home", &[]);
    for (kind, name) in [("CustomResourceDefinition", appstack::guard::CRD), ("Namespace", "home")] {
        let options = &named(&objects, kind, name)["metadata"]["annotations"]["argocd.argoproj.io/sync-options"];
        assert_eq!(options, "Prune=false,Delete=false");
    }
}
