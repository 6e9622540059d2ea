//! What an operator stored opens whole: after a restore from backup, and in every later version.

use std::fs;

use appstack::AppStack;
use appstack::status::{ConditionType, Reason};
use appstack_tests::chaos::backup;
use appstack_tests::{Sandbox, paths};
use k8s_openapi::api::apps::v1::{ControllerRevision, Deployment};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use serde_json::{Value, json};

fn of_kind<'a>(objects: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    objects.iter().filter(move |object| object["kind"] == kind)
}

/// Each stack has the verdict and the revision that it had, with the same pods, and no step has run again.
fn assert_taken_back(sandbox: &Sandbox, objects: &[Value]) {
    for stored in of_kind(objects, "AppStack") {
        let (name, stored) = (stored["metadata"]["name"].as_str().unwrap(), appstack::decode(stored).unwrap());
        let reason = Reason::parse(&stored.condition(ConditionType::Ready).unwrap().reason).unwrap();
        let [was, is] = [stored, sandbox.wait_reason(name, reason)].map(|stack| stack.status.unwrap());
        assert_eq!(
            (is.revision.unwrap().number, is.last_failure),
            (was.revision.unwrap().number, was.last_failure),
            "{name}"
        );
    }
    sandbox.settle();
    for stored in of_kind(objects, "Deployment") {
        let live = sandbox.get::<Deployment>(stored["metadata"]["name"].as_str().unwrap()).unwrap();
        assert_eq!(
            (&json!(live.spec), live.owner_references().len()),
            (&json!(serde_json::from_value::<Deployment>(stored.clone()).unwrap().spec), 1)
        );
        assert_eq!(live.annotations()["deployment.kubernetes.io/revision"], "1", "it has had a second ReplicaSet");
    }
    let revisions = sandbox.list::<ControllerRevision>();
    let data = |revision: &Value| (revision["revision"].clone(), revision["data"].clone());
    assert_eq!(
        revisions.iter().map(|live| data(&json!(live))).collect::<Vec<_>>(),
        of_kind(objects, "ControllerRevision").map(data).collect::<Vec<_>>()
    );
    assert!(revisions.iter().all(|revision| revision.owner_references().len() == 1));
    assert_eq!(sandbox.list::<ConfigMap>().len(), of_kind(objects, "ConfigMap").count() + 1, "and kube-root-ca.crt");
    assert_eq!(
        sandbox.operator_writes().iter().filter(|write| write.resource == "jobs").count() + sandbox.list::<Job>().len(),
        0
    );
}

#[test]
fn a_restore_with_the_stacks_last_restarts_nothing() {
    let objects = {
        let original = Sandbox::new();
        backup::populate(&original);
        backup::take(&original)
    };
    let (stacks, others): (Vec<_>, Vec<_>) = objects.iter().partition(|object| object["kind"] == "AppStack");
    let sandbox = Sandbox::new();

    backup::restore(&sandbox, others);
    backup::restore(&sandbox, stacks);

    assert_taken_back(&sandbox, &objects);
}

/// Each version's fixture is also a restore with the operator stopped, and the stacks first.
#[test]
fn what_each_version_stored_is_left_alone() {
    let versions: Vec<_> = fs::read_dir(paths::repository_file("tests/fixtures/stored"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(versions.iter().any(|version| version.ends_with(env!("CARGO_PKG_VERSION"))), "run: make fixtures");
    for version in versions {
        let objects: Vec<Value> = fs::read_to_string(version.join("objects.jsonl"))
            .unwrap()
            .lines()
            .map(|line| line.parse().unwrap())
            .collect();
        let sandbox = Sandbox::without_operator();

        backup::restore(&sandbox, objects.iter().rev());
        sandbox.start_operator();

        assert_taken_back(&sandbox, &objects);
        let stacks = sandbox.list::<AppStack>();
        assert!(stacks.iter().all(|stack| stack.metadata.generation == Some(1)));
    }
}

#[test]
fn the_crd_takes_whatever_an_earlier_one_took() {
    let current = appstack::schema::crd();
    for version in fs::read_dir(paths::repository_file("tests/fixtures/stored")).unwrap() {
        let earlier = fs::read_to_string(version.unwrap().path().join("crd.json")).unwrap().parse().unwrap();
        assert_eq!(appstack_tests::crd::breaking_changes(&earlier, &current), [""; 0]);
    }
}
