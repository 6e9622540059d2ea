//! The cluster that `make up` leaves running.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use appstack_tests::{Node, Scratch};
use rustix::process::{Pid, Signal, kill_process, setsid};
use tokio::signal::unix::{SignalKind, signal};

use crate::{Options, Running};

/// The line with which `serve` tells `up` that it has finished starting.
const READY: &str = "ready";

pub struct Background {
    dir: PathBuf,
    /// Holds the server's process id, and is locked for as long as it lives, so a stale id is never signalled.
    pid_file: PathBuf,
    enter: PathBuf,
    state: PathBuf,
}

impl Background {
    pub fn at(dir: &Path) -> Result<Self> {
        let dir = std::path::absolute(dir)?;
        Ok(Self { pid_file: dir.join("pid"), enter: dir.join("enter"), state: dir.join("state"), dir })
    }

    pub fn up(&self, options: &Options) -> Result<()> {
        fs::create_dir_all(&self.dir)?;
        // A second `up` waits here until the first has a cluster to share.
        let turn = File::open(&self.dir)?;
        turn.lock()?;
        if self.server()?.is_none() {
            println!("Starting a local cluster");
            self.launch(options)?;
        }
        let node = fs::read_to_string(self.state.join("node"))?;
        // A real node does all that a simulated one is asked for, but not the other way round.
        ensure!(
            options.node == Node::Simulated || node == options.node.to_string(),
            "a local cluster with a {node} kubelet is running; stop it first: make down"
        );
        println!("The local cluster is running, with a {node} kubelet. Its logs are in {}", self.state.display());
        println!("Try: {} kubectl appstack status -A", self.enter.display());
        Ok(())
    }

    pub fn down(&self) -> Result<()> {
        let Some(server) = self.server()? else {
            println!("No local cluster is running");
            return Ok(());
        };
        kill_process(server, Signal::TERM)?;
        File::open(&self.pid_file)?.lock()?;
        println!("The local cluster has stopped");
        Ok(())
    }

    pub fn serve(&self, options: &Options) -> Result<()> {
        let mut pid_file = File::options().create(true).append(true).open(&self.pid_file)?;
        pid_file.try_lock().context("a local cluster is already running")?;
        pid_file.set_len(0)?;
        write!(pid_file, "{}", std::process::id())?;

        // A power cut leaves these behind.
        if self.state.exists() {
            fs::remove_dir_all(&self.state)?;
        }
        let cluster = Running::start(Scratch::create(self.state.clone())?, options)?;
        fs::write(self.state.join("node"), options.node.to_string())?;
        fs::write(&self.enter, cluster.enter_script()?)?;
        fs::set_permissions(&self.enter, fs::Permissions::from_mode(0o755))?;

        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let mut terminate = signal(SignalKind::terminate())?;
            // Only now leave the terminal: until here, Ctrl-C on `up` ends this process too.
            setsid()?;
            writeln!(io::stderr(), "{READY}")?;
            terminate.recv().await;
            Ok(fs::remove_file(&self.enter)?)
        })
    }

    fn launch(&self, options: &Options) -> Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("serve").arg("--dir").arg(&self.dir).arg(format!("--node={}", options.node));
        command.arg("--servers").arg(options.servers()?);
        let mut server = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
        for line in BufReader::new(server.stderr.take().context("no pipe from the server")?).lines() {
            match line?.as_str() {
                READY => return Ok(()),
                progress => eprintln!("{progress}"),
            }
        }
        bail!("the local cluster did not start ({})", server.wait()?)
    }

    fn server(&self) -> Result<Option<Pid>> {
        if !self.pid_file.exists() {
            return Ok(None);
        }
        match File::open(&self.pid_file)?.try_lock() {
            Ok(()) => Ok(None),
            Err(TryLockError::WouldBlock) => Ok(Pid::from_raw(fs::read_to_string(&self.pid_file)?.parse()?)),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}
