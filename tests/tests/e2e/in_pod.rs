//! The plugin among a pod's files and variables, beside kubectl. Mounting those files needs root.

use std::fs;

use appstack_tests::{Run, Sandbox, cluster};
use serde_json::{Value, json};

/// Runs its arguments with the folder `$0` as the service account, in a mount namespace of their own.
const AS_POD: &str = r#"account=/var/run/secrets/kubernetes.io/serviceaccount
mount -t tmpfs pod /var/run && mkdir -p $account && cp "$0"/* $account && exec "$@""#;

#[test]
fn in_a_pod_the_plugin_acts_on_the_namespace_that_kubectl_acts_on() {
    let (sandbox, files) = (Sandbox::new(), tempfile::tempdir().unwrap());
    let token = sandbox.kubectl(&["create", "token", "default"]).ok().stdout;
    let mut config: Value = serde_json::from_slice(&fs::read(sandbox.kubeconfig()).unwrap()).unwrap();
    config["users"][0]["user"] = json!({"token": token.trim()});
    for (file, text) in [("token", token), ("ca.crt", cluster().ca_pem()), ("namespace", "of-account\n".into())] {
        fs::write(files.path().join(file), text).unwrap();
    }
    let server = config["clusters"][0]["cluster"]["server"].as_str().unwrap().replace("https://", "");
    let (host, port) = server.rsplit_once(':').unwrap();

    for (of_context, variable, flags, port, expected) in [
        (None, "", "", port, "of-account"),
        (None, "of-variable", "", port, "of-variable"),
        (Some(""), "", "", port, "of-account"),
        (Some(""), "of-variable", "", port, "of-variable"),
        (Some(""), "of-variable", "-n of-flag", port, "of-flag"),
        (Some("default"), "of-variable", "", port, "default"),
        (Some(""), "of-variable", "", "", "default"),
    ] {
        config["contexts"][0]["context"]["namespace"] = json!(of_context);
        let kubeconfig = files.path().join("config");
        fs::write(&kubeconfig, of_context.map(|_| config.to_string()).unwrap_or_default()).unwrap();
        for listing in ["get appstacks", "appstack status"] {
            let mut pod = sandbox.command("unshare");
            pod.args(["--mount", "sh", "-c", AS_POD]).arg(files.path()).arg("kubectl");
            pod.args(listing.split(' ')).args(flags.split_whitespace()).env("KUBECONFIG", &kubeconfig);
            pod.envs([
                ("KUBERNETES_SERVICE_HOST", host),
                ("KUBERNETES_SERVICE_PORT", port),
                ("POD_NAMESPACE", variable),
            ]);

            // The account has no rights, so the API server's refusal names the namespace.
            let refusal = Run::of(&mut pod).stderr;
            assert!(refusal.contains(&format!("in the namespace {expected:?}")), "{listing}, {expected}: {refusal}");
        }
    }
}
