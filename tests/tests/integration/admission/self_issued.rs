//! Replicas that issue their own certificate, called by the real API server.

use appstack_tests::{Run, Sandbox, eventually, paths};
use k8s_openapi::api::core::v1::Secret;
use serde_json::json;

use super::{assert_refused, manifest, replica::Replica, submit};

const KINDS: [&str; 2] = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];
const SECRET: &str = "appstack-webhook-tls";

/// Two replicas, and configurations that apply only to the sandbox. Each replica is called by one of them.
struct Install {
    sandbox: Sandbox,
    replicas: [Replica; 2],
}

impl Install {
    fn unregistered(flags: &[&str]) -> Self {
        let sandbox = Sandbox::without_operator();
        sandbox.bypass_webhook();
        sandbox.kubectl(&["create", "service", "externalname", "appstack-webhook", "--external-name=127.0.0.1"]).ok();
        Self { replicas: [(); 2].map(|()| start_replica(&sandbox, flags)), sandbox }
    }

    fn ready(flags: &[&str]) -> Self {
        let install = Self::unregistered(flags);
        install.register(&["apply"]);
        install.replicas.iter().for_each(Replica::wait_until_ready);
        install
    }

    /// Submits both configurations as they are shipped: without a `caBundle`.
    fn register(&self, command: &[&str]) {
        let namespace = self.sandbox.namespace();
        for ((kind, path), replica) in KINDS.iter().zip(["/mutate", "/validate"]).zip(&self.replicas) {
            let port = replica.address().port();
            let service = json!({"namespace": namespace, "name": "appstack-webhook", "port": port, "path": path});
            let webhook = json!({
                "name": "own.apps.htunn.io",
                "clientConfig": {"service": service},
                "rules": [{
                    "apiGroups": ["apps.htunn.io"],
                    "apiVersions": ["*"],
                    "resources": ["appstacks"],
                    "operations": ["CREATE"],
                }],
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "failurePolicy": "Fail",
            });
            let configuration = json!({
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": kind,
                "metadata": {"name": namespace},
                "webhooks": [webhook],
            });
            submit(&self.sandbox, command, &configuration).ok();
        }
    }

    fn try_admit(&self) -> Run {
        submit(&self.sandbox, &["create", "--dry-run=server"], &manifest("probe", &json!({"image": "api:1"})))
    }

    fn bundles(&self) -> [String; 2] {
        let output = "-o=jsonpath={.webhooks[0].clientConfig.caBundle}";
        KINDS.map(|kind| self.sandbox.kubectl(&["get", kind, self.sandbox.namespace(), output]).ok().stdout)
    }

    fn total(&self, metric: &str) -> u64 {
        self.replicas.iter().map(|replica| replica.metric(metric)).sum()
    }

    fn writes(&self) -> [u64; 3] {
        ["POST", "PUT", "PATCH"].map(|method| self.total(&format!(r#"appstack_api_requests_total{{method="{method}""#)))
    }
}

impl Drop for Install {
    fn drop(&mut self) {
        self.sandbox.kubectl(&["delete", &KINDS.join(","), self.sandbox.namespace()]);
    }
}

fn start_replica(sandbox: &Sandbox, flags: &[&str]) -> Replica {
    let mut command = sandbox.command(paths::built("appstack-webhook").unwrap());
    Replica::start(command.args(["--webhook-configuration", sandbox.namespace()]).args(flags))
}

#[test]
fn replicas_are_ready_only_once_trusted_and_then_the_first_apply_succeeds() {
    let install = Install::unregistered(&[]);
    install.sandbox.wait_for::<Secret>(SECRET, "exist", |_| true);
    for replica in &install.replicas {
        eventually("readiness to name what is missing", || {
            let (code, why) = replica.probe("/readyz");
            assert_eq!(code, 503);
            why.contains(KINDS[0]).then_some(())
        });
        assert_eq!(replica.probe("/livez").0, 200);
    }

    install.register(&["apply"]);
    install.replicas.iter().for_each(Replica::wait_until_ready);
    install.try_admit().ok();
    for webhook in ["mutate", "validate"] {
        assert_eq!(install.total(&format!(r#"appstack_admissions_total{{webhook="{webhook}",verdict="allowed"}}"#)), 1);
    }
    assert_eq!(install.total("appstack_admission_duration_seconds_count"), 2);

    assert_refused(&install.sandbox.try_apply_stack("api", json!({"image": "api:1", "port": 0})), "spec.port");
    assert_eq!(install.total(r#"appstack_admissions_total{webhook="validate",verdict="denied"}"#), 1);
}

#[test]
fn neither_re_applying_the_configurations_nor_a_new_replica_causes_a_write() {
    let install = Install::ready(&[]);
    let (writes, bundles) = (install.writes(), install.bundles());
    assert_ne!(writes, [0; 3]);

    install.register(&["apply"]);
    install.register(&["apply", "--server-side", "--force-conflicts", "--field-manager=gitops"]);
    let newcomer = start_replica(&install.sandbox, &[]);
    newcomer.wait_until_ready();

    assert_eq!((install.writes(), install.bundles()), (writes, bundles));
    let requests = newcomer.metric("appstack_api_requests_total");
    assert_eq!(newcomer.metric(r#"appstack_api_requests_total{method="GET""#), requests);
}

#[test]
fn wiped_bundles_heal_while_the_replicas_stay_ready() {
    let install = Install::ready(&[]);
    let (bundles, writes) = (install.bundles(), install.writes());
    install.register(&["replace"]);
    eventually("the bundles to be restored", || {
        assert!(install.replicas.iter().all(|replica| replica.probe("/readyz").0 == 200));
        (install.bundles() == bundles && install.writes() != writes).then_some(())
    });
    eventually("an admission", || (install.try_admit().code == 0).then_some(()));
}

#[test]
fn a_deleted_or_corrupt_secret_is_restored_as_it_was_and_fails_no_admission() {
    let install = Install::ready(&[]);
    let original = install.sandbox.get::<Secret>(SECRET).unwrap().data;
    let corrupt = r#"{"stringData": {"ca.key": "not a key"}}"#;
    for damage in [&["delete", "secret", SECRET, "--wait=false"][..], &["patch", "secret", SECRET, "-p", corrupt]] {
        install.sandbox.kubectl(damage).ok();
        eventually("the Secret to be restored", || {
            install.try_admit().ok();
            (install.sandbox.get::<Secret>(SECRET)?.data == original).then_some(())
        });
    }
}

#[test]
fn no_admission_fails_while_the_certificate_and_the_ca_rotate() {
    let install = Install::ready(&["--cert-lifetime=20s", "--ca-lifetime=40s"]);
    let first_ca = install.replicas[0].expiry("ca");
    eventually("both replicas to serve from a second CA", || {
        let rotated = install.replicas.iter().all(|replica| replica.expiry("ca") > first_ca);
        install.try_admit().ok();
        rotated.then_some(())
    });
    for replica in &install.replicas {
        assert!(replica.log().matches("serving a new certificate").count() >= 3, "the first, a renewal, a new CA's");
    }
}

#[test]
fn senseless_flags_are_refused_with_what_would_do() {
    let sandbox = Sandbox::without_operator();
    for (flags, because) in [
        (&["--cert-lifetime=19s"][..], "--cert-lifetime must be at least 20s"),
        (&["--ca-lifetime=179d"], "--ca-lifetime must be at least twice --cert-lifetime"),
        (&["--ca-lifetime=4000000000d"], "--ca-lifetime must be at most 36500d"),
        (&["--service=my service"], "--service must be a Service's name"),
    ] {
        let mut command = sandbox.command(paths::built("appstack-webhook").unwrap());
        assert_refused(&Run::of(command.arg("--webhook-bind-address=127.0.0.1:0").args(flags)), because);
    }
}
