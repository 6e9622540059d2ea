//! Ingresses and routes, with Traefik as their controller.

use appstack::status::{ConditionType, Reason};
use appstack::{AppStack, keys};
use appstack_tests::{Sandbox, Tally, Traefik, eventually};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::api::networking::v1::Ingress;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::{assert_none_failed, demo};

const HOST: &str = "shop.example";
const RELEASES: usize = 3;
/// Listens after a second, and exits the moment that it is told to.
const SLOW_STARTER: &str = "trap exit TERM; echo $RELEASE >/tmp/index.html; sleep 1; httpd -f -p 8080 -h /tmp & wait";

/// With no class, so the cluster fills in its default.
fn ingress(hosts: &[&str]) -> Value {
    json!({"ingress": {"hosts": hosts}})
}

fn route(hosts: &[&str]) -> Value {
    json!({"httpRoute": {"parentRefs": [{"name": Traefik::GATEWAY}], "hostnames": hosts}})
}

fn with(mut spec: Value, edit: &Value) -> Value {
    json_patch::merge(&mut spec, edit);
    spec
}

fn release(number: usize, exposure: &Value) -> Value {
    let env = json!([{"name": "RELEASE", "value": format!("release {number}")}]);
    with(with(demo(1), &json!({"command": ["sh", "-c", SLOW_STARTER], "env": env})), exposure)
}

/// A sandbox with its own Traefik, whose stack `web` is Ready.
pub fn behind_traefik(spec: Value) -> (Sandbox, Traefik) {
    let sandbox = Sandbox::new();
    let traefik = Traefik::start(&sandbox);
    sandbox.apply_stack("web", spec);
    sandbox.wait_ready("web");
    (sandbox, traefik)
}

/// A stopping pod can drop requests as well as a starting one.
#[track_caller]
fn wait_until_only_two_pods_are_left(sandbox: &Sandbox) {
    let is_running = |pod: &&Pod| pod.labels().contains_key(keys::STACK);
    eventually("the other pods to go", || (sandbox.list::<Pod>().iter().filter(is_running).count() == 2).then_some(()));
}

#[track_caller]
fn wait_until_unrouted(traefik: &Traefik, host: &str) {
    eventually(&format!("Traefik to forget {host}"), || {
        traefik.get(host, "/").err().filter(|error| error.to_string().contains("404"))
    });
}

/// Waits until the stack is not Ready, and gives the Gateway's reason for it.
#[track_caller]
fn wait_rejected(sandbox: &Sandbox, gateways_reason: &str) {
    sandbox.wait_for("web", &format!("report {gateways_reason}"), |stack: &AppStack| {
        stack.current_condition(ConditionType::Ready).is_some_and(|ready| {
            ready.status == "False" && ready.reason == "RouteRejected" && ready.message.contains(gateways_reason)
        })
    });
}

fn releases_a_rollback_and_new_hosts_fail_no_request(kind: &str, exposure: fn(&[&str]) -> Value) {
    let (before, after) = (exposure(&[HOST, "old.example"]), exposure(&["new.example", HOST]));
    let (sandbox, traefik) = behind_traefik(release(0, &before));
    assert_eq!(traefik.wait_for_answer("old.example"), "release 0");
    let traffic = traefik.traffic(HOST);

    for number in 1..=RELEASES {
        sandbox.apply_stack("web", release(number, &before));
        sandbox.wait_ready("web");
        wait_until_only_two_pods_are_left(&sandbox);
        assert_eq!(traefik.wait_for_answer(HOST), format!("release {number}"));
    }

    sandbox.apply_stack("web", with(release(RELEASES, &before), &json!({"command": ["false"]})));
    sandbox.wait_reason("web", Reason::RolledBack);
    wait_until_only_two_pods_are_left(&sandbox);

    sandbox.apply_stack("web", release(RELEASES, &after));
    sandbox.wait_ready("web");
    assert_eq!(traefik.wait_for_answer("new.example"), format!("release {RELEASES}"));
    wait_until_unrouted(&traefik, "old.example");

    let tally = traffic.stop();
    assert_none_failed(&format!("{RELEASES} releases, a rollback and new hosts, by {kind}"), &tally);
    assert_eq!(tally.bodies.len(), 1 + RELEASES, "every release should have answered: {tally:#?}");
}

#[test]
fn by_an_ingress_of_the_default_class_releases_a_rollback_and_new_hosts_fail_no_request() {
    releases_a_rollback_and_new_hosts_fail_no_request("Ingress", ingress);
}

#[test]
fn by_a_route_releases_a_rollback_and_new_hosts_fail_no_request() {
    releases_a_rollback_and_new_hosts_fail_no_request("HTTPRoute", route);
}

#[test]
fn a_stack_is_not_ready_while_its_gateway_rejects_its_route() {
    let good = with(demo(1), &route(&[HOST]));
    let (sandbox, traefik) = behind_traefik(good.clone());
    let no_such_listener = json!({"parentRefs": [{"name": Traefik::GATEWAY, "sectionName": "missing"}]});

    for (mistake, gateways_reason) in
        [(json!({"hostnames": ["shop.invalid"]}), "NoMatchingListenerHostname"), (no_such_listener, "NoMatchingParent")]
    {
        sandbox.apply_stack("web", with(good.clone(), &json!({"httpRoute": mistake})));
        wait_rejected(&sandbox, gateways_reason);
        wait_until_unrouted(&traefik, HOST);

        sandbox.apply_stack("web", good.clone());
        sandbox.wait_ready("web");
        assert_eq!(traefik.wait_for_answer(HOST), "version 1");
    }
}

/// Each of the two has a host to itself as well, which shows when Traefik has caught up.
fn swap_for_a_route(detour: impl FnOnce(&Sandbox)) -> Tally {
    let (sandbox, traefik) = behind_traefik(with(demo(1), &ingress(&[HOST, "ingress.example"])));
    let traffic = traefik.traffic(HOST);
    detour(&sandbox);

    sandbox.apply_stack("web", with(demo(1), &route(&[HOST, "route.example"])));

    sandbox.wait_ready("web");
    sandbox.wait_until_gone::<Ingress>("web");
    wait_until_unrouted(&traefik, "ingress.example");
    assert_eq!(traefik.wait_for_answer("route.example"), "version 1");
    traffic.stop()
}

#[test]
fn swapping_an_ingress_for_a_route_fails_no_request() {
    assert_none_failed("an Ingress swapped for a route", &swap_for_a_route(|_| ()));
}

/// Traefik accepts the mended route at once, but may put off serving it, since it has just applied another change.
#[test]
fn an_ingress_serves_until_the_rejected_route_that_replaces_it_is_mended() {
    let tally = swap_for_a_route(|sandbox| {
        sandbox.apply_stack("web", with(demo(1), &route(&["shop.invalid"])));
        wait_rejected(sandbox, "NoMatchingListenerHostname");
        assert!(sandbox.get::<Ingress>("web").is_some());
    });

    assert_none_failed("an Ingress swapped for a route that is rejected at first", &tally);
}
