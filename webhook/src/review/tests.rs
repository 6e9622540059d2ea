//! Reviews from bytes to bytes, as the API server would send and read them.

use json_patch::Patch;
use k8s_openapi::ByteString;
use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::{Config, RngSeed},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Request, Verdict, mutate};

fn validate(request: &Request) -> Verdict {
    super::validate(request, appstack::Abilities::ALL)
}

type Webhook = fn(&Request) -> Verdict;

fn stack(spec: &Value) -> Value {
    json!({"apiVersion": "apps.htunn.io/v1alpha1", "kind": "AppStack", "metadata": {"name": "api"}, "spec": spec})
}

fn review(operation: &str, object: &Value, old: &Value) -> Value {
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "42",
        "kind": {"group": "apps.htunn.io", "version": "v1alpha1", "kind": "AppStack"},
        "operation": operation,
        "userInfo": {"username": "ci"},
        "object": object,
        "oldObject": old,
    }})
}

fn create(object: &Value) -> Value {
    review("CREATE", object, &Value::Null)
}

fn respond(webhook: Webhook, review: &(impl ToString + ?Sized)) -> Value {
    let body = review.to_string();
    let request = Request::parse(body.as_bytes()).unwrap();
    let reply = json!(request.reply(webhook(&request)));
    assert_eq!((&reply["apiVersion"], &reply["kind"]), (&json!("admission.k8s.io/v1"), &json!("AdmissionReview")));
    reply["response"].clone()
}

fn patched(object: &Value, response: &Value) -> Value {
    let mut object = object.clone();
    if let Some(patch) = response.get("patch") {
        assert_eq!(response["patchType"], "JSONPatch");
        let patch: Patch = serde_json::from_slice(&ByteString::deserialize(patch).unwrap().0).unwrap();
        json_patch::patch(&mut object, &patch).unwrap();
    }
    object
}

fn fields(response: &Value) -> Vec<&str> {
    let causes = response["status"]["details"]["causes"].as_array().into_iter().flatten();
    causes.map(|cause| cause["field"].as_str().unwrap()).collect()
}

fn plainly_allowed() -> Value {
    json!({"uid": "42", "allowed": true})
}

#[test]
fn a_valid_stack_is_admitted_without_comment() {
    assert_eq!(respond(validate, &create(&stack(&json!({"image": "api:1", "port": 80})))), plainly_allowed());
}

#[test]
fn a_refusal_has_the_api_servers_own_form() {
    let detail = "Invalid value: 0: must be between 1 and 65535";
    assert_eq!(
        respond(validate, &create(&stack(&json!({"image": "api:1", "port": 0})))),
        json!({"uid": "42", "allowed": false, "status": {
            "status": "Failure",
            "code": 422,
            "reason": "Invalid",
            "message": format!("AppStack.apps.htunn.io \"api\" is invalid: spec.port: {detail}"),
            "details": {"name": "api", "group": "apps.htunn.io", "kind": "AppStack", "causes": [
                {"reason": "FieldValueInvalid", "field": "spec.port", "message": detail},
            ]},
        }})
    );
}

#[test]
fn a_refusal_carries_every_error_and_the_warnings_too() {
    let response = respond(validate, &create(&stack(&json!({"image": "api:latest", "port": 0, "replicas": -1}))));
    assert_eq!(fields(&response), ["spec.port", "spec.replicas"]);
    assert!(response["warnings"][0].as_str().unwrap().starts_with("spec.image: "), "{response}");
}

#[test]
fn a_field_that_cannot_be_decoded_is_refused_by_its_path() {
    let response = respond(validate, &create(&stack(&json!({"image": "api:1", "port": 3_000_000_000_u32}))));
    assert_eq!(fields(&response), ["spec.port"]);
}

#[test]
fn a_broken_status_does_not_stand_in_the_way_of_an_edit() {
    let mut object = stack(&json!({"image": "api:2"}));
    object["status"] = json!({"replicas": "many"});
    assert_eq!(respond(validate, &review("UPDATE", &object, &stack(&json!({"image": "api:1"})))), plainly_allowed());
}

#[test]
fn an_update_is_checked_when_the_spec_changes() {
    let (old, new) = (stack(&json!({"image": "api:1", "port": 0})), stack(&json!({"image": "api:2", "port": 0})));
    assert_eq!(fields(&respond(validate, &review("UPDATE", &new, &old))), ["spec.port"]);
}

#[test]
fn defaults_and_the_author_are_patched_in_and_nothing_else_changes() {
    let mut object = stack(&json!({"image": "api:1", "future": {"field": null}}));
    object["metadata"]["managedFields"] = json!([{"manager": "kubectl"}]);
    object["metadata"]["annotations"] = json!({"team": "shop"});
    object["status"] = json!({"observedGeneration": -1});

    let mut expected = object.clone();
    expected["spec"]["replicas"] = json!(1);
    expected["spec"]["rollout"] = json!({
        "zeroDowntime": true,
        "autoRollback": true,
        "failAfterSeconds": 45,
        "failAfterRestarts": 2,
        "failAfterUnreadySeconds": 120,
        "stabilizationSeconds": 60,
    });
    expected["metadata"]["annotations"][appstack::keys::CHANGED_BY] = json!("ci");
    assert_eq!(patched(&object, &respond(mutate, &create(&object))), expected);
    assert_eq!(respond(mutate, &create(&expected)), plainly_allowed());
}

#[test]
fn another_kind_is_admitted_untouched_with_a_warning() {
    for kind in [json!({"group": "", "kind": "Pod"}), json!({"group": "example.com", "kind": "AppStack"})] {
        let mut review = create(&stack(&json!({})));
        review["request"]["kind"] = kind;
        for response in [respond(mutate, &review), respond(validate, &review)] {
            assert_eq!((&response["allowed"], response.get("patch")), (&json!(true), None));
            assert!(response["warnings"][0].as_str().unwrap().contains("another kind"), "{response}");
        }
    }
}

#[test]
fn an_unreadable_object_passes_mutation_and_fails_validation() {
    let nested = format!(r#"{{"spec": {}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    let long = format!("{:?}", "x".repeat(100_000));
    for object in ["null", "7", r#"{"metadata": 7}"#, r#"{"spec": {"port": 1e999}}"#, &nested, &long] {
        let review = create(&json!("OBJECT")).to_string().replace(r#""OBJECT""#, object);
        assert_eq!(respond(mutate, &review)["allowed"], true);

        let response = respond(validate, &review);
        assert_eq!((&response["allowed"], &response["status"]["code"]), (&json!(false), &json!(400)));
        let message = response["status"]["message"].as_str().unwrap();
        assert!(message.starts_with("the review's object cannot be read: ") && message.len() < 256, "{message}");
    }
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaves = json!([null, true, 0, 3, -1, 0.5, 3_000_000_000_u32, "", "api:1", "1Gi", "\u{1b}[2J\n", [], {}]);
    select(leaves.as_array().unwrap().clone()).prop_recursive(4, 24, 4, |inner| {
        let key = "spec|metadata|annotations|name|value|enabled|minReplicas|maxReplicas|limits|requests|cpu|a/~b";
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => prop::collection::btree_map(key, inner, 0..4).prop_map(|map| json!(map)),
        ]
    })
}

/// A valid stack with up to two fields set to anything, so that both verdicts are common.
fn any_stack() -> impl Strategy<Value = Value> {
    let field = "image|port|replicas|env|resources|autoscaling|suspend|future";
    prop::collection::btree_map(field, any_json(), 0..3).prop_map(|mut spec| {
        spec.entry("image".to_owned()).or_insert(json!("api:1"));
        stack(&json!(spec))
    })
}

fn any_object() -> impl Strategy<Value = Value> {
    prop_oneof![3 => any_stack(), 1 => any_json()]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::with_cases(1024) })]

    #[test]
    fn mutation_never_refuses_and_its_patch_applies(object in any_object(), old in any_object()) {
        let response = respond(mutate, &review("UPDATE", &object, &old));
        prop_assert_eq!(&response["allowed"], true);
        let stored = patched(&object, &response);
        prop_assert_eq!(patched(&stored, &respond(mutate, &review("UPDATE", &stored, &old))), stored);
    }

    #[test]
    fn the_webhook_refuses_exactly_what_the_operator_would(mut object in any_stack()) {
        // A stack that was never stored meets a few more rules.
        object["metadata"]["labels"] = json!({"velero.io/restore-name": "all"});
        let errors = appstack::decode(&object).map_or_else(|errors| errors, |stack| appstack::validate(&stack).errors);
        let response = respond(validate, &create(&object));
        prop_assert_eq!(&response["allowed"], errors.is_empty());
        prop_assert_eq!(fields(&response), errors.iter().map(|error| &error.path).collect::<Vec<_>>());
    }

    #[test]
    fn any_stored_stack_can_lose_its_finalizer_and_be_deleted(object in any_stack()) {
        let mut old = object.clone();
        old["metadata"]["finalizers"] = json!(["foregroundDeletion"]);
        let mutated = patched(&object, &respond(mutate, &review("UPDATE", &object, &old)));
        prop_assert_eq!(respond(validate, &review("UPDATE", &mutated, &old)), plainly_allowed());
        prop_assert_eq!(respond(mutate, &review("DELETE", &Value::Null, &old)), plainly_allowed());
        prop_assert_eq!(respond(validate, &review("DELETE", &Value::Null, &old)), plainly_allowed());
    }

    #[test]
    fn a_truncated_review_is_never_taken_for_a_whole_one(object in any_stack(), end: Index) {
        let body = create(&object).to_string().into_bytes();
        prop_assert!(Request::parse(&body[..end.index(body.len())]).is_err());
    }

    #[test]
    fn a_corrupted_review_is_unreadable_or_gets_a_verdict(object in any_stack(), at: Index, byte in 0x20..0x90_u8) {
        let mut body = create(&object).to_string().into_bytes();
        *at.get_mut(&mut body) = byte;
        if let Ok(request) = Request::parse(&body) {
            prop_assert!(mutate(&request).is_allowed());
            prop_assert!(validate(&request).refusal.is_none_or(|status| [400, 422].contains(&status.code)));
        }
    }
}
