//! The operator among 1,000 stacks that it has seen to.
#![expect(clippy::cast_precision_loss, reason = "the counts are far below 2^52")]

use std::pin::pin;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures::TryStreamExt;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ListParams, PartialObjectMeta, WatchEvent, WatchParams};
use kube::{Api, ResourceExt};
use serde_json::json;

use super::Target::{AtMost, None as NoTarget};
use super::bed::{Bed, Running, STACKS};
use super::load::Call;
use super::usage::peak_mebibytes;
use super::{milliseconds, percentile, report};
use crate::cluster::pod_status;

const REST: Duration = Duration::from_secs(20);
const EDITS: usize = 200;
const PODS: &str = "/api/v1/namespaces/default/pods";
const UNRELATED_OF_A_KIND: usize = 10_000;

pub fn at_rest(bed: &Bed, running: Running) -> Result<Running> {
    running.wait_until_idle()?;
    let before = running.requests()?;
    sleep(REST);
    report("Writes and reads in 20 s at rest", (running.requests()? - before) as f64, "", AtMost(0.0));

    drop(running);
    let running = bed.run_operator()?;
    sleep(REST);
    report("Writes in 20 s after a restart", running.writes()? as f64, "", AtMost(0.0));

    let delays = bed.cluster.runtime.block_on(edit_delays(bed))?;
    report("An edit reaches its Deployment, median", percentile(delays.iter().copied(), 50), " ms", NoTarget);
    report("An edit reaches its Deployment, p99", percentile(delays, 99), " ms", AtMost(100.0));
    Ok(running)
}

/// From sending a new image until a watch shows it in the Deployment.
async fn edit_delays(bed: &Bed) -> Result<Vec<f64>> {
    let deployments = Api::<Deployment>::default_namespaced(bed.cluster.client.clone());
    let version = deployments.list_metadata(&ListParams::default().limit(1)).await?.metadata.resource_version;
    let mut changes = pin!(deployments.watch_metadata(&WatchParams::default(), &version.unwrap_or_default()).await?);
    let mut delays = Vec::new();
    for [name, _] in bed.stacks.iter().take(EDITS) {
        let started = Instant::now();
        Call::merge(&format!("{STACKS}/{name}"), &json!({"spec": {"image": "api:2"}}))
            .send(&bed.cluster.client)
            .await?;
        let is_edit =
            |event| matches!(event, WatchEvent::<PartialObjectMeta<_>>::Modified(it) if it.name_any() == *name);
        while !is_edit(changes.try_next().await?.context("the watch ended")?) {}
        delays.push(milliseconds(started.elapsed()));
        tokio::time::sleep(Duration::from_millis(30)).await;
    }
    Ok(delays)
}

/// Each figure is the peak of an operator that starts in the crowd, or of one that sees it grow, whichever is more.
pub fn in_a_crowd(bed: &Bed, running: Running) -> Result<()> {
    drop(running);
    let added_by = |grow: &dyn Fn() -> Result<()>| {
        let running = bed.run_operator()?;
        let before = peak_mebibytes(running.operator.id())?;
        grow()?;
        running.wait_until_idle()?;
        let live = peak_mebibytes(running.operator.id())?;
        drop(running);
        anyhow::Ok(live.max(peak_mebibytes(bed.run_operator()?.operator.id())?) - before)
    };
    let api = Api::<Deployment>::default_namespaced(bed.cluster.client.clone());
    let deployments = bed.cluster.runtime.block_on(api.list(&ListParams::default()))?.items;
    bed.send_all(
        [vec![Call::post("/api/v1/namespaces/default/serviceaccounts", &json!({"metadata": {"name": "default"}}))]]
            .into_iter(),
    )?;

    let pods =
        || bed.send_all(deployments.iter().flat_map(|deployment| (0..5).map(|index| running_pod(deployment, index))));
    report("RSS added by 5 pods a stack", added_by(&pods)?, " MiB", AtMost(10.0));
    let strangers = || bed.send_all((0..UNRELATED_OF_A_KIND).map(unrelated));
    report(
        "RSS added by 10,000 each of unrelated Deployments, pods and ConfigMaps",
        added_by(&strangers)?,
        " MiB",
        AtMost(2.0),
    );
    Ok(())
}

fn running_pod(deployment: &Deployment, index: usize) -> Vec<Call> {
    let template = deployment.spec.template.clone();
    let mut pod = Pod { metadata: template.metadata.unwrap_or_default(), spec: template.spec, status: None };
    pod.metadata.name = Some(format!("{}-6d5f8c7b9-{index:05}", deployment.name_any()));
    let status = json!({"status": pod_status::healthy(&pod, Timestamp::now())});
    vec![Call::post(PODS, &json!(pod)), Call::merge(&format!("{PODS}/{}/status", pod.name_any()), &status)]
}

fn unrelated(number: usize) -> Vec<Call> {
    let labels = json!({"app": format!("other-{number}")});
    let metadata = json!({"name": labels["app"], "labels": labels});
    let pod = json!({"metadata": metadata, "spec": {"containers": [{"name": "other", "image": "other:1"}]}});
    vec![
        Call::post(
            "/apis/apps/v1/namespaces/default/deployments",
            &json!({"metadata": metadata, "spec": {"selector": {"matchLabels": labels}, "template": pod}}),
        ),
        Call::post(PODS, &pod),
        Call::post(
            "/api/v1/namespaces/default/configmaps",
            &json!({"metadata": metadata, "data": {"settings": "x".repeat(1024)}}),
        ),
    ]
}
