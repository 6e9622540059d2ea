//! Admission goes on while the webhook restarts and rotates its certificates, and heals when its trust is broken.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use appstack_tests::{Exclusive, Sandbox, Traffic, eventually};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::{Pod, Secret};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use x509_parser::pem::Pem;

use crate::servers::{self, SERVING_EXPIRY, metric};
use crate::{assert_within, demo, report};

const SECRET: &str = "appstack-webhook-tls";
const CONFIGURATIONS: [&str; 2] = ["mutatingwebhookconfiguration/appstack", "validatingwebhookconfiguration/appstack"];
const HEALING_LIMIT: Duration = Duration::from_secs(10);

fn entry(secret: &Secret, key: &str) -> Vec<u8> {
    secret.data.as_ref().unwrap()[key].0.clone()
}

/// The serial number and the expiry of the first certificate under `key`.
fn certificate(secret: &Secret, key: &str) -> (String, Timestamp) {
    let pem = Pem::iter_from_buffer(&entry(secret, key)).next().unwrap().unwrap();
    let certificate = pem.parse_x509().unwrap();
    (certificate.raw_serial_as_string(), Timestamp::from_second(certificate.validity().not_after.timestamp()).unwrap())
}

fn assert_all_admitted(applies: Traffic, during: &str) {
    let tally = applies.stop();
    report(&format!("{during}: {} of {} applies failed", tally.failed, tally.sent));
    tally.assert_none_failed();
}

/// Waits until both configurations trust the Secret's CA, every pod serves its certificate, and both webhooks answer.
fn wait_until_healed(system: &Sandbox, sandbox: &Sandbox) {
    eventually("the webhook to heal", || {
        let secret = system.get::<Secret>(SECRET)?;
        let bundles = "--output=jsonpath={.items[*].webhooks[*].clientConfig.caBundle}";
        let bundles = system.kubectl(&["get", CONFIGURATIONS[0], CONFIGURATIONS[1], bundles]).ok().stdout;
        let ca = String::from_utf8(entry(&secret, "ca.crt")).unwrap();
        let trusts_ca = |bundle: &&str| {
            let ByteString(bundle) = serde_json::from_value((*bundle).into()).unwrap();
            String::from_utf8(bundle).unwrap().contains(&ca)
        };
        let expiry = certificate(&secret, "tls.crt").1.as_duration().as_secs_f64();
        let served = servers::pods(system, "webhook").iter().all(|pod| metric(pod, SERVING_EXPIRY) == Some(expiry));
        (served && bundles.split_whitespace().filter(trusts_ca).count() == 2 && is_admitted(sandbox)).then_some(())
    });
}

fn is_admitted(sandbox: &Sandbox) -> bool {
    let stack = serde_json::json!({
        "apiVersion": "apps.htunn.io/v1alpha1", "kind": "AppStack", "metadata": {"name": "web"}, "spec": demo(1),
    });
    let dry_run = ["create", "--dry-run=server", "--validate=false", "--output=json", "--filename=-"];
    sandbox.kubectl_with_input(&dry_run, &stack.to_string()).stdout.contains(appstack::keys::CHANGED_BY)
}

#[test]
fn no_admission_fails_while_the_webhook_restarts() {
    let _exclusive = Exclusive::take();
    let (sandbox, system) = (Sandbox::new(), Sandbox::system());
    let old: Vec<_> = servers::pods(&system, "webhook").iter().map(ResourceExt::name_any).collect();
    let applies = sandbox.steady_applies("web");

    system.kubectl(&["rollout", "restart", "deployment/appstack-webhook"]).ok();
    for pod in old {
        system.wait_until_gone::<Pod>(&pod);
    }

    assert_all_admitted(applies, "a restart of the webhook");
}

#[test]
fn no_admission_fails_while_the_certificate_and_the_ca_rotate() {
    let exclusive = Exclusive::take();
    let (sandbox, system) = (Sandbox::new(), Sandbox::system());
    let secrets = system.record::<Secret>();
    let applies = sandbox.steady_applies("web");

    exclusive.install(&["webhook.certificateLifetime=20s", "webhook.caLifetime=40s"]);
    // Once a CA has expired, whatever is admitted was served under its successor.
    let short_lived = eventually("a short-lived CA", || {
        let (_, expiry) = certificate(&system.get(SECRET)?, "ca.crt");
        (expiry < Timestamp::now() + Duration::from_mins(1)).then_some(expiry)
    });
    eventually("that CA to have expired", || (Timestamp::now() > short_lived + Duration::from_secs(2)).then_some(()));

    assert_all_admitted(applies, "rotation of the certificate and the CA");
    let mut versions = secrets.versions();
    versions.retain(|secret| secret.name_any() == SECRET);
    let distinct = |key| versions.iter().map(|secret| certificate(secret, key)).collect::<BTreeSet<_>>().len();
    let (certificates, authorities) = (distinct("tls.crt"), distinct("ca.crt"));
    assert!(authorities >= 3 && certificates > authorities, "{certificates} certificates of {authorities} CAs");
}

#[test]
fn a_wiped_ca_bundle_heals_within_10_s() {
    let _exclusive = Exclusive::take();
    let (sandbox, system) = (Sandbox::new(), Sandbox::system());
    let wipe = r#"--patch=[{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]"#;

    let start = Instant::now();
    system.kubectl(&["patch", CONFIGURATIONS[0], CONFIGURATIONS[1], "--type=json", wipe]).ok();
    wait_until_healed(&system, &sandbox);

    assert_within(HEALING_LIMIT, start.elapsed(), "healing a wiped caBundle");
}

#[test]
fn a_deleted_secret_heals_within_10_s() {
    let _exclusive = Exclusive::take();
    let (sandbox, system) = (Sandbox::new(), Sandbox::system());
    let deleted = system.get::<Secret>(SECRET).unwrap();

    let start = Instant::now();
    system.delete::<Secret>(SECRET);
    wait_until_healed(&system, &sandbox);

    assert_within(HEALING_LIMIT, start.elapsed(), "healing a deleted Secret");
    assert_ne!(system.get::<Secret>(SECRET).unwrap().uid(), deleted.uid());
}
