//! Every way a command fails: what to tell the user, and the exit code.

use std::process::ExitCode;
use std::time::Duration;

use super::suggestion::Suggestion;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no cluster is configured; set KUBECONFIG, or pass --kubeconfig or --context")]
    NoCluster,
    #[error("the kubeconfig has no {what} {name:?}")]
    NotInKubeconfig { what: &'static str, name: String },
    #[error("{0}; check the kubeconfig and the connection flags")]
    BadConnection(String),
    /// With the kubeconfig's `installHint`.
    #[error("cannot log in: the login program {name} was not found; install it, or correct the kubeconfig")]
    NoLoginProgram { name: String, hint: Option<String> },
    /// `why` starts with the kuberc's path.
    #[error("cannot log in: the login program {name} may not run, because of {why}")]
    LoginForbidden { name: String, why: String },
    #[error("cannot reach the cluster at {server}: {cause}; check that it is running, or pick another with --context")]
    Unreachable { server: String, cause: String },
    #[error("cannot trust the cluster at {server}: {cause}; check --certificate-authority and --tls-server-name")]
    Untrusted { server: String, cause: String },
    #[error("the cluster at {server} did not answer within {limit:?}; check it, or raise --request-timeout")]
    NoAnswer { server: String, limit: Duration },
    #[error("the cluster at {server} did not accept your credentials; log in again, or pick others with --user")]
    Unauthorized { server: String },
    #[error("{0}; ask a cluster administrator for access")]
    Forbidden(String),
    #[error("AppStack is not installed in the cluster at {server}; install it, or pick another with --context")]
    NotInstalled { server: String },
    #[error("namespace {0:?} does not exist")]
    NoSuchNamespace(String),
    #[error("no stack {name:?} in namespace {namespace:?}")]
    NoSuchStack { namespace: String, name: String },
    #[error("{kind} {name:?} does not exist")]
    NoSuchObject { kind: String, name: String },
    #[error("stack {name:?} already exists")]
    AlreadyExists { namespace: String, name: String },
    /// `place` is empty, or names the manifest and ends in a colon and a space.
    #[error("{place}The AppStack {name:?} is invalid:")]
    Invalid { place: String, name: String, findings: Vec<String> },
    #[error("{0}")]
    Refused(String),
    /// A refusal, with the command to run instead.
    #[error("{0}")]
    Redirected(String, Suggestion),
    #[error("the webhook does not answer: {0}")]
    WebhookDown(String),
    #[error("somebody else changed {0:?} meanwhile; look at it, and run this again")]
    Conflict(String),
    #[error("{what} cannot become a stack:")]
    Unconvertible { what: String, obstacles: Vec<String> },
    #[error("stack {name:?} is still being deleted after {limit:?}; check its finalizers, then run this again")]
    StillDeleting { name: String, limit: Duration },
    #[error("cannot read {file}: {cause}")]
    Unreadable { file: String, cause: String },
    /// With each ConfigMap's name, and its snapshot's.
    #[error("these ConfigMaps differ from those of revision {revision}; restore them, or add --restore-config:")]
    ConfigDiffers { revision: i64, namespace: String, differing: Vec<(String, String)> },
    #[error("somebody changed spec.{field} of stack {name:?} before the awaited change was ready")]
    Superseded { name: String, field: String },
    #[error("stack {0:?} was deleted before it became ready")]
    Deleted(String),
    #[error("stack {name:?} failed ({reason})")]
    Stalled { namespace: String, name: String, reason: String, log: Option<Box<LastWords>> },
    #[error("stack {name:?} is not ready after {limit:?}")]
    TimedOut { namespace: String, name: String, limit: Duration },
    #[error(
        "the operator has not acknowledged the {what} after {limit:?}; it stays on the stack until an operator acts"
    )]
    Unacknowledged { namespace: String, what: &'static str, limit: Duration },
    #[error("cannot write the output: {0}")]
    Output(std::io::Error),
    #[error("nobody reads the output any more")]
    ReaderLeft,
    #[error("the command has said what is wrong")]
    Reported,
    /// That of the user's own command, which has said what it had to say.
    #[error("the command exited with code {0}")]
    Exited(i32),
    #[error("there are differences")]
    Differs,
    /// Any error of `diff`, whose code 1 is taken.
    #[error(transparent)]
    NoDiff(Box<Error>),
}

/// The end of a failing container's log.
#[derive(Debug)]
pub enum LastWords {
    Read {
        pod: String,
        container: String,
        lines: Vec<String>,
    },
    /// For this reason.
    Unread(String),
}

impl Error {
    pub fn suggestion(&self) -> Option<Suggestion> {
        let (lead, command) = match self {
            Self::Redirected(_, suggestion) => return Some(suggestion.clone()),
            Self::NotInKubeconfig { what, .. } => ("list them with", format!("kubectl config get-{what}s")),
            Self::NoSuchNamespace(name) => ("create it with", format!("kubectl create namespace {name}")),
            Self::NoSuchStack { .. } => ("list them all with", "kubectl appstack status -A".into()),
            Self::AlreadyExists { namespace, name } => {
                ("change it with", format!("kubectl edit appstack {name} -n {namespace}"))
            }
            Self::WebhookDown(_) => ("see", "kubectl appstack doctor".into()),
            Self::Stalled { namespace, name, .. } | Self::TimedOut { namespace, name, .. } => {
                ("see why with", format!("kubectl appstack status {name} -n {namespace}"))
            }
            Self::Unacknowledged { namespace, .. } => {
                ("check on it with", format!("kubectl appstack doctor -n {namespace}"))
            }
            _ => return None,
        };
        Some(Suggestion { lead, command })
    }

    /// Whether the same request could succeed a moment later.
    pub fn may_pass(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::NoAnswer { .. } | Self::Refused(_) | Self::NoSuchObject { .. })
    }

    /// Code 2 is also clap's, for wrong usage.
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::ReaderLeft => 0,
            Self::Exited(code) => u8::try_from(*code).unwrap_or(1),
            Self::NoDiff(_) => 2,
            Self::Stalled { .. } => 3,
            Self::TimedOut { .. } | Self::Unacknowledged { .. } | Self::StillDeleting { .. } => 4,
            _ => 1,
        })
    }
}
