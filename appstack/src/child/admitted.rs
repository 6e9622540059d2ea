//! Keeps what admission added to a child. Some plugins and webhooks act only when an object is created, so a replace
//! would drop their fields for good.
//!
//! The API server notes who wrote each field before admission runs. So a field that nobody manages is admission's.

use kube::api::DynamicObject;
use serde_json::Value;

use super::{class, content::manages};

/// The object's spec, and that of its pods.
const PLACES: [&[&str]; 3] =
    [&["spec"], &["spec", "template", "spec"], &["spec", "jobTemplate", "spec", "template", "spec"]];

/// The API server itself fills these in, and knows when to keep them.
const THE_SERVERS_OWN: [&str; 6] =
    ["clusterIP", "clusterIPs", "healthCheckNodePort", "ipFamilies", "ipFamilyPolicy", "serviceAccount"];

pub fn carry(live: &DynamicObject, object: &mut Value) {
    let writes = live.metadata.managed_fields.as_deref().unwrap_or_default();
    let is_tracked = writes.iter().any(|write| manages(write, &[], "spec"));
    for place in PLACES.into_iter().filter(|_| is_tracked) {
        let fields = place.iter().try_fold(&live.data, |parent, name| parent.get(name)).and_then(Value::as_object);
        for (name, value) in fields.into_iter().flatten().filter(|(name, _)| !THE_SERVERS_OWN.contains(&name.as_str()))
        {
            if name != class::FIELD && !writes.iter().any(|write| manages(write, place, name)) {
                fill(object, place, name, value);
            }
        }
        keep_mounted_volumes(live, object, place);
    }

    // A restore or a takeover hides who set this, and a replace without it is refused.
    if object["spec"]["type"] == "LoadBalancer" {
        fill(object, &["spec"], "loadBalancerClass", &live.data["spec"]["loadBalancerClass"]);
    }
}

/// The volumes of an injected init container are in a list that the spec can take over.
fn keep_mounted_volumes(live: &DynamicObject, object: &mut Value, place: &[&str]) {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let Some(pod) = place.iter().try_fold(object, |parent, name| parent.get_mut(name)) else { return };
    let mounts: Vec<_> = items(&pod["initContainers"]).iter().flat_map(|it| items(&it["volumeMounts"])).collect();
    let Some(volumes) = pod.get_mut("volumes").and_then(Value::as_array_mut) else { return };
    for volume in items(&place.iter().fold(&live.data, |parent, name| &parent[name])["volumes"]) {
        let is_named = |it: &Value| it["name"] == volume["name"];
        if mounts.iter().any(is_named) && !volumes.iter().any(is_named) {
            volumes.push(volume);
        }
    }
}

fn fill(object: &mut Value, place: &[&str], name: &str, value: &Value) {
    let parent = place.iter().try_fold(object, |parent, name| parent.get_mut(name)).and_then(Value::as_object_mut);
    if let Some(parent) = parent.filter(|_| !value.is_null()) {
        parent.entry(name).or_insert_with(|| value.clone());
    }
}
