//! What somebody who was not watching can still find out, and do.

use appstack::status::Reason;
use appstack::{AppStack, keys};
use appstack_tests::eventually;
use k8s_openapi::api::apps::v1::ControllerRevision;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::*;

fn rolled_back() -> Sandbox {
    let sandbox = running(web());
    sandbox.apply_stack("api", with_image("web:crash"));
    sandbox.wait_reason("api", Reason::RolledBack);
    kept_pod(&sandbox);
    sandbox
}

/// Once it has stopped, and is the last of its release.
fn kept_pod(sandbox: &Sandbox) -> String {
    eventually("one failed pod to be left", || {
        let failed =
            sandbox.list::<Pod>().into_iter().filter(|pod| json!(pod.spec)["containers"][0]["image"] != "web:1");
        let failed: Vec<_> = failed.filter(|pod| pod.owner_references()[0].kind != "Job").collect();
        let [pod] = &*failed else { return None };
        (json!(pod.status)["phase"] == "Failed").then(|| pod.name_any())
    })
}

#[test]
fn a_crashs_log_is_read_from_the_kept_pod_by_those_who_may_read_logs() {
    let sandbox = rolled_back();
    let pod = kept_pod(&sandbox);
    for (verb, args, code) in [("status", "", 0), ("logs", "--failed", 0), ("wait", "", 3)] {
        let run = plugin(&sandbox, &format!("{verb} api {args} {}", rights::as_documented(&sandbox, verb)));
        assert_eq!(run.code, code, "{run:#?}");
        let said = run.stdout + &run.stderr;
        assert!(line_with(&said, &["api started web:crash"]) < line_with(&said, &["fatal: simulated crash"]));
        line_with(&said, &[&pod]);
    }

    sandbox.kubectl(&["create", "role", "looker", "--verb=list", "--resource=pods,controllerrevisions"]).ok();
    sandbox.kubectl(&["create", "rolebinding", "looker", "--role=looker", "--user=nosy"]).ok();
    grant(&sandbox, &["get"], "user", "nosy");
    let status = plugin(&sandbox, "status api --as=nosy").ok().stdout;
    line_with(&unwrapped(&status), &["exited with code 1", "log is not shown", "pods/log"]);
    assert!(!status.contains("simulated crash"), "{status}");
    assert_error(&plugin(&sandbox, "logs api --failed --as=nosy"), &["you lack", "get pods/log"]);

    sandbox.delete::<Pod>(&pod);
    sandbox.wait_until_gone::<Pod>(&pod);
    line_with(&unwrapped(&plugin(&sandbox, "status api").ok().stdout), &[&format!("{pod} is gone")]);
    assert_error(&plugin(&sandbox, "logs api --failed"), &[&pod, "is gone"]);
}

#[test]
fn a_canary_that_failed_a_check_leaves_its_log_until_the_stack_is_ejected() {
    let check = json!({"name": "smoke", "job": {"image": "smoke:crash"}});
    let sandbox = running(json!({"image": "web:1", "port": 8080, "rollout": {"canary": {"checks": [check]}}}));

    let waited = plugin(&sandbox, "set api --image web:2 --wait");

    assert_eq!(waited.code, 3, "{waited:#?}");
    line_with(&waited.stderr, &["| api started web:2"]);
    let pod = kept_pod(&sandbox);
    line_with(&plugin(&sandbox, "status api").ok().stdout, &["| api started web:2"]);
    line_with(&plugin(&sandbox, "logs api --failed").ok().stdout, &["[api-canary-", "api started web:2"]);

    let ejected = plugin(&sandbox, &format!("eject api --yes {}", rights::as_documented(&sandbox, "eject"))).ok();
    line_with(&ejected.stderr, &["Delete these, with their logs", &pod]);
    sandbox.wait_until_gone::<Pod>(&pod);
}

#[test]
fn if_the_serving_pods_were_failing_too_status_keeps_saying_so_and_suggests_a_retry() {
    let sandbox = running(json!({"image": "web:1", "port": 8080, "rollout": {"stabilizationSeconds": 0}}));
    plugin(&sandbox, "wait api --stable").ok();
    let pod = sandbox.list::<Pod>().remove(0).name_any();
    let crashed = json!({"name": "api", "image": "web:1", "imageID": "", "ready": false, "restartCount": 0, "state": {"terminated": {"exitCode": 9}}});
    sandbox.set_pod_status(
        &pod,
        json!({"conditions": [{"type": "Ready", "status": "False"}], "containerStatuses": [crashed]}),
    );
    sandbox.apply_stack("api", with_image("web:crash"));
    sandbox.wait_reason("api", Reason::RolledBack);
    sandbox.make_ready(&pod);
    sandbox.settle();

    let status = unwrapped(&plugin(&sandbox, "status api").ok().stdout);
    line_with(&status, &["were failing too", "code 9", "may not be to blame", "retry api"]);
    let stamped = plugin(&sandbox, "logs api --timestamps").ok().stdout;
    assert!(stamped.split(' ').any(|word| word.parse::<k8s_openapi::jiff::Timestamp>().is_ok()), "{stamped}");
}

#[test]
fn the_lists_show_the_image_that_serves_and_can_leave_out_what_is_well() {
    let sandbox = rolled_back();
    sandbox.apply_stack("well", web());
    sandbox.wait_ready("well");
    for list in [plugin(&sandbox, "status"), sandbox.kubectl(&["get", "appstacks"])] {
        let list = list.ok().stdout;
        let row = list.lines().nth(line_with(&list, &["api", "RolledBack"])).unwrap();
        assert!(row.find("web:1").unwrap() < row.find("web:crash").unwrap(), "{list}");
    }
    assert_eq!(plugin(&sandbox, "status --unhealthy -o name").ok().stdout, "appstack.apps.htunn.io/api\n");
    assert_error(&plugin(&sandbox, "logs well --failed"), &["no release", "has failed"]);
}

#[test]
fn a_pipeline_that_is_run_again_retries_a_failed_release_once() {
    let sandbox = rolled_back();
    let run = plugin(&sandbox, "wait api --retry-failed");
    line_with(&run.stderr, &["trying it again"]);
    assert_eq!(run.code, plugin(&sandbox, "wait api").code);
    assert_eq!(sandbox.list::<ControllerRevision>().iter().filter_map(|it| it.revision).max(), Some(3));

    let well = running(web());
    plugin(&well, "wait api --retry-failed").ok();
    assert!(!well.get::<AppStack>("api").unwrap().annotations().contains_key(keys::RETRY));
}

#[test]
fn set_changes_autoscaling_and_limits_and_a_scale_that_does_nothing_is_reported() {
    let sandbox = running(web());
    assert_error(&plugin(&sandbox, "set api --min-replicas 2"), &["does not autoscale", "--max-replicas"]);
    plugin(&sandbox, "set api --min-replicas 2 --max-replicas 4 --limits memory=64Mi --wait").ok();
    let spec = json!(sandbox.get::<AppStack>("api").unwrap().spec);
    assert_eq!([&spec["autoscaling"]["minReplicas"], &spec["autoscaling"]["maxReplicas"]], [2, 4]);
    assert_eq!(spec["resources"]["limits"]["memory"], "64Mi");

    sandbox.kubectl(&["scale", "appstack/api", "--replicas=7"]).ok();
    let is_told = |event: &k8s_openapi::api::core::v1::Event| event.reason.as_deref() == Some("ScaleIgnored");
    eventually("the event", || sandbox.events("AppStack", "api").into_iter().find(is_told));
    line_with(&plugin(&sandbox, "status api").ok().stdout, &["Hint", "scaling to 7 has no effect"]);
}

#[test]
fn status_shows_what_a_release_changed_whose_step_failed() {
    let sandbox = running(web());
    let mut spec = with_image("web:crash");
    spec["preDeploy"] = json!([{"name": "migrate", "command": ["migrate"]}]);
    sandbox.apply_stack("api", spec);
    sandbox.wait_reason("api", Reason::PreDeployFailed);

    line_with(&plugin(&sandbox, "status api").ok().stdout, &["image: web:1 → web:crash"]);
}

#[test]
fn a_kustomization_is_read_wherever_a_file_is() {
    let (sandbox, folder) = (running(web()), tempfile::tempdir().unwrap());
    let kustomization = json!({"resources": ["api.json"], "labels": [{"pairs": {"team": "shop"}}]});
    std::fs::write(folder.path().join("api.json"), manifest(&web()).to_string()).unwrap();
    std::fs::write(folder.path().join("kustomization.yaml"), kustomization.to_string()).unwrap();
    let run = |verb: &str| plugin(&sandbox, &format!("{verb} -k {}", folder.path().display()));
    run("validate").ok();
    line_with(&run("render").ok().stdout, &["kind: Deployment"]);
    line_with(&run("diff").stdout, &["+", "team: shop"]);
    line_with(&plugin(&sandbox, &format!("diff -f {}", folder.path().display())).stderr, &["pass its folder to -k"]);

    std::fs::remove_file(folder.path().join("api.json")).unwrap();
    line_with(&run("validate").stderr, &["api.json"]);
}
