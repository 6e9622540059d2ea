//! What the operator's watches last saw never decides a release's fate.

use appstack::AppStack;
use appstack::status::{ConditionType, Reason};
use appstack_tests::chaos::Rig;
use appstack_tests::eventually;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

const WORKLOAD: &[&str] = &["pods", "deployments", "jobs"];

fn only_pod(rig: &Rig) -> String {
    eventually("a pod", || Some(rig.list::<Pod>().first()?.name_any()))
}

fn container(state: &Value, restarts: i32) -> Value {
    let mut status = json!({"name": "api", "image": "a", "imageID": "", "ready": false, "restartCount": restarts});
    json_patch::merge(&mut status, state);
    json!({"startTime": format!("{:.0}", Timestamp::now()), "containerStatuses": [status]})
}

/// Changing a limit makes a verdict due at once, as the passing of time would.
fn set_limit(rig: &Rig, limit: &Value) -> AppStack {
    rig.patch::<AppStack>("api", "test", json!({"spec": {"rollout": limit}}));
    rig.wait_for("api", "be seen", |stack: &AppStack| stack.current_condition(ConditionType::Ready).is_some())
}

#[test]
fn a_pod_that_recovered_unseen_fails_no_release() {
    let rig = Rig::new();
    rig.apply_stack("api", json!({"image": "api:manual", "port": 8080}));
    let pod = only_pod(&rig);
    rig.set_pod_status(
        &pod,
        container(&json!({"state": {"waiting": {"reason": "ErrImagePull", "message": "timeout"}}}), 0),
    );
    let seen = rig.wait_for("api", "see the error", |stack: &AppStack| stack.is(ConditionType::Degraded));
    rig.proxy.freeze(WORKLOAD);
    rig.make_ready(&pod);
    let seen_at = seen.condition(ConditionType::Degraded).unwrap().last_transition_time.0;
    eventually("the error to be older than the limit", || {
        (Timestamp::now().duration_since(seen_at).as_secs() > 2).then_some(())
    });

    let stack = set_limit(&rig, &json!({"failAfterSeconds": 1}));

    assert_eq!(stack.status.unwrap().last_failure, None);
    rig.proxy.freeze(&[]);
    assert_eq!(rig.wait_ready("api").status.unwrap().last_failure, None);
}

#[test]
fn a_pod_that_crashed_unseen_makes_no_release_stable() {
    let rig = Rig::new();
    rig.apply_stack("api", json!({"image": "api:manual", "port": 8080}));
    let pod = only_pod(&rig);
    rig.make_ready(&pod);
    rig.wait_ready("api");
    rig.settle();
    rig.proxy.freeze(WORKLOAD);
    let exit = json!({"terminated": {"exitCode": 1, "finishedAt": format!("{:.0}", Timestamp::now())}});
    rig.set_pod_status(
        &pod,
        container(
            &json!({"lastState": exit, "state": {"running": null, "waiting": {"reason": "CrashLoopBackOff"}}}),
            2,
        ),
    );

    set_limit(&rig, &json!({"stabilizationSeconds": 0}));

    assert!(!rig.wait_reason("api", Reason::RolloutFailed).status.unwrap().revision.unwrap().stable);
}
