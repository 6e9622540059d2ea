//! A webhook process of one test's own, and its probes and metrics.

use std::{
    fs,
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    process::{Child, Command},
    thread,
};

use appstack_tests::eventually;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

/// Killed when dropped.
pub struct Replica {
    child: Child,
    log: NamedTempFile,
}

impl Replica {
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        command.args(["webhook", "metrics", "health-probe"].map(|name| format!("--{name}-bind-address=127.0.0.1:0")));
        let child = command.arg("--log-format=json").stderr(log.reopen().unwrap()).spawn().unwrap();
        Self { child, log }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn address(&self) -> SocketAddr {
        self.logged_address("message", "serving admission reviews")
    }

    pub fn probe(&self, path: &str) -> (u16, String) {
        get(self.logged_address("endpoint", "probes"), path)
    }

    pub fn wait_until_ready(&self) {
        eventually("the webhook to be ready", || (self.probe("/readyz").0 == 200).then_some(()));
    }

    /// The sum of the series whose names and labels start like this.
    pub fn metric(&self, prefix: &str) -> u64 {
        let (_, text) = get(self.logged_address("endpoint", "metrics"), "/metrics");
        let series = text.lines().filter(|line| line.starts_with(prefix));
        series.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
    }

    /// When the `serving` or `ca` certificate in use expires.
    pub fn expiry(&self, certificate: &str) -> u64 {
        self.metric(&format!(r#"appstack_certificate_expiry_timestamp_seconds{{certificate="{certificate}"}}"#))
    }

    pub fn terminate(&self) {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }

    fn logged_address(&self, field: &str, value: &str) -> SocketAddr {
        eventually(&format!("the address of {value:?} in the log"), || {
            let log = self.log();
            let mut records = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            records.find(|record| record[field] == value)?["address"].as_str()?.parse().ok()
        })
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if thread::panicking() {
            eprintln!("--- a webhook's log ---\n{}", self.log());
        }
    }
}

fn get(address: SocketAddr, path: &str) -> (u16, String) {
    let (mut stream, mut response) = (TcpStream::connect(address).unwrap(), String::new());
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
}
