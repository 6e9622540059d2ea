//! Tells the labels and annotations that other controllers added from the rest of a child, which is ours to keep true.

use appstack::keys;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::api::DynamicObject;
use serde_json::{Value, json};

/// Where labels and annotations are, in an object and in its pod template.
const PLACES: [&[&str]; 4] = [
    &["metadata", "labels"],
    &["metadata", "annotations"],
    &["spec", "template", "metadata", "labels"],
    &["spec", "template", "metadata", "annotations"],
];

/// Describes a manifest that no longer applies.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub struct Content {
    /// The labels, annotations and spec, less what is foreign.
    pub ours: Value,
    foreign: Vec<(&'static [&'static str], String, Value)>,
}

impl Content {
    /// Takes the spec out of `live`.
    pub fn take(live: &mut DynamicObject) -> Self {
        let metadata = &live.metadata;
        let mut ours = json!({"metadata": {"labels": metadata.labels, "annotations": metadata.annotations}});
        ours["spec"] = live.data["spec"].take();
        let by_hand: Vec<_> = metadata.managed_fields.iter().flatten().filter(|entry| is_by_hand(entry)).collect();

        let mut foreign = Vec::new();
        for place in PLACES {
            let Some((name, parents)) = place.split_last() else { continue };
            let parent = parents.iter().try_fold(&mut ours, |value, step| value.get_mut(step));
            let Some(Value::Object(parent)) = parent else { continue };
            let Some(Value::Object(mut entries)) = parent.remove(*name) else { continue };
            entries.retain(|key, value| {
                let is_foreign = key == keys::RESTARTED_AT
                    || !(is_ours(key) || key == LAST_APPLIED || by_hand.iter().any(|entry| manages(entry, place, key)));
                if is_foreign {
                    foreign.push((place, key.clone(), value.take()));
                }
                !is_foreign
            });
            if !entries.is_empty() {
                parent.insert((*name).to_owned(), entries.into());
            }
        }
        Self { ours, foreign }
    }

    /// Adds what is foreign to `object`, where that has no value of its own.
    pub fn carry_foreign_into(self, object: &mut Value) {
        for (place, key, value) in self.foreign {
            let slot = &mut place.iter().fold(&mut *object, |parent, step| &mut parent[*step])[key];
            if slot.is_null() {
                *slot = value;
            }
        }
    }
}

fn is_ours(key: &str) -> bool {
    (key.starts_with(keys::PREFIX) && key != keys::ADOPT) || key == keys::MANAGED_BY || key == keys::APP_NAME
}

/// Each kubectl verb writes as `kubectl` or `kubectl-<verb>`.
pub fn is_by_hand(entry: &ManagedFieldsEntry) -> bool {
    entry.manager.as_deref().is_some_and(|manager| manager.starts_with("kubectl"))
}

fn manages(entry: &ManagedFieldsEntry, place: &[&str], key: &str) -> bool {
    let Some(fields) = &entry.fields_v1 else { return false };
    place.iter().chain([&key]).try_fold(&fields.0, |fields, step| fields.get(format!("f:{step}"))).is_some()
}
