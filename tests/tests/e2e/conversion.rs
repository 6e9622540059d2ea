//! From Helm to a stack and out again, under traffic.

use std::collections::BTreeSet;
use std::fs;

use appstack_tests::{Sandbox, eventually};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use crate::assert_none_failed;

#[test]
fn a_chart_is_adopted_released_and_ejected_and_only_the_new_image_replaces_pods() {
    let (sandbox, folder) = (Sandbox::new(), tempfile::tempdir().unwrap());
    let chart = folder.path().join("web").display().to_string();
    sandbox.helm(&["create", &chart]).ok();
    // Adopted pods have no preStop sleep of ours, so the application must drain by itself, as a web server does.
    let template = format!("{chart}/templates/deployment.yaml");
    let command =
        "command: [sh, -c, 'trap \"sleep 5; exit\" TERM; httpd -f -p 8080 -h /www & wait']\n          imagePullPolicy:";
    fs::write(&template, fs::read_to_string(&template).unwrap().replace("imagePullPolicy:", command)).unwrap();
    sandbox
        .helm(&[
            "install",
            "web",
            &chart,
            "--wait",
            "--set=replicaCount=2,image.repository=localhost/demo,service.port=8080",
            "--set-string=image.tag=1",
        ])
        .ok();
    let (recording, traffic) = (sandbox.record::<Pod>(), sandbox.light_traffic("web"));
    let pods_ever = || recording.versions().iter().map(ResourceExt::name_any).collect::<BTreeSet<_>>().len();

    sandbox.kubectl(&["appstack", "adopt", "web", "--yes", "--forget-helm-release"]).ok();
    assert_eq!(sandbox.helm(&["list", "--short"]).ok().stdout, "");
    sandbox.wait_ready("web");
    assert_eq!(pods_ever(), 2);

    sandbox.kubectl(&["appstack", "set", "web", "--image=localhost/demo:2", "--wait"]).ok();
    eventually("the adopted pods to end", || (sandbox.list::<Pod>().len() == 2).then_some(()));

    let manifests = sandbox.kubectl(&["appstack", "eject", "web", "--yes"]).ok().stdout;
    sandbox.apply(&manifests);
    sandbox.kubectl(&["rollout", "status", "deployment/web"]).ok();

    let tally = traffic.stop();
    assert_none_failed("adopting, releasing and ejecting", &tally);
    assert_eq!((pods_ever(), tally.bodies.len()), (4, 2));
}
