//! What the mutating webhook stores. It edits the raw object, so fields of a newer version pass through untouched.

use json_patch::Patch;
use serde_json::{Value, json};

use crate::{Autoscaling, DEFAULT_REPLICAS, RolloutSection, keys, schema};

/// The changes to an object that is being created, or updated from `old`, by `requester`.
pub fn patch(object: &Value, old: Option<&Value>, requester: Option<&str>) -> Patch {
    let old_spec = old.map(|old| &old["spec"]);
    let mut stored = object.clone();
    // An unchanged spec stays as it is, or removing a finalizer would count as an edit and could be refused.
    if old_spec != Some(&object["spec"]) {
        apply(&mut stored);
    }
    let changed_by = match old {
        Some(old) if old["spec"] == stored["spec"] => old["metadata"]["annotations"][keys::CHANGED_BY].as_str(),
        _ => requester,
    };
    if let Some(user) = changed_by
        && let Some(annotations) = stored.get_mut("metadata").and_then(|metadata| section(metadata, "annotations"))
    {
        annotations[keys::CHANGED_BY] = json!(user);
    } else if let Some(Value::Object(annotations)) = stored.pointer_mut("/metadata/annotations") {
        annotations.remove(keys::CHANGED_BY);
    }
    json_patch::diff(object, &stored)
}

/// Fills in the constant defaults, and spells decimal quantities as strings, the only way that the schema takes them.
pub fn apply(object: &mut Value) {
    let mut decimals = Vec::new();
    schema::for_each_quantity(&object["spec"], |value, path| {
        if value.is_number() && !value.is_i64() {
            decimals.push(path.pointer());
        }
    });
    for pointer in decimals {
        if let Some(number) = object.pointer_mut(pointer.as_str()) {
            *number = json!(number.to_string());
        }
    }

    let Some(spec) = object.get_mut("spec") else { return };
    fill(spec, "replicas", json!(DEFAULT_REPLICAS));
    if let Some(rollout) = section(spec, "rollout") {
        fill(rollout, "zeroDowntime", json!(true));
        fill(rollout, "autoRollback", json!(true));
        fill(rollout, "failAfterSeconds", json!(RolloutSection::DEFAULT_FAIL_AFTER_SECONDS));
        fill(rollout, "failAfterRestarts", json!(RolloutSection::DEFAULT_FAIL_AFTER_RESTARTS));
        fill(rollout, "failAfterUnreadySeconds", json!(RolloutSection::DEFAULT_FAIL_AFTER_UNREADY_SECONDS));
        fill(rollout, "stabilizationSeconds", json!(RolloutSection::DEFAULT_STABILIZATION_SECONDS));
    }
    if let Some(autoscaling) = spec.get_mut("autoscaling") {
        fill(autoscaling, "minReplicas", json!(Autoscaling::DEFAULT_MIN_REPLICAS));
    }
}

/// Sets a field that is absent or null. A parent of the wrong type is left for the schema to refuse.
fn fill(parent: &mut Value, name: &str, default: Value) {
    if parent.is_object() && parent[name].is_null() {
        parent[name] = default;
    }
}

/// The mapping under `name`, made if it is absent.
fn section<'a>(parent: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    fill(parent, name, json!({}));
    parent.get_mut(name).filter(|section| section.is_object())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixtures::manifest;

    fn admitted(object: &Value, old: Option<&Value>, requester: &str) -> Value {
        let mut stored = object.clone();
        json_patch::patch(&mut stored, &patch(object, old, Some(requester))).unwrap();
        stored
    }

    fn changed_by(object: &Value) -> &Value {
        &object["metadata"]["annotations"][keys::CHANGED_BY]
    }

    #[test]
    fn constants_are_stored_and_unknown_fields_kept() {
        let stored = admitted(&manifest(&json!({"future": 1, "autoscaling": {"maxReplicas": 3}})), None, "ci");
        assert_eq!(stored["spec"]["replicas"], 1);
        assert_eq!(stored["spec"]["future"], 1);
        assert_eq!(stored["spec"]["autoscaling"], json!({"minReplicas": 1, "maxReplicas": 3}));
    }

    #[test]
    fn only_decimal_quantities_become_strings() {
        let spec = json!({"port": 0.5, "resources": {"limits": {"cpu": 0.5, "a.io/b": 1.5, "memory": 1024}}});
        let stored = admitted(&manifest(&spec), None, "ci");
        assert_eq!(stored["spec"]["resources"]["limits"], json!({"cpu": "0.5", "a.io/b": "1.5", "memory": 1024}));
        assert_eq!(stored["spec"]["port"], 0.5);
    }

    #[test]
    fn the_author_changes_with_the_spec_and_only_then() {
        let file = manifest(&json!({"resources": {"limits": {"cpu": 0.5}}}));
        let first = admitted(&file, None, "ci");
        assert_eq!(changed_by(&first), "ci");
        assert_eq!(admitted(&file, Some(&first), "flux"), first);
        assert_eq!(changed_by(&admitted(&manifest(&json!({"port": 80})), Some(&first), "sre")), "sre");

        let mut forged = first.clone();
        forged["metadata"]["annotations"][keys::CHANGED_BY] = json!("somebody-else");
        assert_eq!(admitted(&forged, Some(&first), "sre"), first);

        let mut unstamped = first.clone();
        unstamped["metadata"]["annotations"] = json!({});
        assert_eq!(admitted(&forged, Some(&unstamped), "sre"), unstamped);
    }

    #[test]
    fn a_spec_stored_without_defaults_is_left_alone_until_it_changes() {
        let stored = manifest(&json!({"autoscaling": {"enabled": true}}));
        assert_eq!(patch(&stored, Some(&stored), Some("gc")), Patch::default());
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop::sample::select(vec![json!(null), json!(0.5), json!(1), json!("x"), json!([]), json!({})]);
        leaf.prop_recursive(4, 24, 4, |inner| {
            let key = "spec|metadata|annotations|replicas|autoscaling|resources|limits|rollout";
            prop::collection::btree_map(key, inner, 0..5).prop_map(|map| json!(map))
        })
    }

    proptest! {
        #![proptest_config(crate::fixtures::seeded())]

        #[test]
        fn the_patch_applies_to_any_object_and_is_needed_once(object in any_json()) {
            let stored = admitted(&object, None, "ci");
            prop_assert_eq!(patch(&stored, None, Some("ci")), Patch::default());
        }
    }
}
