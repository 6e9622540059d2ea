//! Services that the stack does not own, and that select its canary or its workers all the same.

use std::{collections::BTreeSet, sync::Arc};

use appstack::{AppStack, Member, Role, keys, release::Revision, render};
use k8s_openapi::api::core::v1::PodTemplateSpec;
use serde_json::Value;

use super::Selection;

#[derive(Clone, Debug, Default)]
pub struct Neighbours {
    /// Empty for a stack with neither a canary nor a worker.
    pub services: Vec<Arc<Selection>>,
    /// The label keys that the namespace's NetworkPolicies select by. `None` if they have not been read.
    pub policy_keys: Option<BTreeSet<String>>,
}

impl Neighbours {
    /// Whether one would take the revision's canary for a main pod. One that names the canary's label means to reach it.
    pub fn select_canary_of(&self, stack: &AppStack, revision: &Revision) -> bool {
        let mut unaware = self.services.iter().filter(|it| it.keys().all(|key| key != keys::CANARY)).peekable();
        unaware.peek().is_some() && {
            let labels = render::canary_labels(stack, revision.main_id(), &revision.template());
            unaware.any(|service| service.selects(&labels))
        }
    }

    /// The first that sends a worker requests that it cannot answer.
    pub fn misleading_to(&self, worker: &PodTemplateSpec) -> Option<&Selection> {
        self.services.iter().map(Arc::as_ref).find(|service| service.misleads_to(worker))
    }

    /// For each such Service, an inherited label that it needs and that no NetworkPolicy selects, if there is one.
    pub fn labels_to_leave_out(&self, stack: &AppStack, role: &Role, worker: &PodTemplateSpec) -> Vec<String> {
        let member = role.process().and_then(|name| Member::named(&stack.spec, name));
        let Some((member, policy_keys)) = member.zip(self.policy_keys.as_ref()) else { return Vec::new() };
        let is_own = |key: &str| member.process().metadata.labels.as_ref().is_some_and(|it| it.contains_key(key));
        let can_go = |key: &&str| !key.starts_with(keys::PREFIX) && !is_own(key) && !policy_keys.contains(*key);
        let (misleading, others): (Vec<_>, Vec<_>) = self.services.iter().partition(|it| it.misleads_to(worker));
        let labels = worker.metadata.as_ref().and_then(|it| it.labels.clone()).unwrap_or_default();
        // Another Service may lead to the worker on purpose, as for its metrics.
        let is_used = |key: &&str| others.iter().any(|it| it.selects(&labels) && it.keys().any(|used| used == *key));
        misleading.iter().filter_map(|it| it.keys().filter(can_go).min_by_key(is_used)).map(str::to_owned).collect()
    }
}

/// The label keys by which a NetworkPolicy picks pods: those that it is for, and those that they may talk to.
pub fn keys_selected_by(policy: &Value) -> Vec<String> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let spec = &policy["spec"];
    let rules = items(&spec["ingress"]).into_iter().chain(items(&spec["egress"]));
    let peers = rules.flat_map(|rule| items(&rule["from"]).into_iter().chain(items(&rule["to"])));
    let keys_of = |picker: Value| {
        let selector = &picker["podSelector"];
        let plain = selector["matchLabels"].as_object().into_iter().flat_map(|labels| labels.keys().cloned());
        let expressions = items(&selector["matchExpressions"]);
        plain.chain(expressions.iter().filter_map(|it| Some(it["key"].as_str()?.to_owned()))).collect::<Vec<_>>()
    };
    peers.chain([spec.clone()]).flat_map(keys_of).collect()
}
