//! How the webhook's process starts and stops.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use appstack_tests::{Run, paths};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub fn self_signed() -> TempDir {
    let certificates = tempfile::tempdir().unwrap();
    let issued = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
    fs::write(certificates.path().join("tls.crt"), issued.cert.pem()).unwrap();
    fs::write(certificates.path().join("tls.key"), issued.signing_key.serialize_pem()).unwrap();
    certificates
}

fn webhook(certificates: &Path) -> Command {
    let mut command = Command::new(paths::built("appstack-webhook").unwrap());
    command.args(["--log-format=json", "--webhook-bind-address=127.0.0.1:0", "--shutdown-delay=0s"]);
    command.arg("--webhook-cert-path").arg(certificates);
    command
}

#[test]
fn without_a_certificate_it_exits_with_one_line_that_says_what_to_do() {
    let empty = tempfile::tempdir().unwrap();
    let run = Run::of(&mut webhook(empty.path()));
    assert_eq!(run.code, 1);
    let line: Value = serde_json::from_str(&run.stderr).unwrap();
    let expected = format!("cannot read {}/tls.crt (set --webhook-cert-path", empty.path().display());
    assert!(line["message"].as_str().unwrap().starts_with(&expected), "{line}");
}

#[test]
fn either_signal_drains_it_and_it_exits_cleanly() {
    let certificates = self_signed();

    for (signal, name) in [(Signal::TERM, "SIGTERM"), (Signal::INT, "SIGINT")] {
        let mut child = webhook(certificates.path()).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
        let started = log.find(|line| line.contains("serving admission reviews"));
        kill_process(Pid::from_child(&child), signal).unwrap();

        assert_eq!(child.wait().unwrap().code(), Some(0), "{started:?}");
        assert!(started.is_some());
        assert_eq!(serde_json::from_str::<Value>(&log.next().unwrap()).unwrap()["signal"], name);
    }
}
