//! The flags that several verbs share.

use std::time::Duration;

use appstack::duration;
use serde::Serialize;
use serde_json::Value;

use super::{acknowledgement, follow};
use crate::cluster::Cluster;
use crate::local::terminal;
use crate::model::error::Result;
use crate::model::stack::Stack;
use crate::progress::Goal;
use crate::progress::request::Request;
use crate::view::document;
use crate::view::layout::Text;

pub fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((name.into(), value.into()))
}

/// For programs to read.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Json,
    Yaml,
}

impl Format {
    pub fn of(self, value: &impl Serialize) -> Result<Text> {
        match self {
            Self::Json => document::json(value),
            Self::Yaml => document::yaml(value),
        }
    }

    pub fn of_manifests<'a>(self, objects: impl IntoIterator<Item = &'a Value>) -> Result<Text> {
        match self {
            Self::Json => document::json(&document::list(objects)),
            Self::Yaml => document::manifests(objects),
        }
    }
}

#[derive(clap::Args)]
pub struct Writing {
    /// Store nothing: check the result here (client), or have the cluster check it (server)
    #[arg(long, value_name = "WHERE", num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    #[arg(default_value = "none", hide_default_value = true)]
    pub dry_run: DryRun,
    /// Print the stack in this format
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Output>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum DryRun {
    None,
    Client,
    Server,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Json,
    Yaml,
    Name,
}

impl Writing {
    pub const fn note(&self) -> &'static str {
        match self.dry_run {
            DryRun::None => "",
            DryRun::Client => " (dry run)",
            DryRun::Server => " (server dry run)",
        }
    }

    /// A dry run has asked the operator for nothing.
    pub fn stored(&self, request: Request) -> Option<Request> {
        (self.dry_run == DryRun::None).then_some(request)
    }

    /// `details` are for people, and follow the line that says what was `done`.
    pub fn print(&self, stack: &Stack, done: &str, details: Text) -> Result<()> {
        let note = self.note();
        terminal::print(match self.output {
            None => Text::unbroken(&document::name(stack).plain(format!(" {done}{note}"))).then(details),
            Some(Output::Json) => document::json(&stack.object)?,
            Some(Output::Yaml) => document::yaml(&stack.object)?,
            Some(Output::Name) => document::name(stack).into(),
        })
    }
}

#[derive(clap::Args)]
pub struct Waiting {
    /// Wait until the stack is ready; exit 3 if it fails, and 4 on timeout
    #[arg(long, conflicts_with = "dry_run")]
    wait: bool,
    /// How long to wait; 0 waits for ever
    #[arg(long, value_name = "DURATION", default_value = "5m", requires = "wait", value_parser = duration::parse)]
    timeout: Duration,
}

impl Waiting {
    pub async fn finish(&self, cluster: &Cluster, stack: &Stack, goal: &Goal) -> Result<()> {
        match goal.request {
            _ if self.wait => follow::all(cluster, &[stack.into()], goal, self.timeout).await,
            Some(request) => acknowledgement::of(cluster, stack, request).await,
            None => Ok(()),
        }
    }
}
