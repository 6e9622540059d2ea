//! With `approve: true`, no release reaches users unapproved. The operator's own tables have the other causes.

use k8s_openapi::api::apps::v1::ControllerRevision;

use super::*;

#[test]
fn a_release_whose_canary_can_get_no_traffic_waits_and_so_does_one_in_an_outage() {
    let spec = |tag, port| {
        with(tried(tag, &in_traffic()), &json!({"replicas": 1, "port": null, "ports": [{"containerPort": port}]}))
    };
    let sandbox = stable(spec("1", 80));
    let release = |tag, earlier: &str| {
        sandbox.apply_stack("api", spec(tag, 90));
        sandbox.wait_reason("api", Reason::WaitingForApproval);
        sandbox.settle();
        assert_eq!(image_of(&sandbox, "api"), earlier);
        plugin(&sandbox, "promote api --wait");
        assert_eq!(image_of(&sandbox, "api"), format!("api:{tag}"));
    };
    release("2", "api:1");

    sandbox.wait_until_gone::<Deployment>(CANARY);
    sandbox.set_pod_status(&main_pods(&sandbox)[0], json!({"conditions": [{"type": "Ready", "status": "False"}]}));
    sandbox.wait_for("api", "be down", |stack: &AppStack| stack.status.as_ref().unwrap().ready_replicas == 0);
    release("3", "api:2");

    let history = plugin(&sandbox, "history api");
    for words in ["its canary had no traffic", "no serving pod was ready", "approved by hand"] {
        assert!(history.contains(words), "{history}");
    }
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
