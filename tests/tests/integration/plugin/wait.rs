//! `create --wait`, and its exit codes.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use appstack::AppStack;
use appstack::status::ConditionType;
use appstack_tests::Sandbox;

use super::background::Background;
use super::relay::Relay;
use super::{grant, line_with, plugin};

const CREATE: &str = "create api --image api:1 --port 8080 --wait --timeout 90s";

#[test]
fn it_ends_when_the_stack_is_ready() {
    let sandbox = Sandbox::new();

    let run = plugin(&sandbox, CREATE).ok();

    line_with(&run.stderr, &["✓ RolloutComplete", "1/1 ready"]);
    assert!(sandbox.get::<AppStack>("api").unwrap().is(ConditionType::Ready));
}

#[test]
fn a_stalled_stack_exits_3_with_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.bypass_webhook();

    let run = plugin(&sandbox, &format!("{CREATE} --env A=1 --env A=2"));

    assert_eq!(run.code, 3, "{run:#?}");
    line_with(&run.stderr, &["✗ InvalidSpec", "spec.env[1]"]);
}

#[test]
fn running_out_of_time_exits_4() {
    let run = plugin(&Sandbox::without_operator(), "create api --image api:1 --wait --timeout 200ms");

    assert_eq!(run.code, 4, "{run:#?}");
    line_with(&run.stderr, &["not ready after 200ms", "kubectl appstack status api"]);
}

#[test]
fn a_dropped_watch_is_resumed() {
    let sandbox = Sandbox::without_operator();
    let relay = Relay::start(&sandbox);
    let mut waiting = Background::start(&sandbox, &format!("{CREATE} --server {}", relay.url()));
    waiting.until_it_says("has not yet seen");

    relay.cut();
    waiting.until_it_says("resuming");
    relay.mend();
    sandbox.start_operator();

    waiting.until_it_says("✓ RolloutComplete");
    assert_eq!(waiting.code(), Some(0));
}

#[test]
fn a_watch_that_closes_at_once_is_reopened_only_after_a_pause() {
    let (sandbox, server) = (Sandbox::without_operator(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (address, (opened, openings)) = (server.local_addr().unwrap(), channel());
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let head = BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
            let is_watch = head.collect::<String>().contains("watch=true");
            let body = if is_watch { "" } else { r#"{"metadata": {"resourceVersion": "1"}, "items": []}"# };
            let _ =
                write!(client, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
            if is_watch && opened.send(()).is_err() {
                return;
            }
        }
    });
    let started = Instant::now();

    let _watching = Background::start(&sandbox, &format!("status --watch --server http://{address}"));

    for _ in 0..4 {
        openings.recv_timeout(Duration::from_mins(1)).unwrap();
    }
    assert!(started.elapsed() >= Duration::from_secs(3), "four watches in {:?}", started.elapsed());
}

#[test]
fn deleting_the_stack_ends_the_wait() {
    let sandbox = Sandbox::without_operator();
    let mut waiting = Background::start(&sandbox, CREATE);
    waiting.until_it_says("has not yet seen");

    sandbox.delete::<AppStack>("api");

    waiting.until_it_says("was deleted");
    assert_eq!(waiting.code(), Some(1));
}

#[test]
fn a_user_who_may_not_watch_is_told_so_and_not_kept_waiting() {
    let sandbox = Sandbox::without_operator();
    grant(&sandbox, &["create", "list"], "user", "maker");

    let run = plugin(&sandbox, &format!("{CREATE} --as maker"));

    assert_eq!(run.code, 1, "{run:#?}");
    line_with(&run.stderr, &["cannot watch", "ask a cluster administrator"]);
}
