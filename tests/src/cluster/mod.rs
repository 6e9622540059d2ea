//! A local cluster: a real control plane on loopback, the CRD, the webhook and a simulated kubelet.

mod access;
mod audit;
mod authority;
mod control_plane;
mod kubelet;
mod operator;
pub(crate) mod pod_status;
mod port;
mod tools;
mod webhook;

use std::ffi::OsStr;
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::{Namespace, ServiceAccount};
use kube::api::{Patch, PatchParams};
use kube::{Api, Client};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub(crate) use self::access::ADMIN;
use self::access::Access;
pub use self::audit::ApiRequest;
pub use self::operator::Operator;
use self::port::Port;
use self::webhook::InEffect;
use crate::process::{Process, Scratch};
use crate::{paths, wait};

/// A running cluster, with no operator. Nothing of it outlives this value or this process.
pub struct Cluster {
    // Dropped in this order: the kubelet, the servers, then their ports and files.
    pub(crate) runtime: Runtime,
    pub(crate) client: Client,
    servers: Vec<Process>,
    ports: Ports,
    pub(crate) access: Access,
    kubeconfig: PathBuf,
    scratch: Scratch,
}

struct Ports {
    etcd: Port,
    etcd_peers: Port,
    api_server: Port,
    webhook: Port,
}

impl Cluster {
    /// Starts a cluster that keeps its files in `scratch`, and returns once both webhooks are in effect.
    pub fn start(scratch: Scratch) -> Result<Self> {
        let mut cluster = Self::prepare(scratch)?;
        cluster.start_api_server()?;
        // Before the controllers, or the garbage collector would take 30 s to learn of the new kind.
        cluster.install()?;
        cluster.start_controllers()?;
        cluster.start_webhook()?;
        cluster.servers.iter_mut().try_for_each(Process::ensure_running)?;
        Ok(cluster)
    }

    /// Where its logs, keys and data are.
    pub fn dir(&self) -> &Path {
        self.scratch.path()
    }

    pub fn webhook_address(&self) -> SocketAddr {
        self.ports.webhook.address
    }

    /// The authority that signed the certificates of the API server and the webhook.
    pub fn ca_pem(&self) -> String {
        self.access.authority.pem()
    }

    /// A command that acts as the administrator, with kubectl, helm and the plugin on its `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        self.access.command(program, &self.kubeconfig)
    }

    /// A shell script that runs its arguments as [`Self::command`] would.
    pub fn enter_script(&self) -> String {
        let exports = self
            .access
            .environment(&self.kubeconfig)
            .map(|(name, value)| format!("export {name}='{}'\n", value.to_string_lossy().replace('\'', r"'\''")));
        format!("#!/bin/sh\nunset {}\n{}exec \"$@\"\n", access::UNSET.join(" "), exports.concat())
    }

    pub(crate) fn operator_requests(&self, namespace: &str) -> Result<Vec<ApiRequest>> {
        audit::requests(&self.dir().join(audit::LOG), operator::USER, namespace)
    }

    pub(crate) fn bypass_webhook(&self, namespace: &str) -> Result<()> {
        let label = Patch::Merge(json!({"metadata": {"labels": {webhook::BYPASS_LABEL: "true"}}}));
        let namespaces = Api::<Namespace>::all(self.client.clone());
        self.runtime.block_on(namespaces.patch(namespace, &PatchParams::default(), &label))?;
        wait::poll(|| self.expect_webhooks(namespace, &InEffect::NEITHER).ok()).context("the webhooks stay in effect")
    }

    fn prepare(scratch: Scratch) -> Result<Self> {
        let ports = Ports {
            etcd: Port::reserve()?,
            etcd_peers: Port::reserve()?,
            api_server: Port::reserve()?,
            webhook: Port::reserve()?,
        };
        let access = Access::new(scratch.path(), tools::locate()?, ports.api_server.address)?;
        let kubeconfig = access.kubeconfig(ADMIN, "default")?;
        let runtime = Runtime::new()?;
        let client = runtime.block_on(access::connect(&kubeconfig))?;
        Ok(Self { runtime, client, servers: Vec::new(), ports, access, kubeconfig, scratch })
    }

    fn start_api_server(&mut self) -> Result<()> {
        let etcd = self.ports.etcd.address;
        self.servers.push(control_plane::etcd(&self.access, etcd, self.ports.etcd_peers.address)?);
        let mut api_server = control_plane::api_server(&self.access, etcd)?;
        api_server.wait_until(|_| {
            let request = http::Request::get("/readyz").body(Vec::new())?;
            Ok(self.runtime.block_on(self.client.request_text(request)).map(drop)?)
        })?;
        self.servers.push(api_server);
        Ok(())
    }

    fn install(&self) -> Result<()> {
        let mut objects = vec![kubelet::node(), administrators(&[operator::USER, webhook::USER])];
        objects.extend(webhook::configurations(self.webhook_address(), &self.ca_pem()));
        let list = self.dir().join("objects.json");
        std::fs::write(&list, json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string())?;

        let crd = paths::repository_file("deploy/crd.yaml");
        succeed(self.command("kubectl").args(["create", "--validate=false", "-f"]).arg(&crd).arg("-f").arg(list))?;
        let request = || http::Request::get("/apis/apps.htunn.io/v1alpha1").body(Vec::new());
        wait::poll(|| self.runtime.block_on(self.client.request_text(request().ok()?)).ok())
            .map(drop)
            .context("the API server does not serve AppStacks")
    }

    fn start_controllers(&mut self) -> Result<()> {
        self.runtime.spawn(kubelet::run(self.client.clone()));
        self.servers.push(control_plane::scheduler(&self.access, &self.kubeconfig)?);
        let mut controllers = control_plane::controller_manager(&self.access, &self.kubeconfig)?;
        let accounts = Api::<ServiceAccount>::namespaced(self.client.clone(), "default");
        controllers.wait_until(|_| Ok(self.runtime.block_on(accounts.get("default")).map(drop)?))?;
        self.servers.push(controllers);
        Ok(())
    }

    fn start_webhook(&mut self) -> Result<()> {
        let mut webhook = webhook::spawn(&self.access, self.webhook_address())?;
        webhook.wait_until(|_| {
            TcpStream::connect(self.webhook_address())?;
            self.expect_webhooks("default", &InEffect::BOTH)
        })?;
        self.servers.push(webhook);
        Ok(())
    }

    fn expect_webhooks(&self, namespace: &str, wanted: &InEffect) -> Result<()> {
        let found = self.runtime.block_on(InEffect::probe(&self.client, namespace))?;
        ensure!(found == *wanted, "a dry-run shows {found:?}");
        Ok(())
    }
}

fn administrators(users: &[&str]) -> Value {
    json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRoleBinding",
        "metadata": {"name": "appstack-servers"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
        "subjects": users.iter().map(|name| json!({"kind": "User", "name": name})).collect::<Vec<_>>(),
    })
}

fn succeed(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    let program = command.get_program().display();
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}
