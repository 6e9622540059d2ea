//! A restore from backup, with the operator running.

use appstack::status::Reason;
use appstack_tests::chaos::backup;

use super::*;

/// Of a stack whose second release was aborted.
fn backup_of(spec: &Value) -> Vec<Value> {
    let sandbox = stable(spec.clone());
    sandbox.apply_stack("api", with(spec.clone(), &json!({"image": "api:2"})));
    sandbox.wait_ready("api");
    sandbox.kubectl(&["appstack", "abort", "api", "--reason=corrupts orders"]).ok();
    sandbox.wait_for("api", "go back", |it: &Deployment| main_container(it).image.as_deref() == Some("api:1"));
    backup::take(&sandbox)
}

fn restore(sandbox: &Sandbox, objects: &[Value], kind: &str) {
    for object in objects.iter().filter(|object| object["kind"] == kind) {
        backup::restore(sandbox, [object]);
        sandbox.settle();
    }
}

#[test]
fn in_veleros_order_an_aborted_release_stays_undone() {
    let (with_service, alone) = (web(), json!({"image": "api:1", "rollout": {"zeroDowntime": false}}));
    for (spec, labels) in [(with_service, json!({})), (alone, json!({"velero.io/restore-name": "shop"}))] {
        let label = |object| with(object, &json!({"metadata": {"labels": labels}}));
        let objects: Vec<_> = backup_of(&spec).into_iter().map(label).collect();
        let sandbox = Sandbox::new();
        let deployments = sandbox.record::<Deployment>();

        for kind in ["Service", "AppStack", "ControllerRevision"] {
            restore(&sandbox, &objects, kind);
        }
        sandbox.wait_reason("api", Reason::WaitingForRestore);
        restore(&sandbox, &objects, "Deployment");

        let failure = sandbox.wait_reason("api", Reason::RolledBack).status.unwrap().last_failure.unwrap();
        assert!(failure.message.contains("corrupts orders"), "{failure:?}");
        assert!(deployments.versions().iter().all(|it| main_container(it).image.as_deref() != Some("api:2")));
    }
}

#[test]
fn the_wait_for_what_never_comes_ends() {
    let objects = backup::take(&running(with(web(), &json!({"rollout": {"progressDeadlineSeconds": 60}}))));
    let sandbox = Sandbox::new();
    restore(&sandbox, &objects, "Service");
    restore(&sandbox, &objects, "AppStack");
    sandbox.wait_reason("api", Reason::WaitingForRestore);
    sandbox.patch::<AppStack>("api", "test", json!({"spec": {"rollout": {"progressDeadlineSeconds": 10}}}));
    sandbox.wait_ready("api");
}
