//! What the mutating webhook stores. It edits the raw object, so fields of a newer version pass through untouched.

use json_patch::{AddOperation, Patch, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::{Value, json};

use crate::path::{Path, SPEC};
use crate::{Autoscaling, DEFAULT_REPLICAS, RolloutSection, keys, schema};

const ANNOTATIONS: Path = Path::Field(&Path::Field(&Path::Root, "metadata"), "annotations");

/// The changes to an object that is being created, or updated from `old`, by `requester`.
pub fn patch(object: &Value, old: Option<&Value>, requester: Option<&str>) -> Patch {
    // An unchanged spec stays as it is, or removing a finalizer would count as an edit and could be refused.
    let is_unchanged = old.is_some_and(|old| old["spec"] == object["spec"]);
    let mut edits = if is_unchanged { Vec::new() } else { spec_edits(&object["spec"]) };
    let is_same_once_defaulted = |old: &Value| {
        let mut stored = json!({"spec": object["spec"]});
        apply(&mut stored);
        old["spec"] == stored["spec"]
    };
    let changed_by = match old {
        Some(old) if is_unchanged || is_same_once_defaulted(old) => {
            old["metadata"]["annotations"][keys::CHANGED_BY].as_str()
        }
        _ => requester,
    };
    edits.extend(author_edit(&object["metadata"], changed_by));
    Patch(edits)
}

/// Fills in the constant defaults, and spells decimal quantities as strings, the only way that the schema takes them.
#[expect(clippy::expect_used, reason = "a property test has them apply to any object")]
pub fn apply(object: &mut Value) {
    json_patch::patch(object, &spec_edits(&object["spec"])).expect("the edits were made for this object");
}

fn spec_edits(spec: &Value) -> Vec<PatchOperation> {
    let mut edits = Vec::new();
    schema::for_each_quantity(spec, |value, path| {
        if value.is_number() && !value.is_i64() {
            let (path, value) = (path.pointer(), value.to_string().into());
            edits.push(PatchOperation::Replace(ReplaceOperation { path, value }));
        }
    });
    let rollout = [
        ("zeroDowntime", json!(true)),
        ("autoRollback", json!(true)),
        ("failAfterSeconds", json!(RolloutSection::DEFAULT_FAIL_AFTER_SECONDS)),
        ("failAfterRestarts", json!(RolloutSection::DEFAULT_FAIL_AFTER_RESTARTS)),
        ("failAfterUnreadySeconds", json!(RolloutSection::DEFAULT_FAIL_AFTER_UNREADY_SECONDS)),
        ("stabilizationSeconds", json!(RolloutSection::DEFAULT_STABILIZATION_SECONDS)),
    ];
    let autoscaling = [("minReplicas", json!(Autoscaling::DEFAULT_MIN_REPLICAS))];
    edits.extend(fill(spec, &SPEC, [("replicas", json!(DEFAULT_REPLICAS))]));
    edits.extend(fill(&spec["autoscaling"], &SPEC.field("autoscaling"), autoscaling));
    match &spec["rollout"] {
        Value::Null if spec.is_object() => edits.push(add(&SPEC.field("rollout"), Value::from_iter(rollout))),
        section => edits.extend(fill(section, &SPEC.field("rollout"), rollout)),
    }
    edits
}

fn author_edit(metadata: &Value, changed_by: Option<&str>) -> Option<PatchOperation> {
    let (annotations, path) = (&metadata["annotations"], ANNOTATIONS.field(keys::CHANGED_BY));
    match (changed_by, annotations.get(keys::CHANGED_BY)) {
        (None, Some(_)) => Some(PatchOperation::Remove(RemoveOperation { path: path.pointer() })),
        (Some(user), Some(stamped)) if stamped == user => None,
        (Some(user), _) if annotations.is_object() => Some(add(&path, json!(user))),
        (Some(user), _) if annotations.is_null() && metadata.is_object() => {
            Some(add(&ANNOTATIONS, json!({keys::CHANGED_BY: user})))
        }
        _ => None,
    }
}

/// Sets the fields that are absent or null. A parent of the wrong type is left for the schema to refuse.
fn fill<'a>(
    parent: &Value,
    path: &Path,
    defaults: impl IntoIterator<Item = (&'a str, Value)>,
) -> impl Iterator<Item = PatchOperation> {
    let missing = defaults.into_iter().filter(|(name, _)| parent.is_object() && parent[name].is_null());
    missing.map(|(name, value)| add(&path.field(name), value))
}

fn add(path: &Path, value: Value) -> PatchOperation {
    PatchOperation::Add(AddOperation { path: path.pointer(), value })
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
