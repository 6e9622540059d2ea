//! A local cluster with AppStack installed, for `make demo`, `make up` and `make down`.

mod background;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use appstack_tests::{Cluster, Operator, Scratch, paths};
use clap::{Parser, Subcommand};

use crate::background::Background;

/// Runs a Kubernetes control plane on loopback, with AppStack's webhook and operator and a simulated kubelet.
#[derive(Parser)]
struct Args {
    /// Where the background cluster keeps its files [default: target/cluster]
    #[arg(long, global = true)]
    dir: Option<PathBuf>,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Run one command on a new cluster, then stop the cluster
    Run {
        program: OsString,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Start a cluster in the background, unless one is running
    Up,
    /// Stop the background cluster
    Down,
    /// Be the background cluster
    #[command(hide = true)]
    Serve,
}

fn main() -> ExitCode {
    dispatch(Args::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn dispatch(Args { dir, verb }: Args) -> Result<ExitCode> {
    let background = Background::at(&dir.unwrap_or(paths::target_dir()?.join("cluster")))?;
    match verb {
        Verb::Run { program, args } => return run(&program, &args),
        Verb::Up => background.up()?,
        Verb::Down => background.down()?,
        Verb::Serve => background.serve()?,
    }
    Ok(ExitCode::SUCCESS)
}

fn run(program: &OsString, args: &[OsString]) -> Result<ExitCode> {
    eprintln!("Starting a local cluster");
    let (cluster, _operator) = start(Scratch::temporary()?)?;
    let status = cluster.command(program).args(args).status();
    let status = status.with_context(|| format!("cannot run {}", program.display()))?;
    eprintln!("Stopping the local cluster");
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from))
}

fn start(scratch: Scratch) -> Result<(Cluster, Operator)> {
    let cluster = Cluster::start(scratch)?;
    let operator = Operator::start(&cluster, None, &cluster.dir().join("appstack-operator.log"))?;
    Ok((cluster, operator))
}
