//! Exact weights, blue-green and previews, through Traefik.

use std::collections::BTreeSet;
use std::time::Instant;

use appstack::status::Reason;
use appstack_tests::{Tally, Traefik, eventually};
use http::{HeaderMap, HeaderName};

use super::*;
use crate::routes::behind_traefik;
use crate::{assert_none_failed, report, report_time};

pub const HOST: &str = "shop.example";
pub const STEPS: [i32; 4] = [1, 10, 50, 100];
/// It exits the moment that it is told to. Each release has a script of its own.
const SITE: &str = "trap exit TERM; cd /tmp; echo \"<script src=/$RELEASE.js>\" >index.html; echo >$RELEASE.js; httpd -f -p 8080 & wait";
const OLD: &str = "<script src=/1.js>";
const NEW: &str = "<script src=/2.js>";

/// Each step waits for approval.
pub fn site(number: u8, percents: &[i32], edit: &Value) -> Value {
    let steps: Value = percents.iter().map(|it| json!({"percent": it, "seconds": 0, "approve": true})).collect();
    let mut spec = json!({
        "image": "localhost/demo:1", "command": ["sh", "-c", SITE], "port": 8080, "replicas": 3,
        "env": [{"name": "RELEASE", "value": number.to_string()}],
        "httpRoute": {"parentRefs": [{"name": Traefik::GATEWAY}], "hostnames": [HOST]},
        "rollout": {"canary": {"steps": steps}},
    });
    json_patch::merge(&mut spec, edit);
    spec
}

#[track_caller]
pub fn wait_in_step(sandbox: &Sandbox, percent: i32) {
    wait_until(sandbox, &format!("the step of {percent}%"), |stack| {
        stack
            .status
            .iter()
            .flat_map(|it| &it.canary)
            .any(|it| (it.percent, it.wanted_percent) == (percent, Some(percent)))
            && stack
                .current_condition(ConditionType::Ready)
                .is_some_and(|it| it.reason == Reason::WaitingForApproval.as_str())
    });
}

pub fn steer(sandbox: &Sandbox, verb: &str) {
    sandbox.kubectl(&["appstack", verb, "web"]).ok();
}

fn by_canary(tally: &Tally) -> usize {
    tally.assert_none_failed();
    tally.bodies.get(NEW).copied().unwrap_or(0)
}

#[test]
fn each_step_gets_its_share_of_the_requests_and_the_release_fails_none() {
    let (sandbox, traefik) = behind_traefik(site(1, &STEPS, &json!({})));
    let (mut traffic, by_service) = (traefik.traffic(HOST), sandbox.light_traffic("web"));
    sandbox.apply_stack("web", site(2, &STEPS, &json!({})));

    for percent in STEPS {
        wait_in_step(&sandbox, percent);
        // Traefik takes the backends in turn, so other requests would take some of the canary's turns.
        assert_none_failed(&format!("on the way to {percent}%"), &traffic.stop());
        let (got, due) =
            (by_canary(&traefik.load(HOST, &HeaderMap::new(), 1000)), usize::try_from(percent).unwrap() * 10);
        report(&format!("at {percent}%, the canary answered {got} of 1000 requests"));
        assert!(got.abs_diff(due) <= due / 10);
        traffic = traefik.traffic(HOST);
        steer(&sandbox, "promote");
    }

    assert!(wait_for_verdict(&sandbox).is(ConditionType::Ready));
    wait_until_no_trace(&sandbox);
    assert_none_failed("from 100% to the end", &traffic.stop());
    assert_none_failed("the whole release, by the Service", &by_service.stop());
}

#[test]
fn an_abort_at_any_step_fails_no_request() {
    let (sandbox, traefik) = behind_traefik(site(1, &STEPS, &json!({})));
    let (traffic, before) = (traefik.traffic_every(Duration::from_millis(50), HOST), main_pods(&sandbox));
    for (number, percent) in (2..).zip(STEPS) {
        sandbox.apply_stack("web", site(number, &[percent], &json!({})));
        wait_in_step(&sandbox, percent);
        steer(&sandbox, "abort");
        wait_until_no_trace(&sandbox);
    }
    assert_none_failed("an abort at each step", &traffic.stop());
    assert_eq!(main_pods(&sandbox), before);
}

/// Aborts one release at 100 percent, and promotes the next. Returns how long users took to be back after the abort.
fn blue_green(way: &str, edit: &Value) -> Duration {
    let (sandbox, traefik) = behind_traefik(site(1, &[100], edit));
    let is_public = way != "a Service";
    let page = || if is_public { traefik.wait_for_answer(HOST) } else { sandbox.wait_for_answer("web") };
    let traffic = if is_public { traefik.traffic(HOST) } else { sandbox.light_traffic("web") };
    sandbox.apply_stack("web", site(2, &[100], edit));
    wait_in_step(&sandbox, 100);
    assert!((0..20).all(|_| page() == NEW));
    if is_public {
        let visitors = traefik.load_with_scripts(HOST, 200);
        visitors.assert_none_failed();
    }

    let (pods, before, asked) = (sandbox.record::<Pod>(), sandbox.list::<Pod>().len(), Instant::now());
    steer(&sandbox, "abort");
    eventually("users to be back", || (0..6).all(|_| page() == OLD).then_some(()));
    let took = asked.elapsed();
    wait_until_no_trace(&sandbox);
    assert_eq!(pods.versions().iter().map(ResourceExt::name_any).collect::<BTreeSet<_>>().len(), before);

    steer(&sandbox, "retry");
    wait_in_step(&sandbox, 100);
    let after_the_switch = if is_public { traefik.traffic(HOST) } else { sandbox.light_traffic("web") };
    steer(&sandbox, "promote");
    assert!(wait_for_verdict(&sandbox).is(ConditionType::Ready));
    wait_until_no_trace(&sandbox);
    assert_eq!(after_the_switch.stop().bodies.into_keys().collect::<Vec<_>>(), [NEW]);
    assert_none_failed(&format!("blue-green with {way}"), &traffic.stop());
    took
}

fn with_ingress() -> Value {
    json!({"httpRoute": null, "ingress": {"hosts": [HOST]}})
}

#[test]
fn blue_green_needs_only_a_service() {
    blue_green("a Service", &json!({"httpRoute": null}));
}

#[test]
fn blue_green_works_with_an_ingress() {
    blue_green("an Ingress", &with_ingress());
}

#[test]
#[ignore = "it is timed, so it needs the machine to itself; run: make traffic"]
fn an_abort_at_100_has_users_back_at_once() {
    for (way, edit) in
        [("a Service", json!({"httpRoute": null})), ("an Ingress", with_ingress()), ("a route", json!({}))]
    {
        report_time(Duration::from_secs(3), blue_green(way, &edit), &format!("back on the old pods, with {way}"));
    }
}

#[test]
fn only_the_preview_reaches_a_canary_at_0_and_a_cookie_keeps_a_visitor_on_one_side() {
    let preview = json!({"hostnames": ["next.example"], "header": {"name": "X-Next", "value": "yes"}});
    let edit = json!({"rollout": {"canary": {"sticky": true, "preview": preview}}});
    let (sandbox, traefik) = behind_traefik(site(1, &[0, 50], &edit));
    let traffic = traefik.traffic(HOST);
    sandbox.apply_stack("web", site(2, &[0, 50], &edit));
    let header = |value: &str| HeaderMap::from_iter([(HeaderName::from_static("x-next"), value.try_into().unwrap())]);

    wait_in_step(&sandbox, 0);
    for (host, value, to_canary) in [("next.example", "no", 100), (HOST, "yes", 100), (HOST, "yes!", 0)] {
        assert_eq!(by_canary(&traefik.load(host, &header(value), 100)), to_canary, "{host} with {value}");
    }
    assert_eq!(traffic.stop().bodies.into_keys().collect::<Vec<_>>(), [OLD]);

    steer(&sandbox, "promote");
    wait_in_step(&sandbox, 50);
    let visitors = traefik.load_with_scripts(HOST, 200);
    report(&format!("with sticky, {} of {} scripts failed: {:?}", visitors.failed, visitors.sent, visitors.bodies));
    visitors.assert_none_failed();
    assert!(visitors.bodies.len() == 2 && visitors.bodies.values().all(|count| *count >= 90));
    assert_eq!(by_canary(&traefik.load(HOST, &header("yes"), 100)), 100);
}

#[test]
fn a_canary_with_all_the_traffic_is_compared_with_the_old_pods_before_it_is_blamed() {
    let blue_green = |number, fails: &str| {
        let mut spec = release(number, &json!({"FAILS": fails}), &json!([error_rate()]));
        spec["rollout"]["canary"]["steps"] = json!([{"percent": 100, "seconds": 120}]);
        spec
    };
    let sandbox = Sandbox::new();
    start(&sandbox, blue_green(1, "0"));
    let (_traffic, services) = (sandbox.traffic_every(Duration::from_millis(100), "web"), sandbox.record::<Service>());

    sandbox.apply_stack("web", blue_green(2, "40"));

    let failure = wait_for_verdict(&sandbox).status.unwrap().last_failure.unwrap();
    assert_eq!(failure.reason, Reason::CheckFailed.as_str());
    let of_web = services.versions().into_iter().filter(|service| service.name_any() == "web");
    let mut holds: Vec<_> = of_web.map(|it| it.annotations().get(keys::HELD_BY).cloned().unwrap_or_default()).collect();
    holds.dedup();
    assert_eq!(holds[..4], ["", keys::REVISION, keys::CANARY, ""]);
}
