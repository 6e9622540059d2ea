//! The names, labels and owner references that tie children to their stack.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta, OwnerReference};
use kube::{Resource, ResourceExt};

use crate::{AppStack, keys};

pub fn stack_label(stack: &AppStack) -> BTreeMap<String, String> {
    BTreeMap::from([(keys::STACK.to_owned(), stack.name_any())])
}

/// Selects the pods of the stack's Deployment.
pub fn selector(stack: &AppStack) -> LabelSelector {
    LabelSelector { match_labels: Some(stack_label(stack)), match_expressions: None }
}

pub fn of_child(stack: &AppStack) -> ObjectMeta {
    let mut labels = stack_label(stack);
    labels.insert(keys::MANAGED_BY.to_owned(), keys::MANAGED_BY_APPSTACK.to_owned());
    let owner =
        stack.controller_owner_ref(&()).map(|owner| OwnerReference { block_owner_deletion: Some(true), ..owner });
    ObjectMeta {
        name: Some(stack.name_any()),
        namespace: stack.namespace(),
        labels: Some(labels),
        owner_references: owner.map(|owner| vec![owner]),
        ..ObjectMeta::default()
    }
}
