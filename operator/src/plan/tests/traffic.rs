//! These objects exist and this changes, so these writes are wanted.

use appstack::{
    Finding,
    diagnosis::{CanaryPod, PodHealth},
    keys,
    render::ChildKind,
    status::{ConditionType, Reason},
};
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::{
    fixtures::{Bench, at},
    model::{Evidence, Exposure, KeptKind, Role},
};

type Change = fn(&mut Bench);

const HOLD: &str = "hold Service api";
const OPEN: &str = "open Service api";
const NO_CANARY: &str = "delete api-canary";
const SERVICE: &str = "Service api-canary";
const NO_SERVICE: &str = "delete Service api-canary";

fn steps(steps: &Value) -> Value {
    json!({"rollout": {"canary": {"steps": steps}}})
}

fn ready(bench: &Bench) -> (Reason, String) {
    let status = bench.observed.report_at(1).status.unwrap();
    let ready = status.condition(ConditionType::Ready).unwrap();
    (Reason::parse(&ready.reason).unwrap(), ready.message.clone())
}

fn delete_revisions(bench: &mut Bench, number: i64) {
    let name =
        bench.observed.history.revisions().iter().find(|it| it.number == number).unwrap().name(&bench.observed.stack);
    bench.observed.kept.retain(|kept| (kept.kind, &kept.name) != (KeptKind::Revision, &name));
    bench.observed = bench.observed.clone().with_kept([]);
}

#[test]
fn a_canary_in_a_step_has_traffic_only_while_it_is_watched_and_no_more_than_its_share() {
    let rows: [(&str, Change, &[&str]); 13] = [
        ("nothing", |_| {}, &[]),
        ("suspension", |it| it.edit(&json!({"suspend": true, "replicas": 9})), &[HOLD]),
        (
            "suspension with a new Service",
            |it| it.edit(&json!({"suspend": true, "service": {"name": "b"}})),
            &[NO_CANARY, NO_SERVICE],
        ),
        ("suspension beside another Service", suspend_beside_another_service, &[HOLD, NO_CANARY, NO_SERVICE]),
        ("a newer spec that waits", |it| it.edit(&json!({"image": "api:3", "dependsOn": [{"name": "db"}]})), &[HOLD]),
        ("a newer spec", |it| it.edit(&json!({"image": "api:3"})), &[HOLD, NO_CANARY, NO_SERVICE]),
        ("scaling down", |it| it.edit(&json!({"replicas": 1})), &["api: 1 of api:1", "api-canary: 1 of api:2"]),
        ("scaling up", |it| it.edit(&json!({"replicas": 9})), &["api: 9 of api:1", "api-canary: 6 of api:2"]),
        ("scaling to 0", |it| it.edit(&json!({"replicas": 0})), &[HOLD, "api: 0 of api:1", NO_CANARY, NO_SERVICE]),
        ("an invalid spec", |it| it.observed.invalid = invalid(), &[NO_CANARY, NO_SERVICE]),
        ("the serving revision's deletion", |it| delete_revisions(it, 1), &[NO_CANARY, NO_SERVICE]),
        ("an abort", |it| it.ask(keys::ABORT, None), &[HOLD, NO_CANARY, NO_SERVICE]),
        ("a promotion", |it| it.ask(keys::PROMOTE, None), &["api: 3 of api:2"]),
    ];
    for (what, change, writes) in rows {
        let mut bench = Bench::in_step(&json!({}));
        change(&mut bench);
        bench.decide(1, None);
        assert_eq!(bench.writes(), writes, "after {what}");
    }
}

#[test]
fn a_canary_comes_back_with_its_traffic_when_the_stack_has_replicas_again() {
    let mut bench = Bench::in_step(&json!({}));
    bench.edit(&json!({"replicas": 0}));
    assert_eq!((bench.watch(1..200, Evidence::Good), bench.observed.has_canary()), (None, false));
    bench.edit(&json!({"replicas": 3}));
    assert_eq!(bench.watch(200..230, Evidence::Good), None);
    assert!(bench.observed.is_routed(Exposure::Pods));
    assert_eq!(bench.observed.live_canary_pods().count(), 2);
}

fn suspend_beside_another_service(bench: &mut Bench) {
    bench.add_service(&json!({"selector": {keys::APP_NAME: "api"}}));
    bench.edit(&json!({"suspend": true}));
}

fn invalid() -> Vec<Finding> {
    appstack::validate(&crate::fixtures::stack(&json!({"port": 0}))).errors
}

#[test]
fn a_steps_time_runs_only_with_its_traffic_in_place_and_begins_again_after_a_suspension() {
    let mut bench = Bench::before_traffic(&json!({}));
    bench.decide(0, Some(Evidence::Good));
    assert_eq!(bench.writes(), [OPEN]);
    assert!((1..200).all(|second| bench.decide(second, Some(Evidence::Good)).is_none()), "the write is refused");
    assert_eq!(bench.observed.report_at(199).status.unwrap().canary.unwrap().percent, 0);

    assert_eq!(bench.watch(200..250, Evidence::Good), None);
    for (second, is_suspended) in [(250, true), (255, false)] {
        bench.edit(&json!({"suspend": is_suspended}));
        bench.pass(second, None);
        assert_eq!(bench.is_held(), is_suspended);
    }
    assert_eq!(bench.watch(260..400, Evidence::Good), Some(315));
}

#[test]
fn a_release_with_no_canary_waits_for_one_approval() {
    let mail = |image| json!({"workers": [{"name": "mail", "image": image, "replicas": 1}]});
    // These words are stored in revisions.
    let rows: [(&str, Change, Value, &[&str]); 4] = [
        ("the stack had no replicas", |_| {}, json!({"image": "api:2", "replicas": 0}), &["api: 0 of api:2"]),
        ("it left the main pods alone", |_| {}, mail("mail:2"), &["api-mail: 1 of mail:2"]),
        (
            "the serving revision had been deleted",
            |it| delete_revisions(it, 1),
            json!({"image": "api:2"}),
            &["api: 3 of api:2"],
        ),
        ("no serving pod was ready", lose_main_pods, json!({"image": "api:2"}), &["api: 3 of api:2"]),
    ];
    for (why, change, edit, writes) in rows {
        let mut spec = steps(&json!([{"percent": 0, "approve": true}, {"percent": 10, "approve": true}]));
        json_patch::merge(&mut spec, &mail("mail:1"));
        let mut bench = Bench::stable(&spec);
        change(&mut bench);
        bench.edit(&edit);
        bench.pass(0, None);
        assert_eq!(bench.watch(1..900, Evidence::Good), None);
        let (reason, message) = ready(&bench);
        assert!(reason == Reason::WaitingForApproval && message.contains(why), "{message}");
        let head = bench.observed.history.head().unwrap().id;
        assert!(bench.observed.history.target().is_none_or(|target| target.id != head) && bench.writes().is_empty());

        bench.ask(keys::PROMOTE, None);
        bench.decide(900, None);
        assert_eq!(bench.writes(), writes, "{why}");
    }
}

fn lose_main_pods(bench: &mut Bench) {
    bench.edit(&json!({"replicas": 0}));
    bench.pass(-50, None);
    bench.edit(&json!({"replicas": 3}));
}

#[test]
fn a_step_whose_traffic_cannot_be_given_keeps_its_time_and_its_approval() {
    let labelled = |version| json!({"pod": {"labels": {"v": version}}, "service": {"selector": {"v": version}}});
    let unnamed = |port| json!({"ports": [{"containerPort": port}]});
    for [before, after] in [[labelled("1"), labelled("2")], [unnamed(80), unnamed(90)]] {
        let mut spec = steps(&json!([{"percent": 10, "approve": true}]));
        json_patch::merge(&mut spec, &before);
        let mut bench = Bench::stable(&spec);
        bench.edit(&after);
        bench.pass(-10, None);
        assert_eq!(bench.watch(0..10, Evidence::Good), Some(0), "{:?}", ready(&bench));
        assert_eq!(bench.watch(5..900, Evidence::Good), None);
        assert!(bench.is_held() && ready(&bench).0 == Reason::WaitingForApproval, "{after}");

        bench.ask(keys::PROMOTE, None);
        bench.are_pods_available = false;
        bench.pass(900, None);
        assert!(bench.has_passed() && ready(&bench).1.contains("its canary had no traffic"), "{after}");
    }
}

#[test]
fn a_return_to_what_was_stable_needs_no_approval() {
    let mut bench = Bench::in_step(&steps(&json!([{"percent": 10, "approve": true}])));
    bench.ask(keys::PROMOTE, None);
    (1..5).for_each(|minutes| _ = bench.pass(60 * minutes, None));
    bench.edit(&json!({"image": "api:1"}));
    bench.decide(400, None);
    assert_eq!(bench.writes(), ["api: 3 of api:1"]);
}

#[test]
fn a_readiness_gate_keeps_the_canary_out_of_a_service_that_the_stack_does_not_own() {
    for (selector, canary) in [
        (json!({keys::APP_NAME: "api"}), "api-canary: 2 of api:2, gated"),
        (json!({keys::APP_NAME: "other"}), "api-canary: 2 of api:2"),
        (json!({keys::CANARY: "api"}), "api-canary: 2 of api:2"),
    ] {
        let mut bench = Bench::stable(&json!({}));
        bench.add_service(&json!({"selector": selector}));
        bench.edit(&json!({"image": "api:2"}));
        bench.decide(0, None);
        assert_eq!(bench.writes(), [HOLD, canary, SERVICE]);
    }

    let mut bench = Bench::before_traffic(&json!({"replicas": 1}));
    bench.add_service(&json!({"selector": {keys::APP_NAME: "api"}}));
    bench.decide(-5, None);
    assert_eq!(
        bench.writes(),
        ["label pod-canary/0", "api-canary: 1 of api:2, gated", SERVICE],
        "also if the Service comes later"
    );
    bench.pass(-5, None);
    bench.decide(0, Some(Evidence::Good));
    assert_eq!(bench.writes(), ["open pod-canary/0", "label pod-canary/0", OPEN, "api-canary: 1 of api:2, gated"]);
    bench.pass(0, None);
    bench.edit(&json!({"suspend": true}));
    assert_eq!(bench.writes(), ["close pod-canary/0", HOLD]);
}

#[test]
fn a_worker_loses_an_inherited_label_that_makes_a_service_send_it_requests() {
    let both = json!({"app": "shop", "team": "a"});
    for (target, own, policy_keys, left, is_degraded) in [
        (json!(80), json!({}), Some(vec![]), vec!["team"], false),
        (json!(80), json!({}), Some(vec!["app"]), vec!["app"], false),
        (json!(80), json!({"team": "a"}), Some(vec!["app"]), vec!["app", "team"], true),
        (json!(80), json!({}), None, vec!["app", "team"], true),
        (json!(9090), json!({}), Some(vec![]), vec!["app", "team"], false),
        (json!("http"), json!({}), Some(vec![]), vec!["app", "team"], false),
    ] {
        let mut bench = Bench::stable(&json!({"pod": {"labels": both}, "rollout": {"canary": null}}));
        bench.add_service(&json!({"selector": both, "ports": [{"port": 1, "targetPort": target}]}));
        bench.observed.neighbours.policy_keys = policy_keys.map(|keys| keys.into_iter().map(str::to_owned).collect());
        let worker = json!({"name": "mail", "labels": own, "replicas": 1, "ports": [{"containerPort": 9090}]});
        bench.edit(&json!({"workers": [worker]}));
        bench.pass(0, None);

        let template = bench.observed.history.head().unwrap().template_of(&Role::Worker("mail".into())).unwrap();
        let labels = template.metadata.unwrap().labels.unwrap();
        assert_eq!(["app", "team"].into_iter().filter(|key| labels.contains_key(*key)).collect::<Vec<_>>(), left);
        let status = bench.observed.report_at(1).status.unwrap();
        let degraded = status.condition(ConditionType::Degraded).unwrap();
        assert_eq!(degraded.message.starts_with(r#"Service "mine" sends requests to worker "mail""#), is_degraded);
    }
}

#[test]
fn a_restart_reaches_the_canary() {
    for (request, writes) in [
        ("now", &["api: 3 of api:1, restarted", "api-canary: 2 of api:2, restarted"][..]),
        ("now/canary", &["api-canary: 2 of api:2, restarted"]),
    ] {
        let mut bench = Bench::in_step(&json!({}));
        bench.observed.stack.annotations_mut().insert(keys::RESTART.to_owned(), request.to_owned());
        bench.decide(1, None);
        assert_eq!(bench.writes(), writes);
    }
}

#[test]
fn an_annotation_that_was_there_before_the_attempt_does_nothing_until_it_is_written_anew() {
    for key in [keys::PROMOTE, keys::ABORT] {
        let mut earlier = Bench::before_traffic(&json!({}));
        earlier.ask(key, None);
        let mut bench = Bench::stable(&json!({}));
        bench.observed.stack.metadata.annotations = earlier.observed.stack.metadata.annotations;
        bench.edit(&json!({"image": "api:2"}));
        bench.pass(0, None);
        assert_eq!(bench.pass(1, None), None, "{key}");
        bench.ask(key, None);
        assert!(bench.pass(2, None).is_some(), "{key}");
    }
}

#[test]
fn a_suspended_stack_acknowledges_only_an_abort_and_undoes_no_more_than_its_release() {
    let mut bench = Bench::in_step(&json!({}));
    bench.ask(keys::PROMOTE, None);
    bench.pass(1, None);
    bench.edit(&json!({"suspend": true, "ingress": {"hosts": ["a.example"]}}));
    bench.ask(keys::ABORT, None);
    bench.observed.stack.annotations_mut().extend([keys::RESTART, keys::RETRY].map(|key| (key.into(), "1".into())));
    let acknowledged = |bench: &Bench| {
        let status = bench.observed.report_at(2).status.unwrap();
        [status.observed_abort, status.observed_restart, status.observed_retry].map(|it| it.is_some())
    };
    assert_eq!(acknowledged(&bench), [false; 3]);

    bench.decide(2, None);
    assert_eq!(acknowledged(&bench), [true, false, false]);
    assert_eq!(bench.writes(), ["api: 3 of api:1", NO_CANARY, NO_SERVICE]);
}

#[test]
fn an_ownerless_canary_is_removed_and_a_draining_pod_is_not_waited_for() {
    let mut bench = Bench::in_step(&json!({}));
    bench.edit(&json!({"image": "api:3"}));
    for live in bench.observed.children.iter_mut().filter(|live| live.slot.role == Role::Canary) {
        (live.controller_uid, live.is_orphan) = (None, true);
    }
    bench.decide(1, None);
    assert_eq!(bench.writes(), [HOLD, NO_CANARY, NO_SERVICE]);

    bench.pass(1, None);
    let canary = Some(CanaryPod::default());
    bench.observed.canary_pods =
        vec![PodHealth { canary, is_over: true, stops_by: Some(at(600)), ..PodHealth::default() }];
    assert_eq!(bench.writes(), ["api-canary: 2 of api:3", SERVICE]);
}

#[test]
fn a_step_has_no_traffic_while_the_service_is_missing() {
    let mut bench = Bench::in_step(&json!({}));
    bench.observed.children.retain(|child| child.slot.kind != ChildKind::Service);
    assert!((1..200).all(|second| bench.decide(second, Some(Evidence::Good)).is_none()));
}

#[test]
fn taking_out_an_earlier_step_skips_no_approval() {
    let later = [json!({"percent": 20, "approve": true}), json!({"percent": 30})];
    let mut bench = Bench::in_step(&steps(&json!([{"percent": 10}, later[0], later[1]])));
    assert_eq!(bench.watch(5..100, Evidence::Good), Some(60));
    bench.edit(&steps(&json!(later)));
    assert_eq!(bench.watch(65..900, Evidence::Good), None);
    assert_eq!(ready(&bench).0, Reason::WaitingForApproval);
}

#[test]
fn main_pods_that_run_the_canarys_template_go_back_before_it_is_tried_again() {
    let mut bench = Bench::in_step(&json!({}));
    bench.ask(keys::PROMOTE, None);
    bench.are_pods_available = false;
    bench.pass(1, None);
    bench.edit(&json!({"workers": [{"name": "mail"}]}));
    bench.decide(2, None);
    assert_eq!(bench.writes(), ["api: 3 of api:1", NO_CANARY, NO_SERVICE]);
}

#[test]
fn the_last_fix_of_an_outage_stays_while_the_next_waits_for_approval() {
    let mut bench = Bench::stable(&steps(&json!([{"percent": 10, "approve": true}])));
    lose_main_pods(&mut bench);
    bench.edit(&json!({"image": "api:2"}));
    bench.decide(0, None);
    bench.ask(keys::PROMOTE, None);
    bench.are_pods_available = false;
    bench.pass(1, None);
    bench.edit(&json!({"image": "api:3"}));
    bench.decide(2, None);
    assert_eq!((ready(&bench).0, bench.writes()), (Reason::WaitingForApproval, vec![]));
}
