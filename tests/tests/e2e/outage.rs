//! Applications do not depend on the two servers.

use appstack_tests::{Exclusive, Sandbox, eventually};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::ResourceExt;

use crate::demo;

#[test]
fn with_both_servers_gone_applications_serve_and_stacks_can_be_deleted() {
    let _exclusive = Exclusive::take();
    let (sandbox, system) = (Sandbox::new(), Sandbox::system());
    let stacks = ["background", "foreground", "web"];
    for name in stacks {
        sandbox.apply_stack(name, demo(1));
    }
    for name in stacks {
        sandbox.wait_ready(name);
    }
    let traffic = sandbox.traffic("web");

    system.kubectl(&["scale", "deployments", "--all", "--replicas=0"]).ok();
    eventually("the servers to go", || system.list::<Pod>().is_empty().then_some(()));

    let refusal = sandbox.try_apply_stack("web", demo(2)).stderr;
    assert!(refusal.contains(r#"failed calling webhook "validate.apps.htunn.io""#), "{refusal}");
    for cascade in ["background", "foreground"] {
        sandbox.kubectl(&["delete", "appstack", cascade, &format!("--cascade={cascade}"), "--timeout=90s"]).ok();
        sandbox.wait_until_gone::<Deployment>(cascade);
        sandbox.wait_until_gone::<Service>(cascade);
    }
    eventually("only the pods of web to be left", || {
        sandbox.list::<Pod>().iter().all(|pod| pod.name_any().starts_with("web-")).then_some(())
    });
    traffic.stop().assert_none_failed();
}
