//! The shipped roles, and Kubernetes' own `view`, each with the commands that it is for.

use appstack_tests::eventually;

use super::*;

/// The flag that impersonates a user who has this role in the sandbox, and no other.
pub fn holder_of(sandbox: &Sandbox, role: &str) -> String {
    sandbox.kubectl(&["create", "rolebinding", role, "--clusterrole", role, "--user", role]).ok();
    let user = format!("--as={role}");
    eventually("the role to be in effect", || {
        (sandbox.kubectl(&["auth", "can-i", "get", "appstacks", &user]).code == 0).then_some(())
    });
    user
}

fn runs_a_release_from_end_to_end_and_can_write_no_child(role: &str) -> (Sandbox, String) {
    let canary = json!({"steps": [{"percent": 10, "seconds": 0, "approve": true}]});
    let sandbox =
        running(json!({"image": "web:1", "port": 8080, "rollout": {"canary": canary, "stabilizationSeconds": 0}}));
    let user = holder_of(&sandbox, role);
    for command in [
        "set api --image web:2",
        "wait api --approval",
        "promote api --wait",
        "wait api --stable --retry-failed",
        "restart api --wait",
        "abort api --wait",
        "undo api --wait",
        "history api",
        "status api",
        "events api",
        "suspend api",
        "resume api",
    ] {
        let run = plugin(&sandbox, &format!("{command} {user}")).ok();
        assert!(!(run.stdout + &run.stderr).contains("cannot"), "{command} lacks a right");
    }
    for resource in ["deployments", "services", "configmaps", "jobs", "cronjobs", "pods", "controllerrevisions"] {
        for verb in ["create", "update", "patch", "delete"] {
            assert_eq!(
                sandbox.kubectl(&["auth", "can-i", verb, resource, &user]).stdout.trim(),
                "no",
                "{verb} {resource}"
            );
        }
    }
    (sandbox, user)
}

#[test]
fn a_pipeline_also_applies_and_previews() {
    let (sandbox, user) = runs_a_release_from_end_to_end_and_can_write_no_child("appstack-pipeline");
    let next = manifest(&with_image("web:3")).to_string();
    let preview = piped(&sandbox, &format!("diff -f - {user}"), &next).stdout;
    assert!(line_with(&preview, &["restarts pods"]) < line_with(&preview, &["not checked", "manual edits"]));
    assert!(!preview.contains("admits"), "{preview}");
    sandbox.kubectl_with_input(&["apply", "-f", "-", &user], &next).ok();
    plugin(&sandbox, &format!("create other --image web:1 --port 8080 --wait {user}")).ok();
}

#[test]
fn on_call_creates_no_stack_and_a_refusal_names_every_right_that_is_missing() {
    let (sandbox, user) = runs_a_release_from_end_to_end_and_can_write_no_child("appstack-on-call");
    line_with(
        &plugin(&sandbox, &format!("create other --image web:1 {user}")).stderr,
        &["you lack", "create appstacks"],
    );
    assert_error(
        &plugin(&sandbox, "undo api --as=nobody"),
        &["get appstacks", "patch appstacks", "list controllerrevisions", "get configmaps"],
    );
}

#[test]
fn a_viewer_gets_the_same_verdicts_from_diff_and_is_told_what_was_not_checked() {
    let sandbox = Sandbox::new();
    let (viewer, spec) = (
        holder_of(&sandbox, "view"),
        json!({"image": "web:1", "port": 8080, "replicas": 2, "workers": [{"name": "mail", "args": ["mail"]}]}),
    );
    let previews = |edit: Value, verdict: &str| {
        let mut next = spec.clone();
        json_patch::merge(&mut next, &edit);
        let [own, theirs] =
            ["", &viewer].map(|user| piped(&sandbox, &format!("diff -f - {user}"), &manifest(&next).to_string()));
        assert_eq!(own.code, theirs.code, "{theirs:#?}");
        line_with(&own.stdout, &[verdict]);
        assert!(line_with(&theirs.stdout, &[verdict]) < line_with(&theirs.stdout, &["not checked", "admits"]));
        assert!(!own.stdout.contains("not checked"));
    };
    previews(json!({}), "creates the pods");
    sandbox.apply(&manifest(&spec).to_string());
    sandbox.wait_ready("api");
    previews(json!({}), ": nothing changes");
    previews(json!({"replicas": 3}), "scales only");
    previews(json!({"image": "web:2"}), "restarts pods");
    previews(json!({"workers": null}), "removed");
}
