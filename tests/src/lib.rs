//! A local Kubernetes cluster, and a harness for testing AppStack on it.
//!
//! A [`Cluster`] is a real control plane with the real webhook and a simulated kubelet. The tests of one process
//! share one, and each takes a [`Sandbox`]: a namespace with an operator of its own.

mod cluster;
pub mod paths;
mod process;
mod sandbox;
mod wait;

pub use cluster::{ApiRequest, Cluster, Operator};
pub use process::Scratch;
pub use sandbox::{Recording, Run, Sandbox, cluster};
pub use wait::eventually;
