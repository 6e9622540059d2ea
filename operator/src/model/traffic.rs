//! Which pods the Services of a namespace lead to.

use std::sync::Arc;

use appstack::{StringMap, keys, render};
use k8s_openapi::api::core::v1::PodTemplateSpec;
use kube::{ResourceExt, api::DynamicObject};
use serde_json::Value;

/// How a canary meets users.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exposure {
    /// No Service leads to its pods.
    None,
    /// The Services select its pods as they do the main ones, so its share follows from their number.
    Pods,
}

/// What is kept of a Service that selects pods.
#[derive(Debug, PartialEq, Eq)]
pub struct Selection {
    pub service: Box<str>,
    selector: Box<[(Box<str>, Box<str>)]>,
    /// The pods' ports that it targets by number. One that it targets by name leads only to pods that have that name.
    targets: Box<[i64]>,
    is_held: bool,
}

impl Selection {
    pub fn of(service: &DynamicObject) -> Option<Arc<Self>> {
        let spec = &service.data["spec"];
        let selector = spec["selector"].as_object().filter(|it| !it.is_empty() && spec["type"] != "ExternalName")?;
        let target =
            |port: &Value| if port["targetPort"].is_null() { &port["port"] } else { &port["targetPort"] }.as_i64();
        let label = |(key, value): (&String, &Value)| Some((key.as_str().into(), value.as_str()?.into()));
        Some(Arc::new(Self {
            service: service.name_any().into(),
            selector: selector.iter().filter_map(label).collect(),
            targets: spec["ports"].as_array().into_iter().flatten().filter_map(target).collect(),
            is_held: service.annotations().get(keys::HELD_BY).is_some_and(|key| selector.contains_key(key)),
        }))
    }

    /// For the stack's own Service.
    pub const fn exposure(&self) -> Exposure {
        if self.is_held { Exposure::None } else { Exposure::Pods }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.selector.iter().map(|(key, _)| &**key)
    }

    /// False if it names another stack.
    pub fn may_select_pods_of(&self, stack: &str) -> bool {
        self.selector.iter().all(|(key, value)| &**key != keys::STACK || &**value == stack)
    }

    pub fn selects(&self, labels: &StringMap) -> bool {
        self.selector.iter().all(|(key, value)| labels.get(&**key).is_some_and(|label| **label == **value))
    }

    /// Whether it selects these pods, and sends them requests on a port that they do not declare.
    pub fn misleads_to(&self, template: &PodTemplateSpec) -> bool {
        let declared = || template.spec.iter().flat_map(render::declared_ports);
        template.metadata.iter().flat_map(|metadata| &metadata.labels).any(|labels| self.selects(labels))
            && self.targets.iter().any(|target| declared().all(|port| i64::from(port.container_port) != *target))
    }
}
