//! How `kubectl kustomize` merges a patch, given the Component's schema.

use appstack_tests::Sandbox;
use serde_json::{Value, json};

use super::kustomize::{kustomize, object, of_kind, stack, with_spec};

fn patches(patches: &[Value]) -> Value {
    json!({"patches": patches.iter().map(|patch| json!({"patch": patch.to_string()})).collect::<Vec<_>>()})
}

fn patched(spec: Value, patch: Value) -> Value {
    kustomize(&[stack("web", spec)], patches(&[stack("web", patch)])).remove(0)["spec"].take()
}

fn deployment(pod: &Value) -> Value {
    with_spec(object("apps/v1", "Deployment", "web"), json!({"template": {"spec": pod}}))
}

/// A container with one item in each of its lists, which differs for each `n`.
fn container(n: u16) -> Value {
    let name = format!("item-{n}");
    json!({
        "args": [name],
        "env": [{"name": name, "value": "x"}],
        "envFrom": [{"secretRef": {"name": name}}],
        "ports": [{"containerPort": n}],
        "volumeMounts": [{"name": "shared", "mountPath": name}],
        "volumeDevices": [{"name": "shared", "devicePath": name}],
        "readinessProbe": {"httpGet": {"httpHeaders": [{"name": name, "value": "x"}]}},
    })
}

/// The same for a pod.
fn pod(n: u16) -> Value {
    let (name, mut shared) = (format!("item-{n}"), container(n));
    shared["name"] = json!("shared");
    json!({
        "containers": [shared, {"name": name}],
        "initContainers": [shared],
        "volumes": [{"name": name, "emptyDir": {}}],
        "imagePullSecrets": [{"name": name}],
        "hostAliases": [{"ip": name}],
        "tolerations": [{"key": name}],
        "topologySpreadConstraints": [{"topologyKey": name, "whenUnsatisfiable": "DoNotSchedule"}],
    })
}

#[test]
fn a_stacks_lists_merge_as_those_of_a_deployment_and_a_service_do() {
    let objects = |n| {
        let (mut spec, service) = (container(n), json!({"ports": [{"port": n}]}));
        (spec["pod"], spec["service"]) = (pod(n), service.clone());
        [stack("web", spec), deployment(&pod(n)), with_spec(object("v1", "Service", "web"), service)]
    };

    let built = kustomize(&objects(1), patches(&objects(2)));

    let mut expected = of_kind(&built, "Deployment")["spec"]["template"]["spec"]["containers"][0].clone();
    expected.as_object_mut().unwrap().remove("name");
    expected["pod"] = of_kind(&built, "Deployment")["spec"]["template"]["spec"].clone();
    expected["service"] = of_kind(&built, "Service")["spec"].clone();
    assert_eq!(of_kind(&built, "AppStack")["spec"], expected);
    assert_eq!(expected["env"], json!([{"name": "item-2", "value": "x"}, {"name": "item-1", "value": "x"}]));
}

/// Kustomize keeps its own schema by itself if it has met a stack before ours, so here it has not.
#[test]
fn built_in_kinds_still_merge_where_there_is_no_stack() {
    let containers = |name: &str| deployment(&json!({"containers": [{"name": name}]}));
    let built = kustomize(&[containers("a")], patches(&[containers("b")]));
    assert_eq!(built, [deployment(&json!({"containers": [{"name": "b"}, {"name": "a"}]}))]);
}

#[test]
fn every_list_of_named_items_in_the_spec_keeps_the_items_that_a_patch_leaves_out() {
    let crd = appstack::schema::crd();
    let fields = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
    let spec = |items: Value| -> Value {
        let named = fields.as_object().unwrap().iter().filter(|(_, list)| list["items"]["required"] == json!(["name"]));
        named.map(|(field, _)| (field.clone(), items.clone())).collect()
    };

    let merged = patched(spec(json!([{"name": "a"}])), spec(json!([{"name": "b"}])));

    assert_eq!(merged, spec(json!([{"name": "b"}, {"name": "a"}])));
    assert!(["env", "dependsOn", "preDeploy"].iter().all(|field| merged[field].is_array()), "{merged}");
}

#[test]
fn a_patch_leaves_steps_and_init_containers_in_their_order() {
    let [backup, migrate, warm] = ["backup", "migrate", "warm"].map(|name| json!({"name": name, "args": [name]}));
    let in_both = |list: Value| json!({"preDeploy": list, "pod": {"initContainers": list}});
    let newer = json!({"name": "migrate", "image": "schema:2"});
    let merged = json!({"name": "migrate", "args": ["migrate"], "image": "schema:2"});

    for (patch, expected) in [
        (json!([newer]), json!([backup, merged, warm])),
        (json!([{"name": "warm"}, newer]), json!([backup, merged, warm])),
        (json!([{"name": "migrate", "$patch": "delete"}]), json!([backup, warm])),
        (json!([newer, {"$patch": "replace"}]), json!([newer])),
    ] {
        assert_eq!(patched(in_both(json!([backup, migrate, warm])), in_both(patch)), in_both(expected));
    }
}

#[test]
fn a_json_patch_adds_a_step_in_any_place() {
    let [backup, migrate, seed] = ["backup", "migrate", "seed"].map(|name| json!({"name": name}));
    let add = json!([{"op": "add", "path": "/spec/preDeploy/-", "value": seed}]).to_string();
    let overlay = json!({"patches": [{"target": {"kind": "AppStack"}, "patch": add}]});
    let built = kustomize(&[stack("web", json!({"preDeploy": [backup, migrate]}))], overlay);
    assert_eq!(built[0]["spec"]["preDeploy"], json!([backup, migrate, seed]));
}

#[test]
fn a_patch_that_moves_a_variable_ahead_of_one_that_it_uses_is_refused_with_a_fix_that_works() {
    let base = json!({"image": "web:1", "env": [{"name": "HOST", "value": "db"}, {"name": "URL", "value": "$(HOST)"}]});
    let (url, sandbox) = (json!({"name": "URL", "value": "tls://$(HOST)"}), Sandbox::without_operator());

    let refusal = sandbox.try_apply_stack("web", patched(base.clone(), json!({"env": [url]}))).stderr;

    assert!(refusal.contains(r#"spec.env[0].value: Forbidden: it refers to "HOST""#), "{refusal}");
    sandbox.try_apply_stack("web", patched(base, json!({"env": [{"name": "HOST"}, url]}))).ok();
}

#[test]
fn items_that_share_a_name_or_a_number_survive_a_patch() {
    let parents = ["http", "https"].map(|section| json!({"name": "public", "sectionName": section}));
    let apart = ["web", "db"].map(|app| json!({"topologyKey": "zone", "labelSelector": {"matchLabels": {"app": app}}}));
    let mut spec = json!({
        "image": "web:1",
        "pod": {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}}},
        "ports": [{"containerPort": 53}, {"containerPort": 53, "protocol": "UDP"}],
        "httpRoute": {"parentRefs": parents},
    });
    let merged = patched(spec.clone(), json!({"image": "web:2"}));
    spec["image"] = json!("web:2");
    assert_eq!(merged, spec);
}
