//! What the operator and the webhook share as servers: logs, probes, metrics, shutdown and a Kubernetes client.

pub mod address;
pub mod client;
pub mod connections;
pub mod endpoints;
pub mod health;
pub mod logging;
pub mod metrics;
mod places;
pub mod shutdown;
