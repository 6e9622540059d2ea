//! Good releases get through, whatever else is wrong.

use appstack::status::{CanaryStatus, Reason};
use appstack_tests::{Exclusive, Traefik};

use super::*;
use crate::{assert_none_failed, demo, servers};

fn canary(stack: &AppStack) -> Option<&CanaryStatus> {
    stack.status.as_ref()?.canary.as_ref()
}

#[track_caller]
fn wait_for_step(sandbox: &Sandbox, step: i32) {
    wait_until(sandbox, "the step", |stack| canary(stack).is_some_and(|canary| canary.step == step));
}

/// Returns what it says.
#[track_caller]
fn wait_held(sandbox: &Sandbox, reason: Reason) -> String {
    let degraded = |stack: &AppStack| stack.current_condition(ConditionType::Degraded).cloned();
    let stack = wait_until(sandbox, "a hold", |stack| degraded(stack).is_some_and(|it| it.reason == reason.as_str()));
    degraded(&stack).unwrap().message
}

/// Returns its history.
#[track_caller]
fn wait_released(sandbox: &Sandbox) -> String {
    let status = wait_for_verdict(sandbox).status.unwrap();
    assert_eq!((status.last_failure, status.revision.unwrap().number), (None, 2));
    wait_until_no_trace(sandbox);
    sandbox.kubectl(&["appstack", "history", "web"]).ok().stdout
}

#[test]
fn a_good_release_fails_no_request_by_the_service_or_through_traefik() {
    let exposed = |number| {
        let mut spec = good(number, &json!([http_get(), error_rate()]));
        spec["ingress"] = json!({"hosts": ["shop.example"]});
        spec
    };
    let sandbox = Sandbox::new();
    let traefik = Traefik::start(&sandbox);
    start(&sandbox, exposed(1));
    let traffic = [("the Service", sandbox.light_traffic("web")), ("Traefik", traefik.traffic("shop.example"))];

    sandbox.apply_stack("web", exposed(2));
    let history = wait_released(&sandbox);

    assert!(history.contains("check home: Passing") && history.contains("check errors: Passing"), "{history}");
    for (way, tally) in traffic.map(|(way, traffic)| (way, traffic.stop())) {
        assert_none_failed(&format!("a good release with a canary, by {way}"), &tally);
    }
    assert_eq!(sandbox.wait_for_answer("web"), "release 2");
}

#[test]
fn a_dependency_that_is_down_for_both_sides_holds_the_canary_until_it_is_back() {
    let (sandbox, checks) = (Sandbox::new(), json!([http_get(), error_rate()]));
    let database = |replicas: i32| {
        let mut spec = demo(1);
        spec["replicas"] = json!(replicas);
        sandbox.apply_stack("db", spec);
        sandbox.wait_ready("db");
    };
    database(1);
    start(&sandbox, good(1, &checks));
    let traffic = sandbox.light_traffic("web");
    sandbox.apply_stack("web", good(2, &checks));
    wait_for_step(&sandbox, 1);

    database(0);
    assert!(wait_held(&sandbox, Reason::CheckInconclusive).contains("the serving pods do no better"));
    database(1);

    wait_until(&sandbox, "the hold to end", |stack| !stack.is(ConditionType::Degraded));
    assert_eq!(wait_for_verdict(&sandbox).status.unwrap().last_failure, None);
    assert!(traffic.stop().failed > 0);
}

#[test]
fn an_idle_app_is_released_on_time_and_said_not_to_have_been_judged() {
    let checks = json!([error_rate()]);
    let sandbox = serving(&checks);
    sandbox.apply_stack("web", good(2, &checks));
    let history = wait_released(&sandbox);
    assert!(history.contains("check errors: NoData, neither side has had users"), "{history}");
}

#[test]
fn a_blocked_check_holds_the_canary_until_it_is_mended_and_an_eviction_is_no_failure() {
    let asking = |port: &str| {
        let mut spec = good(2, &json!([{"name": "home", "httpGet": {"port": port}}]));
        let ports = json!([{"name": "http", "containerPort": 8080}, {"name": "closed", "containerPort": 8081}]);
        json_patch::merge(&mut spec, &json!({"port": null, "ports": ports}));
        spec
    };
    let sandbox = serving(&json!([]));
    let traffic = sandbox.light_traffic("web");
    sandbox.apply_stack("web", asking("closed"));
    assert!(wait_held(&sandbox, Reason::CheckUnavailable).contains("the connection is refused"));

    sandbox.apply_stack("web", asking("http"));
    wait_for_step(&sandbox, 1);
    let pod = sandbox.list::<Pod>().into_iter().find(|pod| pod.labels().contains_key(keys::CANARY)).unwrap().name_any();
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}).to_string();
    let path = format!("/api/v1/namespaces/{}/pods/{pod}/eviction", sandbox.namespace());
    sandbox.kubectl_with_input(&["create", "--raw", &path, "-f", "-"], &eviction).ok();

    wait_released(&sandbox);
    traffic.stop().assert_none_failed();
}

#[test]
fn an_operator_that_is_killed_at_each_stage_goes_on_where_it_was() {
    let (_exclusive, checks) = (Exclusive::to_interrupt(), json!([http_get()]));
    let (system, sandbox) = (Sandbox::system(), serving(&checks));
    let traffic = sandbox.light_traffic("web");
    let kill = || servers::signal(&system, &servers::leader(&system), "SIGKILL");

    sandbox.apply_stack("web", good(2, &checks));
    for step in [0, 1] {
        wait_for_step(&sandbox, step);
        kill();
    }
    wait_until(&sandbox, "the canary to pass", |stack| canary(stack).is_none());
    kill();

    wait_released(&sandbox);
    traffic.stop().assert_none_failed();
}
