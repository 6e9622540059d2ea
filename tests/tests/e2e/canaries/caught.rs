//! Releases that are Ready and wrong.

use std::time::Instant;

use appstack_tests::{Exclusive, Prometheus, Tally};

use super::*;
use crate::report_time;

/// Five requests a second for each pod.
const PACE: Duration = Duration::from_millis(50);

/// Returns how long it took to undo, and what users saw. `meanwhile` is called again and again.
fn caught(sandbox: &Sandbox, bad: Value, cause: &str, meanwhile: impl Fn()) -> (Duration, Tally) {
    let (before, traffic, applied) = (main_pods(sandbox), sandbox.traffic_every(PACE, "web"), Instant::now());
    sandbox.apply_stack("web", bad);
    let stack = wait_until(sandbox, "a verdict", |stack| {
        meanwhile();
        stack.is(ConditionType::Ready) || stack.is(ConditionType::Stalled)
    });
    let took = applied.elapsed();

    let failure = stack.status.unwrap().last_failure.expect("the release was not caught");
    assert!(failure.reason == "CheckFailed" && failure.message.contains(cause), "{failure:?}");
    wait_until_no_trace(sandbox);
    let tally = traffic.stop();
    report(&format!("{}; {tally}", failure.message));
    assert_eq!(main_pods(sandbox), before);
    (took, tally)
}

#[test]
fn one_that_answers_500_is_undone_and_no_user_meets_it() {
    let sandbox = serving(&json!([]));
    let job = json!({"name": "smoke", "job": {"command": ["sh", "-c", "wget -qO- $CANARY_HOST:8080"]}});
    for (number, check, cause) in [(2, http_get(), "status 500"), (3, job, "code 1")] {
        let (took, tally) = caught(&sandbox, release(number, &json!({"FAILS": "100"}), &json!([check])), cause, || ());
        report_time(Duration::from_secs(30), took, &format!("undoing it by the check {}", check["name"]));
        tally.assert_none_failed();
    }
}

#[test]
fn one_that_fails_15_percent_is_undone_by_its_own_counter() {
    let sandbox = serving(&json!([]));
    let bad = release(2, &json!({"FAILS": "15"}), &json!([error_rate()]));
    let (took, _) = caught(&sandbox, bad, "serving pods: 0 of", || ());
    report_time(Duration::from_mins(1), took, "undoing a release that fails 15% of requests");
}

#[test]
fn a_slow_one_is_undone_by_a_prometheus_query() {
    let exclusive = Exclusive::take();
    exclusive.install(&[&format!("checks.prometheus.url={}", Prometheus::url())]);
    let sandbox = serving(&json!([]));
    let prometheus = Prometheus::start(&sandbox, METRICS);
    let rate = |counter| format!(r#"sum(rate({counter}{{pod=~"$pods"}}[15s]))"#);
    let query = format!("{} / {}", rate("http_seconds_total"), rate("http_requests_total"));

    let slow =
        release(2, &json!({"SLOW": "1"}), &json!([{"name": "latency", "prometheus": {"query": query, "max": 0.3}}]));
    let (took, tally) = caught(&sandbox, slow, "serving pods: 0", || prometheus.discover(&sandbox));

    report(&format!("undoing a slow release: {took:.1?}"));
    tally.assert_none_failed();
}
