//! An Ingress's class. Kubernetes gives an Ingress the cluster's default only when it is created. So a replace keeps
//! a class that came from the cluster, and asks for the default when the spec stops naming one.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry;
use kube::{ResourceExt, api::DynamicObject};
use serde_json::{Value, json};

use super::content::manages;

pub(super) const FIELD: &str = "ingressClassName";
/// The older way to name a class.
const ANNOTATION: &str = "kubernetes.io/ingress.class";

/// Says who chose the class. Field managers cannot, after a restore or once we have written the default.
const CHOSEN_BY: &str = "apps.htunn.io/class-chosen-by";
const SPEC: &str = "spec";
const CLUSTER: &str = "cluster";

/// The operator's name as a field manager.
const OPERATOR: &str = "appstack-operator";

pub(super) fn mark_if_named(object: &mut Value) {
    if !object["spec"][FIELD].is_null() {
        object["metadata"]["annotations"][CHOSEN_BY] = json!(SPEC);
    }
}

pub(super) fn carry(live: &DynamicObject, object: &mut Value) {
    let (class, chosen_by) = (&live.data["spec"][FIELD], live.annotations().get(CHOSEN_BY));
    let is_our_write =
        |write: &ManagedFieldsEntry| write.manager.as_deref() == Some(OPERATOR) && manages(write, &["spec"], FIELD);
    let was_named = chosen_by.map_or_else(|| live.managed_fields().iter().any(is_our_write), |who| who == SPEC);
    if !(class.is_null() || was_named || has_class(object)) {
        object["spec"][FIELD] = class.clone();
        if let Some(chosen_by) = chosen_by {
            object["metadata"]["annotations"][CHOSEN_BY] = json!(chosen_by);
        }
    }
}

pub fn is_set(live: &DynamicObject) -> bool {
    !live.data["spec"][FIELD].is_null() || live.annotations().contains_key(ANNOTATION)
}

/// For the replacement of an Ingress that has a class: if it has none, an Ingress whose dry-run tells the default.
///
/// Only the name and the paths differ, so policies judge the two alike, and no controller sees a path twice.
pub fn question(replacement: &Value) -> Option<Value> {
    if has_class(replacement) {
        return None;
    }
    let (metadata, mut spec) = (&replacement["metadata"], replacement["spec"].clone());
    for rule in spec["rules"].as_array_mut().into_iter().flatten() {
        let backend = rule["http"]["paths"][0]["backend"].take();
        rule["http"]["paths"] = json!([{"path": "/appstack-default-class", "pathType": "Exact", "backend": backend}]);
    }
    let metadata = json!({
        "generateName": format!("{}-", metadata["name"].as_str()?),
        "labels": metadata["labels"], "annotations": metadata["annotations"],
    });
    Some(
        json!({"apiVersion": replacement["apiVersion"], "kind": replacement["kind"], "metadata": metadata, "spec": spec}),
    )
}

/// `answer` is the API server's to the [`question`].
pub fn take_default(replacement: &mut Value, answer: &DynamicObject) {
    if let Some(class) = answer.data["spec"].get(FIELD) {
        replacement["spec"][FIELD] = class.clone();
        replacement["metadata"]["annotations"][CHOSEN_BY] = json!(CLUSTER);
    }
}

fn has_class(object: &Value) -> bool {
    !object["spec"][FIELD].is_null() || !object["metadata"]["annotations"][ANNOTATION].is_null()
}
