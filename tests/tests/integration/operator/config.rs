//! ConfigMaps roll out and back with the code, through immutable snapshots.

use appstack::{release::Trigger, status::Reason};
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;

use super::*;

fn configured(edit: &Value) -> Value {
    with(with(web(), &json!({"envFrom": [{"configMapRef": {"name": "settings"}}]})), edit)
}

fn settings(level: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": {"LEVEL": level}})
}

fn running_with_settings(edit: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.apply(&settings("info").to_string());
    sandbox.apply_stack("api", configured(edit));
    sandbox.wait_ready("api");
    sandbox
}

/// The ConfigMap that new pods read.
fn in_use(sandbox: &Sandbox) -> Option<ConfigMap> {
    let deployment = sandbox.get("api").unwrap();
    sandbox.get(&main_container(&deployment).env_from.as_ref().unwrap()[0].config_map_ref.as_ref().unwrap().name)
}

fn level(sandbox: &Sandbox) -> String {
    in_use(sandbox).unwrap().data.unwrap()["LEVEL"].clone()
}

fn wait_serving(sandbox: &Sandbox, number: i64) {
    sandbox.wait_for("api", &format!("serve revision {number}"), |stack: &AppStack| {
        stack.is(ConditionType::Ready) && json!(stack.status)["revision"]["number"] == number
    });
}

#[test]
fn an_edit_is_a_release_and_the_old_snapshot_goes_with_its_revision() {
    let sandbox = running_with_settings(&json!({"rollout": {"revisionHistoryLimit": 0, "stabilizationSeconds": 0}}));
    let first = in_use(&sandbox).unwrap();
    assert_eq!((first.immutable, first.owner_references().len()), (Some(true), 1));

    sandbox.patch::<ConfigMap>("settings", "flux", settings("debug"));
    wait_serving(&sandbox, 2);
    let record = history(&sandbox).head().unwrap().record.clone();
    assert_eq!(
        (&*level(&sandbox), record.origin.trigger, record.origin.changed_by.as_deref()),
        ("debug", Trigger::Config, Some("flux"))
    );
    assert_eq!(sandbox.get::<ConfigMap>(&first.name_any()).unwrap().data, first.data, "a rollback could need it");

    wait_stable(&sandbox);
    sandbox.patch::<ConfigMap>("settings", "flux", settings("trace"));
    sandbox.wait_until_gone::<ConfigMap>(&first.name_any());
}

#[test]
fn one_apply_of_a_config_map_and_its_stack_is_one_release_and_rolls_back_as_one() {
    let sandbox = running_with_settings(&json!({}));
    let stack = json!({
        "apiVersion": "apps.htunn.io/v1alpha1",
        "kind": "AppStack",
        "metadata": {"name": "api"},
        "spec": configured(&json!({"image": "api:crash"})),
    });
    sandbox.apply(&format!("{}\n{stack}", settings("debug")));
    sandbox.wait_reason("api", Reason::RolledBack);
    assert_eq!((history(&sandbox).revisions().len(), &*level(&sandbox)), (2, "info"));
}

#[test]
fn a_change_of_metadata_or_of_a_live_config_map_is_no_release() {
    let sandbox = running_with_settings(&json!({}));
    sandbox.apply_stack("live", configured(&json!({"rollout": {"liveConfigMaps": ["settings"]}})));
    sandbox.wait_ready("live");
    assert_eq!(json!(main_container(&sandbox.get("live").unwrap()).env_from)[0]["configMapRef"]["name"], "settings");

    let stacks = sandbox.record::<AppStack>();
    sandbox.patch::<ConfigMap>("settings", "flux", json!({"metadata": {"labels": {"synced": "again"}}}));
    sandbox.settle();
    assert!(stacks.versions().iter().all(|stack| stack.is(ConditionType::Ready)));

    sandbox.patch::<ConfigMap>("settings", "flux", settings("debug"));
    wait_serving(&sandbox, 2);
    assert!(
        stacks.versions().iter().filter(|stack| stack.name_any() == "live").all(|stack| stack.is(ConditionType::Ready))
    );
}

#[test]
fn a_missing_config_map_holds_the_release_but_not_scaling() {
    let sandbox = running(web());
    sandbox.apply_stack("api", configured(&json!({"replicas": 3})));
    let stack = sandbox.wait_reason("api", Reason::WaitingForConfig);
    assert!(message(&stack, ConditionType::Progressing).contains(r#"ConfigMap "settings""#));
    let deployment = sandbox.get::<Deployment>("api").unwrap();
    assert_eq!((deployment.spec.replicas, &main_container(&deployment).env_from), (Some(3), &None));

    sandbox.apply(&settings("info").to_string());
    wait_serving(&sandbox, 2);
}

#[test]
fn an_optional_config_map_is_not_waited_for_and_its_arrival_is_a_release() {
    let sandbox = running(configured(&json!({"envFrom": [{"configMapRef": {"name": "settings", "optional": true}}]})));
    assert_eq!(in_use(&sandbox), None);
    sandbox.apply(&settings("info").to_string());
    wait_serving(&sandbox, 2);
    assert_eq!(level(&sandbox), "info");
}

#[test]
fn a_deleted_snapshot_comes_back_and_orphaned_ones_are_taken_back() {
    let sandbox = running_with_settings(&json!({}));
    let (snapshot, serving) = (in_use(&sandbox).unwrap().name_any(), pods(&sandbox));
    sandbox.delete::<ConfigMap>(&snapshot);
    sandbox.wait_for::<ConfigMap>(&snapshot, "be back", |_| true);

    sandbox.kubectl(&["delete", "appstack/api", "--cascade=orphan", "--timeout=90s"]).ok();
    sandbox.apply_stack("api", configured(&json!({})));
    wait_serving(&sandbox, 1);
    sandbox.wait_for(&snapshot, "be owned", |snapshot: &ConfigMap| !snapshot.owner_references().is_empty());
    assert_eq!(pods(&sandbox), serving);
}

#[test]
fn a_change_to_a_key_that_no_pod_reads_is_no_release() {
    let variable = json!({"name": "LEVEL", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "LEVEL"}}});
    let edit = json!({"envFrom": null, "env": [variable]});
    let sandbox = running_with_settings(&edit);
    let set = |data: Value| drop(sandbox.patch::<ConfigMap>("settings", "flux", json!({"data": data})));
    let (serving, stacks) = (pods(&sandbox), sandbox.record::<AppStack>());

    set(json!({"OTHER": "1"}));
    sandbox.kubectl(&["appstack", "wait", "api"]).ok();
    sandbox.kill_operator();
    set(json!({"OTHER": "2"}));
    sandbox.start_operator();
    sandbox.kubectl(&["appstack", "wait", "api"]).ok();
    assert!(stacks.versions().iter().all(|stack| stack.is(ConditionType::Ready)));
    let manifest = sandbox.kubectl(&["get", "appstack/api", "-o=json"]).ok().stdout;
    sandbox.kubectl_with_input(&["appstack", "diff", "-f", "-"], &manifest).ok();

    sandbox.apply_stack("api", with(configured(&edit), &json!({"image": "api:crash"})));
    sandbox.wait_reason("api", Reason::RolledBack);
    sandbox.kubectl(&["appstack", "undo", "api", "--wait"]).ok();
    eventually("only the first pods to be left", || (pods(&sandbox) == serving).then_some(()));

    set(json!({"LEVEL": "debug"}));
    wait_serving(&sandbox, 3);
}

#[test]
fn a_deleted_snapshot_that_cannot_be_made_again_is_reported() {
    let sandbox = running_with_settings(&json!({}));
    let snapshot = in_use(&sandbox).unwrap().name_any();
    sandbox.apply_stack("api", configured(&json!({"image": "api:crash"})));
    sandbox.wait_reason("api", Reason::RolledBack);
    sandbox.patch::<ConfigMap>("settings", "flux", json!({"data": {"LEVEL": "other"}}));
    sandbox.wait_for("api", "fail again", |it: &AppStack| json!(it.status)["lastFailure"]["revision"] == 3);

    sandbox.delete::<ConfigMap>(&snapshot);

    sandbox.wait_for("api", "name the snapshot", |stack: &AppStack| {
        let degraded = stack.current_condition(ConditionType::Degraded);
        degraded.is_some_and(|it| it.reason == "SnapshotMissing" && it.message.contains(&snapshot))
    });
}

#[test]
fn after_eject_the_deployment_is_named_first_and_its_snapshot_is_taken_back_only_with_it() {
    let sandbox = running_with_settings(&json!({}));
    let snapshot = in_use(&sandbox).unwrap().name_any();
    sandbox.kubectl(&["appstack", "eject", "api", "--yes"]).ok();

    sandbox.apply_stack("api", configured(&json!({})));
    let conflict = sandbox.wait_reason("api", Reason::NameConflict);
    assert!(message(&conflict, ConditionType::Ready).starts_with(r#"Deployment "api" exists"#), "{conflict:#?}");
    assert_eq!(sandbox.get::<ConfigMap>(&snapshot).unwrap().owner_references(), []);

    sandbox.kubectl(&["annotate", "deployment/api", "service/api", "apps.htunn.io/adopt=api"]).ok();
    sandbox.wait_ready("api");
    sandbox.wait_for(&snapshot, "be owned", |snapshot: &ConfigMap| !snapshot.owner_references().is_empty());
}

/// The echoes of its patches call for no further pass.
#[test]
fn more_snapshots_than_one_pass_tidies_all_follow_common_labels() {
    let sandbox = Sandbox::new();
    let names: Vec<_> = (0..40).map(|number| format!("part-{number}")).collect();
    let parts = names.iter().map(|name| with(settings("info"), &json!({"metadata": {"name": name}})));
    sandbox.apply(&json!({"apiVersion": "v1", "kind": "List", "items": parts.collect::<Value>()}).to_string());
    let sources: Value = names.iter().map(|name| json!({"configMapRef": {"name": name}})).collect();
    let spec = |labels: Value| with(web(), &json!({"envFrom": sources, "commonLabels": labels}));
    sandbox.apply_stack("api", spec(Value::Null));
    sandbox.wait_ready("api");

    sandbox.apply_stack("api", spec(json!({"team": "shop"})));
    let labelled = || sandbox.list::<ConfigMap>().iter().filter(|it| it.labels().contains_key("team")).count();
    eventually("every snapshot has the label", || (labelled() == names.len()).then_some(()));
}
