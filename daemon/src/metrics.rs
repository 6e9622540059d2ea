//! The registry that a server's metrics go in. Every label has a small, fixed set of values.

use prometheus_client::{
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};

pub fn registry(component: &'static str) -> Registry {
    let mut registry = Registry::with_prefix("appstack");
    let build = Family::<[(&str, &str); 2], Gauge>::default();
    build.get_or_create(&[("component", component), ("version", env!("CARGO_PKG_VERSION"))]).set(1);
    registry.register("build_info", "The running program and its version", build);
    registry
}
