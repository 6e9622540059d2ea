//! `kubectl appstack`: says what a stack is doing and why.
//!
//! `commands` do the I/O, through `cluster` and `terminal`. `view` is pure and makes the text.

mod cluster;
mod commands;
mod duration;
mod error;
mod stack;
mod terminal;
mod view;

use std::process::ExitCode;

use clap::Parser;

const EXIT_CODES: &str = "\
Exit codes:
  0  Done. `status` exits 0 whenever it could report.
  1  Error: connection, permission, not found, refused.
  2  Wrong usage.
  3  The release failed.
  4  Timed out waiting.";

/// Create AppStacks, and see what they are doing and why.
#[derive(Parser)]
#[command(bin_name = "kubectl appstack", version, after_help = EXIT_CODES, max_term_width = 100)]
#[command(args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    connection: cluster::Flags,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let Cli { command, connection } = Cli::parse();
    match command.run(&connection).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::tell(view::notice::error(&error));
            error.exit_code()
        }
    }
}
