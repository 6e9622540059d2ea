//! Taking over from Argo Rollouts and Flagger. A stand-in CRD and a ReplicaSet play Argo's part.

use appstack::{AppStack, keys};
use appstack_tests::{Sandbox, Traefik, eventually, paths};
use k8s_openapi::api::apps::v1::ReplicaSet;
use k8s_openapi::api::core::v1::{Pod, Service};
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::assert_none_failed;

const HASH: &str = "rollouts-pod-template-hash";

/// With pods that can run here and that drain by themselves, and without the metrics that need a Prometheus.
fn manifests(fixture: &str) -> Vec<Value> {
    let text =
        std::fs::read_to_string(paths::repository_file(&format!("tests/fixtures/plain/{fixture}.yaml"))).unwrap();
    let server = r#"image: localhost/demo:1
          command: [sh, -c, 'trap "sleep 5; exit" TERM; httpd -f -p 8080 -h /www & wait']
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}"#;
    // The node has no DNS.
    let text = text.replace(r#"wget, -qO-, "http://{{args.service}}/""#, "sh, -c, wget -qO- $WEB_CANARY_SERVICE_HOST");
    let text = text.replace("image: web:1", server).replace("busybox:1.37", "localhost/demo:1");
    let mut objects: Vec<Value> =
        serde_saphyr::from_multiple(&text.replace("name: public", &format!("name: {}", Traefik::GATEWAY))).unwrap();
    for object in &mut objects {
        for list in ["/spec/metrics", "/spec/analysis/metrics"] {
            object
                .pointer_mut(list)
                .and_then(Value::as_array_mut)
                .into_iter()
                .for_each(|it| it.retain(|metric| metric["name"] != "errors"));
        }
    }
    objects.retain(|object| object["kind"] != "MetricTemplate");
    objects
}

fn as_list(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

fn converted(sandbox: &Sandbox, objects: &[Value]) -> String {
    sandbox.kubectl_with_input(&["appstack", "convert", "-f", "-"], &as_list(objects)).ok().stdout
}

/// As Argo leaves a Rollout that is fully promoted.
fn run_as_argo_does(sandbox: &Sandbox, objects: &[Value]) {
    for (kind, plural) in [("Rollout", "rollouts"), ("AnalysisTemplate", "analysistemplates")] {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let spec = json!({
            "group": "argoproj.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
        });
        let name = format!("{plural}.argoproj.io");
        let definition = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name}, "spec": spec});
        sandbox.kubectl_with_input(&["apply", "--server-side", "-f", "-"], &definition.to_string()).ok();
        eventually("the kind to be served", || (sandbox.kubectl(&["get", &name]).code == 0).then_some(()));
    }
    sandbox.apply(&as_list(objects));

    let uid = sandbox.kubectl(&["get", "rollouts", "-o=jsonpath={.items[0].metadata.uid}"]).ok().stdout;
    let owner = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": objects[0]["metadata"]["name"], "uid": uid,
        "controller": true,
    });
    let mut template = objects.iter().find_map(|object| object["spec"].get("template")).unwrap().clone();
    template["metadata"]["labels"][HASH] = json!("abc");
    let labels = &template["metadata"]["labels"];
    let (metadata, spec) = (
        json!({"name": "web-abc", "labels": labels, "ownerReferences": [owner]}),
        json!({"replicas": 2, "selector": {"matchLabels": labels}, "template": template}),
    );
    sandbox
        .apply(&json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata, "spec": spec}).to_string());
    sandbox.patch::<Service>("web", "rollouts-controller", json!({"spec": {"selector": {HASH: "abc"}}}));
    sandbox.wait_for("web-abc", "be ready", |it: &ReplicaSet| json!(it.status)["readyReplicas"] == 2);
}

/// The steps of "From Argo Rollouts" in `docs/move-in-and-out.md`.
fn hand_over(sandbox: &Sandbox, objects: &[Value], absorbed: &str, canary_service: &str) {
    let stack = converted(sandbox, objects);
    sandbox.kubectl(&["annotate", absorbed, "web", &format!("{}=web", keys::ADOPT)]).ok();
    sandbox.kubectl(&["delete", "deployment", "web", "--ignore-not-found"]).ok();
    sandbox.kubectl(&["delete", "rollouts", "--all", "--cascade=orphan"]).ok();
    sandbox.apply(&stack);
    sandbox.kubectl(&["appstack", "wait", "web"]).ok();
    sandbox.kubectl(&["delete", "service", canary_service]).ok();
    eventually("the Rollout's pods to end", || {
        sandbox.list::<Pod>().iter().all(|it| !it.labels().contains_key(HASH)).then_some(())
    });
}

/// Returns the canary's status as it waited for approval.
fn release(sandbox: &Sandbox) -> Value {
    let plugin = |words: &str| sandbox.kubectl(&format!("appstack {words}").split(' ').collect::<Vec<_>>()).ok();
    plugin("set web --image=localhost/demo:2");
    plugin("wait web --approval");
    let waiting = json!(sandbox.get::<AppStack>("web").unwrap().status)["canary"].take();
    plugin("promote web --wait");
    assert_eq!(json!(sandbox.wait_ready("web").status)["revision"]["image"], "localhost/demo:2");
    waiting
}

#[test]
fn a_live_rollout_with_steps_and_an_analysis_moves_over_and_releases_with_no_failed_request() {
    let (sandbox, objects) = (Sandbox::new(), manifests("rollout-steps"));
    let traefik = Traefik::start(&sandbox);
    run_as_argo_does(&sandbox, &objects);
    let (public, inside) = (traefik.traffic("web.example"), sandbox.light_traffic("web"));

    hand_over(&sandbox, &objects, "service,httproute,hpa", "web-next");
    let waiting = release(&sandbox);

    assert_eq!(
        json!([waiting["percent"], waiting["checks"][0]["name"], waiting["checks"][0]["result"]]),
        json!([60, "smoke", "Passing"])
    );
    for tally in [public.stop(), inside.stop()] {
        assert_none_failed("from a Rollout", &tally);
        assert_eq!(tally.bodies.len(), 2);
    }
}

#[test]
fn a_live_blue_green_rollout_with_a_workload_ref_does_the_same() {
    let (sandbox, objects) = (Sandbox::new(), manifests("rollout-blue-green"));
    run_as_argo_does(&sandbox, &objects);
    let traffic = sandbox.light_traffic("web");

    hand_over(&sandbox, &objects, "service", "web-preview");

    assert_eq!(release(&sandbox)["percent"], 0);
    traffic.stop().assert_none_failed();
}

#[test]
fn a_flagger_canary_runs_its_release_as_a_stack() {
    let sandbox = Sandbox::new();
    let traefik = Traefik::start(&sandbox);
    sandbox.apply(&converted(&sandbox, &manifests("flagger")));
    sandbox.wait_ready("web");
    let traffic = traefik.traffic("web.example");

    assert_eq!(release(&sandbox)["percent"], 50);
    traffic.stop().assert_none_failed();
}
