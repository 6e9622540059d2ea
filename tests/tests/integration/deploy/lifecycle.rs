//! Installing, upgrading and uninstalling, each test on a cluster of its own. The pods are simulated.

use appstack_tests::{Run, eventually};

use super::bare::{Bare, CONFIGURATIONS, CRD, POLICY};
use super::tool;

impl Bare {
    #[track_caller]
    fn assert_restricted(&self) {
        let restricted = self.kubectl("get namespaces -l pod-security.kubernetes.io/enforce=restricted -o name");
        assert_eq!(restricted, "namespace/appstack-system\n");
    }

    #[track_caller]
    fn assert_ca_bundles_survive(&self, update: impl FnOnce()) {
        let inject = r#"[{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"Y2E="}]"#;
        self.kubectl(&format!("patch {CONFIGURATIONS} --type=json --patch={inject}"));
        update();
        let bundles = self.kubectl(&format!("get {CONFIGURATIONS} -o jsonpath={{..caBundle}}"));
        assert_eq!(bundles, "Y2E= Y2E=");
    }

    #[track_caller]
    fn assert_only_the_stack_is_left(&self) {
        let kinds =
            "deployments,services,clusterroles,roles,validatingwebhookconfigurations,mutatingwebhookconfigurations";
        assert_eq!(self.kubectl(&format!("get {kinds} -A -l app.kubernetes.io/name=appstack -o name")), "");
        assert_eq!(self.kubectl(&format!("get {POLICY} --ignore-not-found")), "");
        assert_eq!(self.kubectl("get appstacks -o name"), "appstack.apps.htunn.io/web\n");
        self.assert_restricted();
    }
}

#[test]
fn helm_installs_upgrades_uninstalls_and_installs_again() {
    let cluster = Bare::start();
    let release = "appstack deploy/chart -n appstack-system --create-namespace --wait";
    cluster.helm(&format!("install {release}"));
    cluster.assert_restricted();
    assert_eq!(cluster.kubectl("get deployments -n appstack-system -o jsonpath={..readyReplicas}"), "2 2");

    let newer = cluster.0.dir().join("chart");
    Run::of(cluster.command("cp", "-R deploy/chart").arg(&newer)).ok();
    let crd = std::fs::read_to_string(newer.join("files/crd.yaml")).unwrap();
    std::fs::write(newer.join("files/crd.yaml"), crd.replace(r#"["ast"]"#, r#"["newer"]"#)).unwrap();
    cluster.assert_ca_bundles_survive(|| {
        Run::of(cluster.command(&tool("helm"), "upgrade appstack -n appstack-system").arg(&newer)).ok();
    });
    assert_eq!(cluster.kubectl(&format!("get {CRD} -o jsonpath={{.spec.names.shortNames[0]}}")), "newer");
    cluster.assert_restricted();

    cluster.helm("uninstall appstack -n appstack-system --wait");
    cluster.create_stack();
    cluster.helm(&format!("install {release}"));
    cluster.run("make", "undeploy");
    cluster.assert_only_the_stack_is_left();
}

#[test]
fn the_manifest_installs_with_roles_for_users_and_make_deploy_takes_over_its_crd() {
    let cluster = Bare::start();
    cluster.kubectl("apply -f deploy/install.yaml");
    cluster.assert_restricted();
    cluster.assert_ca_bundles_survive(|| {
        cluster.kubectl("apply -k deploy");
        cluster.kubectl("apply --server-side -f deploy/install.yaml");
    });

    for (role, writes) in [("view", false), ("edit", true), ("admin", true)] {
        cluster.kubectl(&format!("create rolebinding {role} --clusterrole={role} --user={role}"));
        let may =
            |what: &str| Run::of(&mut cluster.command("kubectl", &format!("auth can-i {what} --as={role}"))).code == 0;
        eventually("the roles are aggregated", || {
            (may("list appstacks") && may("create appstacks") == writes).then_some(())
        });
        assert_eq!(may("patch appstacks --subresource=scale"), writes, "{role}");
        assert!(!may("patch appstacks --subresource=status"), "{role}");
    }

    let narrowing = "deploy REGISTRY=localhost HELM_FLAGS=--set=watchNamespaces={default}";
    let refusal = Run::of(&mut cluster.command("make", narrowing)).stderr;
    assert!(refusal.contains("has left it cluster-wide rights"), "{refusal}");

    cluster.run("make", "undeploy");
    cluster.create_stack();
    cluster.run("make", "deploy REGISTRY=localhost/team TAG=7");
    let images = cluster.kubectl("get deployments -n appstack-system -o jsonpath={..image}");
    assert_eq!(images, "localhost/team/appstack-operator:7 localhost/team/appstack-webhook:7");
    cluster.run("make", "undeploy");
    cluster.assert_only_the_stack_is_left();
}

#[test]
fn the_webhook_may_only_dry_run_wherever_kustomize_puts_it() {
    let (cluster, overlay) = (Bare::start(), tempfile::tempdir().unwrap());
    Run::of(cluster.command("cp", "-R deploy").arg(overlay.path())).ok();
    let create =
        |words: &str| Run::of(&mut cluster.command("kubectl", &format!("create deployment --image=a:1 {words}")));
    for (renaming, account) in [("", "appstack-webhook"), ("namePrefix: a-\nnameSuffix: -z", "a-appstack-webhook-z")] {
        let settings = format!("resources: [deploy]\nnamespace: platform\n{renaming}");
        std::fs::write(overlay.path().join("kustomization.yaml"), settings).unwrap();
        Run::of(cluster.command("kubectl", "apply -k").arg(overlay.path())).ok();

        let webhook = format!("--as=system:serviceaccount:platform:{account}");
        // A write can pass until the API server has taken up the policy, so each try has a name of its own.
        let write = || create(&format!("try-{} --replicas=0 {webhook}", fastrand::u32(..)));
        eventually("the write is refused", || write().stderr.contains("may only dry-run").then_some(()));
        create(&format!("web --dry-run=server {webhook}")).ok();
        create(&format!("of-{account} {}", webhook.replace("webhook", "operator"))).ok();

        // Or it would refuse the next account in the place of that one's own policy.
        cluster.kubectl("delete validatingadmissionpolicies --all");
        eventually("the policy to end", || (write().code == 0).then_some(()));
    }
}

#[test]
fn the_webhook_moves_to_the_hosts_network_and_is_upgraded_there_with_no_node_to_spare() {
    let cluster = Bare::start();
    let release =
        "upgrade --install appstack deploy/chart -n appstack-system --create-namespace --set webhook.replicas=1";
    for values in ["logLevel=info", "webhook.hostNetwork=true", "webhook.hostNetwork=true,logLevel=debug"] {
        cluster.helm(&format!("{release},{values}"));
        cluster.kubectl("rollout status deployment/appstack-webhook -n appstack-system --timeout=90s");
    }
    let ports = cluster.kubectl("get pods -n appstack-system -o jsonpath={..containers[*].ports[*].hostPort}");
    assert_eq!(ports, "8080 8081 9443");
}
