//! Asks before a change that is hard to take back.

use std::io;
use std::time::Duration;

use appstack::duration;

use super::flags::DryRun;
use crate::local::terminal;
use crate::model::error::{Error, Result};
use crate::view::text::{Line, STRONG};

/// Between two looks at something that takes a moment.
pub const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Consent {
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
    /// Show the plan, and change nothing
    #[arg(long, value_name = "WHERE", num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    #[arg(default_value = "none", hide_default_value = true)]
    pub dry_run: DryRun,
    /// How long to wait for the cluster to do its part; 0 waits for ever
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration::parse)]
    pub timeout: Duration,
}

impl Consent {
    pub fn is_dry(&self) -> bool {
        self.dry_run != DryRun::None
    }

    /// A dry run goes on unasked.
    pub fn ask(&self, question: &str) -> Result<()> {
        if self.yes || self.is_dry() { Ok(()) } else { ask(question) }
    }
}

/// Anything but a yes is a failure.
pub fn ask(question: &str) -> Result<()> {
    terminal::tell(Line::new(STRONG, format!("{question} [y/N]")));
    let mut answer = String::new();
    match io::stdin().read_line(&mut answer) {
        Ok(_) if ["y", "yes"].contains(&&*answer.trim().to_lowercase()) => Ok(()),
        _ => Err(Error::Refused("that was not done; answer y, or pass --yes".into())),
    }
}
