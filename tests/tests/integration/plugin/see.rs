//! `status --watch`, `events`, `logs` and `history`.

use appstack::AppStack;
use appstack::status::Reason;
use appstack_tests::{Sandbox, eventually};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::json;

use super::background::Background;
use super::relay::Relay;
use super::rights::as_documented;
use super::{assert_error, line_with, parse, plugin, running, web, with_image};

#[test]
fn a_watched_report_and_list_follow_a_release_through_an_outage() {
    let sandbox = running(web());
    let relay = Relay::start(&sandbox);
    let flags = format!("--watch --server {} {}", relay.url(), as_documented(&sandbox, "status"));
    let mut views = ["status api", "status"].map(|args| Background::start(&sandbox, &format!("{args} {flags}")));
    for view in &mut views {
        view.until_it_says("RolloutComplete");
    }
    assert!(!views[0].said.contains("Not shown"), "{}", views[0].said);

    relay.cut();
    for view in &mut views {
        view.until_it_says("may be out of date");
    }
    sandbox.apply_stack("api", with_image("web:2"));
    relay.mend();

    let [mut report, mut list] = views;
    report.until_it_says("serving, web:2");
    list.until_it_says("RolloutComplete  web:2");
    sandbox.delete::<AppStack>("api");
    list.until_it_says("No stacks");
    assert_eq!(report.code(), Some(0));
}

#[test]
fn the_timeline_has_the_stack_its_children_and_its_deleted_pods_and_no_neighbour() {
    let sandbox = running(web());
    let (pod, user) = (sandbox.list::<Pod>()[0].name_any(), as_documented(&sandbox, "events"));
    let mut watch = Background::start(&sandbox, &format!("events api --watch {user}"));
    watch.until_it_says("Deployment/api");
    sandbox.apply_stack("api-two", web());
    sandbox.apply_stack("api", with_image("web:2"));
    watch.until_it_says("Deleted pod");
    sandbox.wait_until_gone::<Pod>(&pod);
    sandbox.wait_ready("api-two");

    let timeline = plugin(&sandbox, &format!("events api {user}")).ok();

    let order = ["ReplicaSet/api-", "SuccessfulDelete"].map(|part| line_with(&timeline.stdout, &[part]));
    assert!(order.is_sorted() && timeline.stderr.is_empty(), "{timeline:#?}");
    for object in ["AppStack/api ", "Deployment/api ", &format!("Pod/{pod}")] {
        line_with(&timeline.stdout, &[object]);
    }
    assert!(
        !timeline.stdout.contains("api-two") && !watch.said.contains("api-two"),
        "{}{}",
        timeline.stdout,
        watch.said
    );
    let all = parse(&plugin(&sandbox, "events -o json").ok().stdout);
    assert!(all["items"].as_array().unwrap().iter().any(|event| event["involvedObject"]["name"] == "api-two"));
}

#[test]
fn logs_come_from_every_pod_with_its_name_and_follow_new_pods() {
    let spec = |image: &str| {
        json!({
            "image": image,
            "port": 8080,
            "replicas": 2,
            "pod": {"containers": [{"name": "proxy", "image": "proxy:1"}]},
        })
    };
    let sandbox = running(spec("web:1"));
    let user = as_documented(&sandbox, "logs");
    let logs = |flags: &str| plugin(&sandbox, &format!("logs api {user} {flags}"));

    let mut lines: Vec<_> = logs("--since 1h").ok().stdout.lines().map(str::to_owned).collect();
    lines.sort();
    assert_eq!(
        lines,
        sandbox.list::<Pod>().iter().map(|pod| format!("[{}] api started web:1", pod.name_any())).collect::<Vec<_>>()
    );
    assert_eq!(logs("-c proxy").ok().stdout.matches("proxy started").count(), 2);
    assert_error(&logs("-c prox"), &["no pod has a container \"prox\"", "api, proxy"]);
    assert_error(&logs("--previous"), &["no container that has restarted"]);

    let mut following = Background::start(&sandbox, &format!("logs api -f {user}"));
    following.until_it_says("api started web:1");
    sandbox.apply_stack("api", spec("web:2"));
    following.until_it_says("api started web:2");
    following.until_it_says("api started web:2");
    assert_eq!(following.said.matches("web:1").count(), 2, "{}", following.said);
}

#[test]
fn the_log_before_a_crash_is_shown_without_its_colour_codes() {
    let sandbox = Sandbox::new();
    sandbox.apply_stack("api", with_image("web:crash"));

    let log =
        eventually("a crash", || Some(plugin(&sandbox, "logs api --previous --tail 1")).filter(|run| run.code == 0));

    assert!(log.stdout.ends_with("] fatal: simulated crash\n") && log.stdout.lines().count() == 1, "{log:#?}");
}

#[test]
fn history_says_who_changed_what_and_what_came_of_it() {
    let sandbox = running(web());
    plugin(&sandbox, "set api --image web:crash --env A=1").ok();
    sandbox.wait_reason("api", Reason::RolledBack);
    let user = as_documented(&sandbox, "history");

    let history = plugin(&sandbox, &format!("history api {user}")).ok().stdout;

    let order = [
        line_with(&history, &["revision 2  failed  web:crash", "by admin"]),
        line_with(&history, &["env[A]: added 1"]),
        line_with(&history, &["image: web:1 → web:crash"]),
        line_with(&history, &["✗", "exited with code 1"]),
        line_with(&history, &["revision 1  serving  web:1"]),
    ];
    assert!(order.is_sorted(), "{history}");
    let newest = &parse(&plugin(&sandbox, "history api -o json").ok().stdout)["revisions"][0];
    assert_eq!((&newest["outcome"], &newest["comparedWith"]), (&json!("failed"), &json!(1)));
    assert_eq!(newest["changes"][1], json!({"path": "image", "from": "web:1", "to": "web:crash"}));
}
