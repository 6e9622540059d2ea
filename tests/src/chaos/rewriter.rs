//! Somebody else's mutating webhook, which gives the Deployments of one namespace a mirror's images and a sidecar.

use anyhow::Result;
use axum::{Json, Router};
use axum_server::tls_rustls::RustlsConfig;
use k8s_openapi::ByteString;
use serde_json::{Value, json};

use crate::cluster::Port;
use crate::{Sandbox, cluster, eventually};

pub struct Rewriter {
    name: String,
    server: tokio::task::JoinHandle<std::io::Result<()>>,
    _port: Port,
}

impl Rewriter {
    pub const MIRROR: &str = "mirror.example/";

    /// Returns once it is in effect.
    pub fn start(sandbox: &Sandbox) -> Result<Self> {
        let (port, identity) = (Port::reserve()?, cluster().access.authority.server("rewriter")?);
        let address = port.address;
        let server = cluster().runtime.spawn(async move {
            let tls = RustlsConfig::from_pem(identity.certificate.into(), identity.key.into()).await?;
            axum_server::bind_rustls(address, tls).serve(Router::new().fallback(review).into_make_service()).await
        });
        let name = sandbox.namespace().to_owned();
        let webhook = json!({
            "name": "rewriter.test.example", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "timeoutSeconds": 30,
            "clientConfig": {"url": format!("https://{address}"), "caBundle": ByteString(cluster().ca_pem().into())},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}},
            "rules": [{
                "apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"],
                "operations": ["CREATE", "UPDATE"],
            }],
        });
        let version = "admissionregistration.k8s.io/v1";
        sandbox.apply(
            &json!({
                "apiVersion": version, "kind": "MutatingWebhookConfiguration", "metadata": {"name": name},
                "webhooks": [webhook],
            })
            .to_string(),
        );
        eventually("the webhook to be in effect", || {
            sandbox
                .kubectl(&["create", "deployment", "probe", "--image=a", "--dry-run=server", "-o=json"])
                .stdout
                .contains(Self::MIRROR)
                .then_some(())
        });
        Ok(Self { name, server, _port: port })
    }
}

impl Drop for Rewriter {
    fn drop(&mut self) {
        let _ = cluster().command("kubectl").args(["delete", "mutatingwebhookconfiguration", &self.name]).output();
        self.server.abort();
    }
}

async fn review(Json(review): Json<Value>) -> Json<Value> {
    let object = &review["request"]["object"];
    let mut rewritten = object.clone();
    if let Some(containers) =
        rewritten["spec"]["template"]["spec"]["containers"].as_array_mut().filter(|containers| containers.len() == 1)
    {
        containers[0]["image"] =
            json!(format!("{}{}", Rewriter::MIRROR, containers[0]["image"].as_str().unwrap_or_default()));
        containers.push(json!({"name": "mesh", "image": "mesh:1"}));
    }
    let patch = ByteString(json!(json_patch::diff(object, &rewritten)).to_string().into());
    let response = json!({"uid": review["request"]["uid"], "allowed": true, "patchType": "JSONPatch", "patch": patch});
    Json(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
}
