//! With `approve: true`, no release reaches users unapproved.

use k8s_openapi::api::apps::v1::ControllerRevision;

use super::*;

fn gated(edit: &Value) -> Value {
    let mail = json!({"workers": [{"name": "mail", "image": "mail:1"}], "rollout": {"minReadySeconds": 0}});
    with(with(tried("1", &in_traffic()), &mail), edit)
}

/// Applies `edit` to a stable stack, after `prepare`, and returns the message of the wait.
fn waits_for_one_promote(before: &Value, prepare: fn(&Sandbox), edit: &Value) -> String {
    let sandbox = running(gated(before));
    wait_stable(&sandbox);
    prepare(&sandbox);
    let templates = || ["api", "api-mail"].map(|name| sandbox.get::<Deployment>(name).unwrap().spec.template);
    let earlier = templates();

    sandbox.apply_stack("api", with(gated(before), edit));

    let waiting = sandbox.wait_for("api", "wait, or go on", |stack: &AppStack| {
        let ready = stack.current_condition(ConditionType::Ready);
        ready.is_some_and(|it| it.status == "True" || it.reason == Reason::WaitingForApproval.as_str())
    });
    sandbox.settle();
    assert!(templates() == earlier, "it went out unapproved");
    plugin(&sandbox, "promote api --wait");
    assert!(templates() != earlier);
    message(&waiting, ConditionType::Ready).to_owned() + &plugin(&sandbox, "history api")
}

#[test]
fn a_change_of_an_unnamed_port_or_of_a_selected_label_waits() {
    let port = |number| json!({"port": null, "ports": [{"containerPort": number}]});
    let label = |version| json!({"pod": {"labels": {"v": version}}, "service": {"selector": {"v": version}}});
    for [before, edit] in [[port(80), port(90)], [label("1"), label("2")]] {
        let said = waits_for_one_promote(&before, |_| {}, &edit);
        assert!(said.contains("its canary had no traffic"), "{said}");
    }
}

#[test]
fn a_release_at_0_replicas_waits() {
    let said = waits_for_one_promote(&json!({}), |_| {}, &json!({"image": "api:2", "replicas": 0}));
    assert!(said.contains("has no canary, because the stack had no replicas"), "{said}");
}

#[test]
fn a_release_while_the_only_pod_is_not_ready_waits() {
    let unready = |sandbox: &Sandbox| {
        let pod = main_pods(sandbox).into_iter().find(|name| !name.starts_with("api-mail")).unwrap();
        sandbox.set_pod_status(&pod, json!({"conditions": [{"type": "Ready", "status": "False"}]}));
        sandbox.wait_for("api", "be down", |stack: &AppStack| stack.status.as_ref().unwrap().ready_replicas == 0);
    };
    let said = waits_for_one_promote(&json!({"replicas": 1}), unready, &json!({"image": "api:2"}));
    assert!(said.contains("no serving pod was ready") && said.contains("approved by hand"), "{said}");
}

#[test]
fn a_change_of_only_a_worker_waits() {
    let said = waits_for_one_promote(&json!({}), |_| {}, &json!({"workers": [{"name": "mail", "image": "mail:2"}]}));
    assert!(said.contains("it left the main pods alone"), "{said}");
}

#[test]
fn a_release_after_the_serving_revision_was_deleted_waits() {
    let sandbox = stable(tried("1", &in_traffic()));
    sandbox.apply_stack("api", tried("2", &in_traffic()));
    wait_step(&sandbox, 2, 1);
    let serving = sandbox.list::<ControllerRevision>().into_iter().find(|it| it.revision == Some(1)).unwrap();
    sandbox.delete::<ControllerRevision>(&serving.name_any());
    sandbox.wait_reason("api", Reason::HistoryUnreadable);

    sandbox.apply_stack("api", tried("3", &in_traffic()));

    sandbox.wait_reason("api", Reason::WaitingForApproval);
    wait_for_users(&sandbox, "api", 3, 0);
    assert_eq!(image_of(&sandbox, "api"), "api:1");
    plugin(&sandbox, "promote api --wait");
    assert_eq!(image_of(&sandbox, "api"), "api:3");
}
