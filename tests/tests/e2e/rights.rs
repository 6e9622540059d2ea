//! The shipped roles are enough for the servers, and give them nothing of users' Secrets.

use appstack_tests::{SYSTEM_NAMESPACE, Sandbox};
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use serde_json::json;

use crate::{demo, servers};

/// Whether the account of `operator` or `webhook` may do this in the sandbox's namespace.
pub fn can(sandbox: &Sandbox, server: &str, verb: &str, resource: &str) -> bool {
    let account = format!("--as=system:serviceaccount:{SYSTEM_NAMESPACE}:appstack-{server}");
    let run = sandbox.kubectl(&["auth", "can-i", verb, resource, &account]);
    assert!(matches!(run.stdout.trim(), "yes" | "no"), "{run:?}");
    run.code == 0
}

#[test]
fn neither_server_can_touch_a_users_secrets() {
    let (sandbox, system) = (Sandbox::new(), Sandbox::system());

    for server in ["operator", "webhook"] {
        for verb in ["get", "list", "watch", "create", "update", "patch", "delete"] {
            assert!(!can(&sandbox, server, verb, "secrets/appstack-webhook-tls"), "the {server} can {verb} Secrets");
        }
        assert!(!can(&system, server, "list", "secrets"));
    }
    assert!(can(&system, "webhook", "get", "secrets/appstack-webhook-tls"));
    assert!(!can(&system, "operator", "get", "secrets/appstack-webhook-tls"));
}

#[test]
fn nothing_is_forbidden_while_each_kind_of_child_is_made_changed_and_removed() {
    let sandbox = Sandbox::new();
    for (version, max) in [(1, 3), (2, 4)] {
        let mut spec = demo(version);
        spec["autoscaling"] = json!({"enabled": true, "maxReplicas": max});
        sandbox.apply_stack("web", spec);
        sandbox.wait_for("web", "follow the stack", |hpa: &HorizontalPodAutoscaler| {
            json!(hpa)["spec"]["maxReplicas"] == max
        });
    }
    sandbox.apply_stack("web", json!({"image": "localhost/demo:2", "replicas": 0}));
    sandbox.wait_ready("web");
    sandbox.wait_until_gone::<HorizontalPodAutoscaler>("web");
    sandbox.settle();

    let requests = sandbox.operator_requests();
    for verb in ["create", "update", "delete"] {
        assert!(requests.iter().any(|request| request.verb == verb), "no {verb} in {requests:#?}");
    }
    assert!(requests.iter().all(|request| request.code != 403), "{requests:#?}");
    servers::assert_nothing_was_forbidden(&Sandbox::system());
}
