//! A release drops no request with no tuning, where a plain Deployment's would.

use appstack_tests::{Sandbox, Tally, eventually, http_get};
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};

use crate::report;

const REPLICAS: usize = 3;
const RELEASES: usize = 3;
/// Listens after a second, and exits the moment that it is told to.
const SLOW_STARTER: &str = "trap exit TERM; echo $RELEASE >/tmp/index.html; sleep 1; httpd -f -p 8080 -h /tmp & wait";

fn release(number: usize, rollout: &Value) -> Value {
    json!({
        "image": format!("localhost/demo:{}", number % 2 + 1),
        "command": ["sh", "-c", SLOW_STARTER],
        "env": [{"name": "RELEASE", "value": format!("release {number}")}],
        "port": 8080,
        "replicas": REPLICAS,
        "rollout": rollout,
    })
}

/// Each release runs until the last old pod is gone, since a stopping pod can drop requests as well as a starting one.
fn requests_during_releases(rollout: &Value) -> Tally {
    let sandbox = Sandbox::new();
    sandbox.apply_stack("web", release(0, rollout));
    sandbox.wait_ready("web");
    // With no probe, Ready does not mean listening, and only what the releases lose is to be counted.
    for pod in sandbox.list::<Pod>() {
        let address = format!("{}:8080", pod.status.unwrap().pod_ip.unwrap()).parse().unwrap();
        eventually("the pod to listen", || http_get(address, "/").ok());
    }
    let traffic = sandbox.traffic("web");

    for number in 1..=RELEASES {
        sandbox.apply_stack("web", release(number, rollout));
        sandbox.wait_ready("web");
        eventually("the old pods to go", || (sandbox.list::<Pod>().len() == REPLICAS).then_some(()));
        assert_eq!(sandbox.wait_for_answer("web"), format!("release {number}"));
    }

    let tally = traffic.stop();
    report(&format!("{RELEASES} releases with rollout {rollout}: {tally}"));
    tally
}

#[test]
fn three_releases_of_a_slow_starter_drop_none_of_1000_requests() {
    let tally = requests_during_releases(&json!({}));

    tally.assert_none_failed();
    assert!(tally.sent >= 1000, "{tally:#?}");
    assert_eq!(tally.bodies.len(), 1 + RELEASES, "every release should have answered: {tally:#?}");
}

#[test]
fn without_zero_downtime_the_same_releases_drop_some() {
    let tally = requests_during_releases(&json!({"zeroDowntime": false}));

    assert!(tally.failed > 0 && tally.failed < tally.sent, "{tally:#?}");
}
