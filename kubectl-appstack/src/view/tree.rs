//! The tree of a stack's children and pods.

use appstack::render::ChildKind;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::table::{self, Row};
use super::text::{BAD, BUSY, FAINT, GOOD, Line, Text};
use super::{age, child, pod};
use crate::cluster::related::{Child, Related};

/// Enough to see a pattern, and few enough to keep the verdict on the screen.
const MAX_PODS: usize = 12;

pub fn render(related: &Related, now: Timestamp) -> Text {
    let (deployments, others): (Vec<_>, Vec<_>) =
        related.children.iter().partition(|child| child.kind == ChildKind::Deployment);
    let pods = pods(&related.pods, !deployments.is_empty(), now);
    let jobs = related.jobs.iter().map(|job| job_row(job, now));
    table::render(
        jobs.chain(deployments.into_iter().map(child_row)).chain(pods).chain(others.into_iter().map(child_row)),
    )
}

fn child_row(child: &Child) -> Row {
    vec![format!("{}/{}", child.kind, child.object.name_any()).into(), child::summary(child).into()]
}

fn job_row(job: &Job, now: Timestamp) -> Row {
    let conditions = || job.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let holds = |type_: &str| conditions().any(|condition| condition.type_ == type_ && condition.status == "True");
    let (style, word) = if holds("Complete") {
        (GOOD, "Succeeded")
    } else if holds("Failed") {
        (BAD, "Failed")
    } else {
        (BUSY, "Running")
    };
    vec![format!("Job/{}", job.name_any()).into(), Line::new(style, word), age::of(job, now).into()]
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
        let title = format!("Pod/{}", pod.name_any());
        vec![title.into(), Line::new(style, &state.word), restarts.into(), age::of(*pod, now).into()]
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
