//! The cluster that needs no root: the shipped CRD, roles and webhook rules, around processes and a simulated kubelet.

use std::fs;
use std::net::{SocketAddr, TcpStream};
use std::path::Path;

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Namespace;
use kube::Api;
use kube::api::{Patch, PatchParams};
use serde_json::{Value, json};

use super::port::Port;
use super::webhook::{self, InEffect};
use super::{Cluster, Node, container_logs, kubelet, succeed};
use crate::process::{Process, Scratch};
use crate::{paths, wait};

impl Cluster {
    /// Starts one with no operator and its files in `scratch`, and returns once both webhooks are in effect.
    pub fn start(scratch: Scratch) -> Result<Self> {
        let mut cluster = Self::start_with(scratch, |cluster| {
            cluster.webhook_port = Some(Port::reserve()?);
            cluster.create_shipped_objects()
        })?;
        cluster.start_webhook()?;
        cluster.ensure_running()?;
        Ok(cluster)
    }

    /// One with nothing of AppStack's in it. As in a user's, its garbage collector learns of stacks late.
    pub fn start_empty(scratch: Scratch) -> Result<Self> {
        Self::start_with(scratch, |_| Ok(()))
    }

    fn start_with(scratch: Scratch, install: impl FnOnce(&mut Self) -> Result<()>) -> Result<Self> {
        let mut cluster = Self::start_api_server(scratch.path(), Node::Simulated)?;
        cluster.scratch = Some(scratch);
        // Before the controllers, or the garbage collector would take 30 s to learn of the new kind.
        install(&mut cluster)?;
        let logs = Port::reserve()?;
        cluster.create_list(&[kubelet::node(logs.address)])?;
        let identity = cluster.access.authority.server("kubelet")?;
        cluster.runtime.spawn(container_logs::serve(cluster.client.clone(), logs.address, identity));
        cluster.ports.push(logs);
        cluster.runtime.spawn(kubelet::run(cluster.client.clone()));
        cluster.start_controllers()?;
        cluster.ensure_running()?;
        Ok(cluster)
    }

    /// Only etcd and the API server, with the CRD.
    pub(crate) fn start_bare(scratch: Scratch) -> Result<Self> {
        let mut cluster = Self::start_api_server(scratch.path(), Node::Simulated)?;
        cluster.scratch = Some(scratch);
        cluster.install_crd()?;
        Ok(cluster)
    }

    #[expect(clippy::expect_used, reason = "it fails the test that calls it")]
    pub fn webhook_address(&self) -> SocketAddr {
        self.webhook_port.as_ref().expect("on a real node, the webhook is behind its Service").address
    }

    /// Of the webhook's process, which was the last to start.
    pub(crate) fn webhook_id(&self) -> Option<u32> {
        self.webhook_port.as_ref().and(self.servers.last()).map(Process::id)
    }

    /// A shell script that runs its arguments as [`Self::command`] would.
    pub fn enter_script(&self) -> String {
        format!("#!/bin/sh\n{}exec \"$@\"\n", self.access.exports(&self.kubeconfig))
    }

    pub(crate) fn bypass_webhook(&self, namespace: &str) -> Result<()> {
        let label = Patch::Merge(json!({"metadata": {"labels": {webhook::BYPASS_LABEL: "true"}}}));
        let namespaces = Api::<Namespace>::all(self.client.clone());
        self.runtime.block_on(namespaces.patch(namespace, &PatchParams::default(), &label))?;
        wait::retry(|| self.expect_webhooks(namespace, &InEffect::NEITHER)).context("the webhooks stay in effect")
    }

    fn create_shipped_objects(&self) -> Result<()> {
        let shipped = fs::read_to_string(paths::repository_file("deploy/install.yaml"))?;
        let shipped: Vec<Value> = serde_saphyr::from_multiple(&shipped).context("cannot read deploy/install.yaml")?;
        self.create_list(&shipped.into_iter().filter_map(|object| self.adapt(object)).collect::<Vec<_>>())?;
        self.install_crd()
    }

    fn create_list(&self, objects: &[Value]) -> Result<()> {
        let list = self.dir().join("objects.json");
        fs::write(&list, json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string())?;
        self.create_from(&list)
    }

    fn create_from(&self, file: &Path) -> Result<()> {
        succeed(self.command("kubectl").args(["create", "--validate=false", "-f"]).arg(file)).map(drop)
    }

    fn install_crd(&self) -> Result<()> {
        self.create_from(&paths::repository_file("deploy/crd.yaml"))?;
        wait::retry(|| self.get("/apis/apps.htunn.io/v1alpha1")).context("the API server does not serve AppStacks")
    }

    /// What stands for a shipped object when the servers are processes, if anything does.
    fn adapt(&self, mut object: Value) -> Option<Value> {
        match object["kind"].as_str()? {
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
                webhook::redirect(&mut object, self.webhook_address(), &self.ca_pem());
            }
            "ValidatingAdmissionPolicy" => {
                // The webhook's process is a user, and no service account.
                let account = "system:serviceaccount:[^:]+:";
                for condition in object["spec"]["matchConditions"].as_array_mut()? {
                    condition["expression"] = condition["expression"].as_str()?.replace(account, "").into();
                }
            }
            "ValidatingAdmissionPolicyBinding" => {}
            // Any test's namespace may be a server's own, so its rights there hold in all of them.
            "Role" | "ClusterRole" => object["kind"] = "ClusterRole".into(),
            "RoleBinding" | "ClusterRoleBinding" => {
                object["kind"] = "ClusterRoleBinding".into();
                object["roleRef"]["kind"] = "ClusterRole".into();
                for account in object["subjects"].as_array_mut()? {
                    *account = json!({"kind": "User", "name": account["name"]});
                }
            }
            _ => return None,
        }
        object["metadata"].as_object_mut()?.remove("namespace");
        Some(object)
    }

    fn start_webhook(&mut self) -> Result<()> {
        // Long, like the timeout in `webhook::redirect`.
        let mut webhook = webhook::spawn(
            &self.access,
            self.webhook_address(),
            &["--preflight", "--preflight-timeout=25s", "--follow-secrets", "--guard-crd"],
        )?;
        webhook.wait_until(|_| {
            TcpStream::connect(self.webhook_address())?;
            self.expect_webhooks("default", &InEffect::BOTH)
        })?;
        self.servers.push(webhook);
        Ok(())
    }
}
