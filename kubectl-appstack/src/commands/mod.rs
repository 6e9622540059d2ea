//! The verbs, one module each.

mod abort;
mod acknowledgement;
mod admit;
mod adopt;
mod change;
mod complete;
mod consent;
mod convert;
mod create;
mod diff;
mod doctor;
mod eject;
mod events;
mod exec;
mod flags;
mod follow;
mod going_back;
mod history;
mod logs;
mod manual;
mod promote;
pub mod refusal;
mod render;
mod restart;
mod retry;
mod run;
mod set;
mod status;
mod suspend;
mod undo;
mod validate;
mod version;
mod wait;

use crate::cluster::Flags;
use crate::model::error::{Error, Result};
use crate::model::rights::Right;

/// What the help, the manual and `doctor` know of a verb beyond its flags.
pub struct Verb {
    pub name: &'static str,
    pub examples: &'static str,
    /// In the stack's namespace.
    pub needs: &'static [Right],
    /// Without these it does less, or one of its flags fails.
    pub uses: &'static [Right],
}

pub const GROUPS: &[(&str, &[Verb])] = &[
    ("See", &[status::VERB, events::VERB, logs::VERB, history::VERB, doctor::VERB, version::VERB]),
    ("Change", &[create::VERB, set::VERB, restart::VERB, retry::VERB, undo::VERB, suspend::SUSPEND, suspend::RESUME]),
    ("Steer a release", &[promote::VERB, abort::VERB]),
    ("Run commands", &[run::VERB, exec::VERB]),
    ("Gate CI", &[wait::VERB]),
    ("Preview", &[validate::VERB, render::VERB, diff::VERB]),
    ("Move in and out", &[convert::VERB, adopt::VERB, eject::VERB]),
];

pub fn verbs() -> impl Iterator<Item = &'static Verb> {
    GROUPS.iter().flat_map(|(_, verbs)| *verbs)
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List stacks, or say how one is doing and why
    Status(status::Args),
    /// Show one timeline of stacks, their children and their pods
    Events(events::Args),
    /// Print the logs of all of a stack's pods
    Logs(logs::Args),
    /// List a stack's releases: who, when, what changed, and the outcome
    History(history::Args),
    /// Check the installation and your rights, and say how to fix them
    Doctor(doctor::Args),
    /// Print the versions of the plugin and of the servers
    Version(version::Args),

    /// Create a stack from an image
    Create(create::Args),
    /// Change a stack's image, environment, resources or scaling
    Set(set::Args),
    /// Replace a stack's pods with new ones of the same revision
    Restart(restart::Args),
    /// Start a failed or unfinished release again
    Retry(retry::Args),
    /// Roll back by restoring an earlier revision's spec
    Undo(undo::Args),
    /// Stop the operator from changing a stack's objects; pods go on
    Suspend(suspend::SuspendArgs),
    /// End a suspension
    Resume(suspend::ResumeArgs),

    /// Move a canary to its next step, even if a check holds it
    Promote(promote::Args),
    /// Roll back the latest release, and leave the spec as Git has it
    Abort(abort::Args),
    /// Run a command, or a cron job, in a new pod of the serving revision
    Run(run::Args),
    /// Run a command in a pod that serves
    Exec(exec::Args),
    /// Wait until stacks are ready, and end as soon as a release fails
    Wait(wait::Args),

    /// Check manifests by the webhook's rules, without a cluster
    Validate(validate::Args),
    /// Print the objects that stacks become, without a cluster
    Render(render::Args),
    /// Show what applying manifests would change, and whether pods restart
    Diff(diff::Args),

    /// Turn Deployments and what belongs to them into stacks, offline
    Convert(convert::Args),
    /// Turn a running Deployment into a stack, without a restart
    Adopt(adopt::Args),
    /// Remove a stack, and leave its Deployments and the rest running
    Eject(eject::Args),

    #[command(name = "__complete", hide = true)]
    Complete(complete::Args),
    /// Print docs/commands.md
    #[command(name = "__manual", hide = true)]
    Manual,
}

impl Command {
    /// `root` defines the whole command line, which completion and the manual describe.
    pub async fn run(self, connection: &Flags, root: fn() -> clap::Command) -> Result<()> {
        match self {
            Self::Status(args) => status::run(args, connection).await,
            Self::Events(args) => events::run(args, connection).await,
            Self::Logs(args) => logs::run(args, connection).await,
            Self::History(args) => Box::pin(history::run(args, connection)).await,
            Self::Doctor(args) => Box::pin(doctor::run(args, connection)).await,
            Self::Version(args) => version::run(args, connection).await,
            Self::Create(args) => create::run(args, connection).await,
            Self::Set(args) => set::run(args, connection).await,
            Self::Restart(args) => restart::run(args, connection).await,
            Self::Retry(args) => retry::run(args, connection).await,
            Self::Undo(args) => Box::pin(undo::run(args, connection)).await,
            Self::Suspend(args) => suspend::suspend(args, connection).await,
            Self::Resume(args) => suspend::resume(args, connection).await,
            Self::Promote(args) => promote::run(args, connection).await,
            Self::Abort(args) => abort::run(args, connection).await,
            Self::Run(args) => Box::pin(run::run(args, connection)).await,
            Self::Exec(args) => exec::run(args, connection).await,
            Self::Wait(args) => wait::run(args, connection).await,
            Self::Validate(args) => validate::run(&args),
            Self::Render(args) => render::run(&args, connection),
            Self::Diff(args) => match diff::run(args, connection).await {
                Ok(false) => Ok(()),
                Ok(true) => Err(Error::Differs),
                Err(error) => Err(Error::NoDiff(error.into())),
            },
            Self::Convert(args) => convert::run(&args),
            Self::Adopt(args) => adopt::run(args, connection).await,
            Self::Eject(args) => eject::run(args, connection).await,
            Self::Complete(args) => complete::run(args, root()).await,
            Self::Manual => manual::run(&root()),
        }
    }
}
