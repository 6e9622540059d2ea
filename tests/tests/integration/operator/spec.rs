//! The optional children, and the names and metadata of all of them.

use appstack::status::Reason;
use k8s_openapi::api::{
    apps::v1::ReplicaSet, core::v1::Service, networking::v1::Ingress, policy::v1::PodDisruptionBudget,
};
use kube::ResourceExt;

use super::*;

#[test]
fn an_ingress_and_a_budget_are_made_repaired_and_pruned() {
    let ingress = json!({"className": "edge", "hosts": ["shop.example"], "tls": [{"hosts": ["shop.example"]}]});
    let sandbox = running(with(web(), &json!({"ingress": ingress, "disruptionBudget": {"maxUnavailable": 1}})));
    assert_eq!(sandbox.get::<AppStack>("api").unwrap().status.unwrap().urls, ["https://shop.example/"]);
    sandbox.wait_for("api", "guard both pods", |budget: &PodDisruptionBudget| {
        json!(budget)["status"]["expectedPods"] == 2
    });

    let original = sandbox.get::<Ingress>("api").unwrap();
    sandbox.patch::<Ingress>("api", "kubectl-edit", json!({"spec": {"ingressClassName": "other"}}));
    sandbox.wait_for("api", "be put back", |ingress: &Ingress| ingress.spec == original.spec);

    sandbox.apply_stack("api", web());
    assert_eq!(sandbox.wait_ready("api").status.unwrap().urls, [""; 0]);
    assert_eq!((sandbox.get::<Ingress>("api"), sandbox.get::<PodDisruptionBudget>("api")), (None, None));
}

#[test]
fn childrens_metadata_comes_and_goes_without_a_restart() {
    let sandbox = running(web());
    let metadata =
        json!({"commonLabels": {"team": "shop"}, "service": {"annotations": {"example.com/lb": "internal"}}});
    sandbox.apply_stack("api", with(web(), &metadata));
    sandbox.wait_ready("api");
    assert_eq!(sandbox.get::<Deployment>("api").unwrap().labels()["team"], "shop");
    assert_eq!(sandbox.get::<Service>("api").unwrap().annotations()["example.com/lb"], "internal");

    sandbox.apply_stack("api", web());
    sandbox.wait_ready("api");
    let service = sandbox.get::<Service>("api").unwrap();
    assert_eq!((service.labels().get("team"), service.annotations().len()), (None, 0));
    assert_eq!(sandbox.list::<ReplicaSet>().len(), 1);
}

#[test]
fn a_renamed_service_keeps_its_pinned_node_port() {
    let sandbox = running(with(web(), &json!({"service": {"type": "NodePort"}})));
    let node_port = |name| json!(sandbox.get::<Service>(name))["spec"]["ports"][0]["nodePort"].clone();
    let pinned = node_port("api");
    let service = json!({"name": "front", "type": "NodePort", "ports": [{"port": 8080, "nodePort": pinned}]});
    sandbox.apply_stack("api", with(web(), &json!({"service": service})));

    let endpoint = sandbox.wait_ready("api").status.unwrap().endpoint.unwrap();
    assert_eq!(endpoint, format!("front.{}.svc:8080", sandbox.namespace()));
    assert_eq!((node_port("front"), sandbox.get::<Service>("api")), (pinned, None));
}

#[test]
fn a_selector_of_the_users_finds_the_pods() {
    let labels = json!({"app": "legacy"});
    let sandbox = running(with(web(), &json!({"selector": {"matchLabels": labels}, "pod": {"labels": labels}})));
    assert_eq!(sandbox.get::<AppStack>("api").unwrap().status.unwrap().selector.unwrap(), "app=legacy");
    assert_eq!(json!(sandbox.get::<Service>("api"))["spec"]["selector"], labels);
}

/// The only test that installs this CRD, which every test shares.
#[test]
fn a_route_waits_for_the_gateway_api_and_arrives_without_a_restart() {
    let sandbox = Sandbox::new();
    let route = json!({"parentRefs": [{"name": "edge"}], "hostnames": ["shop.example"]});
    sandbox.apply_stack("api", with(web(), &json!({"httpRoute": route})));
    sandbox.wait_reason("api", Reason::GatewayAPIMissing);
    sandbox.wait_for("api", "serve all the same", |stack: &AppStack| stack.is(ConditionType::Available));

    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": "httproutes.gateway.networking.k8s.io",
            "annotations": {"api-approved.kubernetes.io": "unapproved"},
        },
        "spec": {
            "group": "gateway.networking.k8s.io",
            "scope": "Namespaced",
            "names": {"kind": "HTTPRoute", "plural": "httproutes"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    sandbox.apply(&crd.to_string());
    let unanswered = sandbox.wait_reason("api", Reason::RouteNotAccepted);
    assert!(message(&unanswered, ConditionType::Ready).contains(r#"its parent "edge""#));
    assert_eq!(unanswered.status.unwrap().urls, [""; 0]);

    let backend =
        || sandbox.kubectl(&["get", "httproutes.gateway.networking.k8s.io/api", "-o=jsonpath={..backendRefs}"]);
    assert_eq!(backend().ok().stdout, r#"[{"name":"api","port":8080}]"#);
    sandbox.kubectl(&["delete", "httproutes.gateway.networking.k8s.io/api", "--wait=false"]).ok();
    eventually("the route to be repaired", || (backend().code == 0).then_some(()));
    assert_the_gateways_answer_counts(&route);
    the_edit_role_moves_in_and_out_without_rights_on_routes(&sandbox);
}

fn assert_the_gateways_answer_counts(route: &Value) {
    let sandbox = running(with(web(), &json!({"ingress": {}})));
    let answer = |status: &str, reason: &str| {
        let condition = json!({"type": "Accepted", "status": status, "reason": reason, "message": "so it is"});
        let patch = json!({"status": {"parents": [{"parentRef": {"name": "edge"}, "conditions": [condition]}]}});
        sandbox
            .kubectl(&["patch", "httproutes.gateway.networking.k8s.io/api", "--type=merge", "-p", &patch.to_string()])
            .ok();
    };
    sandbox.apply_stack("api", with(web(), &json!({"httpRoute": route})));
    sandbox.wait_for("api", "wait for the Gateway", |stack: &AppStack| {
        stack.current_condition(ConditionType::Ready).is_some_and(|it| it.message.contains("what it replaces stays"))
    });

    answer("False", "NotAllowedByListeners");
    let rejected = sandbox.wait_reason("api", Reason::RouteRejected);
    assert!(message(&rejected, ConditionType::Degraded).contains("NotAllowedByListeners: so it is"));
    assert!(sandbox.get::<Ingress>("api").is_some());

    answer("True", "Accepted");
    assert_eq!(sandbox.wait_ready("api").status.unwrap().urls, ["http://shop.example/"]);
    assert_eq!(sandbox.get::<Ingress>("api"), None);
}

/// `sandbox` has the stack `api`, with a route.
fn the_edit_role_moves_in_and_out_without_rights_on_routes(sandbox: &Sandbox) {
    sandbox.kubectl(&["create", "deployment", "plain", "--image=web:1"]).ok();
    sandbox.kubectl(&["create", "rolebinding", "edit", "--clusterrole=edit", "--user=editor"]).ok();
    eventually("the role to be in effect", || {
        (sandbox.kubectl(&["auth", "can-i", "create", "appstacks", "--as=editor"]).code == 0).then_some(())
    });
    let as_editor = |verb, name| sandbox.kubectl(&["appstack", verb, name, "--yes", "--as=editor"]);

    let adopted = as_editor("adopt", "plain").ok();
    assert!(adopted.stderr.contains("Warning: you may not list httproutes"), "{adopted:#?}");
    as_editor("eject", "plain").ok();
    assert_eq!(sandbox.get::<Deployment>("plain").unwrap().owner_references(), []);

    let refused = as_editor("eject", "api");
    assert!(refused.code == 1 && refused.stderr.contains("has an HTTPRoute"), "{refused:#?}");
    assert_eq!(sandbox.get::<AppStack>("api").unwrap().metadata.deletion_timestamp, None);
}
