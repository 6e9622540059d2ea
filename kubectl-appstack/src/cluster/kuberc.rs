//! Which login programs the user's kuberc lets a kubeconfig run.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use serde_json::Value;

use super::flags::{Flags, given};

/// Where kubectl looks for the file.
#[derive(Clone)]
pub enum Kuberc {
    Off,
    /// By the flag or the variable, so it must exist.
    Named(PathBuf),
    AtHome(PathBuf),
}

#[derive(Default, Deserialize)]
struct Preference {
    #[serde(rename = "credentialPluginPolicy")]
    policy: Option<String>,
    #[serde(rename = "credentialPluginAllowlist")]
    allowlist: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct Entry {
    /// kubectl 1.35 calls it `name`.
    #[serde(alias = "name")]
    command: PathBuf,
}

impl Kuberc {
    pub fn find(flags: &Flags) -> Self {
        let variable = |name| given(env::var(name).ok().as_ref());
        match (given(flags.kuberc.as_ref()), variable("KUBERC")) {
            (Some(file), _) => Self::Named(file.into()),
            _ if variable("KUBECTL_KUBERC").is_some_and(|gate| gate.eq_ignore_ascii_case("false")) => Self::Off,
            (None, Some(file)) if file == "off" => Self::Off,
            (None, Some(file)) => Self::Named(file.into()),
            (None, None) => env::home_dir().map_or(Self::Off, |home| Self::AtHome(home.join(".kube/kuberc"))),
        }
    }

    /// Says why not, unless the program may run. A file that cannot be read may be one that forbids it.
    pub fn permit(&self, program: &str) -> Result<(), String> {
        let (Self::Named(file) | Self::AtHome(file)) = self else { return Ok(()) };
        let verdict = match fs::read_to_string(file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound && matches!(self, Self::AtHome(_)) => Ok(()),
            Err(cause) => Err(cause.to_string()),
            Ok(text) => Preference::read(&text).and_then(|it| it.permit(program, |name| which::which(name).ok())),
        };
        verdict.map_err(|why| format!("{}: {why}", file.display()))
    }
}

impl Preference {
    /// The file may have a document for each version of kubectl. That of `v1alpha1` has no policy.
    fn read(text: &str) -> Result<Self, String> {
        let documents: Vec<Value> =
            serde_saphyr::from_multiple(text).map_err(|cause| cause.without_snippet().to_string())?;
        let has_policies = |document: &&Value| {
            let version = document["apiVersion"].as_str().and_then(|it| it.strip_prefix("kubectl.config.k8s.io/"));
            document["kind"] == "Preference" && version.is_some_and(|version| version != "v1alpha1")
        };
        let document = documents.iter().find(has_policies);
        document.map_or(Ok(Self::default()), Self::deserialize).map_err(|cause| cause.to_string())
    }

    /// An entry matches if it is spelled as the program is, or if `look_up` finds both at one path.
    fn permit(&self, program: &str, look_up: impl Fn(&Path) -> Option<PathBuf>) -> Result<(), String> {
        let program = Path::new(program);
        let matches = |Entry { command }: &Entry| {
            command == program || look_up(program).is_some_and(|path| look_up(command) == Some(path))
        };
        match (self.policy.as_deref().unwrap_or_default(), &self.allowlist) {
            ("" | "AllowAll", None) => Ok(()),
            ("Allowlist", Some(entries)) if entries.iter().any(matches) => Ok(()),
            ("Allowlist", _) => Err("it is not in credentialPluginAllowlist".into()),
            ("DenyAll", _) => Err("credentialPluginPolicy is DenyAll".into()),
            ("" | "AllowAll", Some(_)) => {
                Err("credentialPluginAllowlist needs credentialPluginPolicy: Allowlist".into())
            }
            (other, _) => Err(format!("credentialPluginPolicy is {other:?}, not AllowAll, DenyAll or Allowlist")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_runs_only_if_the_policy_is_sound_and_allows_it() {
        let listing = |entry| format!("credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{entry}]");
        for (fields, program, may_run) in [
            ("aliases: []".into(), "login", true),
            ("credentialPluginPolicy: AllowAll".into(), "login", true),
            ("credentialPluginPolicy: DenyAll".into(), "login", false),
            ("credentialPluginPolicy: denyall".into(), "login", false),
            ("credentialPluginPolicy: Allowlist".into(), "login", false),
            ("credentialPluginPolicy: [".into(), "login", false),
            ("credentialPluginAllowlist: [{command: login}]".into(), "login", false),
            (listing("{command: login}"), "login", true),
            (listing("{name: login}"), "/bin/login", true),
            (listing("{command: other}, {command: /bin/login}"), "login", true),
            (listing("{command: login}"), "/tmp/login", false),
            (listing("{command: /tmp/login}"), "login", false),
            (listing("{}"), "login", false),
            (listing(""), "login", false),
        ] {
            let head = |version| format!("apiVersion: kubectl.config.k8s.io/{version}\nkind: Preference\n");
            let text = format!("{}---\n{}{fields}", head("v1alpha1"), head("v1beta1"));
            let verdict =
                Preference::read(&text).and_then(|it| it.permit(program, |name| Some(Path::new("/bin").join(name))));
            assert_eq!(verdict.is_ok(), may_run, "{program} under {fields}: {verdict:?}");
        }
    }
}
