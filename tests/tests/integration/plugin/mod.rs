//! `kubectl appstack`, run through real kubectl.

mod background;
mod change;
mod connection;
mod conversion;
mod create;
mod errors;
mod gate;
mod helm;
mod history;
mod installation;
mod kubeconfigs;
mod morning_after;
mod output;
mod preview;
mod processes;
mod proxy;
mod relay;
mod rights;
mod roles;
mod scalers;
mod see;
mod status;
mod steering;
mod wait;
mod yaml;

use std::io::{Seek, Write};
use std::process::Command;

use appstack_tests::{Run, Sandbox};
use serde_json::{Value, json};

/// The plugin with these space-separated arguments, cut off from the colour settings and the pod of whoever tests.
fn command(sandbox: &Sandbox, args: &str) -> Command {
    let mut command = sandbox.command("kubectl");
    command.arg("appstack").args(args.split_whitespace());
    for name in ["NO_COLOR", "CLICOLOR_FORCE", "KUBERNETES_SERVICE_HOST"] {
        command.env_remove(name);
    }
    command
}

fn plugin(sandbox: &Sandbox, args: &str) -> Run {
    Run::of(&mut command(sandbox, args))
}

fn piped(sandbox: &Sandbox, args: &str, input: &str) -> Run {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
    Run::of(command(sandbox, args).stdin(file))
}

fn web() -> Value {
    with_image("web:1")
}

fn with_image(image: &str) -> Value {
    json!({"image": image, "port": 8080})
}

/// Of the stack `api`.
fn manifest(spec: &Value) -> Value {
    json!({"apiVersion": "apps.htunn.io/v1alpha1", "kind": "AppStack", "metadata": {"name": "api"}, "spec": spec})
}

/// A sandbox whose stack `api` is Ready.
fn running(spec: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.apply_stack("api", spec);
    sandbox.wait_ready("api");
    sandbox
}

/// The same, with the ConfigMap `settings` at the value `one`.
fn configured() -> Sandbox {
    let sandbox = Sandbox::new();
    set_config(&sandbox, "one");
    sandbox.apply_stack(
        "api",
        json!({"image": "web:1", "port": 8080, "envFrom": [{"configMapRef": {"name": "settings"}}]}),
    );
    sandbox.wait_ready("api");
    sandbox
}

fn set_config(sandbox: &Sandbox, value: &str) {
    sandbox.apply(
        &json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"A": value}})
            .to_string(),
    );
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn read_kubeconfig(sandbox: &Sandbox) -> Value {
    parse(&std::fs::read_to_string(sandbox.kubeconfig()).unwrap())
}

fn server(sandbox: &Sandbox) -> String {
    read_kubeconfig(sandbox)["clusters"][0]["cluster"]["server"].as_str().unwrap().to_owned()
}

/// Lets a user or group do these things to stacks and nothing else, and returns once it may.
fn grant(sandbox: &Sandbox, verbs: &[&str], kind: &str, name: &str) {
    let subject = format!("--{kind}={name}");
    sandbox.kubectl(&["create", "role", name, "--resource=appstacks", "--verb", &verbs.join(",")]).ok();
    sandbox.kubectl(&["create", "rolebinding", name, "--role", name, &subject]).ok();
    appstack_tests::eventually("the role to be in effect", || {
        let answer = sandbox.kubectl(&["auth", "can-i", verbs[0], "appstacks", "--as", name, "--as-group", name]);
        (answer.code == 0).then_some(())
    });
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first line that has all of these parts.
#[track_caller]
fn line_with(text: &str, parts: &[&str]) -> usize {
    let found = text.lines().position(|line| parts.iter().all(|part| line.contains(part)));
    found.unwrap_or_else(|| panic!("no line has {parts:?} in:\n{text}"))
}

/// Exit code 1, no output, and one line of error that has all of these parts.
#[track_caller]
fn assert_error(run: &Run, parts: &[&str]) {
    assert_eq!((run.code, run.stdout.as_str(), run.stderr.lines().count()), (1, "", 1), "{run:#?}");
    line_with(&run.stderr, parts);
}
