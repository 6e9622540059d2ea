//! The operator under faults. `make chaos` runs the whole matrix, of which this has a slice.

mod closed_watches;
mod damaged;
mod ingress;
mod large;
mod matrix;
mod neighbours;
mod paused;
mod refused;
mod soak;
mod stale;
mod stored;

use appstack_tests::Sandbox;
use serde_json::{Value, json};

fn web(image: &str) -> Value {
    json!({"image": image, "port": 8080, "replicas": 2})
}

/// The operator's warnings and errors.
fn complaints(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.operator_log().into_iter().filter(|record| record["level"] != "INFO").collect()
}
