//! The pod template. Defaults that depend on other fields are derived here and never stored, so they follow edits.

use k8s_openapi::{
    api::core::v1::{Container, ContainerPort, PodSpec, PodTemplateSpec},
    apimachinery::pkg::{api::resource::Quantity, apis::meta::v1::ObjectMeta},
};
use kube::ResourceExt;

use super::metadata;
use crate::{AppStack, AppStackSpec, PORT_NAME, keys};

/// An autoscaler measures CPU as a share of the request, and does nothing without one.
pub const DERIVED_CPU_REQUEST: &str = "100m";

/// What the stack's namespace does to pods by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NamespaceDefaults {
    /// A LimitRange gives each container a CPU request.
    pub cpu_request: bool,
}

pub fn pod_template(stack: &AppStack, namespace: NamespaceDefaults) -> PodTemplateSpec {
    let spec = &stack.spec;
    let mut main = Container { name: stack.name_any(), ports: main_ports(spec), ..spec.container.clone() };
    if spec.active_autoscaling().is_some() && !namespace.cpu_request && lacks_cpu_request(&main) {
        let requests = main.resources.get_or_insert_default().requests.get_or_insert_default();
        requests.insert("cpu".to_owned(), Quantity(DERIVED_CPU_REQUEST.to_owned()));
    }

    let mut labels = metadata::stack_label(stack);
    labels.insert(keys::APP_NAME.to_owned(), stack.name_any());
    PodTemplateSpec {
        metadata: Some(ObjectMeta { labels: Some(labels), ..ObjectMeta::default() }),
        spec: Some(PodSpec { containers: vec![main], ..PodSpec::default() }),
    }
}

/// The main container's ports, with the `port` shorthand spelled out.
pub fn main_ports(spec: &AppStackSpec) -> Option<Vec<ContainerPort>> {
    let named =
        |container_port| ContainerPort { name: Some(PORT_NAME.to_owned()), container_port, ..Default::default() };
    spec.port.map(|port| vec![named(port)]).or_else(|| spec.container.ports.clone())
}

/// A limit counts, since Kubernetes copies it into a missing request.
pub fn lacks_cpu_request(container: &Container) -> bool {
    let resources = container.resources.iter().flat_map(|resources| [&resources.requests, &resources.limits]);
    !resources.flatten().any(|quantities| quantities.contains_key("cpu"))
}
