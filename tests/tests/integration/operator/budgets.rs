//! Disruption budgets, and what they let a drain do.

use appstack_tests::Run;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use super::*;

fn budgeted(policy: Option<&str>) -> Value {
    with(web(), &json!({"disruptionBudget": {"maxUnavailable": 1, "unhealthyPodEvictionPolicy": policy}}))
}

fn policy(sandbox: &Sandbox, name: &str) -> Option<String> {
    sandbox.get::<PodDisruptionBudget>(name).unwrap().spec.unwrap().unhealthy_pod_eviction_policy
}

fn try_evict(sandbox: &Sandbox, pod: &str) -> Run {
    let path = format!("/api/v1/namespaces/{}/pods/{pod}/eviction?dryRun=All", sandbox.namespace());
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}});
    sandbox.kubectl_with_input(&["create", "--raw", &path, "-f", "-"], &eviction.to_string())
}

#[test]
fn two_unready_pods_block_no_drain_unless_the_spec_says_so() {
    let worker = json!({"name": "mail", "replicas": 0, "disruptionBudget": {"maxUnavailable": 1}});
    let sandbox = stable(with(budgeted(None), &json!({"workers": [worker]})));
    assert_eq!(policy(&sandbox, "api-mail").unwrap(), "AlwaysAllow");
    let pods = pods(&sandbox);
    for pod in &pods {
        sandbox.set_pod_status(pod, json!({"conditions": [{"type": "Ready", "status": "False"}]}));
    }
    let wait_for = |policy: &str| {
        sandbox.wait_for("api", &format!("be {policy}, with no healthy pod"), |it: &PodDisruptionBudget| {
            let status = json!(it.status);
            json!(it.spec)["unhealthyPodEvictionPolicy"] == policy
                && (&status["currentHealthy"], &status["observedGeneration"])
                    == (&json!(0), &json!(it.metadata.generation))
        })
    };
    let set = |policy: Option<&str>| {
        sandbox.patch::<AppStack>(
            "api",
            "test",
            json!({"spec": {"disruptionBudget": {"unhealthyPodEvictionPolicy": policy}}}),
        )
    };

    set(Some("IfHealthyBudget"));
    wait_for("IfHealthyBudget");
    assert!(try_evict(&sandbox, &pods[0]).stderr.contains("disruption budget"));

    set(None);
    wait_for("AlwaysAllow");
    try_evict(&sandbox, &pods[0]).ok();
}

#[test]
fn a_budget_that_exists_without_a_policy_gets_one_only_from_the_spec() {
    let sandbox = Sandbox::new();
    sandbox.put(&json!({
        "apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
        "metadata": {"name": "api", "annotations": {appstack::keys::ADOPT: "api"}}, "spec": {"maxUnavailable": 2},
    }));
    for asked in [None, Some("AlwaysAllow")] {
        sandbox.apply_stack("api", budgeted(asked));
        sandbox.wait_ready("api");
        assert_eq!(policy(&sandbox, "api").as_deref(), asked);
    }
}
