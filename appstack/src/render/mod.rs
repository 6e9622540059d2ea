//! The one renderer: from a valid stack to the Kubernetes objects that run it.

mod autoscaler;
mod canary;
mod deployment;
mod derived;
mod disruption_budget;
mod front;
mod http_route;
mod ingress;
mod job;
mod kind;
mod metadata;
mod pod;
mod probe;
mod process;
mod reach;
mod service;
#[cfg(test)]
mod tests;
mod workload;

pub use canary::{canary, serving_selector};
pub(crate) use deployment::uses_host_port;
pub(crate) use derived::{DERIVED_CPU_REQUEST, lacks_request};
pub use derived::{Derived, NamespaceDefaults};
pub(crate) use disruption_budget::EVICTION_POLICY;
pub use front::{Front, front};
pub(crate) use http_route::{MAX_RULES as MAX_ROUTE_RULES, rules as route_rules};
pub use job::{check_job, job, job_name, one_off};
use k8s_openapi::api::core::v1::{ContainerPort, PodTemplateSpec, Service};
pub use kind::ChildKind;
pub(crate) use metadata::section_metadata;
pub use metadata::{child_name, owned, selector};
pub(crate) use pod::{
    as_written, has_blind_probe, is_native_sidecar, pod_labels, pod_template_probing, serving_containers,
};
pub use pod::{find_declared, main_ports, pod_template, tcp_ports};
pub(crate) use probe::{first_tcp_target, probed_target};
pub use process::member_template;
pub(crate) use process::{Kind, own_to_worker, selected_keys, template as process_template};
pub use reach::{Backend, PortTarget};
use serde::Serialize;
use serde_json::Value;
pub(crate) use service::find_port;
pub use workload::{Size, Workload};

use crate::{AppStack, HttpRouteSection, IngressSection, Member, Role, json, keys};

/// One rendered object.
#[derive(Clone, Debug, PartialEq)]
pub struct Child {
    pub kind: ChildKind,
    pub name: String,
    pub object: Value,
}

impl Child {
    fn new(kind: ChildKind, object: &impl Serialize) -> Self {
        let mut object = json::to_value(object);
        crate::child::list_managed_keys(&mut object);
        Self { kind, name: object["metadata"]["name"].as_str().unwrap_or_default().to_owned(), object }
    }

    pub fn role(&self) -> Role {
        Role::of_child(self.kind, self.object["metadata"]["labels"][keys::PROCESS].as_str())
    }
}

pub struct Rendered {
    /// Every child that the stack wants, each after the one that it needs.
    pub children: Vec<Child>,
    /// The host and port at which other pods reach the stack.
    pub endpoint: Option<String>,
}

/// Everything that a stack wants once its spec is fully rolled out.
pub fn stack(stack: &AppStack, namespace: NamespaceDefaults) -> Rendered {
    let mut rendered = around(stack, pod_template(stack, namespace), None);
    for member in stack.spec.members() {
        rendered.children.extend(around_member(stack, &member, member_template(stack, &member, namespace)));
    }
    rendered
}

/// The children of a worker or a cron job, around a given pod template.
pub fn around_member(stack: &AppStack, member: &Member, template: PodTemplateSpec) -> Vec<Child> {
    match member {
        Member::Worker(worker) => of_workload(Workload { stack, worker: Some(worker) }, template, None),
        Member::CronJob(cron_job) => vec![Child::new(ChildKind::CronJob, &job::cron_job(stack, cron_job, template))],
    }
}

/// The Job of each step, as it is before a revision or a cluster has a say.
pub fn steps(stack: &AppStack) -> impl Iterator<Item = Child> {
    let job = |(step, key)| job(stack, step, key, pod_template(stack, NamespaceDefaults::default()));
    let pending: Vec<_> = crate::release::Ledger::default().pending(&stack.spec).collect();
    pending.into_iter().map(move |step| Child::new(ChildKind::Job, &job(step)))
}

/// The same for the canary's checks that are Jobs.
pub fn checks(stack: &AppStack) -> impl Iterator<Item = Child> {
    stack.spec.checks().iter().filter_map(|check| {
        let (id, template) = (crate::Digest::of(check), pod_template(stack, NamespaceDefaults::default()));
        Some(Child::new(ChildKind::Job, &check_job(stack, &check.process()?, id, id, template, "")))
    })
}

fn of_workload(workload: Workload, template: PodTemplateSpec, service: Option<&Service>) -> Vec<Child> {
    let children = [
        Some(Child::new(ChildKind::Deployment, &deployment::build(workload, template))),
        service.map(|service| Child::new(ChildKind::Service, service)),
        autoscaler::build(workload).map(|autoscaler| Child::new(ChildKind::Autoscaler, &autoscaler)),
        disruption_budget::build(workload).map(|budget| Child::new(ChildKind::DisruptionBudget, &budget)),
    ];
    children.into_iter().flatten().collect()
}

/// The main pods' children, around a given pod template. While other pods are `serving`, the Service keeps following their ports:
/// switching any sooner would cut them off for a release that may never work.
#[expect(clippy::needless_pass_by_value, reason = "the signature is public")]
pub fn around(stack: &AppStack, template: PodTemplateSpec, serving: Option<&PodTemplateSpec>) -> Rendered {
    let backends = serving.into_iter().chain([&template]).map(|template| Backend { template, targets: None });
    among(stack, &template, serving, &backends.collect::<Vec<_>>())
}

/// The same, with a Service that reaches all of `backends`, or else the first of them.
pub fn among(
    stack: &AppStack,
    template: &PodTemplateSpec,
    serving: Option<&PodTemplateSpec>,
    backends: &[Backend],
) -> Rendered {
    let exposed = serving.map(ports_of).filter(|ports| !ports.is_empty()).unwrap_or(ports_of(template));
    let service = service::build(stack, exposed, backends);
    let service = service.as_ref();
    let mut children = of_workload(Workload::main(stack), template.clone(), service);
    let routes = [
        service
            .and_then(|service| ingress::build(stack, service))
            .map(|ingress| Child::new(ChildKind::Ingress, &ingress)),
        service
            .and_then(|service| http_route::build(stack, service))
            .map(|route| Child::new(ChildKind::HttpRoute, &route)),
    ];
    children.extend(routes.into_iter().flatten());
    Rendered { children, endpoint: service.and_then(service::endpoint) }
}

/// The addresses at which these lead to a stack.
pub fn urls(ingress: Option<&IngressSection>, route: Option<&HttpRouteSection>) -> Vec<String> {
    let mut urls = Vec::new();
    for url in ingress.into_iter().flat_map(ingress::urls).chain(route.into_iter().flat_map(http_route::urls)) {
        if urls.len() < MAX_URLS && !urls.contains(&url) {
            urls.push(url);
        }
    }
    urls
}

/// Hosts times paths can be thousands, and status is no place for them.
const MAX_URLS: usize = 20;

/// The Service of the fully rolled out spec.
pub(crate) fn final_service(stack: &AppStack) -> Option<Service> {
    service::build(stack, &main_ports(&stack.spec), &[])
}

/// Where that Service's ports lead.
pub fn port_targets(stack: &AppStack) -> Vec<PortTarget> {
    let ports = final_service(stack).and_then(|service| service.spec?.ports);
    ports.iter().flatten().map(PortTarget::of).collect()
}

fn ports_of(template: &PodTemplateSpec) -> &[ContainerPort] {
    template.spec.as_ref().and_then(|pod| pod.containers.first()?.ports.as_deref()).unwrap_or_default()
}
