//! The pod template.

use k8s_openapi::{
    api::core::v1::{Container, ContainerPort, PodSpec, PodTemplateSpec},
    apimachinery::pkg::{apis::meta::v1::ObjectMeta, util::intstr::IntOrString},
};
use kube::ResourceExt;

use super::{Derived, NamespaceDefaults, metadata, probe};
use crate::{AppStack, AppStackSpec, PORT_NAME, StringMap, keys};

pub fn pod_template(stack: &AppStack, namespace: NamespaceDefaults) -> PodTemplateSpec {
    pod_template_probing(probe::probed_target(stack), stack, namespace)
}

/// With no `target`, only the main container's first TCP port gets a probe.
pub fn pod_template_probing(target: Option<i32>, stack: &AppStack, namespace: NamespaceDefaults) -> PodTemplateSpec {
    with_derived(as_written(stack), Derived::wanted_by(&stack.spec), namespace, target)
}

/// Without the derived defaults.
pub fn as_written(stack: &AppStack) -> PodTemplateSpec {
    let spec = &stack.spec;
    let section = spec.pod.clone().unwrap_or_default();
    let name = spec.container_name.clone().unwrap_or_else(|| stack.name_any());
    let ports = Some(main_ports(spec)).filter(|ports| !ports.is_empty());
    let mut pod = section.spec;
    pod.containers.insert(0, Container { name, ports, ..spec.container.clone() });
    let (labels, annotations) = (Some(pod_labels(stack)), section.metadata.annotations);
    PodTemplateSpec { metadata: Some(ObjectMeta { labels, annotations, ..ObjectMeta::default() }), spec: Some(pod) }
}

pub fn with_derived(
    mut template: PodTemplateSpec,
    wanted: impl Iterator<Item = Derived>,
    namespace: NamespaceDefaults,
    target: Option<i32>,
) -> PodTemplateSpec {
    let pod = template.spec.get_or_insert_default();
    let derived: Vec<_> = wanted.filter(|derived| derived.apply(pod, namespace, target)).map(Derived::as_str).collect();
    if !derived.is_empty() {
        let annotations = template.metadata.get_or_insert_default().annotations.get_or_insert_default();
        annotations.insert(keys::DERIVED.to_owned(), derived.join(","));
    }
    template
}

pub fn pod_labels(stack: &AppStack) -> StringMap {
    let mut labels = stack.spec.pod.as_ref().and_then(|pod| pod.metadata.labels.clone()).unwrap_or_default();
    labels.extend(metadata::stack_label(stack));
    // With a selector of the user's, one more label could put the pods behind somebody else's Service.
    if stack.spec.selector.is_none() {
        labels.entry(keys::APP_NAME.to_owned()).or_insert_with(|| stack.name_any());
    }
    labels
}

/// The main container's ports, with the `port` shorthand spelled out.
pub fn main_ports(spec: &AppStackSpec) -> Vec<ContainerPort> {
    let named =
        |container_port| ContainerPort { name: Some(PORT_NAME.to_owned()), container_port, ..Default::default() };
    spec.port.map(|port| vec![named(port)]).or_else(|| spec.container.ports.clone()).unwrap_or_default()
}

/// The containers that run for as long as the pod does: all but the init containers that are not sidecars.
pub fn serving_containers(pod: &PodSpec) -> impl Iterator<Item = &Container> {
    pod.containers.iter().chain(pod.init_containers.iter().flatten().filter(|container| is_native_sidecar(container)))
}

pub fn tcp_ports(pod: &PodSpec) -> impl Iterator<Item = &ContainerPort> {
    declared_ports(pod).filter(|port| port.protocol.as_deref().is_none_or(|protocol| protocol == "TCP"))
}

pub fn declared_ports(pod: &PodSpec) -> impl Iterator<Item = &ContainerPort> {
    serving_containers(pod).flat_map(|container| container.ports.iter().flatten())
}

/// The number of the port with that name or number, or else of the first.
pub fn find_declared(ports: &[ContainerPort], wanted: Option<&IntOrString>) -> Option<u16> {
    let is_wanted = |port: &&ContainerPort| match wanted {
        Some(IntOrString::Int(number)) => port.container_port == *number,
        Some(IntOrString::String(name)) => port.name.as_ref() == Some(name),
        None => true,
    };
    ports.iter().find(is_wanted)?.container_port.try_into().ok()
}

pub fn is_native_sidecar(init_container: &Container) -> bool {
    init_container.restart_policy.as_deref() == Some("Always")
}

/// Linkerd's proxy accepts every TCP connection, so the derived probe passes whatever the application does.
pub fn has_blind_probe(template: &PodTemplateSpec) -> bool {
    let annotation = |key: &str| template.metadata.as_ref()?.annotations.as_ref()?.get(key).map(String::as_str);
    matches!(annotation("linkerd.io/inject"), Some("enabled" | "ingress"))
        && annotation(keys::DERIVED).is_some_and(|derived| derived.contains(Derived::ReadinessProbe.as_str()))
}
