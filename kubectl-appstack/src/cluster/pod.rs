//! What the pod that the plugin runs in says of its namespace.

use std::path::Path;
use std::{env, fs};

const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// `None` outside a pod. kubectl takes it whenever no flag or context names one, even with another cluster's kubeconfig.
pub fn namespace() -> Option<String> {
    let (account, variable) = (Path::new(ACCOUNT), |name| env::var(name).ok().filter(|value| !value.is_empty()));
    let has_address = variable("KUBERNETES_SERVICE_HOST").and(variable("KUBERNETES_SERVICE_PORT")).is_some();
    if !has_address || !account.join("token").is_file() {
        return None;
    }
    let of_account = || Some(fs::read_to_string(account.join("namespace")).ok()?.trim().to_owned());
    variable("POD_NAMESPACE").or_else(of_account).filter(|name| !name.is_empty())
}
