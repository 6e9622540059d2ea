//! Probes and metrics, on the ports that the chart names.

use std::net::SocketAddr;

use appstack_tests::{Sandbox, eventually, paths::repository_file, scrape};
use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use crate::demo;
use crate::servers::{self, METRICS_PORT, PROBE_PORT, metric};

#[test]
fn two_pods_of_each_server_answer_their_probes_and_name_themselves() {
    let system = Sandbox::system();
    for server in ["operator", "webhook"] {
        let pods = servers::pods(&system, server);
        assert_eq!(pods.len(), 2);
        for pod in &pods {
            servers::get(pod, PROBE_PORT, "/livez");
            servers::get(pod, PROBE_PORT, "/readyz");
            let metrics = servers::get(pod, METRICS_PORT, "/metrics");
            assert!(
                metrics.contains(&format!(r#"{server}",version="{}"}} 1"#, env!("CARGO_PKG_VERSION"))),
                "{metrics}"
            );
        }
    }
}

#[test]
fn the_metrics_show_one_leader_its_stacks_and_the_webhooks_verdicts() {
    let (sandbox, system) = (Sandbox::new(), Sandbox::system());
    sandbox.apply_stack("web", demo(1));
    sandbox.wait_ready("web");
    let mut invalid = demo(1);
    invalid["autoscaling"] = serde_json::json!({"minReplicas": 3, "maxReplicas": 2});
    assert!(sandbox.try_apply_stack("invalid", invalid).stderr.contains("must not exceed maxReplicas"));

    let leader = servers::leader(&system);
    for pod in servers::pods(&system, "operator") {
        assert_eq!(metric(&pod, "appstack_leader"), Some(f64::from(pod.uid() == leader.uid())));
    }
    assert!(metric(&leader, r#"appstack_reconciles_total{result="ok"}"#) >= Some(1.0));
    eventually("the stack to be counted", || {
        metric(&leader, r#"appstack_stacks{state="RolloutComplete"}"#).filter(|stacks| *stacks >= 1.0)
    });

    let webhooks = servers::pods(&system, "webhook");
    let denied = r#"appstack_admissions_total{webhook="validate",verdict="denied"}"#;
    assert!(webhooks.iter().any(|pod| metric(pod, denied) >= Some(1.0)));
    let now = Timestamp::now().as_duration().as_secs_f64();
    assert!(webhooks.iter().all(|pod| metric(pod, servers::SERVING_EXPIRY) > Some(now)));
}

#[test]
fn the_service_monitors_token_reads_the_stacks_and_a_pods_own_does_not() {
    let (sandbox, system) = (Sandbox::new(), Sandbox::system());
    sandbox.apply_stack("web", demo(1));
    sandbox.wait_ready("web");
    let leader = servers::leader(&system);
    let secure = SocketAddr::new(servers::ip(&leader).parse().unwrap(), 8443);
    assert!(!servers::get(&leader, METRICS_PORT, "/metrics").contains(sandbox.namespace()));
    assert_eq!(scrape(secure, Some(sandbox.kubectl(&["create", "token", "default"]).ok().stdout.trim())).0, 403);

    // The cluster has no Prometheus Operator, so this is all of the ServiceMonitor that can be installed.
    let chart = repository_file("deploy/chart").display().to_string();
    let scraper = ["template", &chart, "--set=serviceMonitor.enabled=true", "--show-only=templates/scraper.yaml"];
    sandbox.apply(&sandbox.helm(&[&scraper[..], &["--namespace", sandbox.namespace()]].concat()).ok().stdout);
    let secret = sandbox.wait_for("appstack-scraper-token", "be filled", |secret: &Secret| secret.data.is_some());
    let token = String::from_utf8(secret.data.unwrap()["token"].0.clone()).unwrap();
    let series = format!(r#"appstack_stack_available{{namespace="{}",stack="web"}} 1"#, sandbox.namespace());
    eventually(&series, || scrape(secure, Some(&token)).1.contains(&series).then_some(()));
    sandbox.kubectl(&["delete", "clusterrolebinding", "appstack-scraper"]).ok();
}
