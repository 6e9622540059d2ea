use appstack::render::ChildKind::Deployment;
use serde_json::{Value, json};

use super::*;
use crate::{
    cache::Projection,
    fixtures::{new_stack, stored, wanted},
    outcome::Problem,
};

/// A pod annotation, as `manager` would have added it.
fn annotated_by(manager: &str, key: &str) -> Value {
    let fields = json!({"f:spec": {"f:template": {"f:metadata": {"f:annotations": {format!("f:{key}"): {}}}}}});
    json!({
        "metadata": {"managedFields": [{"manager": manager, "fieldsV1": fields}]},
        "spec": {"template": {"metadata": {"annotations": {key: "x"}}}},
    })
}

#[test]
fn what_controllers_add_is_kept_and_what_people_add_is_drift() {
    let wanted = wanted(&json!({}), Deployment);
    let digest = |edit: &Value| LiveChild::project(stored(&wanted, edit), &Deployment).digest_against(&wanted.child);
    for (manager, key, is_kept) in [
        ("reloader", "example.com/reloaded", true),
        ("kubectl-rollout", "kubectl.kubernetes.io/restartedAt", true),
        ("kubectl-edit", "example.com/debug", false),
        ("reloader", "apps.htunn.io/forged", false),
    ] {
        let edit = annotated_by(manager, key);
        let replaced = replacement(&wanted, stored(&wanted, &edit), Claim::Owned);
        assert_eq!(replaced["spec"]["template"]["metadata"]["annotations"][key] == "x", is_kept, "{key}");
        assert_eq!(digest(&edit) == digest(&json!({})), is_kept, "{key}");
    }
}

#[test]
fn what_a_restore_with_kubectl_brought_back_is_no_hand_edit() {
    let wanted = wanted(&json!({}), Deployment);
    let taken = replacement(&wanted, stored(&wanted, &annotated_by("kubectl-create", "reloaded")), Claim::Offered);
    let later = replacement(&wanted, serde_json::from_value(taken).unwrap(), Claim::Owned);
    assert_eq!(later["spec"]["template"]["metadata"]["annotations"]["reloaded"], "x");
}

#[test]
fn a_replace_keeps_an_autoscaled_count_finalizers_and_other_owners() {
    let wanted = wanted(&json!({"autoscaling": {"enabled": true, "maxReplicas": 9}}), Deployment);
    let other = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "other", "uid": "9"});
    let edit = json!({"metadata": {"finalizers": ["a.io/b"], "ownerReferences": [other]}, "spec": {"replicas": 7}});
    let replaced = replacement(&wanted, stored(&wanted, &edit), Claim::Offered);
    assert_eq!(replaced["spec"]["replicas"], 7);
    assert_eq!(replaced["metadata"]["finalizers"], json!(["a.io/b"]));
    assert_eq!(replaced["metadata"]["ownerReferences"][1], other);
}

#[test]
fn a_stack_claims_only_its_own_and_what_is_offered_to_it() {
    let owned_by = |api: &str, kind: &str, uid: &str| json!([{"apiVersion": api, "kind": kind, "name": "api", "uid": uid, "controller": true}]);
    let stack_with = |uid| owned_by("apps.htunn.io/v1alpha1", "AppStack", uid);
    let mark = json!({"apps.htunn.io/adopt": "api"});
    let ours = json!({"apps.htunn.io/stack": "api", "app.kubernetes.io/managed-by": "appstack"});
    let unowned = Err(Problem::Taken { controller: None });
    for (metadata, expected) in [
        (json!({"ownerReferences": stack_with("1234")}), Ok(Claim::Owned)),
        (json!({"ownerReferences": stack_with("earlier")}), Err(Problem::Leaving)),
        (json!({"annotations": mark}), Ok(Claim::Offered)),
        (json!({"labels": ours}), Ok(Claim::Offered)),
        (json!({"labels": {"apps.htunn.io/stack": "api"}}), unowned.clone()),
        (json!({"annotations": {"apps.htunn.io/adopt": "web"}}), unowned),
        (
            json!({"annotations": mark, "ownerReferences": owned_by("a.io/v1", "Rollout", "7")}),
            Err(Problem::Taken { controller: Some(r#"Rollout "api""#.to_owned()) }),
        ),
    ] {
        let object = serde_json::from_value(metadata.clone()).unwrap();
        assert_eq!(claim(&new_stack(&json!({})).stack.metadata, &object), expected, "{metadata}");
    }
}
