//! The API server's answers, as it words them, and the findings that they become.

use appstack::{
    AppStack,
    render::{
        self,
        ChildKind::{self, Autoscaler, Deployment, DisruptionBudget, HttpRoute, Ingress, Service},
        NamespaceDefaults,
    },
};
use serde_json::{Value, json};

use super::{Answer, Trial, explain, field};

fn stack(mut spec: Value) -> AppStack {
    spec["image"] = json!("api:1");
    let metadata = json!({"name": "api", "namespace": "shop"});
    appstack::decode(
        &json!({"apiVersion": "apps.htunn.io/v1alpha1", "kind": "AppStack", "metadata": metadata, "spec": spec}),
    )
    .unwrap()
}

/// The errors and the warnings, when each of `kinds` fails with `status`.
fn explained(spec: Value, kinds: &[ChildKind], status: &Value) -> [Vec<String>; 2] {
    let stack = stack(spec);
    let children = render::stack(&stack, NamespaceDefaults::default()).children;
    let failed = children.into_iter().filter(|child| kinds.contains(&child.kind)).map(|child| Trial {
        answer: Answer::Failure(serde_json::from_value(status.clone()).unwrap()),
        ..Trial::new(child)
    });
    let findings = explain(&stack, &failed.collect::<Vec<_>>()).findings;
    [findings.errors, findings.warnings].map(|list| list.iter().map(ToString::to_string).collect())
}

fn invalid(field: &str, message: &str) -> Value {
    json!({"code": 422, "message": message, "details": {"causes": [{"field": field, "message": message}]}})
}

#[test]
fn a_childs_field_is_traced_to_the_stacks() {
    let stack = stack(json!({
        "port": 80,
        "service": {"port": 8080, "name": "front"},
        "autoscaling": {"metrics": [{"type": "Pods"}], "memoryTargetPercent": 50},
    }));
    for (kind, in_child, in_stack) in [
        (Deployment, "spec.template.spec.containers[0].env[1].name", "spec.env[1].name"),
        (Deployment, "spec.template.spec.containers[0].name", "spec.containerName"),
        (Deployment, "spec.template.spec.containers[0].ports[0].name", "spec.port"),
        (Deployment, "spec.template.spec.containers[10].name", "spec.pod.containers[9].name"),
        (Deployment, "spec.template.spec.initContainers[0].image", "spec.pod.initContainers[0].image"),
        (Deployment, "spec.template.labels", "spec.pod.labels"),
        (Deployment, "spec.template.metadata.annotations", "spec.pod.annotations"),
        (Deployment, "spec.strategy.type", "spec.rollout.strategy.type"),
        (Deployment, "metadata.annotations", "spec.deployment.annotations"),
        (Service, "metadata.name", "spec.service.name"),
        (Service, "spec.ports[0].port", "spec.service.port"),
        (Service, "spec.ports[0].targetPort", "spec.port"),
        (Service, "spec.clusterIPs[0]", "spec.service.clusterIP"),
        (Autoscaler, "metadata.name", "metadata.name"),
        (Autoscaler, "spec.metrics[0].pods", "spec.autoscaling.metrics[0].pods"),
        (Autoscaler, "spec.metrics[1].resource.target", "spec.autoscaling.memoryTargetPercent"),
        (DisruptionBudget, "spec.minAvailable", "spec.disruptionBudget.minAvailable"),
        (DisruptionBudget, "spec.selector.matchLabels", "spec.selector.matchLabels"),
        (Ingress, "spec.rules[2].host", "spec.ingress.hosts[2]"),
        (Ingress, "spec.rules[2].http.paths[1].backend.service.port.name", "spec.ingress.paths[1].port"),
        (Ingress, "spec.ingressClassName", "spec.ingress.className"),
        (HttpRoute, "spec.rules[1].matches[0].path.value", "spec.httpRoute.paths[1].path"),
        (HttpRoute, "spec.hostnames[0]", "spec.httpRoute.hostnames[0]"),
    ] {
        assert_eq!(field::in_stack(&stack, kind, in_child, ""), in_stack, "{kind} {in_child}");
    }
}

#[test]
fn a_label_is_traced_to_the_map_that_has_it() {
    let stack = stack(json!({"commonLabels": {"a b": "1"}, "service": {"labels": {"c d": "2"}}}));
    assert_eq!(field::in_stack(&stack, Service, "metadata.labels", r#""a b": no"#), "spec.commonLabels");
    assert_eq!(field::in_stack(&stack, Service, "metadata.labels", r#""c d": no"#), "spec.service.labels");
}

#[test]
fn what_is_not_a_clear_refusal_only_warns() {
    let failure = |code: u16, message: &str| json!({"code": code, "message": message});
    for status in [
        failure(403, r#"services "api" is forbidden: User "w" cannot get resource "services""#),
        failure(
            403,
            "services \"api\" is forbidden: unable to create new content in namespace shop \
             because it is being terminated",
        ),
        failure(400, r#"admission webhook "w" does not support dry run"#),
        failure(400, r#"admission webhook "w" denied the request: secrets "tls" not found"#),
        failure(409, "the object has been modified"),
        failure(429, "too many requests"),
        failure(500, r#"Internal error occurred: failed calling webhook "w""#),
        invalid("spec.ports[0].nodePort", "Invalid value: 30000: provided port is already allocated"),
    ] {
        let [errors, warnings] = explained(json!({"port": 80}), &[Service], &status);
        assert!(errors.is_empty(), "{errors:?}");
        assert!(
            matches!(&warnings[..], [only] if only.starts_with("spec.service: Service not checked: ")),
            "{warnings:?}"
        );
    }
}

#[test]
fn a_missing_gateway_api_only_warns() {
    let spec = json!({"port": 80, "httpRoute": {"parentRefs": [{"name": "edge"}]}});
    let [errors, warnings] = explained(spec, &[HttpRoute], &json!({"code": 404, "message": "404 Not Found"}));
    assert!(errors.is_empty(), "{errors:?}");
    assert!(warnings[0].starts_with("spec.httpRoute: HTTPRoute not checked: the Gateway API is not installed"));
}

#[test]
fn a_webhook_that_refuses_every_child_gives_one_printable_finding() {
    let status = json!({"code": 403, "message": "admission webhook \"w\" denied the request:\nno team\u{9b}"});
    let [errors, _] = explained(json!({"port": 80}), &[Deployment, Service], &status);
    assert_eq!(errors, [r#"spec: Forbidden: Deployment, Service: admission webhook "w" denied the request: no team "#]);
}

#[test]
fn a_derived_default_is_named_only_if_the_user_did_not_write_the_field() {
    let status =
        invalid("spec.template.spec.containers[0].lifecycle.preStop", "Required value: must specify a handler");
    let finding = "spec.lifecycle.preStop: Required value: must specify a handler";
    let [errors, _] = explained(json!({"port": 80}), &[Deployment], &status);
    assert!(errors[0].starts_with(&format!("{finding} (lifecycle.preStop is a default that AppStack derived")));

    let own = json!({"port": 80, "lifecycle": {"preStop": {}}, "pod": {"containers": [{"name": "proxy"}]}});
    assert_eq!(explained(own, &[Deployment], &status)[0], [finding]);
}
