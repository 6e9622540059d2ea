//! What the operator and the webhook share as servers: logs, shutdown and a Kubernetes client.

pub mod client;
pub mod logging;
pub mod shutdown;
