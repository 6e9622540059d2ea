//! The built operator, running against the local cluster.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Cluster;
use crate::paths;
use crate::process::Process;

pub const USER: &str = "appstack-operator";

/// A running operator. Dropping it kills it.
pub struct Operator(Process);

impl Operator {
    /// Starts one that serves `namespace`, or all of them, and returns once its caches are in sync.
    pub fn start(cluster: &Cluster, namespace: Option<&str>, log: &Path) -> Result<Self> {
        let kubeconfig = cluster.access.kubeconfig(USER, "default")?;
        let mut command = cluster.access.command(paths::built("appstack-operator")?, &kubeconfig);
        command.args(["--log-format", "json"]).args(namespace.map(|namespace| format!("--namespace={namespace}")));
        let mut process = Process::spawn(&command, log)?;
        process.wait_until(|process| {
            ensure!(process.output().contains("caches are in sync"), "its caches are not in sync");
            Ok(())
        })?;
        Ok(Self(process))
    }

    pub fn ensure_running(&mut self) -> Result<()> {
        self.0.ensure_running()
    }

    /// Sends SIGTERM, and fails unless it then exits with code 0.
    pub fn stop(self) -> Result<()> {
        let status = self.0.terminate()?;
        ensure!(status.success(), "the operator answered SIGTERM with {status}");
        Ok(())
    }
}
