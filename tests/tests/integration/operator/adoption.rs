//! A Deployment that is taken over keeps its pods, and its template is the first revision.

use appstack::status::Reason;
use appstack_tests::Recording;
use k8s_openapi::api::apps::v1::ReplicaSet;
use kube::ResourceExt;

use super::*;

/// A running Deployment `api`, as the first of two commits leaves it.
fn offered(image: &str) -> (Sandbox, Recording<ReplicaSet>) {
    let sandbox = Sandbox::new();
    let container = json!({
        "name": "api",
        "image": image,
        "securityContext": {},
        "envFrom": [{"configMapRef": {"name": "settings"}}],
    });
    let deployment = json!({
        "apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "api", "labels": {"team": "old"}, "annotations": {"apps.htunn.io/adopt": "api"}},
        "spec": {
            "replicas": 2, "selector": {"matchLabels": {"app": "api"}},
            "template": {"metadata": {"labels": {"app": "api"}}, "spec": {"containers": [container]}},
        },
    });
    sandbox.apply(&format!(
        "{}{deployment}",
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}})
    ));
    sandbox.wait_for("api", "have its pods", |deployment: &Deployment| {
        deployment.status.as_ref().is_some_and(|status| {
            status.replicas == Some(2) && (image != "api:1" || status.available_replicas == Some(2))
        })
    });
    let sets = sandbox.record();
    (sandbox, sets)
}

fn same(image: &str) -> Value {
    json!({
        "image": image,
        "replicas": 2,
        "envFrom": [{"configMapRef": {"name": "settings"}}],
        "rollout": {"minReadySeconds": 0},
        "selector": {"matchLabels": {"app": "api"}},
        "pod": {"labels": {"app": "api"}},
        "deployment": {"labels": {"team": "old"}},
    })
}

fn count(sets: &Recording<ReplicaSet>) -> usize {
    sets.versions().iter().map(ResourceExt::name_any).collect::<std::collections::HashSet<_>>().len()
}

#[test]
fn a_spec_that_says_the_same_restarts_nothing_however_it_is_then_edited_or_reread() {
    let (sandbox, sets) = offered("api:1");
    sandbox.apply_stack("api", same("api:1"));
    assert_eq!(sandbox.wait_ready("api").status.unwrap().revision.unwrap().number, 1);

    sandbox
        .apply_stack("api", with(same("api:1"), &json!({"containerName": "api", "deployment": null, "replicas": 3})));
    sandbox.wait_ready("api");
    sandbox.settle();
    sandbox.stop_operator();
    let (stacks, writes) = (sandbox.record::<AppStack>(), sandbox.operator_writes().len());
    sandbox.start_operator();
    sandbox.settle();

    assert_eq!((count(&sets), stacks.versions().len(), sandbox.operator_writes().len()), (1, 1, writes));
    assert!(
        !sandbox.get::<Deployment>("api").unwrap().labels().contains_key("team"),
        "the earlier manager's label stays"
    );
}

#[test]
fn a_spec_that_differs_is_a_release_that_rolls_back_to_the_very_same_pods() {
    let (sandbox, sets) = offered("api:1");
    let before = pods(&sandbox);

    sandbox.apply_stack("api", same("api:manual"));
    eventually("the release to begin", || (count(&sets) == 2).then_some(()));
    sandbox.kubectl(&["rollout", "restart", "deployment/api"]).ok();
    sandbox.apply_stack("api", same("api:crash"));

    let stack = sandbox.wait_reason("api", Reason::RolledBack);
    assert!(message(&stack, ConditionType::Stalled).starts_with("rolled back to revision 1 (api:1)"));
    eventually("only the adopted pods to be left", || (pods(&sandbox) == before).then_some(()));
    sandbox.kubectl(&["appstack", "undo", "api", "--wait"]).ok();
    assert_eq!(pods(&sandbox), before);
}

#[test]
fn the_pods_of_an_adopted_revision_are_diagnosed_though_they_lack_our_labels() {
    let (sandbox, _) = offered("api:crash");

    sandbox.apply_stack("api", same("api:crash"));

    sandbox.wait_for("api", "name the crash", |stack: &AppStack| {
        stack.condition(ConditionType::Degraded).is_some_and(|degraded| degraded.reason == "ContainerCrashed")
    });
}

#[test]
fn a_mark_that_comes_after_the_stack_restarts_nothing_either() {
    let (sandbox, sets) = offered("api:1");
    sandbox.kubectl(&["annotate", "deployment/api", "apps.htunn.io/adopt-"]).ok();
    sandbox.apply_stack("api", same("api:1"));
    sandbox.wait_reason("api", Reason::NameConflict);

    sandbox.kubectl(&["annotate", "deployment/api", "apps.htunn.io/adopt=api"]).ok();

    sandbox.wait_ready("api");
    assert_eq!(count(&sets), 1);
}
