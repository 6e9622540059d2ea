//! A local cluster: a real control plane, and one node that is simulated or real.

mod access;
mod audit;
mod authority;
mod container_logs;
mod control_plane;
pub mod inbox;
mod kubelet;
pub(crate) mod operator;
mod pod_server;
pub(crate) mod pod_status;
mod port;
pub(crate) mod real;
mod simulated;
pub(crate) mod tools;
pub(crate) mod webhook;

use std::ffi::OsStr;
use std::fmt;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use k8s_openapi::api::core::v1::ServiceAccount;
use kube::{Api, Client};
use tokio::runtime::Runtime;

pub(crate) use self::access::ADMIN;
use self::access::Access;
pub use self::audit::ApiRequest;
pub use self::operator::Operator;
pub(crate) use self::pod_server::PAGES_SERVED;
pub(crate) use self::port::Port;
pub use self::real::RealNode;
use self::webhook::InEffect;
use crate::process::{Process, Scratch};

/// Where `deploy/` puts the two servers.
pub const SYSTEM_NAMESPACE: &str = "appstack-system";

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Node {
    /// Pods are reported as running, and the two servers are plain processes
    Simulated,
    /// Pods run, the two servers among them; needs Linux and root
    Real,
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Simulated => "simulated",
            Self::Real => "real",
        })
    }
}

/// A running cluster. Nothing that this value started outlives it or this process.
pub struct Cluster {
    // Dropped in this order: the simulated kubelet, the servers, then their ports and files.
    pub(crate) runtime: Runtime,
    pub(crate) client: Client,
    servers: Vec<Process>,
    ports: Vec<Port>,
    /// Of the webhook's process, which only a simulated node has.
    webhook_port: Option<Port>,
    node: Node,
    pub(crate) access: Access,
    kubeconfig: PathBuf,
    scratch: Option<Scratch>,
}

impl Cluster {
    pub fn node(&self) -> Node {
        self.node
    }

    /// Where its logs, keys and data are.
    pub fn dir(&self) -> &Path {
        &self.access.dir
    }

    /// The authority that signed the certificates of the API server and of the webhook's process.
    pub fn ca_pem(&self) -> String {
        self.access.authority.pem()
    }

    /// A command that acts as the administrator, with kubectl, helm and the plugin on its `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.access.command(program, &self.kubeconfig)
    }

    /// The same as another user, who has no rights but those that are bound to that name.
    pub fn command_as(&self, user: &str, namespace: &str, program: impl AsRef<OsStr>) -> Result<Command> {
        Ok(self.access.command(program, &self.access.kubeconfig(user, namespace)?))
    }

    /// With the operator's rights.
    pub(crate) fn operator_client(&self) -> Result<Client> {
        self.runtime.block_on(access::connect(&self.access.kubeconfig(operator::USER, "default")?))
    }

    /// For a server on loopback whose certificate this cluster's authority signed.
    pub(crate) fn client_of(&self, server: SocketAddr) -> Result<Client> {
        self.runtime.block_on(access::connect_to(&self.kubeconfig, Some(server)))
    }

    pub(crate) fn etcd_id(&self) -> u32 {
        self.servers[0].id()
    }

    pub(crate) fn api_server_id(&self) -> u32 {
        self.servers[1].id()
    }

    pub(crate) fn operator_requests(&self, namespace: &str) -> Result<Vec<ApiRequest>> {
        audit::requests(&self.dir().join(audit::LOG), operator::USER, namespace)
    }

    fn connect(access: Access, node: Node) -> Result<Self> {
        let kubeconfig = access.kubeconfig(ADMIN, "default")?;
        let runtime = Runtime::new()?;
        let client = runtime.block_on(access::connect(&kubeconfig))?;
        let (servers, ports) = (Vec::new(), Vec::new());
        Ok(Self { runtime, client, servers, ports, webhook_port: None, node, access, kubeconfig, scratch: None })
    }

    /// Starts etcd and the API server, and no more.
    fn start_api_server(dir: &Path, node: Node) -> Result<Self> {
        let [etcd, etcd_peers, api] = [Port::reserve()?, Port::reserve()?, Port::reserve()?];
        let mut cluster = Self::connect(Access::create(dir, api.address)?, node)?;
        cluster.servers.push(control_plane::etcd(&cluster.access, etcd.address, etcd_peers.address)?);
        let mut api_server = control_plane::api_server(&cluster.access, etcd.address, node)?;
        api_server.wait_until(|_| cluster.get("/readyz"))?;
        cluster.servers.push(api_server);
        cluster.ports.extend([etcd, etcd_peers, api]);
        Ok(cluster)
    }

    fn start_controllers(&mut self) -> Result<()> {
        self.servers.push(control_plane::scheduler(&self.access, &self.kubeconfig)?);
        let mut controllers = control_plane::controller_manager(&self.access, &self.kubeconfig, self.node)?;
        let accounts = Api::<ServiceAccount>::namespaced(self.client.clone(), "default");
        controllers.wait_until(|_| Ok(self.runtime.block_on(accounts.get("default")).map(drop)?))?;
        self.servers.push(controllers);
        Ok(())
    }

    fn ensure_running(&mut self) -> Result<()> {
        self.servers.iter_mut().try_for_each(Process::ensure_running)
    }

    fn get(&self, path: &str) -> Result<()> {
        let request = http::Request::get(path).body(Vec::new())?;
        Ok(self.runtime.block_on(self.client.request_text(request)).map(drop)?)
    }

    fn expect_webhooks(&self, namespace: &str, wanted: &InEffect) -> Result<()> {
        let found = self.runtime.block_on(InEffect::probe(&self.client, namespace))?;
        ensure!(found == *wanted, "a dry-run shows {found:?}");
        Ok(())
    }
}

/// What the command printed, if it succeeded.
pub(crate) fn succeed(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let program = command.get_program().display();
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
