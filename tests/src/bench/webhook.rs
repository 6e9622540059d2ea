//! What the webhook costs: by itself, and in an apply.

use std::net::TcpStream;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;

use super::Target::{AtMost, None as NoTarget};
use super::bed::{Bed, STACKS, manifest};
use super::load::{Call, send_all};
use super::usage::{cpu_seconds, peak_mebibytes};
use super::{milliseconds, percentile, report};
use crate::cluster::{Port, webhook};
use crate::{Cluster, Scratch};

const APPLIES: u32 = 25_000;
const CREATES: usize = 300;

/// Each apply is one request to each route, on one of 16 kept-alive TLS connections.
pub fn alone() -> Result<()> {
    let (Bed { cluster, .. }, port) = (Bed::with_stacks(0)?, Port::reserve()?);
    let mut server = webhook::spawn(&cluster.access, port.address, &[])?;
    server.wait_until(|_| Ok(TcpStream::connect(port.address).map(drop)?))?;
    let client = cluster.client_of(port.address)?;

    let review = |object| {
        let request = json!({
            "uid": "705ab4f5-6393-11e8-b7cc-42010a800002", "operation": "CREATE", "namespace": "default", "object": object,
            "kind": {"group": "apps.htunn.io", "version": "v1alpha1", "kind": "AppStack"},
            "userInfo": {"username": "ci", "groups": ["system:authenticated"]},
        });
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
    };
    let mut defaulted = manifest(0)?;
    appstack::defaults::apply(&mut defaulted);
    let apply = vec![Call::post("/mutate", &review(manifest(0)?)), Call::post("/validate", &review(defaulted))];
    let before = cpu_seconds(server.id())?;
    let verdicts = send_all(&client, (0..APPLIES).map(|_| apply.clone()), |answer| answer.contains("\"allowed\":true"));
    ensure!(
        cluster.runtime.block_on(verdicts)?.into_iter().all(|is_allowed| is_allowed),
        "the webhook refused the stack"
    );

    report(
        "Webhook without preflight: CPU a request",
        (cpu_seconds(server.id())? - before) * 1e6 / f64::from(2 * APPLIES),
        " µs",
        AtMost(60.0),
    );
    report("Webhook without preflight: peak RSS", peak_mebibytes(server.id())?, " MiB", AtMost(10.0));
    Ok(())
}

pub fn with_preflight() -> Result<()> {
    let cluster = Cluster::start(Scratch::temporary()?)?;
    let create = |number| {
        let (call, started) = (Call::post(STACKS, &manifest(number)?), Instant::now());
        cluster.runtime.block_on(call.send(&cluster.client)).map(|_| milliseconds(started.elapsed()))
    };
    let times = (0..CREATES).map(create).collect::<Result<Vec<_>>>()?;
    report("Creating a stack with preflight, median", percentile(times.iter().copied(), 50), " ms", NoTarget);
    report("Creating a stack with preflight, p99", percentile(times, 99), " ms", AtMost(50.0));
    Ok(())
}
