//! A failed release leaves one stopped pod, and no copy of its output.

use appstack::status::Reason;

use super::*;

fn release(sandbox: &Sandbox, spec: &Value, image: &str) {
    sandbox.apply_stack("api", with(spec.clone(), &json!({"image": image, "rollout": {"stabilizationSeconds": 0}})));
}

fn kept(sandbox: &Sandbox) -> Vec<Pod> {
    sandbox.list::<Pod>().into_iter().filter(|pod| pod.labels().contains_key(keys::FAILED_OF)).collect()
}

fn wait_kept(sandbox: &Sandbox, image: &str) -> Pod {
    eventually("one stopped pod", || {
        let [pod] = <[_; 1]>::try_from(kept(sandbox)).ok()?;
        (json!(pod.status)["phase"] == "Failed" && json!(pod.spec)["containers"][0]["image"] == image).then_some(pod)
    })
}

#[test]
fn the_last_failure_keeps_one_pod_until_a_later_release_is_stable_and_its_output_is_nowhere_else() {
    let sandbox = stable(web());
    let (serving, versions) = (pods(&sandbox), sandbox.record::<Pod>());
    release(&sandbox, &web(), "api:crash");
    let stack = sandbox.wait_reason("api", Reason::RolledBack);
    let stored = json!([versions.versions(), sandbox.list::<ControllerRevision>(), stack]);
    assert!(!stored.to_string().contains("gives up"), "the container's output is in an object");

    let pod = wait_kept(&sandbox, "api:crash");
    assert_eq!(json!(pod.labels()), json!({keys::FAILED_OF: "api"}));
    assert_eq!(pod.owner_references().iter().map(|owner| &owner.uid).collect::<Vec<_>>(), [&stack.uid().unwrap()]);
    let named = history(&sandbox).failed_pod().cloned().unwrap();
    assert_eq!((named.name, named.container.as_deref()), (pod.name_any(), Some("api")));
    eventually("only the first pods to run", || (pods(&sandbox) == serving).then_some(()));

    release(&sandbox, &web(), "api:crash-again");
    let pod = wait_kept(&sandbox, "api:crash-again");
    release(&sandbox, &web(), "api:1");
    sandbox.wait_ready("api");
    sandbox.settle();
    assert_eq!(kept(&sandbox).len(), 1, "giving up the change is no release");

    release(&sandbox, &web(), "api:2");
    sandbox.wait_until_gone::<Pod>(&pod.name_any());
}

#[test]
fn a_canary_that_fails_a_check_is_kept_though_it_never_crashed() {
    let check = json!({"name": "products", "httpGet": {"path": "/products"}});
    let spec = with(web(), &json!({"image": "api:right", "rollout": {"canary": {"checks": [check]}}}));
    let sandbox = stable(spec.clone());
    release(&sandbox, &spec, "api:wrong");
    sandbox.wait_reason("api", Reason::RolledBack);
    sandbox.wait_until_gone::<Deployment>("api-canary");
    let pod = wait_kept(&sandbox, "api:wrong");
    sandbox.delete::<AppStack>("api");
    sandbox.wait_until_gone::<Pod>(&pod.name_any());
}

#[test]
fn an_abort_stops_no_pod_that_serves() {
    let spec = with(web(), &json!({"replicas": 1}));
    let sandbox = stable(spec.clone());
    sandbox.apply_stack("api", with(spec, &json!({"image": "api:2"})));
    sandbox.wait_ready("api");
    sandbox.kubectl(&["appstack", "abort", "api"]).ok();
    sandbox.wait_reason("api", Reason::RolledBack);
    sandbox.settle();
    assert_eq!((kept(&sandbox).len(), history(&sandbox).failed_pod()), (0, None));
}

#[test]
fn the_output_that_an_earlier_version_stored_is_removed_and_the_rest_of_its_record_stays() {
    let sandbox = stable(web());
    let revision = sandbox.list::<ControllerRevision>().remove(0);
    let record = |revision: &ControllerRevision| revision.annotations()[keys::RELEASE].parse::<Value>().unwrap();
    let leak = json!({"lastLines": {"pod": "api-1", "container": "api", "text": "password=hunter2"}});
    let annotations = json!({keys::RELEASE: with(record(&revision), &leak).to_string()});
    sandbox.patch::<ControllerRevision>(
        &revision.name_any(),
        "test",
        json!({"metadata": {"annotations": annotations}}),
    );
    sandbox.wait_for(&revision.name_any(), "lose the output", |live| record(live) == record(&revision));
}
