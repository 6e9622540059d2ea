//! A stack's pods really run and serve.

use appstack_tests::{Sandbox, eventually, http_get};
use k8s_openapi::api::core::v1::{Pod, Service};
use serde_json::json;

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

#[test]
fn a_worker_runs_with_no_service() {
    let sandbox = Sandbox::new();
    let work = "trap exit TERM; echo working on $QUEUE; sleep 600 & wait";
    sandbox.apply_stack(
        "worker",
        json!({
            "image": "localhost/demo:1",
            "command": ["sh", "-c", work],
            "env": [{"name": "QUEUE", "value": "mail"}],
        }),
    );

    let status = sandbox.wait_ready("worker").status.unwrap();

    assert_eq!((status.ready_replicas, status.endpoint), (1, None));
    assert_eq!(sandbox.list::<Service>(), []);
    assert_eq!(sandbox.kubectl(&["logs", "deployment/worker"]).ok().stdout, "working on mail\n");
}

#[test]
fn an_init_container_and_a_sidecar_share_volumes_with_an_app_that_serves_two_ports() {
    let sandbox = Sandbox::new();
    sandbox.kubectl(&["create", "configmap", "site", "--from-literal=greeting=hello"]).ok();
    let site = json!({"name": "site", "mountPath": "/site"});
    let prepare = "mkdir /site/public /site/admin; echo $(cat /config/greeting) from init >/site/public/index.html";
    let serve = "trap exit TERM; httpd -p 9090 -h /site/admin; httpd -f -p 8080 -h /site/public & wait";
    let relay = "trap exit TERM; until page=$(wget -qO- 127.0.0.1:8080); do sleep 1; done; \
                 echo the sidecar read: $page >/site/draft; mv /site/draft /site/admin/index.html; sleep 600 & wait";
    sandbox.apply_stack(
        "web",
        json!({
            "image": "localhost/demo:1",
            "command": ["sh", "-c", serve],
            "ports": [{"name": "http", "containerPort": 8080}, {"name": "admin", "containerPort": 9090}],
            "volumeMounts": [site],
            "pod": {
                "volumes": [{"name": "site", "emptyDir": {}}, {"name": "config", "configMap": {"name": "site"}}],
                "initContainers": [{
                    "name": "prepare",
                    "image": "localhost/demo:1",
                    "command": ["sh", "-c", prepare],
                    "volumeMounts": [site, {"name": "config", "mountPath": "/config"}],
                }],
                "containers": [
                    {
                        "name": "relay",
                        "image": "localhost/demo:2",
                        "command": ["sh", "-c", relay],
                        "volumeMounts": [site],
                    },
                ],
            },
        }),
    );

    let endpoint = sandbox.wait_ready("web").status.unwrap().endpoint;

    assert_eq!(endpoint, Some(format!("web.{}.svc:8080", sandbox.namespace())));
    assert_eq!(sandbox.wait_for_answer("web"), "hello from init");
    let cluster_ip = sandbox.get::<Service>("web").unwrap().spec.unwrap().cluster_ip.unwrap();
    let admin = format!("{cluster_ip}:9090").parse().unwrap();
    let page = eventually("the second port to answer", || http_get(admin, "/").ok());
    assert_eq!(page, "the sidecar read: hello from init\n");
}
