//! A stack's pods really serve.

use appstack_tests::{Sandbox, eventually};
use k8s_openapi::api::core::v1::Pod;

use crate::demo;

#[test]
fn a_stacks_pods_answer_through_its_service_and_follow_its_image() {
    let sandbox = Sandbox::new();
    sandbox.apply_stack("web", demo(1));
    sandbox.wait_ready("web");
    assert_eq!(sandbox.wait_for_answer("web"), "version 1");

    sandbox.apply_stack("web", demo(2));
    sandbox.wait_ready("web");

    eventually("the old pods to go", || (sandbox.list::<Pod>().len() == 2).then_some(()));
    assert_eq!(sandbox.wait_for_answer("web"), "version 2");
}

#[test]
fn traffic_counts_the_requests_that_a_stopped_stack_fails() {
    let sandbox = Sandbox::new();
    sandbox.apply_stack("web", demo(1));
    sandbox.wait_ready("web");
    let traffic = sandbox.traffic("web");
    sandbox.settle();

    sandbox.kubectl(&["scale", "appstack/web", "--replicas=0"]).ok();
    eventually("the pods to go", || sandbox.list::<Pod>().is_empty().then_some(()));
    sandbox.settle();

    let tally = traffic.stop();
    assert!(tally.causes.keys().any(|cause| cause.contains("refused")), "{tally:#?}");
    assert_eq!(tally.bodies["version 1"] + tally.failed, tally.sent);
}
