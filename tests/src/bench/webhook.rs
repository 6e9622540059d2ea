//! What the webhook costs: by itself, and in an apply.

use std::net::TcpStream;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use http::header::{HeaderValue, WARNING};
use kube::client::Body;
use serde_json::json;

use super::Target::{AtMost, None as NoTarget};
use super::bed::{Bed, STACKS, manifest};
use super::load::{Call, send_all};
use super::usage::{CpuMeter, peak_mebibytes};
use super::{milliseconds, percentile, report};
use crate::cluster::{Port, webhook};
use crate::{Cluster, Scratch};

const APPLIES: u32 = 10_000;
const ROUNDS: usize = 7;
const CREATES: u16 = 300;

/// Each apply is one request to each route, on one of 16 kept-alive TLS connections.
pub fn alone() -> Result<()> {
    let (Bed { cluster, .. }, port) = (Bed::with_stacks(0)?, Port::reserve()?);
    let mut server = webhook::spawn(&cluster.access, port.address, &[])?;
    server.wait_until(|_| Ok(TcpStream::connect(port.address).map(drop)?))?;
    let client = cluster.client_of(port.address)?;

    let review = |object| {
        let request = json!({
            "uid": "705ab4f5-6393-11e8-b7cc-42010a800002", "operation": "CREATE",
            "namespace": "default", "object": object,
            "kind": {"group": "apps.htunn.io", "version": "v1alpha1", "kind": "AppStack"},
            "userInfo": {"username": "ci", "groups": ["system:authenticated"]},
        });
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
    };
    let mut defaulted = manifest(0)?;
    appstack::defaults::apply(&mut defaulted);
    let apply = vec![Call::post("/mutate", &review(manifest(0)?)), Call::post("/validate", &review(defaulted))];
    let mutation = cluster.runtime.block_on(apply[0].clone().send(&client))?;
    ensure!(mutation.contains("JSONPatch"), "the webhook stored no defaults: {mutation}");
    let round = |_| {
        let cpu = CpuMeter::start(server.id())?;
        let verdicts =
            send_all(&client, (0..APPLIES).map(|_| apply.clone()), |answer| answer.contains("\"allowed\":true"));
        let verdicts = cluster.runtime.block_on(verdicts)?;
        ensure!(verdicts.into_iter().all(|is_allowed| is_allowed), "the webhook refused the stack");
        Ok(cpu.seconds()? * 1e6 / f64::from(2 * APPLIES))
    };
    let microseconds = (0..ROUNDS).map(round).collect::<Result<Vec<_>>>()?;
    report("Webhook without preflight: CPU a request", percentile(microseconds, 50), " µs", AtMost(60.0));
    report("Webhook without preflight: peak RSS", peak_mebibytes(server.id())?, " MiB", AtMost(10.0));
    Ok(())
}

pub fn with_preflight() -> Result<()> {
    let cluster = Cluster::start(Scratch::temporary()?)?;
    let webhook = cluster.webhook_id().context("the webhook is no process")?;
    let create = async |number| {
        let (request, started) = (Call::post(STACKS, &manifest(number)?).request()?, Instant::now());
        let (head, body) = cluster.client.send(request.map(Body::from)).await?.into_parts();
        let body = body.collect_bytes().await?;
        let took = milliseconds(started.elapsed());
        let is_unchecked = |warning: &HeaderValue| warning.to_str().is_ok_and(|text| text.contains("not checked"));
        ensure!(head.status.is_success(), "the stack was refused: {}", String::from_utf8_lossy(&body));
        ensure!(!head.headers.get_all(WARNING).iter().any(is_unchecked), "preflight did not check the stack");
        Ok(took)
    };
    let (own, api_server) = (CpuMeter::start(webhook)?, CpuMeter::start(cluster.api_server_id())?);
    let times =
        (0..CREATES.into()).map(|number| cluster.runtime.block_on(create(number))).collect::<Result<Vec<_>>>()?;
    let [own, api_server] = [own.seconds()?, api_server.seconds()?].map(|total| total * 1e3 / f64::from(CREATES));
    report("Creating a stack with preflight, median", percentile(times.iter().copied(), 50), " ms", NoTarget);
    report("Creating a stack with preflight, p99", percentile(times, 99), " ms", AtMost(50.0));
    report("Creating a stack with preflight: API server's CPU", api_server, " ms", NoTarget);
    report("Webhook with preflight: CPU a new stack", own, " ms", NoTarget);
    report("Webhook with preflight: peak RSS", peak_mebibytes(webhook)?, " MiB", NoTarget);
    Ok(())
}
