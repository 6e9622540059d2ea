//! `rollout.followSecrets`.

use appstack::keys;
use k8s_openapi::api::core::v1::{ConfigMap, Event, Secret};

use super::*;

const PASSWORD: &str = "correct-horse";
const PASSWORD_IN_BASE64: &str = "Y29ycmVjdC1ob3Jz";

/// The main pods use the Secret, and the worker does not.
fn following() -> Value {
    let password = json!({"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}});
    let mail = json!({"name": "mail", "env": [{"name": "PASSWORD", "value": "none"}], "args": ["mail"]});
    with(web(), &json!({"env": [password], "workers": [mail], "rollout": {"followSecrets": ["db"]}}))
}

fn set_password(sandbox: &Sandbox, password: &str) {
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": password}});
    sandbox.put(&secret);
}

fn follower(sandbox: &Sandbox, name: &str) -> Operator {
    replica_as("follower", sandbox, name, &["--follow-secrets"])
}

fn followed(spec: Value) -> (Sandbox, Operator) {
    let sandbox = Sandbox::without_operator();
    sandbox.kubectl(&["create", "role", "secrets", "--verb=get,list,watch", "--resource=secrets"]).ok();
    sandbox.kubectl(&["create", "rolebinding", "secrets", "--role=secrets", "--user=follower"]).ok();
    sandbox.kubectl(&["create", "rolebinding", "rest", "--clusterrole=appstack-operator", "--user=follower"]).ok();
    let operator = follower(&sandbox, "first");
    set_password(&sandbox, "first");
    sandbox.apply_stack("api", spec);
    sandbox.wait_ready("api");
    (sandbox, operator)
}

fn restarted_at(deployment: &Deployment) -> Value {
    json!(deployment.spec.template.metadata)["annotations"][keys::RESTARTED_AT].take()
}

fn wait_degraded(sandbox: &Sandbox, words: &str) -> AppStack {
    sandbox.wait_for("api", words, |it: &AppStack| {
        it.is(ConditionType::Degraded) && message(it, ConditionType::Degraded).contains(words)
    })
}

#[test]
fn only_new_contents_restart_and_only_the_pods_that_use_them_and_no_value_is_kept() {
    let (sandbox, operator) = followed(with(following(), &json!({"rollout": {"followSecrets": null}})));
    let before = pods(&sandbox);
    sandbox.apply_stack("api", following());
    sandbox.kubectl(&["label", "secret/db", "team=shop"]).ok();
    sandbox.settle();
    operator.stop().unwrap();
    let operator = follower(&sandbox, "second");
    sandbox.settle();
    assert_eq!(pods(&sandbox), before);

    set_password(&sandbox, PASSWORD);
    sandbox.wait_for("api", "be restarted", |it: &Deployment| restarted_at(it).is_string());
    sandbox.settle();
    assert!(restarted_at(&sandbox.get("api-mail").unwrap()).is_null());
    let history = history(&sandbox);
    let log = &history.head().unwrap().record.past.restarts.log;
    assert_eq!((history.revisions().len(), log.len(), &*log[0].secrets), (1, 1, &["db".to_owned()][..]));

    let stored = json!([
        sandbox.list::<AppStack>(),
        sandbox.list::<ControllerRevision>(),
        sandbox.list::<Deployment>(),
        sandbox.list::<ConfigMap>(),
        sandbox.list::<Event>(),
        operator.log(),
    ]);
    assert!(![PASSWORD, PASSWORD_IN_BASE64].iter().any(|value| stored.to_string().contains(value)));
}

#[test]
fn a_change_that_the_operator_was_down_for_counts_and_the_digest_of_a_value_differs_by_secret() {
    let [(sandbox, operator), (other, _other)] = [(); 2].map(|()| followed(following()));
    let digest = |sandbox| history(sandbox).head().unwrap().record.past.restarts.secrets["db"];
    assert_ne!(digest(&sandbox), digest(&other), "whoever reads it could test a guess");

    operator.stop().unwrap();
    set_password(&sandbox, PASSWORD);
    let _operator = follower(&sandbox, "second");
    sandbox.wait_for("api", "be restarted", |it: &Deployment| restarted_at(it).is_string());
}

#[test]
fn pods_that_fail_after_a_change_and_a_secret_that_is_gone_are_reported_by_its_name() {
    let (sandbox, _operator) = followed(following());
    set_password(&sandbox, PASSWORD);
    sandbox.wait_for("api", "be restarted", |it: &Deployment| restarted_at(it).is_string());
    let is_new = |pod: &Pod| json!(pod.metadata.annotations)[keys::RESTARTED_AT].is_string();
    let pod = eventually("a new pod", || {
        sandbox.list().into_iter().find(|pod| is_new(pod) && json!(pod.status)["phase"] == "Running")
    });
    let (name, mut status) = (pod.metadata.name.unwrap(), json!(pod.status));
    status["conditions"] = json!([{"type": "Ready", "status": "False"}]);
    let container = &mut status["containerStatuses"][0];
    json_patch::merge(container, &json!({"ready": false, "state": {"running": null, "terminated": {"exitCode": 1}}}));
    sandbox.set_pod_status(&name, status);
    wait_degraded(&sandbox, r#"because Secret "db" changed"#);

    sandbox.delete::<Pod>(&name);
    sandbox.delete::<Secret>("db");
    let stack = wait_degraded(&sandbox, r#"Secret "db" does not exist"#);
    assert_eq!(stack.current_condition(ConditionType::Degraded).unwrap().reason, "SecretMissing");
}

#[test]
fn by_default_the_operator_reads_no_secret_and_says_so() {
    let sandbox = running(following());
    set_password(&sandbox, PASSWORD);
    wait_degraded(&sandbox, "secrets.follow");
    sandbox.settle();
    let requests = sandbox.operator_requests();
    assert!(!requests.is_empty() && requests.iter().all(|request| request.resource != "secrets"));
}

#[test]
fn a_secret_that_appears_restarts_the_pods_that_could_start_without_it() {
    let late = |optional| json!([{"secretRef": {"name": "late", "optional": optional}}]);
    let mail = json!({"name": "mail", "args": ["mail"], "envFrom": late(false)});
    let edit = json!({"envFrom": late(true), "workers": [mail], "rollout": {"followSecrets": ["late"]}});
    let (sandbox, _operator) = followed(with(web(), &edit));
    sandbox.kubectl(&["create", "secret", "generic", "late", "--from-literal=KEY=1"]).ok();
    sandbox.wait_for("api", "be restarted", |it: &Deployment| restarted_at(it).is_string());
    sandbox.settle();
    assert!(restarted_at(&sandbox.get("api-mail").unwrap()).is_null());
}
