//! The verbs, one module each.

mod create;
mod status;

use crate::cluster::Flags;
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List stacks, or say how one is doing and why
    #[command(after_help = status::EXAMPLES)]
    Status(status::Args),
    /// Create a stack from an image
    #[command(after_help = create::EXAMPLES)]
    Create(create::Args),
}

impl Command {
    pub async fn run(self, connection: &Flags) -> Result<()> {
        match self {
            Self::Status(args) => status::run(args, connection).await,
            Self::Create(args) => create::run(args, connection).await,
        }
    }
}
