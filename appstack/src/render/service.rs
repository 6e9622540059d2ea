//! The Service.

use k8s_openapi::{
    api::core::v1::{ContainerPort, Service, ServicePort},
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{ChildKind, metadata};
use crate::{AppStack, StringMap};

/// `container_ports` are exposed unless the Service lists its own. The `incoming` ones are about to replace them.
pub fn build(stack: &AppStack, container_ports: &[ContainerPort], incoming: &[ContainerPort]) -> Option<Service> {
    if !stack.spec.has_service_with(!container_ports.is_empty()) {
        return None;
    }
    let section = stack.spec.service.clone().unwrap_or_default();
    let is_external_name = section.is_external_name();
    let mut spec = section.spec;
    if spec.ports.as_ref().is_none_or(Vec::is_empty) {
        let mut ports: Vec<_> = container_ports.iter().map(|port| exposing(port, incoming)).collect();
        if let (Some(number), [only]) = (section.port, &mut *ports) {
            only.port = number;
        }
        spec.ports = Some(ports);
    }
    if spec.selector.is_none() && !is_external_name {
        spec.selector = Some(default_selector(stack));
    }
    Some(Service { metadata: metadata::of_child(stack, ChildKind::Service), spec: Some(spec), status: None })
}

/// The Deployment's, if a Service can say it: pods from before an adoption lack our label.
fn default_selector(stack: &AppStack) -> StringMap {
    let selector = metadata::selector(stack);
    let is_plain = selector.match_expressions.is_none_or(|expressions| expressions.is_empty());
    selector.match_labels.filter(|_| is_plain).unwrap_or_else(|| metadata::stack_label(stack))
}

/// Targets the port by name where it has one, so that old and new pods both serve while its number changes.
/// While its name changes, the number does that.
fn exposing(port: &ContainerPort, incoming: &[ContainerPort]) -> ServicePort {
    let name = port.name.clone().filter(|name| !name.is_empty());
    let protocol = port.protocol.as_deref().unwrap_or("TCP").to_ascii_lowercase();
    let is_being_renamed = incoming.iter().all(|new| new.name != port.name)
        && incoming.iter().any(|new| new.container_port == port.container_port);
    ServicePort {
        name: Some(name.clone().unwrap_or_else(|| format!("{protocol}-{}", port.container_port))),
        port: port.container_port,
        protocol: port.protocol.clone(),
        target_port: Some(
            name.filter(|_| !is_being_renamed).map_or(IntOrString::Int(port.container_port), IntOrString::String),
        ),
        ..ServicePort::default()
    }
}

pub fn endpoint(service: &Service) -> Option<String> {
    let host = format!("{}.{}.svc", service.metadata.name.as_ref()?, service.metadata.namespace.as_ref()?);
    Some(find_port(service, None).map_or_else(|| host.clone(), |port| format!("{host}:{}", port.port)))
}

/// The port of that name or number, or else the first.
pub fn find_port<'a>(service: &'a Service, wanted: Option<&IntOrString>) -> Option<&'a ServicePort> {
    service.spec.as_ref()?.ports.as_ref()?.iter().find(|port| match wanted {
        Some(IntOrString::Int(number)) => port.port == *number,
        Some(IntOrString::String(name)) => port.name.as_ref() == Some(name),
        None => true,
    })
}
