//! Probes and metrics, on the ports that the chart names.

use appstack_tests::{Sandbox, eventually};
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
