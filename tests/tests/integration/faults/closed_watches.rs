//! A server that answers every list with nothing, and closes every watch at once, as a broken proxy may.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use appstack_tests::{eventually, paths};
use axum::{Router, http::Uri};
use parking_lot::Mutex;
use serde_json::json;

/// How long the program takes to open one and the same watch so many times.
fn time_for_watches(count: usize, program: &str, flags: &[&str]) -> Duration {
    let opened = Arc::new(Mutex::new(HashMap::<String, Vec<Instant>>::new()));
    let log = Arc::clone(&opened);
    let answer = async move |uri: Uri| {
        if !uri.query().unwrap_or_default().contains("watch=true") {
            return json!({"metadata": {"resourceVersion": "1"}, "items": []}).to_string();
        }
        log.lock().entry(uri.to_string()).or_default().push(Instant::now());
        String::new()
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let config = json!({
        "current-context": "mock",
        "contexts": [{"name": "mock", "context": {"cluster": "mock"}}],
        "clusters": [{"name": "mock", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}}],
    });
    runtime.spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    let kubeconfig = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&kubeconfig, config.to_string()).unwrap();

    let mut command = Command::new(paths::built(program).unwrap());
    command.args(flags).env_clear().env("KUBECONFIG", kubeconfig.path()).stderr(Stdio::null());
    let _entered = runtime.enter();
    let _server = tokio::process::Command::from(command).kill_on_drop(true).spawn().unwrap();
    eventually("the watch to be opened again", || {
        opened.lock().values().find_map(|times| Some(*times.get(count - 1)? - times[0]))
    })
}

#[test]
fn the_operator_waits_longer_each_time() {
    let took = time_for_watches(6, "appstack-operator", &[]);
    assert!(took > Duration::from_millis(1500), "{took:?}");
}

#[test]
fn the_webhook_waits() {
    let took = time_for_watches(3, "appstack-webhook", &["--webhook-bind-address=127.0.0.1:0"]);
    assert!(took > Duration::from_secs(2), "{took:?}");
}
