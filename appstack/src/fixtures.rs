//! Stacks and settings for this crate's tests.

use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::AppStack;

/// The manifest of `shop/api`, with `spec` laid over a valid image.
pub fn manifest(spec: &Value) -> Value {
    let mut manifest = json!({
        "apiVersion": "apps.htunn.io/v1alpha1",
        "kind": "AppStack",
        "metadata": {"name": "api", "namespace": "shop", "uid": "1234"},
        "spec": {"image": "api:1"},
    });
    json_patch::merge(&mut manifest["spec"], spec);
    manifest
}

pub fn stack(spec: &Value) -> AppStack {
    crate::decode(&manifest(spec)).unwrap()
}

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
