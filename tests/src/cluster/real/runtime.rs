//! How containerd, the kubelet and kube-proxy are run.

use std::fs;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use serde_json::json;

use super::NODE_IP;
use crate::cluster::control_plane::flag;
use crate::cluster::{Cluster, succeed};
use crate::paths;
use crate::process::Process;

pub const CNI_PLUGINS: &str = "/usr/lib/cni";
/// In the node's own `/run`.
pub const SOCKET: &str = "/run/containerd/containerd.sock";
/// The containerd namespace of the kubelet's images and containers.
pub const NAMESPACE: &str = "k8s.io";

const POD_NETWORK: &str = "10.244.0.0/24";

impl Cluster {
    /// Starts the node's programs, with these image archives loaded, and returns once it is Ready.
    pub(super) fn start_node(&mut self, images: Vec<PathBuf>) -> Result<()> {
        self.servers.push(self.containerd()?);
        for image in images {
            succeed(
                Command::new("ctr")
                    .args(["--address", SOCKET, "--namespace", NAMESPACE, "images", "import"])
                    .arg(image),
            )?;
        }
        self.servers.push(self.kube_proxy()?);
        self.servers.push(self.kubelet()?);
        Ok(())
    }

    fn containerd(&self) -> Result<Process> {
        let network = json!({"cniVersion": "1.0.0", "name": "pods", "plugins": [{
            "type": "bridge",
            "isDefaultGateway": true,
            "hairpinMode": true,
            "ipam": {"type": "host-local", "subnet": POD_NETWORK},
        }]});
        fs::create_dir_all("/run/cni/net.d")?;
        fs::write("/run/cni/net.d/pods.conflist", network.to_string())?;

        let config = paths::repository_file("hack/node/containerd.toml");
        let mut command = Command::new("containerd");
        command.arg(flag("config", &config)).arg(flag("root", &self.dir().join("containerd")));
        let mut containerd = self.access.spawn("containerd", &command)?;
        containerd.wait_until(|_| Ok(UnixStream::connect(SOCKET).map(drop)?))?;
        Ok(containerd)
    }

    fn kubelet(&self) -> Result<Process> {
        let config = json!({
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "containerRuntimeEndpoint": format!("unix://{SOCKET}"),
            // Only the node's own network reaches it.
            "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
            "authorization": {"mode": "AlwaysAllow"},
            // It is a guest: the machine's memory, swap, disk and resolver are not its business.
            "cgroupsPerQOS": false,
            "enforceNodeAllocatable": [],
            "evictionHard": {"imagefs.available": "0%", "nodefs.available": "0%"},
            "failCgroupV1": false,
            "failSwapOn": false,
            "imageGCHighThresholdPercent": 100,
            "oomScoreAdj": 0,
            "resolvConf": "",
            "volumePluginDir": self.dir().join("volume-plugins"),
        });
        let path = self.dir().join("kubelet.json");
        fs::write(&path, config.to_string())?;

        let mut command = self.node_program("kubelet");
        command.arg(flag("config", &path)).arg(format!("--node-ip={NODE_IP}"));
        let mut kubelet = self.access.spawn("kubelet", &command)?;
        let ready = ["wait", "node/real", "--for=condition=Ready", "--timeout=5s"];
        kubelet.wait_until(|_| succeed(self.command("kubectl").args(ready)).map(drop))?;
        Ok(kubelet)
    }

    fn kube_proxy(&self) -> Result<Process> {
        let mut command = self.node_program("kube-proxy");
        command.args(["--proxy-mode=iptables", "--oom-score-adj=0"]).arg(format!("--cluster-cidr={POD_NETWORK}"));
        // Zero leaves the machine's own connection tracking as it is.
        for setting in ["max-per-core", "tcp-timeout-established", "tcp-timeout-close-wait"] {
            command.arg(format!("--conntrack-{setting}=0"));
        }
        self.access.spawn("kube-proxy", &command)
    }

    fn node_program(&self, name: &str) -> Command {
        let mut command = self.command(self.access.tools.join(name));
        command.arg(flag("kubeconfig", &self.kubeconfig));
        command
    }
}
