//! Kubernetes objects as somebody else wrote them, seen from a stack's side.

use serde_json::Value;

use crate::keys;

/// An empty mapping says something under other names, such as `emptyDir` or `labelSelector`.
const MEAN_NOTHING_IF_EMPTY: [&str; 16] = [
    "affinity",
    "annotations",
    "behavior",
    "capabilities",
    "dnsConfig",
    "labels",
    "lifecycle",
    "limits",
    "matchLabels",
    "metadata",
    "nodeSelector",
    "requests",
    "resources",
    "rollingUpdate",
    "securityContext",
    "strategy",
];

/// In these, the API server reads a null as an empty string.
const STRING_MAPS: [&str; 4] = ["annotations", "labels", "matchLabels", "nodeSelector"];

/// Removes nulls, empty lists, and the empty mappings that mean nothing.
pub fn drop_empty(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_empty),
        Value::Object(fields) => fields.retain(|name, field| {
            if let Some(entries) = field.as_object_mut().filter(|_| STRING_MAPS.contains(&name.as_str())) {
                entries.values_mut().filter(|entry| entry.is_null()).for_each(|entry| *entry = "".into());
            }
            drop_empty(field);
            match field {
                Value::Null => false,
                Value::Array(items) => !items.is_empty(),
                Value::Object(fields) => !(fields.is_empty() && MEAN_NOTHING_IF_EMPTY.contains(&name.as_str())),
                _ => true,
            }
        }),
        _ => {}
    }
}

/// A pod template without our labels, `restartedAt` and what is empty. Two that are then equal define the same pods.
pub fn bare_template(template: &Value) -> Value {
    let mut template = template.clone();
    for marks in ["/metadata/labels", "/metadata/annotations"] {
        if let Some(Value::Object(marks)) = template.pointer_mut(marks) {
            marks.retain(|key, _| !key.starts_with(keys::PREFIX) && key != keys::RESTARTED_AT);
        }
    }
    drop_empty(&mut template);
    template
}

/// The fields of a spec that render as this template, but for our labels and derived defaults.
pub fn pod_fields(stack: &str, template: &Value) -> Value {
    let template = bare_template(template);
    let mut pod = template["spec"].as_object().cloned().unwrap_or_default();
    let mut containers =
        pod.remove("containers").and_then(|list| list.as_array().cloned()).unwrap_or_default().into_iter();
    let mut fields = containers.next().and_then(|main| main.as_object().cloned()).unwrap_or_default();

    let name = fields.remove("name").filter(|name| name != stack);
    fields.extend(name.map(|name| ("containerName".into(), name)));
    pod.insert("containers".into(), containers.collect());
    pod.extend(["labels", "annotations"].map(|marks| (marks.into(), template["metadata"][marks].clone())));
    let mut pod = Value::from(pod);
    drop_empty(&mut pod);
    fields.extend(pod.as_object().is_some_and(|pod| !pod.is_empty()).then(|| ("pod".into(), pod)));
    fields.into()
}
