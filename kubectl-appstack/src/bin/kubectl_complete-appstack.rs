//! kubectl looks for a program of this name to complete the plugin's arguments.

use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    match Command::new("kubectl-appstack").args(["__complete", "--"]).args(std::env::args_os().skip(1)).status() {
        Ok(status) if status.success() => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
