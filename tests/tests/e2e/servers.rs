//! Finding the pods of the two servers, and acting on them from the node.

use std::net::SocketAddr;

use appstack_tests::{Run, Sandbox, http_get};
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::ResourceExt;

pub const LEASE: &str = "appstack-operator";
pub const SERVING_EXPIRY: &str = r#"appstack_certificate_expiry_timestamp_seconds{certificate="serving"}"#;
pub const METRICS_PORT: u16 = 8080;
pub const PROBE_PORT: u16 = 8081;

/// The pods of `operator` or `webhook`, those that are stopping included.
pub fn pods(system: &Sandbox, server: &str) -> Vec<Pod> {
    let mut pods = system.list::<Pod>();
    pods.retain(|pod| pod.labels()["app.kubernetes.io/component"] == server);
    pods
}

pub fn lease(system: &Sandbox) -> LeaseSpec {
    system.get::<Lease>(LEASE).unwrap().spec.unwrap()
}

pub fn leader(system: &Sandbox) -> Pod {
    let holder = lease(system).holder_identity.unwrap();
    system.get(holder.split_once('_').unwrap().0).unwrap()
}

pub fn container(pod: &Pod) -> &ContainerStatus {
    &pod.status.as_ref().unwrap().container_statuses.as_ref().unwrap()[0]
}

pub fn container_id(pod: &Pod) -> &str {
    container(pod).container_id.as_ref().unwrap().trim_start_matches("containerd://")
}

pub fn ip(pod: &Pod) -> &str {
    pod.status.as_ref().unwrap().pod_ip.as_ref().unwrap()
}

#[track_caller]
pub fn get(pod: &Pod, port: u16, path: &str) -> String {
    http_get(SocketAddr::new(ip(pod).parse().unwrap(), port), path).unwrap()
}

/// The value of one series, written with its labels as the pod writes it.
pub fn metric(pod: &Pod, series: &str) -> Option<f64> {
    let page = get(pod, METRICS_PORT, "/metrics");
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

/// Signals the pod's process behind the kubelet's back.
pub fn signal(system: &Sandbox, pod: &Pod, signal: &str) {
    Run::of(system.command("ctr").args(["tasks", "kill", "--signal", signal, container_id(pod)])).ok();
}

#[track_caller]
pub fn assert_nothing_was_forbidden(system: &Sandbox) {
    let log = system.kubectl(&["logs", "--selector=app.kubernetes.io/name=appstack", "--tail=-1"]).ok().stdout;
    assert!(log.contains("caches are in sync"), "these are not the servers' logs:\n{log}");
    assert!(!log.to_lowercase().contains("forbidden"), "{log}");
}
