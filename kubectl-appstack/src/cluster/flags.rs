//! kubectl's connection flags.

use std::time::Duration;

use appstack::duration;
use clap::ArgAction;

use crate::view::suggestion::KeptFlags;

const OPERATOR_NAMESPACE: &str = "appstack-system";

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Connection", about = None, long_about = None)]
pub struct Flags {
    /// The namespace [default: the context's, then in a pod its own]
    #[arg(short, long, global = true, value_parser = parse_namespace)]
    pub namespace: Option<String>,
    /// The kubeconfig file [default: $KUBECONFIG, then ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<String>,
    /// The file that limits login programs [default: $KUBERC, then ~/.kube/kuberc]
    #[arg(long, global = true, value_name = "FILE")]
    pub kuberc: Option<String>,
    /// The kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
    /// The kubeconfig cluster to use
    #[arg(long, global = true, value_name = "NAME")]
    pub cluster: Option<String>,
    /// The kubeconfig user to use
    #[arg(long, global = true, value_name = "NAME")]
    pub user: Option<String>,
    /// The address of the API server
    #[arg(short, long, global = true, value_name = "URL")]
    pub server: Option<String>,
    /// A bearer token for the API server
    #[arg(long, global = true)]
    pub token: Option<String>,
    /// A user or service account to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    pub as_user: Option<String>,
    /// A group to impersonate; repeat it for more
    #[arg(long, global = true, value_name = "GROUP")]
    pub as_group: Vec<String>,
    /// A UID to impersonate
    #[arg(long, global = true, value_name = "UID")]
    pub as_uid: Option<String>,
    /// The CA certificate of the API server
    #[arg(long, global = true, value_name = "FILE")]
    pub certificate_authority: Option<String>,
    /// A client certificate for TLS
    #[arg(long, global = true, value_name = "FILE")]
    pub client_certificate: Option<String>,
    /// The client certificate's key
    #[arg(long, global = true, value_name = "FILE")]
    pub client_key: Option<String>,
    /// Do not check the server's certificate, which makes the connection insecure
    #[arg(long, global = true, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(
        default_value_t = false,
        default_missing_value = "true",
        hide_default_value = true,
        hide_possible_values = true
    )]
    pub insecure_skip_tls_verify: bool,
    /// The name to expect in the server's certificate
    #[arg(long, global = true, value_name = "NAME")]
    pub tls_server_name: Option<String>,
    /// How long to wait for one request; 0 waits for ever
    #[arg(long, global = true, value_name = "DURATION", default_value = "1m", value_parser = duration::parse)]
    pub request_timeout: Duration,
    /// The namespace that AppStack itself is installed in
    #[arg(long, global = true, value_name = "NAME", env = "APPSTACK_OPERATOR_NAMESPACE", hide_env_values = true)]
    #[arg(default_value = OPERATOR_NAMESPACE, value_parser = parse_namespace)]
    pub operator_namespace: String,
}

impl Flags {
    /// The same for kubectl itself, to reach `namespace`.
    pub fn for_kubectl(&self, namespace: &str) -> Vec<String> {
        let kept = self.kept().0.into_iter().filter(|(flag, _)| *flag != "operator-namespace");
        let own =
            [("namespace", namespace.to_owned())].into_iter().chain(given(self.token.as_ref()).map(|it| ("token", it)));
        kept.chain(own).map(|(flag, value)| format!("--{flag}={value}")).collect()
    }

    /// Those that say where to go and as whom. Never the token, which would end up in CI logs.
    pub fn kept(&self) -> KeptFlags {
        let insecure = self.insecure_skip_tls_verify.then(|| "true".to_owned());
        let operator_namespace = Some(self.operator_namespace.clone()).filter(|name| name != OPERATOR_NAMESPACE);
        let single = [
            ("kubeconfig", &self.kubeconfig),
            ("kuberc", &self.kuberc),
            ("context", &self.context),
            ("cluster", &self.cluster),
            ("user", &self.user),
            ("server", &self.server),
            ("certificate-authority", &self.certificate_authority),
            ("client-certificate", &self.client_certificate),
            ("client-key", &self.client_key),
            ("insecure-skip-tls-verify", &insecure),
            ("tls-server-name", &self.tls_server_name),
            ("operator-namespace", &operator_namespace),
            ("as", &self.as_user),
            ("as-uid", &self.as_uid),
        ];
        let groups = self.as_group.iter().map(|group| ("as-group", group.clone()));
        let single = single.into_iter().filter_map(|(flag, value)| Some((flag, given(value.as_ref())?)));
        KeptFlags(single.chain(groups).collect())
    }
}

/// It becomes part of a URL, where a slash would ask for something else.
fn parse_namespace(text: &str) -> Result<String, &'static str> {
    let valid = text.chars().all(|char| matches!(char, 'a'..='z' | '0'..='9' | '-'));
    valid.then(|| text.into()).ok_or("a namespace has only lower-case letters, digits and dashes")
}

/// To kubectl an empty value is no value, and scripts rely on it: `--context "$CONTEXT"`.
pub fn given(value: Option<&String>) -> Option<String> {
    value.filter(|value| !value.is_empty()).cloned()
}
