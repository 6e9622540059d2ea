//! Running kubectl, helm and the plugin as a user would.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use super::{Sandbox, cluster};

/// A run of kubectl or Helm is short, and otherwise spends a quarter of it collecting garbage.
pub const LAZY_COLLECTOR: (&str, &str) = ("GOGC", "400");

/// What a finished command said.
#[derive(Clone, Debug)]
pub struct Run {
    /// The exit code, or 128 plus the signal's number, as in a shell.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = match command.output() {
            Ok(output) => output,
            Err(error) => panic!("cannot run {}: {error}", command.get_program().display()),
        };
        Self {
            code: output.status.code().unwrap_or(128 + output.status.signal().unwrap_or_default()),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Fails the test unless the command succeeded.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(self.code == 0, "the command exited with {}:\n{}{}", self.code, self.stdout, self.stderr);
        self
    }
}

impl Sandbox {
    /// A command that acts as the administrator in this namespace, with kubectl, helm and the plugin on its `PATH`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = cluster().access.command(program, &self.kubeconfig);
        command.envs([LAZY_COLLECTOR]);
        command
    }

    pub fn kubectl(&self, args: &[&str]) -> Run {
        Run::of(self.command("kubectl").args(args))
    }

    pub fn kubectl_with_input(&self, args: &[&str], input: &str) -> Run {
        let mut file = tempfile::tempfile().expect("create a file");
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).expect("write the input");
        Run::of(self.command("kubectl").args(args).stdin(file))
    }

    pub fn helm(&self, args: &[&str]) -> Run {
        Run::of(self.command("helm").args(args))
    }

    #[track_caller]
    pub fn apply(&self, manifest: &str) {
        self.try_apply(manifest).ok();
    }

    pub fn try_apply(&self, manifest: &str) -> Run {
        self.kubectl_with_input(&["apply", "-f", "-"], manifest)
    }
}
