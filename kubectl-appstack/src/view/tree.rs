//! The tree of a stack's children and pods.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::{Pod, Service};
use k8s_openapi::jiff::Timestamp;
use kube::{Resource, ResourceExt};

use super::table::{self, Row};
use super::text::{BAD, BUSY, FAINT, GOOD, Line, Text};
use super::{age, pod};
use crate::cluster::related::Related;

/// Enough to see a pattern, and few enough to keep the verdict on the screen.
const MAX_PODS: usize = 12;

pub fn render(related: &Related, now: Timestamp) -> Text {
    let deployments = related.deployments.iter().map(deployment);
    let pods = pods(&related.pods, !related.deployments.is_empty(), now);
    let services = related.services.iter().map(service);
    let autoscalers = related.autoscalers.iter().map(autoscaler);
    table::render(deployments.chain(pods).chain(services).chain(autoscalers))
}

fn title<K: Resource<DynamicType = ()>>(object: &K) -> String {
    format!("{}/{}", K::kind(&()), object.name_any())
}

fn deployment(deployment: &Deployment) -> Row {
    let wanted = deployment.spec.replicas.unwrap_or(1);
    let status = deployment.status.clone().unwrap_or_default();
    let (ready, updated) = (status.ready_replicas.unwrap_or(0), status.updated_replicas.unwrap_or(0));
    vec![title(deployment).into(), format!("{ready}/{wanted} ready, {updated} up to date").into()]
}

/// Pods in trouble come first, so that the limit never hides them behind healthy ones.
fn pods(pods: &[Pod], under_deployment: bool, now: Timestamp) -> Vec<Row> {
    let mut pods: Vec<_> = pods.iter().map(|pod| (pod, pod::state(pod))).collect();
    pods.sort_by_key(|(_, state)| (!state.failing, state.ready));
    let hidden = pods.split_off(pods.len().min(MAX_PODS));

    let row = |(pod, state): &(&Pod, pod::State)| {
        let style = match state {
            pod::State { failing: true, .. } => BAD,
            pod::State { ready: true, .. } => GOOD,
            _ => BUSY,
        };
        let restarts = format!("{} restart{}", state.restarts, if state.restarts == 1 { "" } else { "s" });
        vec![title(*pod).into(), Line::new(style, &state.word), restarts.into(), age::of(*pod, now).into()]
    };
    let mut rows: Vec<Row> = pods.iter().map(row).collect();
    if !hidden.is_empty() {
        let ready = hidden.iter().filter(|(_, state)| state.ready).count();
        rows.push(vec![format!("{} more", hidden.len()).into(), format!("{ready} ready").into()]);
    }
    if under_deployment { branches(rows) } else { rows }
}

fn branches(mut rows: Vec<Row>) -> Vec<Row> {
    for (from_end, row) in rows.iter_mut().rev().enumerate() {
        row[0] = Line::new(FAINT, if from_end == 0 { "└─ " } else { "├─ " }).then(&row[0]);
    }
    rows
}

fn service(service: &Service) -> Row {
    let spec = service.spec.clone().unwrap_or_default();
    let ports =
        spec.ports.iter().flatten().map(|port| format!("{}/{}", port.port, port.protocol.as_deref().unwrap_or("TCP")));
    let words: Vec<String> = spec.type_.into_iter().chain(spec.cluster_ip).chain(ports).collect();
    vec![title(service).into(), words.join(" ").into()]
}

fn autoscaler(autoscaler: &HorizontalPodAutoscaler) -> Row {
    let spec = &autoscaler.spec;
    let mut facts = vec![format!("{}-{} replicas", spec.min_replicas.unwrap_or(1), spec.max_replicas)];
    let readings = || autoscaler.status.iter().flat_map(|status| status.current_metrics.iter().flatten());
    for metric in spec.metrics.iter().flatten().filter_map(|metric| metric.resource.as_ref()) {
        let Some(target) = metric.target.average_utilization else { continue };
        let reading = readings().filter_map(|it| it.resource.as_ref()).find(|reading| reading.name == metric.name);
        let used = reading.and_then(|reading| reading.current.average_utilization);
        facts.push(format!(
            "{} {} (target {target}%)",
            metric.name,
            used.map_or("?".into(), |used| format!("{used}%"))
        ));
    }
    vec![title(autoscaler).into(), facts.join(", ").into()]
}
