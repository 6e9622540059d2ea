//! Finds the cluster, the credentials and the namespace by kubectl's rules.

use std::env;
use std::path::{self, PathBuf};

use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, Kubeconfig, KubeconfigError};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use secrecy::{ExposeSecret, SecretString};

use super::flags::{Flags, given};
use super::{pod, proxy};
use crate::model::error::{Error, Result};

pub fn load(flags: &Flags) -> Result<Config> {
    let kubeconfig = read(flags)?;
    let mut target = Target::select(&kubeconfig, flags)?;
    if target.cluster.server.is_none() && given(flags.server.as_ref()).is_none() {
        target = target.in_pod(Config::incluster().map_err(|_| Error::NoCluster)?);
    }
    target.namespace = target.namespace.or_else(pod::namespace);
    target.override_with(flags);
    target.into_config()
}

/// A file named by the flag must exist. Those of `KUBECONFIG` need not, and the first to set a value wins.
fn read(flags: &Flags) -> Result<Kubeconfig> {
    let files: Vec<PathBuf> = match (given(flags.kubeconfig.as_ref()), env::var_os("KUBECONFIG")) {
        (Some(file), _) => vec![file.into()],
        (None, Some(list)) if !list.is_empty() => env::split_paths(&list).filter(|file| file.exists()).collect(),
        (None, _) => {
            env::home_dir().map(|home| home.join(".kube/config")).into_iter().filter(|file| file.exists()).collect()
        }
    };
    files.iter().try_fold(Kubeconfig::default(), |merged, file| {
        let unreadable = |error| {
            let cause = match error {
                KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
                // The snippet would quote the file, credentials included.
                KubeconfigError::Parse(cause) => cause.without_snippet().to_string(),
                other => other.to_string(),
            };
            Error::BadConnection(format!("cannot read {}: {cause}", file.display()))
        };
        let mut next = Kubeconfig::read_from(file).map_err(unreadable)?;
        next.current_context = given(next.current_context.as_ref());
        merged.merge(next).map_err(unreadable)
    })
}

/// One context of a kubeconfig, with its references followed.
struct Target {
    cluster: Cluster,
    user: AuthInfo,
    namespace: Option<String>,
}

impl Target {
    fn select(kubeconfig: &Kubeconfig, flags: &Flags) -> Result<Self> {
        let contexts = kubeconfig.contexts.iter().map(|named| (&named.name, &named.context));
        let clusters = kubeconfig.clusters.iter().map(|named| (&named.name, &named.cluster));
        let users = kubeconfig.auth_infos.iter().map(|named| (&named.name, &named.auth_info));

        let context = find("context", contexts, given(flags.context.as_ref()).or(kubeconfig.current_context.clone()))?;
        let cluster = find("cluster", clusters, given(flags.cluster.as_ref()).or(given(Some(&context.cluster))))?;
        let user = match given(flags.user.as_ref()) {
            Some(name) => find("user", users, Some(name))?,
            // A context may name a user that is not there, and is then anonymous.
            None => find("user", users, context.user).unwrap_or_default(),
        };
        Ok(Self { cluster, user, namespace: given(context.namespace.as_ref()) }.without_blanks())
    }

    /// To kubectl an empty value is no value, and line breaks in base64 mean nothing.
    fn without_blanks(mut self) -> Self {
        let Self { cluster, user, .. } = &mut self;
        let unwrapped = |data: &str| data.replace(['\r', '\n'], "");
        for data in [&mut cluster.certificate_authority_data, &mut user.client_certificate_data] {
            *data = given(data.as_deref().map(unwrapped).as_ref());
        }
        user.client_key_data = user.client_key_data.take().map(|data| unwrapped(data.expose_secret()).into());
        for secret in [&mut user.token, &mut user.password, &mut user.client_key_data] {
            secret.take_if(|secret: &mut SecretString| secret.expose_secret().is_empty());
        }
        for text in [
            &mut cluster.server,
            &mut cluster.tls_server_name,
            &mut cluster.proxy_url,
            &mut user.username,
            &mut user.impersonate,
            &mut user.impersonate_uid,
        ] {
            text.take_if(|text| text.is_empty());
        }
        for file in [
            &mut cluster.certificate_authority,
            &mut user.client_certificate,
            &mut user.client_key,
            &mut user.token_file,
        ] {
            // kube has already joined an empty path to the kubeconfig's folder.
            file.take_if(|file| file.is_empty() || file.ends_with(path::is_separator));
        }
        user.impersonate_groups.take_if(|groups| groups.is_empty());
        self
    }

    /// Takes the pod's own cluster and service account.
    fn in_pod(self, pod: Config) -> Self {
        let cluster = Cluster {
            server: Some(pod.cluster_url.to_string()),
            certificate_authority: pod.root_cert_file.map(|file| file.display().to_string()),
            ..Cluster::default()
        };
        Self { cluster, user: pod.auth_info, ..self }
    }

    fn override_with(&mut self, flags: &Flags) {
        let Self { cluster, user, namespace } = self;
        *namespace = given(flags.namespace.as_ref()).or(namespace.take());

        if let Some(server) = given(flags.server.as_ref()) {
            cluster.server = Some(server);
            cluster.tls_server_name = None;
        }
        cluster.tls_server_name = given(flags.tls_server_name.as_ref()).or(cluster.tls_server_name.take());
        let authority = given(flags.certificate_authority.as_ref());
        if authority.is_some() || flags.insecure_skip_tls_verify {
            cluster.certificate_authority = authority;
            cluster.certificate_authority_data = None;
            cluster.insecure_skip_tls_verify = Some(flags.insecure_skip_tls_verify);
        }

        if let Some(token) = given(flags.token.as_ref()) {
            user.token = Some(token.into());
            (user.token_file, user.exec, user.auth_provider) = (None, None, None);
        }
        if let Some(file) = given(flags.client_certificate.as_ref()) {
            (user.client_certificate, user.client_certificate_data) = (Some(file), None);
        }
        if let Some(file) = given(flags.client_key.as_ref()) {
            (user.client_key, user.client_key_data) = (Some(file), None);
        }
        user.impersonate = given(flags.as_user.as_ref()).or(user.impersonate.take());
        user.impersonate_uid = given(flags.as_uid.as_ref()).or(user.impersonate_uid.take());
        if !flags.as_group.is_empty() {
            user.impersonate_groups = Some(flags.as_group.clone());
        }
    }

    fn into_config(self) -> Result<Config> {
        let Self { mut cluster, mut user, namespace } = self;
        if user.impersonate.is_none() && (user.impersonate_groups.is_some() || user.impersonate_uid.is_some()) {
            return Err(Error::BadConnection("--as-group and --as-uid need --as".into()));
        }
        match &mut cluster.server {
            // Credentials never travel in the clear.
            Some(server) if server.to_ascii_lowercase().starts_with("http://") => {
                (user.token, user.token_file, user.exec, user.auth_provider) = (None, None, None, None);
                (user.username, user.password) = (None, None);
            }
            Some(server) if !server.contains("://") => server.insert_str(0, "https://"),
            _ => {}
        }
        // kube's own conversion applies other rules for proxies, and fails on a `NO_PROXY` that kubectl takes.
        let details = ExecAuthCluster::try_from(&cluster).map_err(|cause| Error::BadConnection(cause.to_string()))?;
        let server = cluster.server.unwrap_or_default();
        let url = server.parse().map_err(|cause| Error::BadConnection(format!("{server:?} is no URL: {cause}")))?;
        let mut config = Config::new(url);
        config.default_namespace = namespace.unwrap_or(config.default_namespace);
        config.root_cert = details.certificate_authority_data.as_deref().map(authorities).transpose()?;
        config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or_default();
        config.tls_server_name = cluster.tls_server_name;
        let proxy = cluster.proxy_url.or_else(|| proxy::for_server(&config.cluster_url, |name| env::var(name).ok()));
        // The address is not quoted, since it may hold a password.
        let no_url = |cause| Error::BadConnection(format!("the proxy's address is no URL: {cause}"));
        config.proxy_url = proxy.map(|proxy| proxy.parse()).transpose().map_err(no_url)?;
        if let Some(exec) = user.exec.as_mut().filter(|exec| exec.provide_cluster_info) {
            exec.cluster = Some(details);
        }
        config.auth_info = user;
        Ok(config)
    }
}

fn authorities(pem: &[u8]) -> Result<Vec<Vec<u8>>> {
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().map(|der| der.to_vec()).collect();
    if certificates.is_empty() {
        return Err(Error::BadConnection("the certificate authority has no certificate in PEM form".into()));
    }
    Ok(certificates)
}

/// The entry with that name, or an empty one if no name is asked for.
fn find<'a, T: Clone + Default + 'a>(
    what: &'static str,
    mut entries: impl Iterator<Item = (&'a String, &'a Option<T>)>,
    name: Option<String>,
) -> Result<T> {
    let Some(name) = name else { return Ok(T::default()) };
    let (_, entry) = entries.find(|(candidate, _)| **candidate == name).ok_or(Error::NotInKubeconfig { what, name })?;
    Ok(entry.clone().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    const KUBECONFIG: &str = "
current-context: shop
contexts: [{name: shop, context: {cluster: live, user: sso, namespace: shop}}]
clusters: [{name: live, cluster: {server: 'https://live.test', tls-server-name: api, insecure-skip-tls-verify: true}}]
users: [{name: sso, user: {token: secret, exec: {command: login}}}]";

    fn target(flags: &Flags) -> Target {
        let mut target = Target::select(&Kubeconfig::from_yaml(KUBECONFIG).unwrap(), flags).unwrap();
        target.override_with(flags);
        target
    }

    #[test]
    fn empty_flags_are_no_flags() {
        let flags = Flags { context: Some(String::new()), namespace: Some(String::new()), ..Flags::default() };
        assert_eq!(target(&flags).namespace.as_deref(), Some("shop"));
    }

    #[test]
    fn a_token_flag_keeps_the_login_program_from_running() {
        assert!(target(&Flags::default()).user.exec.is_some());
        assert!(target(&Flags { token: Some("mine".into()), ..Flags::default() }).user.exec.is_none());
    }

    #[test]
    fn an_authority_flag_turns_checking_back_on() {
        let flags = Flags { certificate_authority: Some("ca.pem".into()), ..Flags::default() };
        assert_eq!(target(&flags).cluster.insecure_skip_tls_verify, Some(false));
    }

    #[test]
    fn a_server_flag_defaults_to_https_and_drops_the_old_server_name() {
        let config =
            target(&Flags { server: Some("other.test:6443".into()), ..Flags::default() }).into_config().unwrap();
        assert_eq!(config.cluster_url, "https://other.test:6443");
        assert_eq!(config.tls_server_name, None);
    }

    #[test]
    fn credentials_are_not_sent_over_plain_http() {
        let config =
            target(&Flags { server: Some("http://proxy.test".into()), ..Flags::default() }).into_config().unwrap();
        assert!(config.auth_info.token.is_none() && config.auth_info.exec.is_none());
    }

    #[test]
    fn a_pod_uses_its_service_account_and_flags_still_apply() {
        let mut pod = Config::new("https://cluster.test".parse().unwrap());
        pod.auth_info.token_file = Some("token".into());
        let flags = Flags { as_user: Some("deployer".into()), ..Flags::default() };

        let mut target = Target::select(&Kubeconfig::default(), &flags).unwrap().in_pod(pod);
        target.override_with(&flags);
        let config = target.into_config().unwrap();

        assert_eq!(config.cluster_url, "https://cluster.test");
        assert_eq!(config.auth_info.token_file.as_deref(), Some("token"));
        assert_eq!(config.auth_info.impersonate.as_deref(), Some("deployer"));
    }
}
