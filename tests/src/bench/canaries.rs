//! What one stack's canary checks cost the others.

use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use appstack::status::{CheckResult, Reason};
use appstack::{AppStack, ErrorRateCheck};
use serde_json::{Map, Value, json};

use super::Target::{AtMost, None as NoTarget};
use super::running::Running;
use super::usage::{CpuMeter, reset_peak, wait_until_quiet};
use super::{LONGEST_WAIT, edits, percentile, report};
use crate::cluster::PAGES_SERVED;
use crate::wait::poll_within;
use crate::{Sandbox, cluster, in_parallel};

const CANARIES: usize = 200;
/// Each second: those of one canary and of one serving pod, every 5 s.
const PAGES_DUE: f64 = 80.0;
const EDITS: usize = 100;
/// Several samples of every check.
const WATCH: Duration = Duration::from_secs(20);

/// 200 canaries, each with an `httpGet` check and an `errorRate` check on a page of 1 MiB with 100 routes.
pub fn at_once() -> Result<()> {
    let (tried, bystanders) = (Sandbox::without_operator(), Sandbox::without_operator());
    let running = Running::start(cluster())?;
    let names = |count| (0..count).map(|number| format!("stack-{number}")).collect::<Vec<_>>();
    let release = |version: u8| {
        let checks =
            json!([{"name": "home", "httpGet": {}}, {"name": "errors", "errorRate": {"counter": "http_requests"}}]);
        let canary = json!({"steps": [{"percent": 50, "seconds": 0, "approve": true}], "checks": checks});
        let rollout = json!({"stabilizationSeconds": 0, "canary": canary});
        let spec = json!({"image": format!("api:right{version}-large"), "port": 18080, "rollout": rollout});
        in_parallel(4, names(CANARIES), |name| tried.apply_stack(&name, spec.clone()));
    };
    let wait_for = |state: &str, count| {
        let have_all = || {
            sleep(Duration::from_secs(1));
            (running.count(&format!("appstack_stacks{{state=\"{state}\"")).ok()? == count).then_some(())
        };
        poll_within(LONGEST_WAIT, have_all).with_context(|| format!("not all stacks are {state}"))
    };
    let others = names(2 * EDITS);
    in_parallel(4, &others, |name| {
        bystanders.apply_stack(name, json!({"image": "api:1", "port": 8080, "replicas": 0}));
    });
    release(1);
    wait_for("RolloutComplete", CANARIES + others.len())?;
    wait_until_quiet(cluster().api_server_id())?;
    let edit = |names: &[String]| edits::delays(cluster(), bystanders.namespace(), names.iter().map(String::as_str));
    let idle = edit(&others[..EDITS])?;
    reset_peak(running.operator.id())?;
    let before = running.peak_mebibytes()?;

    release(2);
    wait_for("WaitingForApproval", CANARIES)?;
    let cpu = CpuMeter::start(running.operator.id())?;
    PAGES_SERVED.store(0, Ordering::Relaxed);
    sleep(WATCH);
    let share = 100.0 * cpu.seconds()? / WATCH.as_secs_f64();
    let pages = f64::from(PAGES_SERVED.load(Ordering::Relaxed)) / WATCH.as_secs_f64();
    // Or an operator that has fallen behind would look thrifty.
    ensure!(pages >= 0.9 * PAGES_DUE, "it reads only {pages} of {PAGES_DUE} pages a second");
    let busy = edit(&others[EDITS..])?;
    let checks = tried.list::<AppStack>().into_iter().filter_map(|stack| stack.status?.canary).flat_map(|it| it.checks);
    let passing = checks.filter(|check| check.result == CheckResult::Passing.to_string()).count();
    ensure!(passing == 2 * CANARIES, "only {passing} checks pass");

    report("200 canaries: pages read in a second", pages, "", NoTarget);
    report("200 canaries: RSS added", running.peak_mebibytes()? - before, " MiB", AtMost(32.0));
    report("200 canaries: the operator's share of a core", share, "%", AtMost(25.0));
    for (what, percent, target) in [("median", 50, NoTarget), ("p99", 99, AtMost(3.0))] {
        let [idle, busy] = [&idle, &busy].map(|delays| percentile(delays.iter().copied(), percent));
        report(&format!("Another stack's edit, {what}: with no canary"), idle, " ms", NoTarget);
        report(&format!("Another stack's edit, {what}: beside 200"), busy, " ms", NoTarget);
        report(&format!("Another stack's edit, {what}: beside 200 / with none"), busy / idle, "×", target);
    }
    drop((running, tried, bystanders));
    wait_until_quiet(cluster().api_server_id())
}

/// Ten checks, each with ten of the largest regular expressions that admission takes, on ten pods' pages of 15 MiB.
pub fn beside_costly_checks() -> Result<()> {
    let (quiet, costly) = (Sandbox::without_operator(), Sandbox::without_operator());
    let running = Running::start(cluster())?;
    let spec = |tag: &str, replicas: u8, checks: &Value| {
        let canary = json!({"steps": [{"percent": 50}], "checks": checks});
        let rollout = json!({"stabilizationSeconds": 0, "canary": canary});
        json!({"image": format!("api:{tag}"), "port": 18080, "replicas": replicas, "rollout": rollout})
    };
    let usual = json!([{"name": "errors", "errorRate": {}}]);
    quiet.apply_stack("api", spec("right", 1, &usual));
    quiet.wait_ready("api");
    let mut releases = 0..;
    let mut undoing = || {
        let started = Instant::now();
        quiet.apply_stack("api", spec(&format!("wrong{}", releases.next().unwrap_or_default()), 1, &usual));
        quiet.wait_reason("api", Reason::RolledBack);
        started.elapsed().as_secs_f64()
    };
    let alone = percentile((0..3).map(|_| undoing()), 50);

    let expression = |length| format!("[ab]*a[ab]{{{length}}}c|(?:[ab]?){{{length}}}c|.*");
    let longest = (1..10_000).take_while(|length| ErrorRateCheck::pattern(&expression(*length)).is_ok()).last();
    let longest = expression(longest.context("admission takes no such expression")?);
    let errors: Map<_, _> = (0..10).map(|label| (format!("l{label}"), json!(longest))).collect();
    let checks: Value = (0..10).map(|it| json!({"name": format!("c{it}"), "errorRate": {"errors": errors}})).collect();
    costly.apply_stack("api", spec("right1-costly", 5, &checks));
    costly.wait_ready("api");
    costly.apply_stack("api", spec("right2-costly", 5, &checks));
    costly
        .wait_for("api", "be held", |it: &AppStack| json!(it.status)["canary"]["checks"][0]["result"] == "Unavailable");

    let (cpu, started) = (CpuMeter::start(running.operator.id())?, Instant::now());
    let beside = percentile((0..3).map(|_| undoing()), 50);
    report("A bad canary is undone, alone", alone, " s", NoTarget);
    report("The same beside the costliest checks / alone", beside / alone, "×", AtMost(1.5));
    report(
        "Meanwhile, the operator's share of a core",
        100.0 * cpu.seconds()? / started.elapsed().as_secs_f64(),
        "%",
        NoTarget,
    );
    Ok(())
}
