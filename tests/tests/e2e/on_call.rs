//! Failures that nobody watched, and a Secret's rotation.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::process::Command;
use std::time::Duration;

use appstack::AppStack;
use appstack::status::{ConditionType, Reason};
use appstack_tests::{Exclusive, Run, Sandbox, eventually, eventually_within, paths, scrape, tool};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::{assert_none_failed, servers};

/// A cron job's first run can be a minute away.
const PATIENCE: Duration = Duration::from_mins(4);
const SERVE: &str = r#"trap exit TERM; [ "$MODE" != bad ] || { echo "cannot work in mode $MODE"; exit 3; }
echo "serving"; mkdir /tmp/www; echo "$MODE" >/tmp/www/index.html; httpd -f -p 8080 -h /tmp/www & wait"#;

fn app(edit: &Value) -> Value {
    let mut spec = json!({
        "image": "localhost/demo:1", "port": 8080, "command": ["sh", "-c", SERVE],
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}], "pod": {"volumes": [{"name": "tmp", "emptyDir": {}}]},
    });
    json_patch::merge(&mut spec, edit);
    spec
}

fn set_mode(sandbox: &Sandbox, kind: &str, name: &str, mode: &str) {
    let field = if kind == "Secret" { "stringData" } else { "data" };
    sandbox.put(&json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, field: {"MODE": mode}}));
}

/// Has promtool hold the leader's real metrics for five minutes, and evaluate the shipped rules on them.
fn assert_alerts(sandbox: &Sandbox, expected: &BTreeMap<&str, &str>) {
    let (binding, account) = (sandbox.namespace(), format!("--serviceaccount={}:default", sandbox.namespace()));
    sandbox.kubectl(&["create", "clusterrolebinding", binding, "--clusterrole=appstack-metrics-reader", &account]).ok();
    let token = sandbox.kubectl(&["create", "token", "default"]).ok().stdout;
    let secure = SocketAddr::new(servers::ip(&servers::leader(&Sandbox::system())).parse().unwrap(), 8443);
    let (_, page) =
        eventually("the metrics", || Some(scrape(secure, Some(token.trim()))).filter(|(code, _)| *code == 200));
    let samples =
        page.lines().filter(|line| line.contains(sandbox.namespace())).filter_map(|line| line.rsplit_once(' '));
    let series: Value =
        samples.map(|(series, value)| json!({"series": series, "values": format!("{value}x5")})).collect();
    let alert = |(stack, alert)| json!({"labels": format!(r#"{{alertname="{alert}",stack="{stack}"}}"#), "value": 1});
    let firing = json!({
        "expr": r#"count by (alertname, stack) (ALERTS{alertstate="firing",stack!=""})"#,
        "eval_time": "5m",
        "exp_samples": expected.iter().map(alert).collect::<Value>(),
    });
    let cases = json!({
        "rule_files": [paths::repository_file("deploy/chart/files/alerts.yaml")],
        "tests": [{"interval": "1m", "input_series": series, "promql_expr_test": [firing]}],
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, cases.to_string()).unwrap();
    Run::of(Command::new(tool("promtool").unwrap()).args(["test", "rules"]).arg(file.path())).ok();
}

#[test]
fn five_failures_are_each_found_by_an_alert_and_explained_by_one_status_the_morning_after() {
    let sandbox = Sandbox::new();
    let from = |kind: &str, name| json!({"envFrom": [{kind: {"name": name}}]});
    let checked = |path| json!({"rollout": {"canary": {"checks": [{"name": "home", "httpGet": {"path": path}}]}}});
    let failing = json!({"name": "report", "schedule": "* * * * *", "command": ["sh", "-c", "echo no data; exit 7"]});
    set_mode(&sandbox, "ConfigMap", "settings", "good");
    set_mode(&sandbox, "Secret", "login", "good");
    let stacks = [
        ("crash", json!({})),
        ("config", from("configMapRef", "settings")),
        ("check", checked("/")),
        ("cron", json!({"cronJobs": [failing]})),
        ("down", from("secretRef", "login")),
    ];
    for (name, edit) in &stacks {
        sandbox.apply_stack(name, app(edit));
    }
    for (name, _) in &stacks {
        sandbox.wait_ready(name);
    }
    let before: Vec<_> = sandbox.list::<Pod>().iter().map(ResourceExt::name_any).collect();

    sandbox.apply_stack("crash", app(&json!({"env": [{"name": "MODE", "value": "bad"}]})));
    set_mode(&sandbox, "ConfigMap", "settings", "bad");
    let mut empty = app(&checked("/"));
    empty["command"][2] = SERVE.replace("index.html", "moved.html").into();
    sandbox.apply_stack("check", empty);
    set_mode(&sandbox, "Secret", "login", "bad");
    sandbox.delete::<Pod>(before.iter().find(|pod| pod.starts_with("down-")).unwrap());

    for name in ["crash", "config", "check"] {
        sandbox.wait_reason(name, Reason::RolledBack);
        let is_new = |pod: &Pod| pod.name_any().starts_with(name) && !before.contains(&pod.name_any());
        eventually_within(PATIENCE, "one stopped pod to be all that is left of the release", || {
            let phases = sandbox.list().into_iter().filter(is_new).map(|pod| json!(pod.status)["phase"].take());
            (phases.collect::<Value>() == json!(["Failed"])).then_some(())
        });
    }
    for name in ["cron", "down"] {
        eventually_within(PATIENCE, "trouble", || {
            sandbox.get(name).filter(|it: &AppStack| it.is(ConditionType::Degraded))
        });
    }
    sandbox.kubectl(&["delete", "pods", "--selector=batch.kubernetes.io/job-name"]).ok();
    sandbox.settle();

    let explanations = [
        ("crash", "AppStackRolledBack", ["exited with code 3", "cannot work in mode bad", "MODE"]),
        ("config", "AppStackRolledBack", ["ConfigMap/settings", "changed MODE", "--restore-config"]),
        ("check", "AppStackRolledBack", ["check \"home\" failed", "status 404", "command"]),
        ("cron", "AppStackCronJobFailing", ["report", "code 7", "logs"]),
        ("down", "AppStackDown", ["0/1", "exited with code 3", "logs"]),
    ];
    assert_alerts(&sandbox, &explanations.iter().map(|(stack, alert, _)| (*stack, *alert)).collect());
    for (stack, _, words) in explanations {
        let status = sandbox.kubectl(&["appstack", "status", stack]).ok().stdout;
        let unwrapped = status.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(words.iter().all(|word| unwrapped.contains(word)), "{words:?} in:\n{status}");
    }
    for (stack, words) in [("crash", "cannot work in mode bad"), ("check", "serving")] {
        let log = sandbox.kubectl(&["appstack", "logs", stack, "--failed"]).ok().stdout;
        assert!(log.contains(words), "{words:?} in:\n{log}");
    }
    let readable = sandbox.kubectl(&["get", "pods,controllerrevisions,appstacks,events", "-o=json"]).ok().stdout;
    assert!(!readable.contains("in mode bad"), "a crash's output is readable without the right to logs");
}

#[test]
fn a_rotation_under_traffic_fails_no_request_and_needs_the_charts_leave() {
    let (exclusive, sandbox) = (Exclusive::take(), Sandbox::new());
    let spec = app(
        &json!({"replicas": 2, "envFrom": [{"secretRef": {"name": "login"}}], "rollout": {"followSecrets": ["login"]}}),
    );
    set_mode(&sandbox, "Secret", "login", "old");
    assert!(sandbox.try_apply_stack("web", spec.clone()).stderr.contains("secrets.follow"));

    exclusive.install(&["secrets.follow=true"]);
    sandbox.apply_stack("web", spec);
    sandbox.wait_ready("web");
    let (before, traffic) = (sandbox.list::<Pod>(), sandbox.traffic("web"));
    set_mode(&sandbox, "Secret", "login", "new");
    let is_old = |pod: &Pod| before.iter().any(|old| old.uid() == pod.uid());
    eventually_within(PATIENCE, "the old pods to go", || (!sandbox.list().iter().any(is_old)).then_some(()));

    assert_none_failed("a rotation", &traffic.stop());
    assert_eq!(sandbox.wait_for_answer("web").trim(), "new");
    assert_eq!(sandbox.wait_ready("web").status.unwrap().revision.unwrap().number, 1);
}
