//! How programs reach the cluster, and are kept away from the user's own configuration.

use std::ffi::{OsStr, OsString};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Result;
use k8s_openapi::ByteString;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::json;

use super::authority::Authority;
use super::tools;
use crate::paths;
use crate::process::Process;

pub const ADMIN: &str = "admin";

/// Set by the user's shell, these would send a client to another cluster or through a proxy.
const UNSET: [&str; 8] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "HELM_KUBEAPISERVER",
    "HELM_KUBECONTEXT",
    "HELM_KUBETOKEN",
    "HELM_NAMESPACE",
];

pub struct Access {
    pub dir: PathBuf,
    pub tools: PathBuf,
    pub authority: Authority,
    pub server: SocketAddr,
    search_path: OsString,
}

impl Access {
    pub fn create(dir: &Path, server: SocketAddr) -> Result<Self> {
        Authority::generate(&dir.join("authority"))?;
        fs::write(dir.join("server"), server.to_string())?;
        Self::load(dir)
    }

    /// The access to a cluster that this process or another has created in `dir`.
    pub fn load(dir: &Path) -> Result<Self> {
        let tools = tools::locate()?;
        let inherited = env::var_os("PATH").unwrap_or_default();
        let ours = [paths::profile_dir()?, tools.clone()];
        Ok(Self {
            dir: dir.to_owned(),
            tools,
            authority: Authority::load(&dir.join("authority"))?,
            server: fs::read_to_string(dir.join("server"))?.parse()?,
            search_path: env::join_paths(ours.into_iter().chain(env::split_paths(&inherited)))?,
        })
    }

    /// Writes a new kubeconfig. Only [`ADMIN`] has rights of its own.
    pub fn kubeconfig(&self, user: &str, namespace: &str) -> Result<PathBuf> {
        let identity = self.authority.user(user, (user == ADMIN).then_some("system:masters"))?;
        let base64 = |pem: String| ByteString(pem.into_bytes());
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": user, "namespace": namespace}}],
            "clusters": [{"name": "local", "cluster": {
                "server": format!("https://{}", self.server),
                "certificate-authority-data": base64(self.authority.pem()),
            }}],
            "users": [{"name": user, "user": {
                "client-certificate-data": base64(identity.certificate),
                "client-key-data": base64(identity.key),
            }}],
        });
        self.store(&config)
    }

    /// For a proxy that adds the credentials.
    pub fn kubeconfig_via(&self, proxy: SocketAddr) -> Result<PathBuf> {
        self.store(&json!({
            "current-context": "local",
            "contexts": [{"name": "local", "context": {"cluster": "local"}}],
            "clusters": [{"name": "local", "cluster": {"server": format!("http://{proxy}")}}],
        }))
    }

    fn store(&self, config: &serde_json::Value) -> Result<PathBuf> {
        let path = self.dir.join(format!("kubeconfig-{:016x}", fastrand::u64(..)));
        fs::write(&path, serde_json::to_vec_pretty(config)?)?;
        Ok(path)
    }

    fn environment(&self, kubeconfig: &Path) -> [(&'static str, OsString); 7] {
        [
            ("PATH", self.search_path.clone()),
            ("KUBECONFIG", kubeconfig.into()),
            ("KUBECACHEDIR", self.dir.join("cache").into()),
            ("KUBERC", "off".into()),
            ("HELM_CACHE_HOME", self.dir.join("helm/cache").into()),
            ("HELM_CONFIG_HOME", self.dir.join("helm/config").into()),
            ("HELM_DATA_HOME", self.dir.join("helm/data").into()),
        ]
    }

    pub fn command(&self, program: impl AsRef<OsStr>, kubeconfig: &Path) -> Command {
        let mut command = Command::new(program);
        command.envs(self.environment(kubeconfig));
        for name in UNSET {
            command.env_remove(name);
        }
        command
    }

    /// The lines of a shell script that set up what [`Self::command`] does.
    pub fn exports(&self, kubeconfig: &Path) -> String {
        let exports = self.environment(kubeconfig).map(|(name, value)| export(name, &value));
        format!("unset {}\n{}", UNSET.join(" "), exports.concat())
    }

    /// Starts a server that logs to `<name>.log` in the cluster's directory.
    pub fn spawn(&self, name: &str, command: &Command) -> Result<Process> {
        Process::spawn(command, &self.dir.join(format!("{name}.log")))
    }
}

pub fn export(name: &str, value: &OsStr) -> String {
    format!("export {name}='{}'\n", value.to_string_lossy().replace('\'', r"'\''"))
}

pub async fn connect(kubeconfig: &Path) -> Result<kube::Client> {
    connect_to(kubeconfig, None).await
}

pub async fn connect_to(kubeconfig: &Path, server: Option<SocketAddr>) -> Result<kube::Client> {
    let kubeconfig = Kubeconfig::read_from(kubeconfig)?;
    let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    config.proxy_url = None;
    if let Some(server) = server {
        config.cluster_url = format!("https://{server}").parse()?;
    }
    Ok(config.try_into()?)
}
