//! A migration, a web stack and its worker release in order, however they are applied.

use appstack::status::Reason;
use k8s_openapi::api::batch::v1::Job;

use super::*;

fn web(version: u8) -> Value {
    let mut spec = configured();
    spec["image"] = demo(version)["image"].take();
    spec["preDeploy"] = json!([
        {"name": "migrate", "command": ["sh", "-c", r#"sleep 2; echo "migrating $PAGE"; [ "$PAGE" != refused ]"#]},
    ]);
    spec
}

fn worker(version: u8) -> Value {
    json!({
        "image": demo(version)["image"],
        "envFrom": configured()["envFrom"],
        "rollout": {"minReadySeconds": 1},
        "dependsOn": [{"name": "web", "sameImage": true}],
    })
}

/// Asserts that the migration ended before any web pod of this version began, and those were ready before the worker's.
fn assert_released_in_order(sandbox: &Sandbox, version: u8) {
    sandbox.wait_ready("worker");
    let pods: Vec<_> = sandbox.list::<Pod>().iter().map(|pod| json!(pod)).collect();
    let times = |container: &str, pointer: &str| {
        let is_wanted = |pod: &&Value| {
            pod["spec"]["containers"][0]["name"] == container
                && pod["spec"]["containers"][0]["image"] == demo(version)["image"]
        };
        pods.iter()
            .filter(is_wanted)
            .map(|pod| pod.pointer(pointer).unwrap().as_str().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let (created, state) = ("/metadata/creationTimestamp", "/status/containerStatuses/0/state");
    let stages = [
        times("migrate", &format!("{state}/terminated/finishedAt")).into_iter().max(),
        times("web", created).into_iter().min(),
        times("web", &format!("{state}/running/startedAt")).into_iter().max(),
        times("worker", created).into_iter().min(),
    ];
    assert!(stages.iter().all(Option::is_some) && stages.is_sorted(), "{stages:?}");
}

#[test]
fn migration_web_and_worker_go_in_order_whichever_is_applied_first() {
    let sandbox = Sandbox::new();
    sandbox.apply(&settings("first"));
    sandbox.apply_stack("web", web(1));
    sandbox.apply_stack("worker", worker(1));
    assert_released_in_order(&sandbox, 1);

    let traffic = sandbox.light_traffic("web");
    sandbox.apply_stack("worker", worker(2));
    sandbox.wait_reason("worker", Reason::WaitingForDependency);
    sandbox.apply_stack("web", web(2));
    assert_released_in_order(&sandbox, 2);
    traffic.stop().assert_none_failed();
}

#[test]
fn a_failing_migration_moves_nothing_even_when_the_apply_changed_the_config_map() {
    let sandbox = serving(web(1));
    sandbox.apply_stack("worker", worker(1));
    sandbox.wait_ready("worker");
    let running = || pods(&sandbox).into_iter().filter(|(name, _)| !name.contains("migrate")).collect::<Vec<_>>();
    let (before, traffic) = (running(), sandbox.light_traffic("web"));

    let stack = |name, spec| {
        json!({
            "apiVersion": "apps.htunn.io/v1alpha1",
            "kind": "AppStack",
            "metadata": {"name": name},
            "spec": spec,
        })
    };
    sandbox.apply(&format!("{}\n{}\n{}", settings("refused"), stack("web", web(2)), stack("worker", worker(2))));
    let failure = sandbox.wait_reason("web", Reason::PreDeployFailed).status.unwrap().last_failure.unwrap();
    assert!(failure.message.ends_with("exited with code 1"), "{failure:?}");
    sandbox.wait_for("worker", "name the blocker", |stack: &AppStack| {
        json!(stack.status).to_string().contains("is not Ready (PreDeployFailed)")
    });

    let job = sandbox
        .list::<Job>()
        .into_iter()
        .filter_map(|job| job.metadata.name)
        .find(|name| failure.message.contains(name))
        .unwrap();
    assert_eq!(sandbox.kubectl(&["logs", &format!("job/{job}")]).ok().stdout, "migrating refused\n");
    let tally = traffic.stop();
    tally.assert_none_failed();
    assert_eq!((running(), tally.bodies.into_keys().collect::<Vec<_>>()), (before, vec!["first".to_owned()]));
}
