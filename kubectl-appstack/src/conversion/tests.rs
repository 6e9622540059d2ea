use serde_json::{Value, json};

use super::*;
use crate::view::page::Page;
use crate::view::{document, plan};

fn read(text: &str) -> Vec<Value> {
    crate::manifest::parse("", text.as_bytes()).unwrap().manifests.into_iter().map(|manifest| manifest.object).collect()
}

fn shown(text: &crate::view::layout::Text) -> String {
    anstream::adapter::strip_str(&text.on(Page::PIPE)).to_string()
}

fn shop() -> Vec<Value> {
    read(include_str!("../../../tests/fixtures/plain/shop.yaml"))
}

fn converted(objects: &[Value], name: &str) -> Result<Conversion, Vec<String>> {
    convert(objects, objects.iter().position(|object| is_deployment(object) && name_of(object) == name).unwrap())
}

#[test]
fn stacks_are_short_and_the_plan_says_what_stays_outside() {
    let objects = shop();
    let described = objects.iter().filter(|object| is_deployment(object)).map(|deployment| {
        let conversion = converted(&objects, name_of(deployment)).unwrap();
        shown(&document::manifests([&conversion.stack]).unwrap().then(plan::adoption(
            &objects,
            &conversion,
            None,
            false,
        )))
    });

    insta::assert_snapshot!(described.collect::<String>());
}

#[test]
fn what_a_stack_cannot_say_is_named() {
    let refusal = |edit: Value| {
        let mut objects = shop();
        json_patch::merge(&mut objects[0], &edit);
        convert(&objects, 0).err().unwrap().join("; ")
    };
    let twice = json!([{"name": "a", "image": "a:1", "env": [{"name": "A"}, {"name": "A"}]}]);

    assert_eq!(refusal(json!({"spec": {"paused": true}})), "a stack cannot keep its spec.paused");
    assert_eq!(refusal(json!({"spec": {"replicaz": 2}})), "a stack cannot keep its spec.replicaz");
    assert_eq!(refusal(json!({"metadata": {"finalizers": ["a/b"]}})), "a stack cannot keep its metadata.finalizers");
    assert!(
        refusal(
            json!({"metadata": {"uid": "1", "ownerReferences": [{"controller": true, "kind": "Shop", "name": "s"}]}})
        )
        .contains("Shop \"s\" owns it")
    );
    assert!(
        refusal(json!({"spec": {"template": {"spec": {"containers": twice}}}}))
            .contains("spec.env[1].name: Duplicate value")
    );
}

#[test]
fn a_scaler_is_pointed_at_the_stack_unless_it_could_not_work_there() {
    let with =
        |extra: &str| converted(&[shop(), read(extra)].concat(), "mailer").map(|conversion| conversion.scalers.len());
    let keda = "apiVersion: keda.sh/v1alpha1\nkind: ScaledObject\nmetadata: {name: q}\n\
        spec: {scaleTargetRef: {name: mailer}, triggers: [{metadata: {host: h}}]}";

    assert_eq!(with(keda), Ok(2));
    assert!(
        with(&keda.replace("{name: q}", "{name: q, namespace: shop}")).unwrap_err()[0]
            .contains("only one of the two names a namespace")
    );
    assert!(with(&keda.replace("host", "hostFromEnv")).unwrap_err()[0].contains("TriggerAuthentication"));
    assert!(
        with(&keda.replace("ScaledObject", "Canary").replace("scaleTargetRef", "targetRef")).unwrap_err()[0]
            .contains("controls its releases")
    );
}

#[test]
fn keda_is_refused_whatever_it_would_read_from_the_pods() {
    let with = |settings: Value, kind: &str, spec: Option<Value>| {
        let trigger = json!({"metadata": settings, "authenticationRef": {"name": "login", "kind": kind}});
        let scaled = json!({"scaleTargetRef": {"name": "api"}, "triggers": [trigger]});
        let mut objects = shop();
        objects.push(json!({"kind": "ScaledObject", "metadata": {"name": "q"}, "spec": scaled}));
        objects.extend(spec.map(|spec| json!({"kind": kind, "metadata": {"name": "login"}, "spec": spec})));
        converted(&objects, "api").map(|conversion| conversion.hints().join("; ")).map_err(|why| why.join("; "))
    };
    let workload = json!({"podIdentity": {"provider": "aws", "identityOwner": "workload"}});
    let eks = json!({"podIdentity": {"provider": "aws-eks"}});
    let cases = [
        (json!({}), json!({"env": [{"parameter": "host", "name": "HOST"}]}), Some("secretTargetRef")),
        (json!({}), workload.clone(), Some("roleArn")),
        (json!({}), json!({"awsSecretManager": workload}), Some("roleArn")),
        (json!({}), eks.clone(), Some("roleArn")),
        (json!({}), json!({"podIdentity": {"provider": "aws-kiam"}}), Some("roleArn")),
        (json!({"credentialsFromEnvFile": "KEY"}), json!({}), Some("credentialsFromEnvFile")),
        (json!({"identityOwner": "operator"}), eks, None),
        (json!({}), json!({"podIdentity": {"provider": "aws", "roleArn": "arn"}}), None),
        (json!({}), json!({"podIdentity": {"provider": "azure-workload"}}), None),
        (json!({}), json!({"env": [], "secretTargetRef": [{"name": "s"}]}), None),
    ];
    for kind in keda::AUTHENTICATIONS {
        for (settings, spec, refusal) in cases.clone() {
            match (with(settings, kind, Some(spec.clone())), refusal) {
                (Err(why), Some(part)) if why.contains(part) => {}
                (Ok(hints), None) if !hints.contains("login") => {}
                (outcome, _) => panic!("{spec}: {outcome:?}"),
            }
        }
        assert!(with(json!({}), kind, None).unwrap().contains("/login, which could not be checked"));
    }
}

#[test]
fn only_a_scaler_that_sets_the_count_takes_replicas_out_of_the_manifest() {
    let stack = json!({"metadata": {"name": "api"}, "spec": {"replicas": 3}});
    let replicas = |kind: &str, field: &str, target: Value| {
        manifest_of(&stack, &[json!({"kind": kind, "spec": {field: target}})])["spec"]["replicas"].as_i64()
    };

    assert_eq!(replicas("ScaledObject", "scaleTargetRef", json!({"name": "api"})), None);
    assert_eq!(replicas("ScaledObject", "scaleTargetRef", json!({"name": "api", "kind": "AppStack"})), None);
    assert_eq!(replicas("ScaledObject", "scaleTargetRef", json!({"name": "web"})), Some(3));
    assert_eq!(replicas("VerticalPodAutoscaler", "targetRef", json!({"name": "api", "kind": "Deployment"})), Some(3));
}

#[test]
fn every_object_that_is_left_out_gets_a_reason() {
    let extra = "
{apiVersion: v1, kind: Service, metadata: {name: mail, namespace: shop}, spec: {selector: {app: mailer}}}
---
{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: db}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: db}, spec: {defaultBackend: {service: {name: db}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: api, namespace: shop}
spec: {defaultBackend: {service: {name: api-node}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {containers: [{image: 'api:2'}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: seed}, spec: {template: {spec: {containers: [{image: psql}]}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys}}
";
    let objects = [shop(), read(extra)].concat();
    let all = convert_all(&objects, Options::default()).unwrap();

    insta::assert_snapshot!(shown(&plan::conversions(&all)));
    // Each was made from a few objects, and is what the whole input gives.
    for found in &all.conversions {
        let expected = converted(&objects, name_of(&found.stack)).unwrap();
        assert_eq!(
            (&found.stack, &found.absorbed, &found.hints()),
            (&expected.stack, &expected.absorbed, &expected.hints())
        );
    }
}

#[test]
fn a_deployment_is_held_against_no_more_objects_in_a_large_input_than_in_a_small_one() {
    let app = |number: usize| {
        let (metadata, labels) =
            (json!({"name": format!("app-{number}")}), json!({"app": number.to_string(), "chart": "all"}));
        let one_of = json!({"matchExpressions": [{"key": "app", "operator": "In", "values": [labels["app"]]}]});
        [
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {"template": {"metadata": {"labels": labels}}}}),
            json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"selector": labels}}),
            json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": {"selector": one_of}}),
        ]
    };
    let mut objects: Vec<_> = (0..50).flat_map(app).collect();
    objects.push(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "all"}, "spec": {"selector": {"chart": "all"}}}));

    // The first Deployment is there to show that the last Service is shared.
    assert_eq!(survey::Survey::of(&objects).around(30), [0, 30, 31, 32, 150]);
}

#[test]
fn a_route_is_absorbed_as_the_server_stores_it_unless_it_has_a_filter() {
    let route = "
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  rules:
  - matches: [{path: {type: PathPrefix, value: /}}]
    backendRefs: [{group: '', kind: Service, name: web, port: 80, weight: 1}]
";
    let section =
        |route: &str| converted(&[shop(), read(route)].concat(), "web").unwrap().stack["spec"]["httpRoute"].clone();

    assert_eq!(section(route), json!({"parentRefs": [{"name": "edge"}]}));
    assert_eq!(section(&format!("{route}    filters: [{{type: URLRewrite}}]")), Value::Null);
}

#[test]
fn nothing_in_a_malformed_object_panics() {
    fn places(value: &Value, pointer: &str) -> Vec<String> {
        let fields = value.as_object().into_iter().flatten().map(|(key, field)| (key.replace('/', "~1"), field));
        let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
        fields
            .chain(items)
            .flat_map(|(segment, inner)| {
                [places(inner, &format!("{pointer}/{segment}")), vec![format!("{pointer}/{segment}")]].concat()
            })
            .collect()
    }
    let objects = json!(shop()[..5]);
    for (place, wrong) in places(&objects, "")
        .into_iter()
        .filter(|place| (2..=4).contains(&place.matches('/').count()))
        .flat_map(|place| [(place.clone(), json!(7)), (place, json!(["x"]))])
    {
        let mut broken = objects.clone();
        *broken.pointer_mut(&place).unwrap() = wrong;
        if let Err(obstacles) = convert(broken.as_array().unwrap(), 0) {
            assert!(!obstacles.is_empty(), "{place}");
        }
    }
}
