//! The Service follows the pods through a release that changes how it finds them.

use k8s_openapi::api::core::v1::Service;

use super::*;
use crate::assert_none_failed;

fn labelled(version: u8) -> Value {
    let (mut spec, labels) = (demo(version), json!({"version": version.to_string()}));
    json_patch::merge(&mut spec, &json!({"pod": {"labels": labels}, "service": {"selector": labels}}));
    spec
}

fn on_an_unnamed_port(version: u8, port: u16) -> Value {
    let mut spec = demo(version);
    let edit = json!({
        "command": ["sh", "-c", format!("trap exit TERM; httpd -f -p {port} -h /www & wait")],
        "port": null,
        "ports": [{"containerPort": port}],
        "service": {"ports": [{"port": 80, "targetPort": port}]},
    });
    json_patch::merge(&mut spec, &edit);
    spec
}

/// Releases `second` twice: crashing, and then as it is. `field` of the Service's spec goes with the pods that serve.
fn a_crashing_and_a_good_release_fail_no_request([first, second]: [Value; 2], field: &str, [old, new]: [Value; 2]) {
    let sandbox = serving(first);
    let wait_until_wired = |value: &Value| {
        sandbox.wait_for("web", &format!("have {value} at {field}"), |service: &Service| {
            json!(service.spec).pointer(field) == Some(value)
        });
        let is_running = |pod: &&Pod| pod.labels().contains_key(keys::STACK);
        eventually("the other pods to go", || {
            (sandbox.list::<Pod>().iter().filter(is_running).count() == 2).then_some(())
        });
    };
    let traffic = sandbox.light_traffic("web");

    let mut crashing = second.clone();
    crashing["command"] = json!(["sh", "-c", "exit 3"]);
    sandbox.apply_stack("web", crashing);
    wait_undone(&sandbox, "exited with code 3");
    wait_until_wired(&old);
    assert_eq!(sandbox.wait_for_answer("web"), "version 1");

    sandbox.apply_stack("web", second);
    sandbox.wait_ready("web");
    wait_until_wired(&new);
    assert_eq!(sandbox.wait_for_answer("web"), "version 2");

    assert_none_failed(&format!("2 releases that change {field}"), &traffic.stop());
}

#[test]
fn a_label_that_the_service_selects() {
    let specs = [labelled(1), labelled(2)];
    a_crashing_and_a_good_release_fail_no_request(specs, "/selector/version", [json!("1"), json!("2")]);
}

#[test]
fn an_unnamed_port_that_the_service_targets() {
    let specs = [on_an_unnamed_port(1, 8080), on_an_unnamed_port(2, 9090)];
    a_crashing_and_a_good_release_fail_no_request(specs, "/ports/0/targetPort", [json!(8080), json!(9090)]);
}
