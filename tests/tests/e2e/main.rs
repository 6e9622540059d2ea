//! The built images, installed from `deploy/`, on a real kubelet. `make e2e` runs this inside the node's network.

#![allow(clippy::expect_used, clippy::unwrap_used, reason = "helpers fail the test that calls them")]

mod applications;
mod canaries;
mod certificates;
mod conversion;
mod images;
mod in_pod;
mod install;
mod leadership;
mod monitoring;
mod node;
mod notifications;
mod on_call;
mod outage;
mod processes;
mod releases;
mod rights;
mod rivals;
mod routes;
mod servers;
mod zero_downtime;

use std::io::{self, Write};
use std::time::Duration;

use appstack_tests::Tally;
use serde_json::{Value, json};

/// A stack of two web servers, whose page is `version 1` or `version 2`.
fn demo(version: u8) -> Value {
    json!({"image": format!("localhost/demo:{version}"), "port": 8080, "replicas": 2})
}

/// Shows a measurement even when its test passes, which `println!` does not.
fn report(line: &str) {
    io::stderr().write_all(format!("     {line}\n").as_bytes()).unwrap();
}

#[track_caller]
fn assert_none_failed(during: &str, tally: &Tally) {
    report(&format!("{during}: {tally}"));
    tally.assert_none_failed();
}

/// A time that the manual promises. It means something only under `make timings`, which gives the test the machine.
fn report_time(promised: Duration, took: Duration, what: &str) {
    report(&format!(
        "| {what} | {took:.1?} | ≤ {promised:?} | {} |",
        if took <= promised { "met" } else { "**missed**" }
    ));
}
