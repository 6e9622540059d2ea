//! A local Kubernetes cluster, and a harness for testing AppStack on it.
//!
//! A [`Cluster`] is a real control plane with the real webhook and a simulated kubelet. The tests of one process
//! share one, and each takes a [`Sandbox`]: a namespace with an operator of its own.
//!
//! Inside a [`RealNode`], pods really run, and both servers are among them. There a [`Sandbox`] is served by the
//! installed operator, and a test that disturbs the installation holds it [`Exclusive`]ly. A test that needs an
//! Ingress or Gateway controller starts a [`Traefik`] for its sandbox.

pub mod bench;
pub mod chaos;
mod cluster;
pub mod crd;
pub mod folding;
mod parallel;
pub mod paths;
mod process;
pub mod round_trip;
mod sandbox;
mod wait;

pub use cluster::{
    ApiRequest, Cluster, Node, Operator, RealNode, SYSTEM_NAMESPACE, inbox, real::NODE_IP, tools::external as tool,
};
pub use parallel::in_parallel;
pub use process::{Process, Scratch};
pub use sandbox::{
    Browser, Exclusive, HttpRoute, LAZY_COLLECTOR, Prometheus, Recording, Run, Sandbox, SimulatedGateway, Tally,
    Traefik, Traffic, cluster, http_get, install_gateway_api, load_page_and_script, scrape,
};
pub use wait::{eventually, eventually_ok, eventually_within};
