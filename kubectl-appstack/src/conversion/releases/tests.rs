use serde_json::{Value, json};

use super::query;
use crate::conversion::{Converted, Options, convert_all};

const STEPS: &str = include_str!("../../../../tests/fixtures/plain/rollout-steps.yaml");
const BLUE_GREEN: &str = include_str!("../../../../tests/fixtures/plain/rollout-blue-green.yaml");
const FLAGGER: &str = include_str!("../../../../tests/fixtures/plain/flagger.yaml");

/// `edit` applies to the first object.
fn converted(text: &str, edit: &Value, accepts_loss: bool) -> Result<Converted, String> {
    let parsed = crate::manifest::parse("", text.as_bytes()).unwrap().manifests;
    let mut objects: Vec<_> = parsed.into_iter().map(|manifest| manifest.object).collect();
    json_patch::merge(&mut objects[0], edit);
    convert_all(&objects, Options { groups: true, accepts_loss })
        .map_err(|all| all.into_iter().flat_map(|it| it.1).collect::<Vec<_>>().join("\n"))
}

fn canary(text: &str, edit: &Value) -> Value {
    let converted = converted(text, edit, false).unwrap_or_else(|why| panic!("{why}"));
    converted.conversions[0].stack["spec"]["rollout"]["canary"].clone()
}

/// As `percent/seconds`, with `!` for an approval.
fn steps(canary: &Value) -> String {
    let step =
        |it: &Value| format!("{}/{}{}", it["percent"], it["seconds"], if it["approve"] == true { "!" } else { "" });
    canary["steps"].as_array().into_iter().flatten().map(step).collect::<Vec<_>>().join(" ")
}

fn strategy(name: &str, settings: Value) -> Value {
    json!({"spec": {"strategy": Value::from_iter([(name, settings)])}})
}

#[test]
fn a_rollout_becomes_one_stack_with_its_route_autoscaler_steps_and_checks() {
    let Converted { manifests, .. } = converted(STEPS, &json!({}), false).unwrap_or_else(|why| panic!("{why}"));

    assert_eq!(manifests.iter().map(|it| &it["kind"]).collect::<Vec<_>>(), ["AppStack", "AnalysisTemplate"]);
    let spec = &manifests[0]["spec"];
    assert_eq!(
        (&spec["autoscaling"]["maxReplicas"], &spec["httpRoute"]["hostnames"]),
        (&json!(4), &json!(["web.example"]))
    );
    assert_eq!(steps(&spec["rollout"]["canary"]), "20/2 60/1!");
    let job = json!({
        "image": "busybox:1.37", "command": ["wget", "-qO-", "http://web-canary/"],
        "override": {"remove": ["env", "resources"]},
    });
    let query = r#"sum(rate(errors_total{pod=~"$pods"}[1m]))"#;
    let checks = json!([{"name": "errors", "prometheus": {"query": query, "max": 0.049_999_999}}, {"name": "smoke", "job": job}]);
    assert_eq!(spec["rollout"]["canary"]["checks"], checks);
}

#[test]
fn a_rollouts_steps_keep_every_pause_and_never_give_more_traffic() {
    let (wait, approve) = (|time: &str| json!({"pause": {"duration": time}}), json!({"pause": {}}));
    let weight = |percent: i32| json!({"setWeight": percent});
    let many: Vec<_> = (1..=12).flat_map(|percent| [weight(percent), wait("10s")]).collect();
    for (written, expected) in [
        (json!([approve, weight(5), wait("1m30s"), {"pause": {"duration": 10}}]), "0/0! 5/100"),
        (json!([weight(5), approve, wait("1h"), weight(100)]), "5/0! 5/3600 100/0"),
        (json!([weight(30), wait("1s"), weight(10), wait("1s")]), "10/2"),
        (json!(many), "1/20 3/20 5/10 6/10 7/10 8/10 9/10 10/10 11/10 12/10"),
        (json!(null), ""),
    ] {
        assert_eq!(steps(&canary(STEPS, &strategy("canary", json!({"steps": written})))), expected);
    }
}

#[test]
fn blue_green_is_a_step_of_0_and_one_of_100_and_its_preview_leads_to_the_canary() {
    for (settings, expected) in [
        (json!({}), "0/0! 100/2"),
        (json!({"autoPromotionSeconds": 9}), "0/0! 100/2"),
        (json!({"autoPromotionEnabled": null, "autoPromotionSeconds": 9, "scaleDownDelaySeconds": null}), "0/9 100/30"),
    ] {
        assert_eq!(steps(&canary(BLUE_GREEN, &strategy("blueGreen", settings))), expected);
    }
    let Converted { manifests, .. } = converted(BLUE_GREEN, &json!({}), false).unwrap_or_else(|why| panic!("{why}"));
    let [stack, preview] = &*manifests else { panic!("{manifests:#?}") };
    assert_eq!((&stack["metadata"]["name"], &stack["spec"]["replicas"]), (&json!("web"), &json!(2)));
    assert_eq!(preview["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["name"], "web-canary");
}

#[test]
fn a_flagger_canary_gives_its_weights_gates_and_metrics() {
    let gate = |kind: &str| json!([{"name": "a", "type": kind, "url": "http://gate/"}]);
    for (analysis, expected) in [
        (json!({}), "25/10 50/10!"),
        (json!({"stepWeight": 20, "webhooks": null}), "20/10 40/10 60/10"),
        (
            json!({"stepWeight": null, "stepWeights": [1, 10], "interval": null, "webhooks": gate("confirm-rollout")}),
            "0/0! 1/60 10/60",
        ),
        (json!({"webhooks": gate("confirm-traffic-increase")}), "0/0! 25/10! 50/10"),
        (json!({"iterations": 3}), "0/30! 100/10"),
        (json!({"skipAnalysis": true}), ""),
    ] {
        assert_eq!(steps(&canary(FLAGGER, &json!({"spec": {"analysis": analysis}}))), expected);
    }
    let query = r#"sum(rate(errors_total{pod=~"$pods"}[1m]))"#;
    let success = json!({"name": "request-success-rate", "thresholdRange": {"min": 99.5}});
    assert_eq!(
        canary(FLAGGER, &json!({}))["checks"],
        json!([{"name": "errors", "prometheus": {"query": query, "max": 1}}])
    );
    assert_eq!(
        canary(FLAGGER, &json!({"spec": {"analysis": {"metrics": [success]}}}))["checks"][0]["errorRate"],
        json!({"tolerancePercent": 0.5})
    );
}

#[test]
fn no_gate_or_analysis_is_dropped_unless_that_is_accepted_and_then_it_is_named() {
    let analysis = |settings: Value| json!({"spec": {"analysis": settings}});
    let unknown_args = json!({"templates": [{"templateName": "health"}], "args": [{"name": "hash", "value": "abc"}]});
    for (text, edit, field) in [
        (
            STEPS,
            strategy("canary", json!({"analysis": {"templates": [{"templateName": "absent"}]}})),
            "AnalysisTemplate/absent",
        ),
        (STEPS, strategy("canary", json!({"analysis": unknown_args})), r#"analysis's metric "errors""#),
        (STEPS, strategy("canary", json!({"steps": [{"experiment": {}}]})), "steps[0].experiment"),
        (STEPS, strategy("canary", json!({"steps": [{"plugin": {}}]})), "steps[0].plugin"),
        (STEPS, strategy("canary", json!({"trafficRouting": {"istio": {}}})), "trafficRouting.istio"),
        (BLUE_GREEN, strategy("blueGreen", json!({"newGate": true})), "blueGreen.newGate"),
        (
            FLAGGER,
            analysis(json!({"metrics": [{"name": "request-duration", "thresholdRange": {"max": 500}}]})),
            "metrics[0]",
        ),
        (FLAGGER, analysis(json!({"webhooks": [{"type": "pre-rollout", "url": "http://tester/"}]})), "webhooks[0]"),
        (FLAGGER, analysis(json!({"match": [{"headers": {"cookie": {"regex": "a"}}}]})), "analysis.match"),
        (FLAGGER, json!({"spec": {"service": {"match": [{"uri": {"prefix": "/a"}}]}}}), "spec.service.match"),
    ] {
        let refusal = converted(text, &edit, false).err().unwrap_or_default();
        assert!(
            refusal.contains(field) && refusal.ends_with("--accept-loss to convert it without these"),
            "{field}: {refusal}"
        );
        let hints = converted(text, &edit, true).unwrap_or_else(|why| panic!("{why}")).conversions.remove(0).hints();
        assert!(hints.iter().any(|hint| hint.starts_with("lost: ") && hint.contains(field)), "{hints:#?}");
    }
}

#[test]
fn a_condition_becomes_bounds_that_pass_nothing_which_it_failed() {
    for (condition, is_failure, expected) in [
        ("result[0] >= 0.95", false, json!({"min": 0.95, "max": null})),
        ("len(result) == 0 || result[0] < 1", false, json!({"min": null, "max": 0.999_999_999})),
        ("result > 0 && result <= 5", false, json!({"min": 1e-9, "max": 5.0})),
        ("result[0] < 1 || result[0] > 2", true, json!({"min": 1.0, "max": 2.0})),
        ("result[0] < 1 || result[0] > 2", false, json!(null)),
        ("all(result, {# > 1})", false, json!(null)),
    ] {
        assert_eq!(
            json!(query::bounds(Some(condition).filter(|_| !is_failure), Some(condition).filter(|_| is_failure))),
            expected,
            "{condition}"
        );
    }
    assert_eq!(query::bounds(Some("result <= 5"), Some("result > 1")), Some(json!({"min": null, "max": 1.0})));
}

#[test]
fn a_query_is_kept_only_if_all_that_picked_the_canary_can_pick_either_side() {
    let rewritten = |text| query::for_either_side(text, |value| value == "web-next").ok();
    assert_eq!(rewritten(r#"up{service="web-next",a="b"}"#).as_deref(), Some(r#"up{pod=~"$pods",a="b"}"#));
    for text in [
        r#"up{service="web"}"#,
        r#"up{service!="web-next"}"#,
        r#"up{service="web-next"} / up{destination="web-next"}"#,
        r#"nginx_ingress_controller_requests{service="web-next"}"#,
    ] {
        assert_eq!(rewritten(text), None, "{text}");
    }
}

#[test]
fn whatever_would_break_traffic_or_weaken_a_gate_is_refused_by_name() {
    for (text, written, mistaken, part) in [
        (FLAGGER, "replicas: 2", "replicas: 0", "0 replicas"),
        (FLAGGER, "    port: 80\n", "", "spec.service.port"),
        (FLAGGER, "value: info", "value: 'http://web-primary:80'", "Deployment/web names it"),
        (FLAGGER, "  service:\n", "  provider: istio\n  service:\n", "spec.provider"),
        (FLAGGER, "stepWeight: 25", "stepWeights: [10, '20']", "stepWeights[1] must be a number"),
        (BLUE_GREEN, "Enabled: false", "Enabled: 'false'", "autoPromotionEnabled must be true or false"),
        (
            BLUE_GREEN,
            "{name: web}\nspec:\n  selector: {app: web",
            "{name: web}\nspec:\n  selector: {role: active",
            "Service/web must",
        ),
        (
            BLUE_GREEN,
            "{name: web-preview}\nspec:\n  selector",
            "{name: web-preview}\nspec:\n  type: NodePort\n  selector",
            "Service/web-preview",
        ),
        (STEPS, "valueFrom: {podTemplateHashValue: Latest}", "valueFrom: {secretKeyRef: {}}", "placeholder"),
        (STEPS, "count: 2", "count: '{{args.n}}'", "must be a number"),
        (STEPS, "          query:", "          headers: [{key: tenant}]\n          query:", "prometheus.headers"),
        (STEPS, "      count: 2", "      newGate: 2", "newGate"),
    ] {
        let refusal = converted(&text.replace(written, mistaken), &json!({}), false).err().unwrap_or_default();
        assert!(refusal.contains(part), "{mistaken}: {refusal}");
    }
}

#[test]
fn the_service_that_users_come_by_is_the_stacks_whatever_else_the_input_has() {
    let service = |name: &str, app: &str| {
        format!(
            "---\n{{apiVersion: v1, kind: Service, metadata: {{name: {name}}}, spec: {{selector: {{app: {app}}}, ports: [{{port: 90}}]}}}}"
        )
    };
    let renamed = BLUE_GREEN
        .replace("activeService: web", "activeService: live")
        .replace("Service\nmetadata: {name: web}", "Service\nmetadata: {name: live}");
    for (text, name) in [
        (renamed + &service("web", "web"), json!("live")),
        (FLAGGER.to_owned() + &service("web", "web-primary"), json!(null)),
    ] {
        let section = converted(&text, &json!({}), false)
            .unwrap_or_else(|why| panic!("{why}"))
            .conversions
            .remove(0)
            .stack["spec"]["service"]
            .take();
        assert_eq!((&section["name"], &section["ports"][0]["port"]), (&name, &json!(80)), "{section}");
    }
}
