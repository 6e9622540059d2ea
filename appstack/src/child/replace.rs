//! The bodies of the requests that create and replace a child.
//!
//! A replace, unlike an apply, removes what was added by hand and switches cleanly between fields that exclude each
//! other. So what must survive it is carried over here. The API server itself keeps a Service's addresses and node
//! ports.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use kube::{ResourceExt, api::DynamicObject};
use serde_json::{Value, json};

use super::{
    Claim, admitted, class,
    content::{Content, is_by_hand},
};
use crate::{
    keys,
    render::{Child, ChildKind, EVICTION_POLICY},
};

/// Takes the place of kubectl as the manager of what an object had before it became a child.
const EARLIER_MANAGER: &str = "before-appstack";

/// `autoscaled_start` is the size of a Deployment that an autoscaler owns, should it have no pods.
pub fn creation(child: &Child, autoscaled_start: Option<i32>) -> Value {
    let mut object = child.object.clone();
    class::mark_if_named(&mut object);
    if let Some(replicas) = autoscaled_start {
        object["spec"]["replicas"] = json!(replicas);
    }
    object
}

pub fn replacement(child: &Child, autoscaled_start: Option<i32>, mut live: DynamicObject, claim: Claim) -> Value {
    let mut object = creation(child, autoscaled_start);
    let metadata = &mut object["metadata"];
    metadata["resourceVersion"] = json!(live.metadata.resource_version);
    metadata["finalizers"] = json!(live.metadata.finalizers);
    if let Some(owners) = metadata["ownerReferences"].as_array_mut() {
        let stack_uid = owners[0]["uid"].clone();
        owners.extend(
            live.metadata
                .owner_references
                .iter()
                .flatten()
                .filter(|owner| stack_uid != owner.uid)
                .map(|owner| json!(owner)),
        );
    }
    // What a restore or an earlier apply put there is no hand edit. Removing it from the template would restart pods.
    if claim == Claim::Offered {
        for entry in live.metadata.managed_fields.iter_mut().flatten().filter(|entry| is_by_hand(entry)) {
            entry.manager = Some(EARLIER_MANAGER.to_owned());
        }
        metadata["managedFields"] = json!(live.metadata.managed_fields);
    }

    let (spec, live_spec) = (&mut object["spec"], &live.data["spec"]);
    let is_left_to_others = child.kind == ChildKind::Deployment && spec["replicas"].is_null();
    if is_left_to_others || (autoscaled_start.is_some() && live_spec["replicas"].as_i64() > Some(0)) {
        spec["replicas"] = live_spec["replicas"].clone();
    }
    // Left out, it would keep its old value where a new Service gets the default.
    let selects_pods =
        spec["selector"].as_object().is_some_and(|selector| !selector.is_empty()) && spec["type"] != "ExternalName";
    if spec["ipFamilyPolicy"].is_null() && live_spec["ipFamilyPolicy"].is_string() && selects_pods {
        spec["ipFamilyPolicy"] = json!("SingleStack");
    }
    part_shared_node_ports(spec, live_spec);
    match child.kind {
        ChildKind::Ingress => class::carry(&live, &mut object),
        ChildKind::DisruptionBudget => keep_unset_policy(&live, &mut object),
        _ => {}
    }
    admitted::carry(&live, &mut object);
    Content::take(&mut live).carry_foreign_into(&mut object);
    object
}

/// Only a new budget gets our default. One that exists without a policy goes on guarding its pods as it did.
fn keep_unset_policy(live: &DynamicObject, object: &mut Value) {
    let is_derived = !object["metadata"]["annotations"][keys::DERIVED].is_null();
    if is_derived && live.data["spec"][EVICTION_POLICY].is_null() && !live.annotations().contains_key(keys::DERIVED) {
        let unset = json!({"metadata": {"annotations": {keys::DERIVED: null}}, "spec": {EVICTION_POLICY: null}});
        json_patch::merge(object, &unset);
    }
}

/// Ports of different protocols can share a node port. The API server keeps node ports by the port's name, and refuses
/// its own work once two that shared one have the same protocol. If one asks for it, the other gets a new one.
fn part_shared_node_ports(spec: &mut Value, live_spec: &Value) {
    let allocates = spec["type"] == "NodePort"
        || (spec["type"] == "LoadBalancer" && spec["allocateLoadBalancerNodePorts"] != false);
    let Some(Value::Array(ports)) = spec.get_mut("ports").filter(|_| allocates) else { return };
    let name = |port: &Value| port["name"].as_str().unwrap_or_default().to_owned();
    let asked: HashSet<_> = ports.iter().filter_map(|port| port["nodePort"].as_i64()).collect();
    let kept: HashMap<_, _> = (live_spec["ports"].as_array().into_iter().flatten())
        .filter_map(|port| Some((name(port), port["nodePort"].as_i64().filter(|number| !asked.contains(number))?)))
        .collect();

    let mut heirs = HashMap::new();
    for port in ports.iter_mut().filter(|port| port["nodePort"].as_i64().unwrap_or_default() == 0) {
        let Some(&number) = kept.get(&name(port)) else { continue };
        match heirs.entry((number, port["protocol"].as_str().unwrap_or("TCP").to_owned())) {
            Entry::Vacant(entry) => _ = entry.insert(port),
            Entry::Occupied(mut first) => first.get_mut()["nodePort"] = json!(number),
        }
    }
}

/// Gives a Deployment that returns to a revision the pod metadata of that revision's running ReplicaSet. A newer
/// `restartedAt`, or another controller's newer annotation, would replace the healthy pods that it returns to.
pub fn rejoin(deployment: &mut Value, replica_sets: &[DynamicObject]) {
    let ready = |set: &&DynamicObject| set.data["status"]["readyReplicas"].as_i64();
    let Some(running) = replica_sets.iter().filter(|set| ready(set) > Some(0)).max_by_key(ready) else { return };
    let metadata = &mut deployment["spec"]["template"]["metadata"];
    metadata.clone_from(&running.data["spec"]["template"]["metadata"]);
    metadata["labels"].as_object_mut().map(|labels| labels.remove("pod-template-hash"));
}
