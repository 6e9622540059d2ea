//! `create --wait`, and its exit codes.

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
