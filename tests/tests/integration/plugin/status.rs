//! `status`: the table, and the report on one stack.

use appstack::AppStack;
use appstack::status::Reason;
use appstack_tests::{Sandbox, eventually};
use kube::ResourceExt;
use serde_json::json;

use super::{grant, line_with, parse, plugin, web};

fn report_with(sandbox: &Sandbox, name: &str, part: &str) -> String {
    eventually(&format!("the report to show {part}"), || {
        Some(plugin(sandbox, &format!("status {name}")).ok().stdout).filter(|report| report.contains(part))
    })
}

#[test]
fn the_report_gives_the_verdict_then_conditions_children_pods_and_events() {
    let sandbox = Sandbox::new();
    let autoscaling = json!({"enabled": true, "minReplicas": 1, "maxReplicas": 4, "cpuTargetPercent": 60});
    sandbox.apply_stack("api", json!({"image": "api:1", "port": 8080, "autoscaling": autoscaling}));
    sandbox.apply_stack("neighbour", web());
    sandbox.kubectl(&["create", "service", "clusterip", "impostor", "--tcp=80"]).ok();
    sandbox.kubectl(&["label", "service", "impostor", "apps.htunn.io/stack=api"]).ok();
    sandbox.wait_ready("api");
    sandbox.wait_ready("neighbour");

    let report = report_with(&sandbox, "api", "AppStack/api");

    let headline = format!("{}/api  ✓ RolloutComplete  1/1 ready, serving revision 1 (api:1)", sandbox.namespace());
    assert_eq!(line_with(&report, &[&headline]), 0);
    let order = [
        line_with(&report, &["Ready", "True", "RolloutComplete"]),
        line_with(&report, &["Deployment/api", "1/1 ready"]),
        line_with(&report, &["└─ revision 1", "serving, api:1"]),
        line_with(&report, &["   └─ Pod/api-", "Running", "0 restarts"]),
        line_with(&report, &["Service/api", "ClusterIP", "8080/TCP"]),
        line_with(&report, &["HorizontalPodAutoscaler/api", "1-4 replicas", "target 60%"]),
        line_with(&report, &["Normal", "AppStack/api"]),
    ];
    assert!(order.is_sorted(), "{report}");
    assert!(!report.contains("neighbour") && !report.contains("impostor"), "{report}");
}

#[test]
fn a_crashing_pod_is_shown_with_the_next_command() {
    let sandbox = Sandbox::new();
    sandbox.apply_stack("api", json!({"image": "api:crash", "port": 8080}));

    line_with(&report_with(&sandbox, "api", "Next: kubectl appstack logs api"), &["Pod/api-", "CrashLoopBackOff"]);
}

#[test]
fn a_generation_that_the_operator_has_not_seen_is_not_called_ready() {
    let sandbox = Sandbox::new();
    sandbox.apply_stack("api", web());
    sandbox.wait_ready("api");
    sandbox.stop_operator();
    sandbox.apply_stack("api", json!({"image": "web:2", "port": 8080}));

    let report = plugin(&sandbox, "status api").ok().stdout;

    assert_eq!(line_with(&report, &["? Pending"]), 0);
    line_with(&report, &["has not yet seen generation 2"]);
    line_with(&report, &["The conditions below are those of generation 1"]);
    line_with(&plugin(&sandbox, "status").ok().stdout, &["api", "Pending", "web:2"]);
}

#[test]
fn a_user_who_may_read_only_stacks_gets_the_verdict_and_is_told_what_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.apply_stack("api", web());
    grant(&sandbox, &["get"], "user", "viewer");
    sandbox.wait_ready("api");

    let report = plugin(&sandbox, "status api --as viewer").ok().stdout;

    assert_eq!(line_with(&report, &["✓ RolloutComplete"]), 0);
    line_with(&report, &["you may not list", "deployments", "pods"]);
    assert!(!report.contains("httproutes"), "{report}");
}

#[test]
fn an_undecodable_stack_is_listed_with_the_others() {
    let sandbox = Sandbox::new();
    sandbox.bypass_webhook();
    let probe = json!({"tcpSocket": {"port": 3_000_000_000_u64}});
    sandbox.apply_stack("broken", json!({"image": "web:1", "readinessProbe": probe}));
    sandbox.apply_stack("sound", web());
    report_with(&sandbox, "sound", Reason::RolloutComplete.as_str());
    let report = report_with(&sandbox, "broken", "✗ InvalidSpec");

    let table = plugin(&sandbox, "status").ok().stdout;

    line_with(&table, &["broken", "InvalidSpec", "web:1"]);
    line_with(&table, &["sound", "1/1", "RolloutComplete"]);
    line_with(&report, &["kubectl edit appstack broken"]);
    assert_eq!(parse(&plugin(&sandbox, "status broken -o json").ok().stdout)["spec"]["readinessProbe"], probe);
}

#[test]
fn the_table_follows_the_namespace_and_the_selector() {
    let [here, there] = [Sandbox::without_operator(), Sandbox::without_operator()];
    let empty = plugin(&here, "status").ok();
    assert_eq!(empty.stdout, "");
    line_with(&empty.stderr, &["No stacks", here.namespace()]);

    let label = json!({"metadata": {"labels": {"team": here.namespace()}}});
    for (sandbox, name) in [(&here, "near"), (&there, "far")] {
        sandbox.apply_stack(name, web());
        sandbox.patch::<AppStack>(name, "test", label.clone());
    }
    here.apply_stack("unlabelled", web());
    let column = |args: &str, index: usize| {
        let table = plugin(&here, args).ok().stdout;
        let mut cells: Vec<String> =
            table.lines().map(|row| row.split_whitespace().nth(index).unwrap().into()).collect();
        cells.sort();
        cells
    };

    assert_eq!(column("status", 0), ["NAME", "near", "unlabelled"]);
    assert_eq!(column(&format!("status -n {}", there.namespace()), 0), ["NAME", "far"]);
    assert_eq!(column(&format!("status -A -l team={}", here.namespace()), 1), ["NAME", "far", "near"]);
    assert_eq!(column("status -o wide -l team", 5), ["<none>", "AUTOSCALING"]);
}

#[test]
fn a_table_too_long_for_one_short_page_has_every_stack_once() {
    let sandbox = Sandbox::without_operator();
    sandbox.bypass_webhook();
    let names: Vec<_> = (10..70).map(|number| format!("api-{number}")).collect();
    let stack = |name| {
        let metadata = json!({"name": name, "labels": {"listed": (name != "other").to_string()}});
        json!({"apiVersion": "apps.htunn.io/v1alpha1", "kind": "AppStack", "metadata": metadata, "spec": web()})
    };
    let items: Vec<_> = names.iter().map(String::as_str).chain(["other"]).map(stack).collect();
    let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
    sandbox.kubectl_with_input(&["create", "--validate=false", "-f", "-"], &list.to_string()).ok();

    eventually("the table to have the selected stacks, in order", || {
        let table = plugin(&sandbox, "status -l listed=true").ok().stdout;
        table.lines().skip(1).filter_map(|row| row.split(' ').next()).eq(&names).then_some(())
    });
}

#[test]
fn the_report_shows_a_child_that_the_spec_has_renamed_and_the_operator_not_yet() {
    let sandbox = Sandbox::new();
    sandbox.apply_stack("api", json!({"image": "web:1", "port": 8080, "service": {"name": "before"}}));
    sandbox.wait_ready("api");
    line_with(&plugin(&sandbox, "status api").ok().stdout, &["Service/before"]);

    sandbox.apply_stack("api", json!({"image": "web:1", "port": 8080, "service": {"name": "after"}, "suspend": true}));
    sandbox.wait_reason("api", Reason::Suspended);

    line_with(&plugin(&sandbox, "status api").ok().stdout, &["Service/before"]);
}

#[test]
fn escape_sequences_in_an_event_never_reach_the_terminal() {
    let sandbox = Sandbox::without_operator();
    sandbox.apply_stack("api", web());
    let uid = sandbox.get::<AppStack>("api").unwrap().uid();
    let event = json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "loud"}, "type": "Warning", "reason": "Loud",
        "involvedObject": {"kind": "AppStack", "name": "api", "namespace": sandbox.namespace(), "uid": uid},
        "message": "a\u{1b}[2Jb\rc\nd\u{9b}e",
    });
    sandbox.kubectl_with_input(&["create", "-f", "-"], &event.to_string()).ok();

    line_with(&plugin(&sandbox, "status api").ok().stdout, &[r"a\u001b[2Jb\u000dc d\u009be"]);
}

#[test]
fn the_report_and_the_wide_table_show_how_a_stack_is_reached() {
    let sandbox = Sandbox::new();
    let mut spec = web();
    spec["ingress"] = json!({"name": "front", "className": "edge", "hosts": ["a.example", "b.example"]});
    spec["disruptionBudget"] = json!({"maxUnavailable": 1});
    sandbox.apply_stack("api", spec);
    sandbox.wait_ready("api");
    let endpoint = format!("api.{}.svc:8080", sandbox.namespace());

    let report = plugin(&sandbox, "status api").ok().stdout;

    line_with(&report, &["Endpoint:", &endpoint]);
    line_with(&report, &["URL:", "http://a.example/"]);
    line_with(&report, &["URL:", "http://b.example/"]);
    line_with(&report, &["Ingress/front", "a.example b.example, class edge"]);
    line_with(&report, &["PodDisruptionBudget/api", "at most 1 unavailable"]);
    line_with(&plugin(&sandbox, "status -o wide").ok().stdout, &[&endpoint, "http://a.example/,+1"]);
}

/// Another test installs the Gateway API at a moment of its own.
#[test]
fn a_route_is_shown_or_else_the_gateway_api_is_asked_for() {
    let sandbox = Sandbox::new();
    let mut spec = web();
    spec["httpRoute"] = json!({"parentRefs": [{"name": "edge"}]});
    sandbox.apply_stack("api", spec);

    let report = eventually("the report to account for the route", || {
        let report = plugin(&sandbox, "status api").ok().stdout;
        (report.contains("any host, via edge") || report.contains("Next: install the Gateway API")).then_some(report)
    });

    assert!(!report.contains("Not shown"), "{report}");
}
