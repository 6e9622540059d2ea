//! What ingress controllers, cert-manager and the cluster's defaults do to our children.

use std::sync::Arc;

use appstack::AppStack;
use appstack::status::ConditionType;
use appstack_tests::Sandbox;
use appstack_tests::chaos::Neighbour;
use k8s_openapi::api::apps::v1::{Deployment, ReplicaSet};
use k8s_openapi::api::core::v1::Service;
use k8s_openapi::api::networking::v1::Ingress;
use kube::ResourceExt;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::web;

const OLD_CLASS: &str = "kubernetes.io/ingress.class";

fn exposed(ingress: Value) -> Value {
    let mut spec = web("api:1");
    spec["ingress"] = ingress;
    spec
}

fn release(sandbox: &Sandbox, spec: Value) {
    sandbox.apply_stack("api", spec);
    sandbox.wait_ready("api");
}

/// The cluster's own default class would reach every test, so a webhook sets it here. Both act only on creation.
#[test]
fn what_admission_sets_only_on_creation_outlasts_every_update() {
    let sandbox = Sandbox::new();
    let _defaults = Neighbour::start(&sandbox, &["CREATE"], |object| {
        let added = match object["kind"].as_str().unwrap_or_default() {
            "Ingress" => json!({"ingressClassName": "edge"}),
            "Service" => json!({"trafficDistribution": "PreferClose"}),
            _ => json!({"template": {"spec": {"tolerations": [{"key": "spot", "operator": "Exists"}]}}}),
        };
        json_patch::merge(&mut object["spec"], &added);
        Ok(())
    })
    .unwrap();
    release(&sandbox, exposed(json!({"hosts": ["a.example"]})));

    for (host, replicas) in [("b.example", 3), ("c.example", 1)] {
        let mut spec = exposed(json!({"hosts": [host]}));
        json_patch::merge(&mut spec, &json!({"replicas": replicas, "service": {"annotations": {"host": host}}}));
        release(&sandbox, spec);
    }

    let ingress = json!(sandbox.get::<Ingress>("api"))["spec"].take();
    assert_eq!((&ingress["ingressClassName"], &ingress["rules"][0]["host"]), (&json!("edge"), &json!("c.example")));
    assert_eq!(json!(sandbox.get::<Service>("api"))["spec"]["trafficDistribution"], "PreferClose");
    assert_eq!(json!(sandbox.get::<Deployment>("api"))["spec"]["template"]["spec"]["tolerations"][0]["key"], "spot");
    assert_eq!(sandbox.list::<ReplicaSet>().len(), 1);
}

/// Gives new Ingresses the class that it is set to. Like ingress-nginx, it refuses another with the path of `api`.
fn default_class(sandbox: &Sandbox) -> (Neighbour, Arc<Mutex<&'static str>>) {
    let class = Arc::new(Mutex::new("public"));
    let default = Arc::clone(&class);
    let neighbour = Neighbour::start(sandbox, &["CREATE"], move |object| {
        if object["kind"] != "Ingress" {
            return Ok(());
        }
        if object["metadata"]["name"] != "api" && object["spec"]["rules"][0]["http"]["paths"][0]["path"] == "/" {
            return Err("the path is already defined".to_owned());
        }
        if object["spec"]["ingressClassName"].is_null() && object["metadata"]["annotations"][OLD_CLASS].is_null() {
            object["spec"]["ingressClassName"] = json!(*default.lock());
        }
        Ok(())
    });
    (neighbour.unwrap(), class)
}

#[test]
fn an_ingress_whose_spec_stops_naming_a_class_gets_the_default_in_one_write_and_keeps_it() {
    let sandbox = Sandbox::new();
    let (_neighbour, default) = default_class(&sandbox);
    let ingresses = sandbox.record::<Ingress>();
    release(&sandbox, exposed(json!({"className": "internal"})));
    // As after a restore, nothing but the object itself says who chose its class.
    sandbox.patch::<Ingress>("api", "velero", json!({"metadata": {"managedFields": [{}]}}));

    release(&sandbox, exposed(json!({})));
    *default.lock() = "next";
    for host in ["a.example", "b.example"] {
        release(&sandbox, exposed(json!({"hosts": [host]})));
    }
    release(&sandbox, exposed(json!({"annotations": {OLD_CLASS: "old"}})));
    release(&sandbox, exposed(json!({})));

    sandbox.settle();
    let class = |ingress: &Ingress| {
        let named = ingress.spec.as_ref()?.ingress_class_name.as_ref();
        named.or(ingress.annotations().get(OLD_CLASS)).cloned()
    };
    let mut way: Vec<_> = ingresses.versions().iter().map(|it| (it.uid(), class(it).unwrap_or_default())).collect();
    way.dedup();
    assert_eq!(way.iter().map(|(_, class)| class).collect::<Vec<_>>(), ["internal", "public", "old", "next"]);
    assert!(way.iter().all(|(uid, _)| *uid == way[0].0));
}

#[test]
fn cert_managers_solver_paths_cause_no_write_and_outlast_one() {
    let sandbox = Sandbox::new();
    release(&sandbox, exposed(json!({"hosts": ["a.example"]})));
    let rules = || json!(sandbox.get::<Ingress>("api"))["spec"]["rules"].take();
    let set_rules = |rules: &Value| sandbox.patch::<Ingress>("api", "cert-manager", json!({"spec": {"rules": rules}}));
    let solver = json!({
        "path": "/.well-known/acme-challenge/token", "pathType": "Exact",
        "backend": {"service": {"name": "cm-acme-http-solver-x7k2p", "port": {"number": 8089}}},
    });
    let (plain, mut solving) = (rules(), rules());
    solving[0]["http"]["paths"].as_array_mut().unwrap().insert(0, solver.clone());
    solving.as_array_mut().unwrap().push(json!({"host": "www.a.example", "http": {"paths": [solver]}}));
    let writes = || {
        sandbox.settle();
        sandbox.operator_writes().iter().filter(|write| write.resource == "ingresses").count()
    };

    set_rules(&solving);
    assert_eq!((writes(), rules()), (1, solving.clone()));
    release(&sandbox, exposed(json!({"hosts": ["a.example"], "labels": {"team": "shop"}})));
    assert_eq!((writes(), rules()), (2, solving));
    set_rules(&plain);
    assert_eq!((writes(), rules()), (2, plain));
}

#[test]
fn an_ingress_is_renamed_though_the_controller_allows_each_path_only_once() {
    let sandbox = Sandbox::new();
    let seen = sandbox.record::<Ingress>();
    let namespace = sandbox.namespace().to_owned();
    let _nginx = Neighbour::start(&sandbox, &["CREATE", "UPDATE"], move |object| {
        let is_new = object["kind"] == "Ingress" && object["metadata"]["name"] != "api";
        if is_new && seen.exists("api") {
            return Err(format!(r#"host "a.example" and path "/" is already defined in ingress {namespace}/api"#));
        }
        Ok(())
    })
    .unwrap();
    release(&sandbox, exposed(json!({"hosts": ["a.example"]})));

    let run = sandbox.try_apply_stack("api", exposed(json!({"name": "front", "hosts": ["a.example"]}))).ok();

    assert!(run.stderr.contains("the old Ingress is deleted first"), "{run:?}");
    sandbox.wait_ready("api");
    assert_eq!(sandbox.list::<Ingress>().iter().map(ResourceExt::name_any).collect::<Vec<_>>(), ["front"]);
}

#[test]
fn a_policys_denial_is_no_invalid_spec_and_is_asked_again_soon() {
    let sandbox = Sandbox::new();
    sandbox.bypass_webhook();
    let policy = Neighbour::start(&sandbox, &["CREATE"], |object| {
        if object["kind"] == "Service" { Err("not today".to_owned()) } else { Ok(()) }
    });
    sandbox.apply_stack("api", web("api:1"));

    let refused = sandbox.wait_for("api", "be refused", |stack: &AppStack| {
        stack.condition(ConditionType::Ready).is_some_and(|ready| ready.message.contains("not today"))
    });
    assert_eq!(refused.condition(ConditionType::Ready).unwrap().reason, "ChildRefused");
    sandbox.wait_for("api", "run its pods", |stack: &AppStack| stack.is(ConditionType::Available));

    drop(policy.unwrap());
    sandbox.wait_ready("api");
}
