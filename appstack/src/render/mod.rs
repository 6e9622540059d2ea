//! The one renderer: from a valid stack to the Kubernetes objects that run it.

mod autoscaler;
mod deployment;
mod kind;
mod metadata;
mod pod;
mod service;
#[cfg(test)]
mod tests;

use k8s_openapi::api::core::v1::PodTemplateSpec;
use kube::ResourceExt;
use serde::Serialize;
use serde_json::Value;

pub use kind::ChildKind;
pub use metadata::selector;
pub(crate) use pod::{DERIVED_CPU_REQUEST, lacks_cpu_request};
pub use pod::{NamespaceDefaults, pod_template};
pub use service::endpoint;

use crate::{AppStack, json};

/// One rendered object.
#[derive(Clone, Debug, PartialEq)]
pub struct Child {
    pub kind: ChildKind,
    pub name: String,
    pub object: Value,
}

impl Child {
    fn new(kind: ChildKind, object: &(impl ResourceExt + Serialize)) -> Self {
        Self { kind, name: object.name_any(), object: json::to_value(object) }
    }
}

/// Every child that the stack wants, each after the one that it needs.
pub fn children(stack: &AppStack, template: PodTemplateSpec) -> Vec<Child> {
    [
        Some(Child::new(ChildKind::Deployment, &deployment::build(stack, template))),
        service::build(stack).map(|service| Child::new(ChildKind::Service, &service)),
        autoscaler::build(stack).map(|autoscaler| Child::new(ChildKind::Autoscaler, &autoscaler)),
    ]
    .into_iter()
    .flatten()
    .collect()
}
