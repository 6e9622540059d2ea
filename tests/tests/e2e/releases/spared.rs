//! Trouble that is not the release's fault rolls nothing back.

use appstack::release::{Phase, Revision};
use k8s_openapi::api::apps::v1::ControllerRevision;

use super::*;

const SERVE_ON: &str = "httpd -p 8080 -h /www; sleep 9999 & wait";

/// A sandbox in which revision 2 has been applied over a working revision 1.
fn releasing(spec: Value) -> Sandbox {
    let sandbox = serving(demo(1));
    sandbox.apply_stack("web", spec);
    sandbox
}

/// Waits out the stabilization window, after which nothing can fail the release.
#[track_caller]
fn assert_becomes_stable(sandbox: &Sandbox) {
    let phase = eventually_within(LONGEST_RELEASE, "revision 2 to be judged", || {
        let stored =
            sandbox.list::<ControllerRevision>().into_iter().find(|revision| json!(revision)["revision"] == 2)?;
        let phase = Revision::read(&serde_json::from_value(json!(stored)).unwrap())?.record.progress.phase;
        matches!(phase, Phase::Stable | Phase::Failed).then_some(phase)
    });
    assert_eq!((phase, sandbox.get::<AppStack>("web").unwrap().status.unwrap().last_failure), (Phase::Stable, None));
}

fn one_replica(mut spec: Value) -> Value {
    spec["replicas"] = json!(1);
    spec
}

#[test]
fn a_start_that_takes_longer_than_a_pull_error_is_given() {
    let sandbox = releasing(one_replica(scripted(&format!("sleep 55; {SERVE_ON}"))));
    let traffic = sandbox.light_traffic("web");
    assert_becomes_stable(&sandbox);
    traffic.stop().assert_none_failed();
}

#[test]
fn a_single_restart() {
    let sandbox = releasing(scripted(&format!("[ -e /state/once ] || {{ touch /state/once; exit 1; }}; {SERVE_ON}")));
    let traffic = sandbox.light_traffic("web");
    assert_becomes_stable(&sandbox);
    traffic.stop().assert_none_failed();
    assert!(pods(&sandbox).iter().all(|(_, restarts)| *restarts == 1));
}

#[test]
fn an_evicted_pod() {
    let sandbox = releasing(demo(2));
    sandbox.wait_ready("web");
    let (traffic, (victim, _)) = (sandbox.light_traffic("web"), pods(&sandbox).remove(0));
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": victim}});
    let url = format!("/api/v1/namespaces/{}/pods/{victim}/eviction", sandbox.namespace());
    sandbox.kubectl_with_input(&["create", "--raw", &url, "-f", "-"], &eviction.to_string()).ok();
    assert_becomes_stable(&sandbox);
    traffic.stop().assert_none_failed();
    assert_eq!(sandbox.get::<Pod>(&victim), None);
}

#[test]
fn a_scale_up_that_cannot_be_scheduled() {
    let alone = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"alone": "yes"}}});
    let mut spec = one_replica(demo(2));
    spec["pod"] = json!({
        "labels": {"alone": "yes"},
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [alone]}},
    });
    let sandbox = releasing(spec);
    sandbox.wait_ready("web");
    let traffic = sandbox.light_traffic("web");
    sandbox.kubectl(&["scale", "appstack/web", "--replicas=3"]).ok();
    assert_becomes_stable(&sandbox);
    traffic.stop().assert_none_failed();
    assert_eq!(
        sandbox.get::<AppStack>("web").unwrap().condition(ConditionType::Degraded).unwrap().reason,
        "Unschedulable"
    );
}

#[test]
fn a_crash_loop_after_the_window() {
    let sandbox =
        releasing(one_replica(scripted(&format!("{SERVE}; until [ -e /state/crash ]; do sleep 1; done; exit 6"))));
    assert_becomes_stable(&sandbox);
    sandbox.kubectl(&["exec", &pods(&sandbox)[0].0, "--", "touch", "/state/crash"]).ok();
    let stack = sandbox.wait_for("web", "report the crash loop", |stack: &AppStack| {
        stack
            .condition(ConditionType::Degraded)
            .is_some_and(|degraded| degraded.message.contains("code 6 (2 restarts)"))
    });
    sandbox.settle();
    assert_becomes_stable(&sandbox);
    assert_eq!(stack.status.unwrap().revision.unwrap().number, 2);
}
