//! What `/mutate` stores.

use appstack::keys::CHANGED_BY;
use appstack_tests::Sandbox;
use serde_json::{Value, json};

use super::{manifest, stored, submit};

const BOTH_APPLIES: [(&str, &[&str]); 2] = [("client-side", &["apply"]), ("server-side", &["apply", "--server-side"])];

fn default_rollout() -> Value {
    json!({
        "zeroDowntime": true,
        "autoRollback": true,
        "failAfterSeconds": 45,
        "failAfterRestarts": 2,
        "failAfterUnreadySeconds": 120,
        "stabilizationSeconds": 60,
    })
}

#[test]
fn constants_are_stored_and_nothing_derived_or_inside_a_list() {
    let sandbox = Sandbox::without_operator();
    let mut spec = json!({
        "image": "api:1",
        "port": 8080,
        "env": [{"name": "Z"}, {"name": "A", "value": "1"}],
        "autoscaling": {"enabled": true, "maxReplicas": 3},
    });
    sandbox.try_apply_stack("api", spec.clone()).ok();
    spec["replicas"] = json!(1);
    spec["rollout"] = default_rollout();
    spec["autoscaling"]["minReplicas"] = json!(1);
    assert_eq!(stored(&sandbox, "api")["spec"], spec);
}

#[test]
fn what_the_user_set_is_kept_even_zero() {
    let sandbox = Sandbox::without_operator();
    let mut rollout = default_rollout();
    rollout["autoRollback"] = json!(false);
    let spec = json!({
        "image": "api:1",
        "rollout": rollout,
        "replicas": 0,
        "autoscaling": {"enabled": false, "minReplicas": 2},
    });
    sandbox.try_apply_stack("api", spec.clone()).ok();
    assert_eq!(stored(&sandbox, "api")["spec"], spec);
}

#[test]
fn a_decimal_quantity_is_stored_as_a_string_and_applying_it_again_changes_nothing() {
    let sandbox = Sandbox::without_operator();
    let spec = json!({"image": "api:1", "resources": {"requests": {"cpu": 0.5}, "limits": {"cpu": 2}}});
    for (name, apply) in BOTH_APPLIES {
        submit(&sandbox, apply, &manifest(name, &spec)).ok();
        let first = stored(&sandbox, name);
        assert_eq!(first["spec"]["resources"], json!({"requests": {"cpu": "0.5"}, "limits": {"cpu": 2}}), "{name}");

        submit(&sandbox, apply, &manifest(name, &spec)).ok();
        let second = stored(&sandbox, name);
        assert_eq!((&second["spec"], &second["metadata"]["generation"]), (&first["spec"], &json!(1)), "{name}");
    }
}

#[test]
fn changed_by_names_whoever_last_changed_the_spec() {
    let sandbox = Sandbox::without_operator();
    sandbox.kubectl(&["create", "role", "editor", "--verb=get,create,patch", "--resource=appstacks"]).ok();
    sandbox.kubectl(&["create", "rolebinding", "editor", "--role=editor", "--user=ci", "--user=sre"]).ok();
    appstack_tests::eventually("the role to take effect", || {
        (sandbox.kubectl(&["auth", "can-i", "create", "appstacks", "--as=ci"]).code == 0).then_some(())
    });
    let changed_by = || -> Value { stored(&sandbox, "api")["metadata"]["annotations"][CHANGED_BY].clone() };

    submit(&sandbox, &["apply", "--as=ci"], &manifest("api", &json!({"image": "api:1"}))).ok();
    assert_eq!(changed_by(), "ci");

    sandbox.kubectl(&["label", "appstack", "api", "team=shop", "--as=sre"]).ok();
    assert_eq!(changed_by(), "ci", "a label is not the spec");

    sandbox.kubectl(&["annotate", "appstack", "api", "--overwrite", &format!("{CHANGED_BY}=nobody"), "--as=sre"]).ok();
    assert_eq!(changed_by(), "ci", "the annotation cannot be rewritten by hand");

    submit(&sandbox, &["apply", "--as=sre"], &manifest("api", &json!({"image": "api:2"}))).ok();
    assert_eq!(changed_by(), "sre");
}
