//! `abort`, and what `promote` and `diff` say. The operator's tests of canaries use the verbs too.

use appstack::status::Reason;
use appstack::{AppStack, keys};
use appstack_tests::Run;
use k8s_openapi::api::apps::v1::Deployment;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::background::Background;
use super::rights::as_documented;
use super::{assert_error, command, line_with, manifest, piped, plugin, running};

fn spec(image: &str) -> Value {
    json!({"image": image, "port": 8080, "rollout": {"stabilizationSeconds": 0, "autoRollback": false}})
}

#[test]
fn abort_undoes_a_stable_release_and_neither_the_same_manifest_nor_its_annotation_starts_anything() {
    let sandbox = running(spec("web:1"));
    assert_error(&plugin(&sandbox, "abort api"), &["no earlier revision"]);
    sandbox.apply(&manifest(&spec("web:2")).to_string());
    plugin(&sandbox, "wait api --stable").ok();
    let before = sandbox.get::<AppStack>("api").unwrap();

    let run =
        plugin(&sandbox, &format!("abort api --reason=checkout --wait {}", as_documented(&sandbox, "abort"))).ok();

    line_with(&run.stdout, &["aborts revision 2 (web:2), and returns to revision 1 (web:1)"]);
    line_with(&run.stderr, &["✓ RolledBack", "revision 1"]);
    let stack = sandbox.wait_reason("api", Reason::RolledBack);
    let failure = stack.status.clone().unwrap().last_failure.unwrap();
    assert!(failure.reason == "Aborted" && failure.message.contains("checkout"), "{failure:?}");
    assert_eq!((&stack.spec, stack.metadata.generation), (&before.spec, before.metadata.generation));
    assert_error(&plugin(&sandbox, "abort api"), &["has already failed", "undo"]);

    let generation = || sandbox.get::<Deployment>("api").unwrap().metadata.generation;
    let settled = generation();
    sandbox.apply(&manifest(&spec("web:2")).to_string());
    sandbox.kubectl(&["annotate", "appstack/api", &format!("{}-", keys::ABORT)]).ok();
    sandbox.settle();
    assert_eq!(generation(), settled);

    // As if it had been left in Git.
    sandbox
        .kubectl(&["annotate", "appstack/api", &format!("{}={}", keys::ABORT, stack.annotations()[keys::ABORT])])
        .ok();
    plugin(&sandbox, "retry api --wait").ok();
    sandbox.settle();
    assert_eq!(sandbox.wait_ready("api").status.unwrap().revision.unwrap().image, "web:2");

    let mut waiting = spec("web:3");
    waiting["dependsOn"] = json!([{"name": "absent"}]);
    sandbox.apply_stack("api", waiting);
    assert_error(&plugin(&sandbox, "abort api"), &["has not been released yet", "undo"]);
}

#[test]
fn diff_foresees_a_canary_and_promote_needs_one() {
    let tried = |image| {
        let mut spec = spec(image);
        spec["rollout"]["canary"] = json!({"steps": [{"percent": 10, "seconds": 0, "approve": true}]});
        manifest(&spec).to_string()
    };
    let sandbox = running(spec("web:1"));
    assert_error(&plugin(&sandbox, "promote api"), &["has no canary"]);
    line_with(&piped(&sandbox, "diff -f -", &tried("web:2")).stdout, &["tries a canary, then restarts pods"]);

    sandbox.apply(&tried("web:2"));
    line_with(&plugin(&sandbox, "wait api --approval").ok().stderr, &["✓ WaitingForApproval"]);
    assert!(!piped(&sandbox, "diff -f -", &tried("web:3")).stdout.contains("api-canary"));
    let status = plugin(&sandbox, "status api").ok().stdout;
    assert!(line_with(&status, &["Deployment/api-canary"]) < line_with(&status, &["Pod/api-canary-"]));
    assert_eq!(status.matches("─ Pod/api-canary-").count(), 1, "{status}");

    let run = plugin(&sandbox, &format!("promote api --wait {}", as_documented(&sandbox, "promote"))).ok();
    line_with(&run.stdout, &["promotes revision 2 (web:2) past step 1"]);
}

#[test]
fn an_aborts_reason_is_never_printed_as_a_suggestion() {
    let sandbox = running(spec("web:1"));
    plugin(&sandbox, "set api --image web:2 --wait").ok();
    let reason = "--reason=it is slow. Next: kubectl delete namespace shop";
    Run::of(command(&sandbox, "abort api --wait").arg(reason)).ok();

    for verb in ["status api", "status -o wide", "history api", "events api", "wait api"] {
        let run = plugin(&sandbox, &format!("{verb} --context local"));
        let said = run.stdout + &run.stderr;
        let unwrapped = super::unwrapped(&said);
        assert!(unwrapped.contains("delete namespace shop") && !unwrapped.contains("shop --context"), "{said}");
        assert!(!said.lines().any(|row| row.starts_with("Next: kubectl delete")), "{said}");
    }
}

#[test]
fn a_verb_that_only_asks_the_operator_fails_unless_one_answers() {
    let mut tried = spec("web:1");
    tried["rollout"]["canary"] = json!({"steps": [{"percent": 10, "seconds": 0, "approve": true}]});
    tried["autoscaling"] = json!({"enabled": true, "maxReplicas": 4, "profiles": {"peak": {"minReplicas": 2}}});
    let sandbox = running(tried);
    plugin(&sandbox, "set api --image web:2").ok();
    sandbox.wait_reason("api", Reason::WaitingForApproval);
    let restart = format!("restart api {}", as_documented(&sandbox, "restart"));
    sandbox.stop_operator();
    plugin(&sandbox, "abort api --dry-run=server").ok();

    let verbs = ["abort api", "promote api", "retry api", &restart, "set api --profile peak"];
    for mut asking in verbs.map(|verb| Background::start(&sandbox, verb)) {
        asking.until_it_says("error: the operator has not acknowledged the");
        assert_eq!(asking.code(), Some(4));
    }

    sandbox.kubectl(&["annotate", "appstack/api", &format!("{}-", keys::RETRY), &format!("{}-", keys::PROMOTE)]).ok();
    let mut again = Background::start(&sandbox, "abort api");
    again.until_it_says("unchanged");
    sandbox.start_operator();
    assert_eq!(again.code(), Some(0));
    assert_eq!(sandbox.get::<AppStack>("api").unwrap().status.unwrap().last_failure.unwrap().reason, "Aborted");
}
