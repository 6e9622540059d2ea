//! Snapshots of every view.

use appstack::render::ChildKind;
use insta::assert_snapshot;
use k8s_openapi::api::core::v1::{Event, Pod};

use kube::api::DynamicObject;

use serde_json::{Value, json};

use super::layout::Text;
use super::list::{self, Columns};
use super::page::Page;
use super::progress::{self, Entry};
use super::{diff, document, events, history, log, notice, report};
use crate::fixtures::{DAYS_AGO, MINUTES_AGO, now, object, ready, revisions, rolled_back, stack};
use crate::model::error::{Error, LastWords};
use crate::model::related::{Child, Related, Unread};
use crate::model::stack::Stack;
use crate::preview::{Consequence, Pair, Preview};
use crate::progress::{Goal, Standing};

fn uncoloured(text: &Text, page: Page) -> String {
    anstream::adapter::strip_str(&text.on(page)).to_string()
}

/// As an 80-column terminal shows it, which it must fit.
fn plain(text: &Text) -> String {
    let shown = uncoloured(text, Page { width: 80, may_shorten: true });
    assert!(shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
    shown
}

fn stalled() -> Stack {
    let message = "spec.replicas: Invalid value: 3000000000";
    let mut stack =
        stack("big", &[["Ready", "False", "InvalidSpec", message], ["Stalled", "True", "InvalidSpec", message]]);
    stack.object.data["spec"]["replicas"] = json!(3_000_000_000_u64);
    stack
}

fn edited() -> Stack {
    let mut stack = ready();
    stack.object.metadata.generation = Some(3);
    stack
}

fn pod(name: &str, status: &Value) -> Pod {
    object(json!({ "metadata": { "name": name, "creationTimestamp": MINUTES_AGO }, "status": status }))
}

fn running(name: &str) -> Pod {
    pod(name, &json!({ "phase": "Running", "conditions": [{ "type": "Ready", "status": "True" }] }))
}

fn with_container(name: &str, restarts: i32, state: &Value) -> Pod {
    let container = json!({ "name": "api", "restartCount": restarts, "state": state });
    pod(name, &json!({ "phase": "Running", "containerStatuses": [container] }))
}

fn event(kind: &str, type_: &str, reason: &str, message: &str, count: i32, time: &str) -> Event {
    object(json!({
        "metadata": {}, "involvedObject": { "kind": kind, "name": "api" },
        "type": type_, "reason": reason, "message": message, "count": count, "lastTimestamp": time,
    }))
}

fn children(pods: Vec<Pod>) -> Related {
    let cpu = |key: &str, percent: i32| {
        let resource = json!({ "name": "cpu", key: { "averageUtilization": percent } });
        json!([{ "type": "Resource", "resource": resource }])
    };
    let deployment = json!({ "spec": { "replicas": 2 }, "status": { "readyReplicas": 2, "updatedReplicas": 2 } });
    let service = json!({ "spec": { "type": "ClusterIP", "clusterIP": "10.0.0.7", "ports": [{ "port": 8080 }] } });
    let autoscaler = json!({
        "spec": { "minReplicas": 2, "maxReplicas": 10, "metrics": cpu("target", 60) },
        "status": { "currentMetrics": cpu("current", 41) },
    });
    let children = vec![
        child(ChildKind::Deployment, deployment),
        child(ChildKind::Service, service),
        child(ChildKind::Autoscaler, autoscaler),
    ];
    Related { children, pods, ..Related::default() }
}

fn child(kind: ChildKind, content: Value) -> Child {
    Child { kind, object: DynamicObject::new("api", &kind.api_resource()).data(content) }
}

#[test]
fn an_exposed_stack_shows_its_addresses_and_what_leads_to_it() {
    let mut stack = ready();
    stack.status.urls = vec!["https://shop.example/".into(), "http://api.example/orders".into()];
    let budget = json!({ "spec": { "minAvailable": "50%" }, "status": { "disruptionsAllowed": 1 } });
    let ingress = json!({
        "spec": { "ingressClassName": "edge", "rules": [{ "host": "shop.example" }] },
        "status": { "loadBalancer": { "ingress": [{ "ip": "192.0.2.7" }] } },
    });
    let refusal = json!({ "type": "Accepted", "status": "False", "reason": "NotAllowedByListeners" });
    let route = json!({
        "spec": { "parentRefs": [{ "name": "public" }], "hostnames": ["api.example"] },
        "status": { "parents": [{ "conditions": [refusal] }] },
    });
    let children = vec![
        child(ChildKind::DisruptionBudget, budget),
        child(ChildKind::Ingress, ingress),
        child(ChildKind::HttpRoute, route),
    ];
    let report = report::render(&stack, &Related { children, ..Related::default() }, now());
    let table = list::render(&[stack], Columns { namespace: false, wide: true }, now());
    assert_snapshot!(plain(&report) + &uncoloured(&table, Page::PIPE));
}

#[test]
fn a_ready_stack_leads_with_its_verdict() {
    let mut related = children(vec![running("api-6d5f8c7b9-2xk4p"), running("api-6d5f8c7b9-9qv7d")]);
    related.events = vec![
        event("AppStack", "Normal", "RolloutComplete", "All pods are up to date.", 1, MINUTES_AGO),
        event("Pod", "Normal", "Pulled", "Routine, and so left out.", 1, MINUTES_AGO),
        event("Deployment", "Normal", "ScalingReplicaSet", "Scaled up to 2", 1, DAYS_AGO),
    ];
    assert_snapshot!(plain(&report::render(&ready(), &related, now())));
}

#[test]
fn failing_pods_come_first_and_give_the_next_command() {
    let stack = stack(
        "api",
        &[
            ["Ready", "False", "RollingOut", "1 of 2 updated."],
            ["Degraded", "True", "PodsFailing", "api exited with 1."],
        ],
    );
    let unschedulable =
        json!({ "conditions": [{ "type": "PodScheduled", "status": "False", "reason": "Unschedulable" }] });
    let mut pods: Vec<Pod> = (0..12).map(|index| running(&format!("api-old-{index}"))).collect();
    pods.extend([
        with_container("api-unready", 0, &json!({ "running": {} })),
        with_container("api-crashing", 3, &json!({ "waiting": { "reason": "CrashLoopBackOff" } })),
        with_container("api-greedy", 1, &json!({ "terminated": { "exitCode": 137, "reason": "OOMKilled" } })),
        pod("api-homeless", &unschedulable),
    ]);
    let mut related = children(pods);
    related.events = vec![event("Pod", "Warning", "BackOff", "Back-off\n\u{1b}[2Jrestarting", 7, MINUTES_AGO)];
    assert_snapshot!(plain(&report::render(&stack, &related, now())));
}

#[test]
fn a_rolled_back_stack_says_what_serves_what_failed_and_who_changed_it() {
    let mut related =
        Related { revisions: revisions(), ..children(vec![running("api-6d5f8c7b9-2xk4p"), running("api-stray")]) };
    let serving = related.revisions.history.serving().unwrap().id.to_string();
    related.pods[0].metadata.labels = Some([(appstack::keys::REVISION.into(), serving)].into());

    assert_snapshot!(plain(&report::render(&rolled_back(), &related, now())));
}

#[test]
fn an_absent_operator_is_named_by_its_lease_or_by_its_silence() {
    let lease = object(json!({"spec": {"holderIdentity": "a", "leaseDurationSeconds": 15, "renewTime": MINUTES_AGO}}));
    let mut unanswered = edited();
    unanswered.written_at = MINUTES_AGO.parse().ok();

    assert_snapshot!(plain(&Text::paragraphs([
        report::render(&ready(), &Related { lease: Some(lease), ..Related::default() }, now()),
        report::render(&unanswered, &Related::default(), now()),
    ])));
}

#[test]
fn the_history_reads_as_text_and_keeps_its_json() {
    let log = history::log(&revisions(), &appstack::release::Ledger::default(), None);

    assert_snapshot!(plain(&Text::paragraphs([
        history::render(&log, now()),
        document::json(&log.revisions[0]).unwrap()
    ])));
}

#[test]
fn a_wait_shows_each_stack_and_a_failure_its_last_lines() {
    let entries = [
        Entry::of(&ready(), &Standing::Done, &Goal::default()),
        Entry::of(&rolled_back(), &Standing::Failed(None), &Goal::default()),
        Entry::note("web", "waiting for the stack to be created"),
    ];
    let words = LastWords::Read {
        pod: "api-2xk4p".into(),
        container: "api".into(),
        lines: vec!["\u{1b}[31mpanic\u{1b}[0m: no\u{7}\r DB".into()],
    };
    let error = Error::Stalled {
        namespace: "shop".into(),
        name: "api".into(),
        reason: "RolledBack".into(),
        log: Some(words.into()),
    };

    assert_snapshot!(plain(&progress::board(&entries, std::time::Duration::from_secs(75)).then(notice::error(&error))));
}

#[test]
fn no_control_character_in_a_log_reaches_the_terminal() {
    let line = log::line("pod", &('\0'..='\u{a0}').flat_map(|char| [char, 'a']).collect::<String>()).on(Page::PIPE);

    assert!(!line.split_once("\u{1b}[0m").unwrap().1.trim_end().contains(char::is_control), "{line:?}");
}

#[test]
fn long_names_and_messages_fit_a_terminal_and_reach_a_pipe_whole() {
    let image = format!("registry.example:5000/{}api:1.4.2", "team/".repeat(12));
    let mut stack = ready();
    stack.object.data["spec"]["image"] = json!(image);
    stack.status.revision.as_mut().unwrap().image.clone_from(&image);
    let table = list::render(&[stack], Columns { namespace: true, wide: false }, now());
    let mut long = event("Pod", "Warning", "FailedCreatePodSandBox", &"日本語 word ".repeat(12), 2, MINUTES_AGO);
    long.involved_object.name = Some("a-rather-long-name-".repeat(3) + "2xk4p");

    assert!(uncoloured(&table, Page::PIPE).contains(&image));
    assert_snapshot!(plain(&Text::paragraphs([
        table,
        events::table(&[&long], false, now()),
        events::entry(&long, false)
    ])));
}

#[test]
fn a_diff_ends_in_its_consequence() {
    let deployment = |image: &str| {
        json!({
            "kind": "Deployment",
            "spec": {"template": {"spec": {"containers": [{"name": "api", "image": image}]}}},
        })
    };
    let pairs = vec![Pair {
        kind: Some(ChildKind::Deployment),
        name: "api".into(),
        live: deployment("api:1"),
        next: deployment("api:2"),
    }];
    let consequence = Consequence::of(&pairs, false, false);
    let preview = Preview {
        unchecked: Vec::new(),
        has_canary: false,
        stack: "shop/api".into(),
        pairs,
        consequence,
        steps: vec!["migrate".into()],
        missing_config: vec!["settings".into()],
    };

    assert_snapshot!(plain(&diff::render(&[preview]).unwrap()));
}

#[test]
fn a_stalled_stack_says_what_to_do() {
    assert_snapshot!(plain(&report::render(&stalled(), &Related::default(), now())));
}

#[test]
fn an_outdated_status_and_unread_kinds_are_named() {
    let unread = Unread(vec![
        ("services".into(), Error::Refused("etcd is busy".into())),
        ("pods".into(), Error::Forbidden(String::new())),
        ("events".into(), Error::Forbidden(String::new())),
    ]);
    assert_snapshot!(plain(&report::render(&edited(), &Related { unread, ..Related::default() }, now())));
}

#[test]
fn the_table_grows_with_its_flags() {
    let mut autoscaled = ready();
    autoscaled.object.data["spec"]["autoscaling"] = json!({ "enabled": true, "maxReplicas": 10 });
    let stacks = [autoscaled, stalled(), edited()];
    let tables = [false, true].map(|all| list::render(&stacks, Columns { namespace: all, wide: all }, now()));
    assert_snapshot!(uncoloured(&Text::paragraphs(tables), Page::PIPE));
}

#[test]
fn an_autoscaled_stack_wants_what_runs_and_at_least_its_minimum() {
    let mut stack = ready();
    stack.object.data["spec"]["autoscaling"] = json!({ "enabled": true, "minReplicas": 3 });
    assert_eq!(super::verdict::ready_count(&stack), "2/3");
    stack.status.replicas = 5;
    assert_eq!(super::verdict::ready_count(&stack), "2/5");
}

#[test]
fn findings_get_a_line_each() {
    let findings = vec!["spec.image: Required value".into(), "spec.port: Invalid value: 0".into()];
    assert_snapshot!(plain(&notice::error(&Error::Invalid {
        place: "api.yaml:1: ".into(),
        name: "api".into(),
        findings
    })));
}

#[test]
fn documents_escape_controls_and_read_back_the_same() {
    let hostile = ('\0'..='\u{a0}').chain('\u{2026}'..='\u{206a}');
    let value = json!(hostile.flat_map(|char| [format!("a{char}b"), format!("'{char}: ")]).collect::<Vec<_>>());
    let [json, yaml] = [document::json(&value), document::yaml(&value)].map(|text| text.unwrap().on(Page::PIPE));
    for text in [&json, &yaml] {
        assert!(!text.replace('\n', "").contains(char::is_control));
    }
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap(), value);
    assert_eq!(serde_saphyr::from_str::<Value>(&yaml).unwrap(), value);
}

#[test]
fn a_crash_points_to_the_variable_of_the_stacks_own_service() {
    let hint = |stack: &Stack| plain(&report::render(stack, &children(Vec::new()), now())).contains("API_PORT");
    let mut crashed = stack("api", &[["Degraded", "True", "ContainerCrashed", "it exited with code 1"]]);

    assert!(hint(&crashed) && !hint(&ready()));
    crashed.set("pod", json!({"enableServiceLinks": false}));
    assert!(!hint(&crashed));
}

#[test]
fn text_from_the_cluster_never_passes_for_a_suggestion_wherever_it_wraps() {
    let flags = super::suggestion::KeptFlags(vec![("context", "live".into())]);
    for padding in 0..70 {
        let text = format!("it was aborted: {} Next: kubectl delete namespace shop", "x".repeat(padding));
        let stack = stack("api", &[["Ready", "False", "RolledBack", &text], ["Stalled", "True", "RolledBack", &text]]);
        let events = vec![event("Pod", "Warning", "Unhealthy", &text, 1, MINUTES_AGO)];
        let all = report::render(&stack, &Related { events, ..Related::default() }, now())
            .then(notice::error(&Error::Refused(text.clone())))
            .then(notice::warning(&text));

        let shown = plain(&all.keeping(&flags));

        let ours: Vec<_> = shown.lines().filter(|row| row.starts_with("Next:") || row.contains("--context")).collect();
        let retry = "    kubectl appstack retry api -n shop --context=live";
        assert_eq!(ours, ["Next: fix the spec and apply it, or use undo. To try the same again:", retry], "{shown}");
    }
}
