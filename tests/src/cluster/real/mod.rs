//! A cluster with a real kubelet, in network, mount, process and cgroup namespaces of its own.
//!
//! There is no route out, no cluster DNS and no metrics API. Ending the first process ends all the others.

mod installation;
mod prerequisites;
mod runtime;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::access::{Access, export};
use super::{ADMIN, Cluster, Node, succeed};
use crate::paths;
use crate::process::{Janitor, Process, Scratch};

/// From a range that is kept for documentation.
pub const NODE_IP: &str = "192.0.2.1";

/// Tells a test that it runs in a real node's network, and where that node's files are.
pub const DIR_VARIABLE: &str = "APPSTACK_REAL_NODE";

const READY_FILE: &str = "ready";
const START_LIMIT: Duration = Duration::from_mins(6);
const HEALTH_CHECK_INTERVAL: Duration = Duration::from_secs(1);

/// A cgroup cannot be removed until its last process has ended, so this also waits for that.
const REMOVE_CGROUPS: &str = r#"for _ in $(seq 300); do
    find /sys/fs/cgroup -depth -type d -path "*/$1*" -delete && break; sleep 0.1
done"#;

/// A running real node, seen from outside. Nothing of it outlives this value or this process.
pub struct RealNode {
    // Dropped in this order.
    namespaces: Process,
    _cgroups: Janitor,
    scratch: Scratch,
}

impl RealNode {
    /// Runs `inside`, which must call [`Self::inside`], in new namespaces. Returns once AppStack is installed.
    pub fn start(scratch: Scratch, inside: &Command) -> Result<Self> {
        prerequisites::check()?;
        let cgroup = format!("appstack-node-{:08x}", fastrand::u32(..));
        let cgroups = Janitor::hire(REMOVE_CGROUPS, cgroup.as_ref())?;

        let mut unshare = Command::new("unshare");
        unshare.args(["--net", "--mount", "--pid", "--uts", "--ipc", "--fork", "--kill-child", "--mount-proc"]);
        unshare.arg(paths::repository_file("hack/node/isolate.sh")).args([&cgroup, NODE_IP]);
        unshare.arg(inside.get_program()).args(inside.get_args());
        let mut namespaces = Process::spawn(&unshare, &scratch.path().join("node.log"))?;
        namespaces.wait_within(START_LIMIT, |_| {
            ensure!(scratch.path().join(READY_FILE).exists(), "AppStack is not installed yet");
            Ok(())
        })?;
        Ok(Self { namespaces, _cgroups: cgroups, scratch })
    }

    /// A shell script that runs its arguments in the node's network, as its administrator. `ctr` works too.
    pub fn enter_script(&self) -> Result<String> {
        let access = Access::load(self.scratch.path())?;
        let process = format!("/proc/{}", self.namespaces.id());
        let exports = [
            access.exports(&access.kubeconfig(ADMIN, "default")?),
            export(DIR_VARIABLE, self.scratch.path().as_os_str()),
            export("CONTAINERD_ADDRESS", format!("{process}/root{}", runtime::SOCKET).as_ref()),
            export("CONTAINERD_NAMESPACE", runtime::NAMESPACE.as_ref()),
        ];
        Ok(format!("#!/bin/sh\n{}exec nsenter --net={process}/ns/net -- \"$@\"\n", exports.concat()))
    }

    /// Runs the cluster, with images of the two binaries in `servers`, until one of its programs ends.
    pub fn inside(dir: &Path, servers: &Path) -> Result<()> {
        let images = dir.join("images");
        let mut build = Command::new(paths::repository_file("hack/node/images.sh"));
        build.arg(servers).arg(env!("CARGO_PKG_VERSION")).arg(&images);
        let building = thread::spawn(move || succeed(&mut build));

        let mut cluster = Cluster::start_api_server(dir, Node::Real)?;
        cluster.start_controllers()?;
        building.join().map_err(|_| anyhow!("building the images panicked"))??;
        cluster.start_node(fs::read_dir(images)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?)?;
        cluster.install(&[])?;
        File::create(dir.join(READY_FILE))?;
        loop {
            cluster.ensure_running()?;
            thread::sleep(HEALTH_CHECK_INTERVAL);
        }
    }
}

impl Cluster {
    /// The real node that has its files in `dir`, for a process in its network.
    pub(crate) fn attach(dir: &Path) -> Result<Self> {
        Self::connect(Access::load(dir)?, Node::Real)
    }
}
