//! What the CRD's schema refuses, since some writes never reach the webhook.

use appstack_tests::Sandbox;
use serde_json::json;

use super::{assert_nothing_stored, assert_refused, manifest, stored, submit};

#[test]
fn an_unknown_field_is_refused_by_name_or_dropped_on_request() {
    let sandbox = Sandbox::without_operator();
    let object = manifest("api", &json!({"image": "api:1", "autoscaling": {"enabled": false, "maxReplica": 3}}));
    assert_refused(&submit(&sandbox, &["apply"], &object), r#"unknown field "spec.autoscaling.maxReplica""#);
    assert_refused(&submit(&sandbox, &["apply", "--server-side"], &object), ".spec.autoscaling.maxReplica");
    assert_nothing_stored(&sandbox);

    let run = submit(&sandbox, &["create", "--validate=warn"], &object).ok();
    assert!(run.stderr.contains(r#"Warning: unknown field "spec.autoscaling.maxReplica""#), "{}", run.stderr);
    assert_eq!(stored(&sandbox, "api")["spec"]["autoscaling"], json!({"enabled": false, "minReplicas": 1}));
}

#[test]
fn a_wrong_type_or_a_missing_field_passes_mutation_and_is_refused_by_its_path() {
    let sandbox = Sandbox::without_operator();
    for (spec, because) in [
        (json!({"image": "api:1", "autoscaling": "on"}), "spec.autoscaling: Invalid value"),
        (json!({"image": "api:1", "env": [{"name": "PORT", "value": 8080}]}), "spec.env[0].value: Invalid value"),
        (json!({"port": 80}), "spec.image: Required value"),
        (json!(null), "spec: Required value"),
    ] {
        assert_refused(&submit(&sandbox, &["create"], &manifest("api", &spec)), because);
    }
}

#[test]
fn a_number_past_int32_is_refused_by_its_path() {
    const HUGE: u32 = 3_000_000_000;
    let sandbox = Sandbox::without_operator();
    for (mut spec, path) in [
        (json!({"replicas": HUGE}), "spec.replicas"),
        (json!({"port": HUGE}), "spec.port"),
        (json!({"autoscaling": {"maxReplicas": HUGE}}), "spec.autoscaling.maxReplicas"),
        (json!({"readinessProbe": {"periodSeconds": HUGE}}), "spec.readinessProbe.periodSeconds"),
        (json!({"readinessProbe": {"tcpSocket": {"port": HUGE}}}), "spec.readinessProbe.tcpSocket.port"),
    ] {
        spec["image"] = json!("api:1");
        assert_refused(&submit(&sandbox, &["create"], &manifest("api", &spec)), &format!("{path}: Invalid value: "));
    }
    assert_nothing_stored(&sandbox);
}

#[test]
fn the_scale_subresource_works_and_is_bounded() {
    let sandbox = Sandbox::without_operator();
    sandbox.apply_stack("api", json!({"image": "api:1"}));
    sandbox.kubectl(&["scale", "appstack", "api", "--replicas=4"]).ok();

    for (replicas, because) in [(-1_i64, "greater than or equal to 0"), (3_000_000_000, "replicas")] {
        let patch = json!({"spec": {"replicas": replicas}}).to_string();
        let run = sandbox.kubectl(&["patch", "appstack", "api", "--subresource=scale", "--type=merge", "-p", &patch]);
        assert_refused(&run, because);
    }
    assert_eq!(stored(&sandbox, "api")["spec"]["replicas"], 4);
}
