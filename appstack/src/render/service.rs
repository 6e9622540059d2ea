//! The Service.

use k8s_openapi::{
    api::core::v1::{ContainerPort, Service, ServicePort, ServiceSpec},
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::ResourceExt;

use super::{metadata, pod::main_ports};
use crate::AppStack;

pub fn build(stack: &AppStack) -> Option<Service> {
    stack.spec.has_service().then(|| Service {
        metadata: metadata::of_child(stack),
        spec: Some(ServiceSpec {
            selector: Some(metadata::stack_label(stack)),
            ports: main_ports(&stack.spec).map(|ports| ports.iter().map(exposing).collect()),
            ..ServiceSpec::default()
        }),
        status: None,
    })
}

/// The host and port at which other pods reach the stack.
pub fn endpoint(stack: &AppStack) -> Option<String> {
    let port = main_ports(&stack.spec)?.first()?.container_port;
    Some(format!("{}.{}.svc:{port}", stack.name_any(), stack.namespace()?))
}

/// Targets the port by name where it has one, so that old and new pods both serve while its number changes.
fn exposing(port: &ContainerPort) -> ServicePort {
    let protocol = port.protocol.as_deref().unwrap_or("TCP").to_ascii_lowercase();
    ServicePort {
        name: Some(port.name.clone().unwrap_or_else(|| format!("{protocol}-{}", port.container_port))),
        port: port.container_port,
        protocol: port.protocol.clone(),
        target_port: Some(port.name.clone().map_or(IntOrString::Int(port.container_port), IntOrString::String)),
        ..ServicePort::default()
    }
}
