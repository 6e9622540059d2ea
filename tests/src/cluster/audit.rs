//! What the operator asked of the API server, by the server's own account.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use super::{SYSTEM_NAMESPACE, operator, webhook};

pub const LOG: &str = "audit.log";

/// One answered request. A part that the request does not have is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApiRequest {
    pub verb: String,
    pub resource: String,
    pub subresource: String,
    pub name: String,
    pub code: u16,
    /// The pod that sent it, on a real node.
    pub pod: String,
}

impl ApiRequest {
    pub fn is_write(&self) -> bool {
        !matches!(self.verb.as_str(), "get" | "list" | "watch")
    }
}

/// One entry for each request of our two servers: when a watch starts, and when anything else ends.
pub fn policy() -> Value {
    let users = [identities(operator::USER), identities(webhook::USER)].concat();
    json!({
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [
            {"level": "Metadata", "users": users, "verbs": ["watch"], "omitStages": ["ResponseComplete"]},
            {"level": "Metadata", "users": users},
        ],
    })
}

/// A server is a user when it runs as a process, and a service account when it runs as a pod.
fn identities(server: &str) -> [String; 2] {
    [server.to_owned(), format!("system:serviceaccount:{SYSTEM_NAMESPACE}:{server}")]
}

pub fn requests(log: &Path, server: &str, namespace: &str) -> Result<Vec<ApiRequest>> {
    let users = identities(server);
    let log = fs::read_to_string(log)?;
    let mut requests = Vec::new();
    // The last line may be half written.
    for line in log.split_inclusive('\n').filter(|line| line.ends_with('\n') && line.contains(namespace)) {
        let entry: Value = serde_json::from_str(line)?;
        let object = &entry["objectRef"];
        if users.iter().any(|user| entry["user"]["username"] == *user) && object["namespace"] == namespace {
            let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
            requests.push(ApiRequest {
                verb: text(&entry["verb"]),
                resource: text(&object["resource"]),
                subresource: text(&object["subresource"]),
                name: text(&object["name"]),
                code: entry["responseStatus"]["code"].as_u64().unwrap_or_default().try_into()?,
                pod: text(&entry["user"]["extra"]["authentication.kubernetes.io/pod-name"][0]),
            });
        }
    }
    Ok(requests)
}
