//! Every attempt is judged by its pods, in whatever order scaling and newer releases come.

use appstack::status::Reason;
use k8s_openapi::jiff::Timestamp;

use super::*;

fn limited(image: &str, rollout: &Value) -> Value {
    with(web(), &json!({"image": image, "rollout": rollout}))
}

fn serving(stack: &AppStack) -> Value {
    json!(stack.status)["revision"].take()
}

fn set_rollout(sandbox: &Sandbox, rollout: &Value) -> AppStack {
    sandbox.patch::<AppStack>("api", "test", json!({"spec": {"rollout": rollout}}));
    sandbox.wait_for("api", "be seen", |stack: &AppStack| stack.current_condition(ConditionType::Ready).is_some())
}

#[test]
fn a_release_fails_if_most_of_its_pods_turn_unready_in_the_window() {
    let three = |image| with(limited(image, &json!({"stabilizationSeconds": 600})), &json!({"replicas": 3}));
    let sandbox = stable(three("api:1"));
    sandbox.apply_stack("api", three("api:2"));
    sandbox.wait_ready("api");

    let now = format!("{:.0}", Timestamp::now());
    let state = json!({"running": {"startedAt": now}});
    let unready = json!({
        "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": now}],
        "containerStatuses": [{"name": "api", "image": "", "imageID": "", "ready": false, "restartCount": 0, "state": state}],
    });
    pods(&sandbox).iter().take(2).for_each(|pod| sandbox.set_pod_status(pod, unready.clone()));
    sandbox.wait_reason("api", Reason::PodsUnavailable);

    assert_eq!(serving(&set_rollout(&sandbox, &json!({"stabilizationSeconds": 0})))["stable"], Value::Null);
    set_rollout(&sandbox, &json!({"failAfterUnreadySeconds": 1}));
    let stack = sandbox.wait_reason("api", Reason::RolledBack);
    assert_eq!(
        (&serving(&stack)["number"], &*stack.status.unwrap().last_failure.unwrap().reason),
        (&json!(1), "ProbeFailing")
    );
}

#[test]
fn a_revision_that_rolled_out_to_no_pods_is_judged_when_it_gets_some() {
    let sandbox = stable(web());
    let homeless = |replicas: i32, deadline: i32| {
        let edit = json!({"replicas": replicas, "pod": {"nodeSelector": {"disk": "typo"}}});
        with(limited("api:1", &json!({"progressDeadlineSeconds": deadline})), &edit)
    };
    sandbox.apply_stack("api", homeless(2, 600));
    sandbox.wait_reason("api", Reason::RollingOut);
    sandbox.apply_stack("api", homeless(0, 600));
    sandbox.wait_ready("api");

    sandbox.apply_stack("api", homeless(2, 5));

    let failure = sandbox.wait_reason("api", Reason::RolledBack).status.unwrap().last_failure.unwrap();
    assert!(failure.reason == "ProgressDeadlineExceeded" && failure.message.contains("scheduled"), "{failure:?}");
    sandbox.wait_for("api", "serve again", |stack: &AppStack| stack.is(ConditionType::Available));
}

#[test]
fn a_retry_of_a_step_does_not_renumber_the_revision_that_serves() {
    let sandbox = running(web());
    sandbox
        .apply_stack("api", with(web(), &json!({"image": "api:2", "preDeploy": [{"name": "a", "image": "db:crash"}]})));
    sandbox.wait_reason("api", Reason::PreDeployFailed);
    sandbox.kubectl(&["appstack", "retry", "api"]).ok();

    sandbox.apply_stack("api", web());
    assert_eq!(serving(&sandbox.wait_ready("api"))["number"], 1);

    sandbox.apply_stack("api", with(web(), &json!({"image": "api:3"})));
    let stack = sandbox.wait_ready("api");
    assert!(serving(&stack)["number"].as_i64() > Some(stack.status.unwrap().last_failure.unwrap().revision));
}

#[test]
fn an_untried_revision_gets_no_pods_from_the_apply_that_replaces_it() {
    let sandbox = stable(web());
    sandbox.apply_stack("api", with(web(), &json!({"image": "api:untried", "replicas": 0})));
    sandbox.wait_ready("api");
    let deployments = sandbox.record::<Deployment>();

    sandbox.apply_stack("api", with(web(), &json!({"image": "api:3"})));
    sandbox.wait_ready("api");

    let with_pods = deployments.versions().into_iter().filter(|it| it.spec.replicas > Some(0));
    assert!(with_pods.map(|it| main_container(&it).image.clone().unwrap()).all(|image| image == "api:3"));
}
