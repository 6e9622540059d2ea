//! A new revision waits for the stacks in `dependsOn`, and nothing else does.

use appstack::status::Reason;
use k8s_openapi::api::core::v1::Service;

use super::*;

fn dependent(image: &str, dependency: &Value) -> Value {
    with(web(), &json!({"image": image, "dependsOn": [dependency]}))
}

fn wait_blocked(sandbox: &Sandbox, name: &str, why: &str) -> AppStack {
    sandbox.wait_for(name, why, |stack: &AppStack| {
        stack
            .current_condition(ConditionType::Ready)
            .is_some_and(|ready| ready.reason == "WaitingForDependency" && ready.message.contains(why))
    })
}

#[test]
fn a_dependent_follows_its_dependencys_image_and_is_scaled_and_repaired_meanwhile() {
    let (sandbox, on_api) = (Sandbox::new(), json!({"name": "api", "sameImage": true}));
    sandbox.apply_stack("worker", dependent("api:1", &on_api));
    wait_blocked(&sandbox, "worker", r#"stack "api", which does not exist"#);
    sandbox.apply_stack("api", web());
    sandbox.wait_ready("worker");

    sandbox.apply_stack("worker", with(dependent("api:2", &on_api), &json!({"replicas": 3})));
    wait_blocked(&sandbox, "worker", "has the image api:1, not api:2");
    sandbox.kill_operator();
    sandbox.delete::<Service>("worker");
    sandbox.start_operator();
    sandbox.wait_for::<Service>("worker", "be repaired", |_| true);
    let waiting = sandbox.get::<Deployment>("worker").unwrap();
    assert_eq!((waiting.spec.replicas, main_container(&waiting).image.as_deref()), (Some(3), Some("api:1")));
    assert!(sandbox.kubectl(&["appstack", "status", "worker"]).ok().stdout.contains(r#"waiting for stack "api""#));

    sandbox.apply_stack("api", with(web(), &json!({"image": "api:2"})));
    sandbox.wait_ready("worker");
}

#[test]
fn a_label_stands_for_the_version_and_a_rollback_does_not_cascade() {
    let sandbox = running(web());
    let label =
        |name, version| sandbox.patch::<AppStack>(name, "ci", json!({"metadata": {"labels": {"version": version}}}));
    let on_api = json!({"name": "api", "matchLabel": "version"});
    sandbox.apply_stack("worker", dependent("worker:1", &on_api));
    label("worker", "1");
    wait_blocked(&sandbox, "worker", "does not have the label version=1");
    label("api", "1");
    sandbox.wait_ready("worker");

    sandbox.apply_stack("api", with(web(), &json!({"image": "api:crash"})));
    sandbox.wait_reason("api", Reason::RolledBack);
    sandbox.settle();
    assert!(sandbox.get::<AppStack>("worker").unwrap().is(ConditionType::Ready));
    sandbox.apply_stack("worker", dependent("worker:2", &on_api));
    wait_blocked(&sandbox, "worker", "is not Ready (RolledBack)");
}

#[test]
fn a_cycle_is_reported_as_one_until_it_is_broken() {
    let sandbox = Sandbox::new();
    for (name, next) in [("a", "b"), ("b", "c"), ("c", "a")] {
        sandbox.apply_stack(name, dependent("api:1", &json!({"name": next})));
    }
    for (name, cycle) in [("a", "a -> b -> c -> a"), ("b", "b -> c -> a -> b"), ("c", "c -> a -> b -> c")] {
        assert!(wait_blocked(&sandbox, name, cycle).is(ConditionType::Stalled));
    }

    sandbox.apply_stack("c", web());
    sandbox.wait_ready("a");
}

#[test]
fn going_back_to_a_revision_that_served_waits_for_nothing() {
    let (sandbox, on_api) = (running(web()), json!({"name": "api", "sameImage": true}));
    for image in ["api:1", "api:2"] {
        sandbox.apply_stack("api", with(web(), &json!({"image": image})));
        sandbox.apply_stack("worker", dependent(image, &on_api));
        sandbox.wait_ready("worker");
    }
    sandbox.apply_stack("api", with(web(), &json!({"image": "api:crash"})));
    sandbox.wait_reason("api", Reason::RolledBack);

    sandbox.kubectl(&["appstack", "undo", "worker", "--wait", "--timeout=60s"]).ok();

    assert_eq!(sandbox.wait_ready("worker").status.unwrap().revision.unwrap().image, "api:1");
}

#[test]
fn a_dependent_that_is_applied_just_before_its_dependency_waits_for_that_ones_migration() {
    let (sandbox, on_api) = (running(web()), json!({"name": "api"}));
    sandbox.apply_stack("worker", dependent("worker:1", &on_api));
    sandbox.wait_ready("worker");

    sandbox.apply_stack("worker", dependent("worker:2", &on_api));
    sandbox.wait_for("worker", "be seen", |stack: &AppStack| stack.current_condition(ConditionType::Ready).is_some());
    sandbox.apply_stack("api", with(web(), &json!({"preDeploy": [{"name": "migrate", "image": "schema:manual"}]})));
    wait_blocked(&sandbox, "worker", "is not Ready (PreDeployRunning)");
    assert_eq!(main_container(&sandbox.get("worker").unwrap()).image.as_deref(), Some("worker:1"));
}
