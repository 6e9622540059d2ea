//! The operator's probes and metrics.

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
    time::Instant,
};

use appstack_tests::scrape;

use super::*;

pub const ENDPOINTS: [&str; 3] = [
    "--metrics-bind-address=127.0.0.1:0",
    "--health-probe-bind-address=127.0.0.1:0",
    "--stack-metrics-bind-address=127.0.0.1:0",
];

fn address(operator: &Operator, endpoint: &str) -> SocketAddr {
    eventually("the endpoint's address", || {
        let log = operator.log();
        let mut records = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        records.find(|record| record["endpoint"] == endpoint)?["address"].as_str()?.parse().ok()
    })
}

fn token(sandbox: &Sandbox) -> String {
    sandbox.kubectl(&["create", "token", "default"]).ok().stdout.trim().to_owned()
}

fn allow_scraping(sandbox: &Sandbox) {
    let account = format!("--serviceaccount={}:default", sandbox.namespace());
    let role = "--clusterrole=appstack-metrics-reader";
    sandbox.kubectl(&["create", "clusterrolebinding", sandbox.namespace(), role, &account]).ok();
}

/// Reads the metrics that name a stack.
pub fn scraper(sandbox: &Sandbox, operator: &Operator) -> impl Fn() -> String + use<> {
    allow_scraping(sandbox);
    let (address, token) = (address(operator, "stack metrics"), token(sandbox));
    move || eventually("a scrape", || Some(scrape(address, Some(&token))).filter(|(code, _)| *code == 200)).1
}

/// The whole HTTP response.
pub fn get(operator: &Operator, endpoint: &str, path: &str) -> String {
    let (mut connection, mut response) = (TcpStream::connect(address(operator, endpoint)).unwrap(), String::new());
    write!(connection, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    connection.read_to_string(&mut response).unwrap();
    response
}

#[test]
fn metrics_count_stacks_by_state_passes_and_requests() {
    let sandbox = Sandbox::without_operator();
    let operator = replica(&sandbox, "only", &ENDPOINTS);
    let shows = |line: &str| eventually(line, || get(&operator, "metrics", "/metrics").contains(line).then_some(()));
    sandbox.apply_stack("api", web());
    shows("appstack_stacks{state=\"RolloutComplete\"} 1\n");
    shows("appstack_stacks{state=\"RollingOut\"} 0\n");
    shows("appstack_api_requests_total{method=\"POST\",code=\"201\"}");
    shows("appstack_reconciles_total{result=\"ok\"}");
    shows("appstack_reconcile_duration_seconds_count");
    shows("appstack_queue_depth 0\n");
    shows("appstack_per_stack_metrics 1\n");
    let (stacks, names) = (scraper(&sandbox, &operator), format!(r#"namespace="{}",stack="api""#, sandbox.namespace()));
    let page = stacks();
    for line in [
        format!("appstack_stack_available{{{names}}} 1\n"),
        format!("appstack_stack_serving{{{names},image=\"api:1\"}} 1\n"),
        format!("appstack_stack_last_release_timestamp_seconds{{{names},outcome=\"ready\"}} 1"),
    ] {
        assert!(page.contains(&line), "{line} is not in {page}");
    }
    shows("appstack_leader 1\n");
    assert!(get(&operator, "probes", "/readyz").starts_with("HTTP/1.0 200"));

    sandbox.delete::<AppStack>("api");
    shows("appstack_stacks{state=\"RolloutComplete\"} 0\n");
    assert!(!stacks().contains(&names));
}

fn page_with_a_ready_stack(sandbox: &Sandbox, operator: &Operator) -> String {
    sandbox.apply_stack("api", web());
    let counted = |page: &String| page.contains("appstack_stacks{state=\"RolloutComplete\"} 1\n");
    eventually("the stack to be counted", || Some(get(operator, "metrics", "/metrics")).filter(counted))
}

#[test]
fn the_plain_metrics_name_no_namespace_stack_or_image() {
    let sandbox = Sandbox::without_operator();
    let page = page_with_a_ready_stack(&sandbox, &replica(&sandbox, "only", &ENDPOINTS[..1]));
    assert!([sandbox.namespace(), "\"api\"", "api:1"].iter().all(|name| !page.contains(name)), "{page}");
}

#[test]
fn only_a_scraper_that_is_known_and_allowed_learns_of_stacks() {
    let sandbox = Sandbox::without_operator();
    let operator = replica(&sandbox, "only", &ENDPOINTS);
    page_with_a_ready_stack(&sandbox, &operator);
    let (secure, token) = (address(&operator, "stack metrics"), token(&sandbox));
    let answer = |token| {
        let (code, page) = scrape(secure, token);
        assert_eq!(page.contains("api:1"), code == 200, "{code}: {page}");
        code
    };
    assert_eq!([None, Some(""), Some("made-up"), Some(&*token)].map(answer), [401, 401, 401, 403]);

    allow_scraping(&sandbox);
    eventually("the right to take effect", || (answer(Some(&token)) == 200).then_some(()));
    sandbox.kubectl(&["delete", "clusterrolebinding", sandbox.namespace()]).ok();
    eventually("the right to end", || (answer(Some(&token)) == 403).then_some(()));
}

#[test]
fn an_operator_that_may_not_review_a_scraper_tells_it_nothing() {
    let sandbox = Sandbox::without_operator();
    let operator = replica_as("powerless", &sandbox, "only", &ENDPOINTS);
    allow_scraping(&sandbox);
    assert_eq!(scrape(address(&operator, "stack metrics"), Some(&token(&sandbox))).0, 503);
    assert!(operator.log().contains("cannot review a scraper"));
}

#[test]
fn one_peer_gets_four_reviews_a_second() {
    let sandbox = Sandbox::without_operator();
    let operator = replica(&sandbox, "only", &ENDPOINTS);
    let (secure, started) = (address(&operator, "stack metrics"), Instant::now());
    for _ in 0..9 {
        assert_eq!(scrape(secure, Some("made-up")).0, 401);
    }
    assert!(started.elapsed().as_secs() >= 2, "{:?}", started.elapsed());
}

#[test]
fn a_large_fleet_can_do_without_the_metrics_that_name_a_stack() {
    let sandbox = Sandbox::without_operator();
    let operator = replica(&sandbox, "only", &[&ENDPOINTS[..], &["--stack-metrics=false"]].concat());
    assert!(page_with_a_ready_stack(&sandbox, &operator).contains("appstack_per_stack_metrics 0\n"));
    assert!(!operator.log().contains("stack metrics"));
}

#[test]
fn a_replica_that_cannot_use_the_lease_is_alive_but_not_ready_and_says_why() {
    let sandbox = Sandbox::without_operator();
    let flags = [ENDPOINTS[1], "--leader-elect", "--leader-election-namespace=nowhere"];
    let mut operator = replica(&sandbox, "only", &flags);
    operator.wait_for_log("cannot use the Lease").unwrap();
    let readiness = get(&operator, "probes", "/readyz");
    assert!(readiness.starts_with("HTTP/1.0 503") && readiness.contains("nowhere"), "{readiness}");
    assert!(get(&operator, "probes", "/livez").starts_with("HTTP/1.0 200"));
}

#[test]
fn a_namespace_that_cannot_be_read_holds_up_no_other() {
    let sandbox = Sandbox::without_operator();
    sandbox.kubectl(&["create", "rolebinding", "narrow", "--clusterrole=appstack-operator", "--user=narrow"]).ok();
    let operator = replica_as("narrow", &sandbox, "only", &[ENDPOINTS[1], "--namespace=deleted"]);
    sandbox.apply_stack("api", web());
    sandbox.wait_ready("api");
    let readiness = get(&operator, "probes", "/readyz");
    assert!(readiness.ends_with("are filling: deleted\n"), "{readiness}");
}
