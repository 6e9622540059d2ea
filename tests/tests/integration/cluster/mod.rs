//! The local cluster and the harness themselves.

mod binaries;
mod harness;
mod leftovers;
mod real_node;

const LOCAL_CLUSTER: &str = env!("CARGO_BIN_EXE_local-cluster");
