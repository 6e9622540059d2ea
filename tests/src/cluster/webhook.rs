//! The built webhook: running it, registering it, and seeing whether the API server calls it.

use std::net::SocketAddr;

use anyhow::Result;
use appstack::AppStack;
use k8s_openapi::ByteString;
use kube::api::{ApiResource, DynamicObject, PostParams};
use kube::{Api, Client, ResourceExt};
use serde_json::{Value, json};

use super::access::Access;
use crate::paths;
use crate::process::Process;

pub const USER: &str = "appstack-webhook";

/// Both webhooks skip a namespace with this label.
pub const BYPASS_LABEL: &str = "test.apps.htunn.io/bypass-webhook";

pub fn spawn(access: &Access, address: SocketAddr, flags: &[&str]) -> Result<Process> {
    let certificates = access.dir.join("webhook");
    access.authority.server(USER)?.write_to(&certificates)?;
    let mut command = access.command(paths::built("appstack-webhook")?, &access.kubeconfig(USER, "default")?);
    command.arg(format!("--webhook-bind-address={address}")).arg("--webhook-cert-path").arg(certificates);
    command.args(flags);
    access.spawn("appstack-webhook", &command)
}

/// Points a shipped webhook configuration at the process on `address`, and lets a namespace opt out of it.
pub fn redirect(configuration: &mut Value, address: SocketAddr, ca_pem: &str) {
    for webhook in configuration["webhooks"].as_array_mut().into_iter().flatten() {
        let url =
            format!("https://{address}{}", webhook["clientConfig"]["service"]["path"].as_str().unwrap_or_default());
        webhook["clientConfig"] = json!({"url": url, "caBundle": ByteString(ca_pem.into())});
        webhook["namespaceSelector"] = json!({"matchExpressions": [{"key": BYPASS_LABEL, "operator": "DoesNotExist"}]});
        // The most allowed, for a machine that is busy with other tests.
        webhook["timeoutSeconds"] = 30.into();
    }
}

/// Which of the two webhooks act on a namespace.
#[derive(Debug, PartialEq, Eq)]
pub struct InEffect {
    mutating: bool,
    validating: bool,
}

impl InEffect {
    pub const BOTH: Self = Self { mutating: true, validating: true };
    pub const NEITHER: Self = Self { mutating: false, validating: false };

    /// Finds out by dry-runs, since the API server takes up a configuration some time after storing it.
    pub async fn probe(client: &Client, namespace: &str) -> Result<Self> {
        let resource = ApiResource::erase::<AppStack>(&());
        let stacks = Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &resource);
        let dry_run = PostParams { dry_run: true, ..PostParams::default() };
        let stack = |min_replicas: i32| {
            let autoscaling = json!({"enabled": true, "minReplicas": min_replicas, "maxReplicas": 2});
            DynamicObject::new("webhook-probe", &resource)
                .data(json!({"spec": {"image": "probe:1", "autoscaling": autoscaling}}))
        };

        let admitted = stacks.create(&dry_run, &stack(1)).await?;
        let mutating = admitted.annotations().contains_key(appstack::keys::CHANGED_BY);
        let validating = match stacks.create(&dry_run, &stack(3)).await {
            Ok(_) => false,
            Err(kube::Error::Api(refusal)) if refusal.message.contains("minReplicas") => true,
            Err(error) => return Err(error.into()),
        };
        Ok(Self { mutating, validating })
    }
}
