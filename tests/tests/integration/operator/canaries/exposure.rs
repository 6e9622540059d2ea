//! Which pods the Services lead to: the stack's own, and those of the user.

use super::*;

fn add_service(sandbox: &Sandbox, selector: &Value) {
    let spec = json!({"selector": selector, "ports": [{"port": 80, "targetPort": 18080}]});
    sandbox.put(&json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "mine"}, "spec": spec}));
}

#[test]
fn a_steps_time_does_not_run_while_the_service_cannot_be_written() {
    let steps = json!({"steps": [{"percent": 0, "seconds": 0, "approve": true}, {"percent": 25, "seconds": 0}]});
    let sandbox = stable(tried("1", &steps));
    sandbox.apply_stack("api", tried("2", &steps));
    wait_step(&sandbox, 2, 1);
    refuse(&sandbox, "", "services");
    let trial = ["annotate", "service/api", "a=b", "--dry-run=server"];
    eventually("the policy to be in effect", || (sandbox.kubectl(&trial).code != 0).then_some(()));

    plugin(&sandbox, "promote api");

    let canary = sandbox.wait_reason("api", Reason::ChildRefused).status.unwrap().canary;
    assert_eq!(canary.map(|it| (it.step, it.percent)), Some((2, 0)));
}

#[test]
fn a_service_of_the_users_sends_the_canary_nobody_before_its_step() {
    let sandbox = stable(tried("1", &approved()));
    add_service(&sandbox, &json!({keys::APP_NAME: "api"}));
    let slices = sandbox.record::<EndpointSlice>();

    sandbox.apply_stack("api", tried("2", &approved()));
    wait_step(&sandbox, 2, 1);

    eventually("the Service to know of the canary", || {
        json!(slices.versions()).to_string().contains(CANARY).then_some(())
    });
    for slice in slices.versions().iter().filter(|slice| slice.labels()[SERVICE_NAME] != CANARY) {
        let is_canary = |it: &&Value| it["targetRef"]["name"].as_str().unwrap().starts_with(CANARY);
        let endpoints = json!(slice)["endpoints"].as_array().cloned().unwrap_or_default();
        assert!(endpoints.iter().filter(is_canary).all(|it| it["conditions"]["ready"] == false), "{endpoints:?}");
    }
    plugin(&sandbox, "promote api");
    wait_for_users(&sandbox, "mine", 3, 2);
    plugin(&sandbox, "suspend api");
    wait_for_users(&sandbox, "mine", 3, 0);
    plugin(&sandbox, "resume api");
    plugin(&sandbox, "promote api --wait");
    wait_for_users(&sandbox, "mine", 3, 0);
}

#[test]
fn a_service_of_the_users_sends_a_worker_nobody_or_else_the_stack_names_it() {
    let labels = json!({"app": "shop"});
    let spec = |tag| {
        let rest = json!({"pod": {"labels": labels}, "workers": [{"name": "mail"}], "rollout": {"minReadySeconds": 0}});
        with(tried(tag, &Value::Null), &rest)
    };
    let sandbox = stable(spec("1"));
    add_service(&sandbox, &labels);
    let stack = wait_degraded(&sandbox, Reason::ServiceSelectsWorker);
    assert!(message(&stack, ConditionType::Degraded).starts_with(r#"Service "mine" sends requests to worker "mail""#));

    sandbox.apply_stack("api", spec("2"));
    assert!(!sandbox.wait_ready("api").is(ConditionType::Degraded));
    wait_for_users(&sandbox, "mine", 3, 0);

    let policy = json!({"podSelector": {}, "ingress": [{"from": [{"podSelector": {"matchLabels": labels}}]}]});
    sandbox.put(&json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "db"}, "spec": policy}));
    sandbox.apply_stack("api", spec("3"));
    wait_degraded(&sandbox, Reason::ServiceSelectsWorker);
}
