//! What leads traffic to the pods moves with them, and one child's trouble holds up no other.

use appstack::status::Reason;
use k8s_openapi::api::{core::v1::Service, discovery::v1::EndpointSlice, networking::v1::Ingress};

use super::*;

fn versioned(image: &str, version: &str, port: u16) -> Value {
    let labels = json!({"version": version});
    let service = json!({"selector": labels, "ports": [{"port": 80, "targetPort": port}]});
    with(web(), &json!({"image": image, "port": port, "pod": {"labels": labels}, "service": service}))
}

/// The port of each ready endpoint.
fn endpoints(sandbox: &Sandbox) -> Vec<i64> {
    let slices = sandbox.list::<EndpointSlice>().into_iter().map(|slice| json!(slice));
    let of_slice = |slice: Value| {
        let ready = slice["endpoints"].as_array().into_iter().flatten().filter(|it| it["conditions"]["ready"] == true);
        ready.filter_map(|_| slice["ports"][0]["port"].as_i64()).collect::<Vec<_>>()
    };
    slices.flat_map(of_slice).collect()
}

#[test]
fn the_selector_and_the_target_go_forward_and_back_with_the_pods() {
    let sandbox = running(versioned("api:1", "1", 8080));
    let services = sandbox.record::<Service>();
    let wiring = |service: &Service| {
        let spec = json!(service.spec);
        (spec["selector"].clone(), spec["ports"][0]["targetPort"].clone())
    };
    let wait_for = |expected: &(Value, Value)| drop(sandbox.wait_for("api", "be wired", |it| wiring(it) == *expected));
    let [first, second] = [("1", 8080), ("2", 9090)].map(|(version, port)| (json!({"version": version}), json!(port)));
    let both = (json!({"apps.htunn.io/stack": "api"}), json!("http"));

    sandbox.apply_stack("api", versioned("api:crash", "2", 9090));
    sandbox.wait_reason("api", Reason::RolledBack);
    wait_for(&first);
    eventually("both pods to be endpoints", || (endpoints(&sandbox) == [8080; 2]).then_some(()));

    sandbox.apply_stack("api", versioned("api:2", "2", 9090));
    wait_for(&second);
    sandbox.wait_ready("api");
    sandbox.kubectl(&["appstack", "undo", "api", "--wait"]).ok();
    wait_for(&first);

    let mut way: Vec<_> = services.versions().iter().map(wiring).collect();
    way.dedup();
    assert_eq!(Vec::from_iter(&way), [&first, &both, &first, &both, &second, &both, &first]);
}

#[test]
fn an_ingress_stays_until_the_route_that_replaces_it_exists() {
    let sandbox = running(with(web(), &json!({"ingress": {"hosts": ["a.example"]}})));
    // Another test may have installed the Gateway API, so the route is refused here as well.
    refuse(&sandbox, "gateway.networking.k8s.io", "httproutes");

    sandbox.apply_stack("api", with(web(), &json!({"httpRoute": {"parentRefs": [{"name": "edge"}]}})));

    sandbox.wait_for("api", "say why there is no route", |stack: &AppStack| {
        stack.current_condition(ConditionType::Ready).is_some_and(|ready| ready.message.contains("HTTPRoute"))
    });
    assert_eq!(writes_to(&sandbox, "ingresses"), ["create"]);
    assert!(sandbox.get::<Ingress>("api").is_some());
}

#[test]
fn a_refused_deployment_holds_up_no_repair_and_fails_its_release_at_the_deadline() {
    let sandbox = running(web());
    let serving = pods(&sandbox);
    refuse(&sandbox, "apps", "deployments");
    let trial = ["annotate", "deployment/api", "a=b", "--dry-run=server"];
    eventually("the policy to be in effect", || (sandbox.kubectl(&trial).code != 0).then_some(()));

    sandbox.apply_stack("api", with(web(), &json!({"image": "api:2"})));
    sandbox.wait_reason("api", Reason::ChildRefused);
    sandbox.delete::<Service>("api");
    sandbox.wait_for::<Service>("api", "be repaired", |_| true);
    assert_eq!(sandbox.get::<AppStack>("api").unwrap().status.unwrap().last_failure, None);

    sandbox.patch::<AppStack>("api", "test", json!({"spec": {"rollout": {"progressDeadlineSeconds": 1}}}));
    let failure = sandbox.wait_reason("api", Reason::RolledBack).status.unwrap().last_failure.unwrap();
    assert!(failure.reason == "ProgressDeadlineExceeded" && failure.message.contains("frozen"), "{failure:?}");
    assert_eq!(pods(&sandbox), serving);
}

#[test]
fn the_derived_probe_follows_a_port_that_only_the_service_names() {
    let spec =
        |target: u16| with(web(), &json!({"port": null, "service": {"ports": [{"port": 80, "targetPort": target}]}}));
    let sandbox = Sandbox::new();
    for target in [8080, 9090] {
        sandbox.apply_stack("api", spec(target));
        sandbox.wait_ready("api");
        let probe = json!(main_container(&sandbox.get("api").unwrap()).readiness_probe);
        assert_eq!(probe["tcpSocket"]["port"], target);
        eventually("both pods to be endpoints", || (endpoints(&sandbox) == [i64::from(target); 2]).then_some(()));
    }
}
