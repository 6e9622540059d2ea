use serde_json::json;

use super::*;
use crate::fixtures::stack;

fn render(spec: &Value) -> Vec<Child> {
    super::stack(&stack(spec), NamespaceDefaults::default()).children
}

fn kinds(spec: &Value) -> Vec<ChildKind> {
    render(spec).iter().map(|child| child.kind).collect()
}

fn spec_of(kind: ChildKind, spec: &Value) -> Value {
    render(spec).into_iter().find(|child| child.kind == kind).unwrap().object["spec"].take()
}

fn autoscaled() -> Value {
    json!({"port": 8080, "replicas": 3, "autoscaling": {"enabled": true, "maxReplicas": 5}})
}

#[test]
fn a_stack_gets_only_the_children_that_it_asks_for() {
    use ChildKind::*;
    assert_eq!(kinds(&json!({"autoscaling": {"enabled": false, "maxReplicas": 5}})), [Deployment]);
    assert_eq!(kinds(&json!({"port": 80})), [Deployment, Service]);
    assert_eq!(kinds(&autoscaled()), [Deployment, Service, Autoscaler]);
}

#[test]
fn every_child_is_labelled_and_owned() {
    for child in render(&autoscaled()) {
        let metadata = &child.object["metadata"];
        assert_eq!(child.object["kind"], child.kind.as_str());
        assert_eq!(
            metadata["labels"],
            json!({"apps.htunn.io/stack": "api", "app.kubernetes.io/managed-by": "appstack"})
        );
        assert_eq!(metadata["ownerReferences"][0]["uid"], "1234");
        assert_eq!(metadata["ownerReferences"][0]["controller"], true);
    }
}

#[test]
fn the_service_targets_a_port_by_name_where_it_has_one() {
    assert_eq!(
        spec_of(ChildKind::Service, &json!({"port": 8080}))["ports"],
        json!([{"name": "http", "port": 8080, "targetPort": "http"}])
    );
    assert_eq!(
        spec_of(ChildKind::Service, &json!({"ports": [{"containerPort": 53, "protocol": "UDP"}]}))["ports"],
        json!([{"name": "udp-53", "port": 53, "protocol": "UDP", "targetPort": 53}])
    );
}

#[test]
fn an_autoscaler_owns_the_replica_count_and_aims_for_80_percent() {
    assert_eq!(spec_of(ChildKind::Deployment, &json!({}))["replicas"], 1);
    assert_eq!(spec_of(ChildKind::Deployment, &autoscaled()).get("replicas"), None);
    let metrics = &spec_of(ChildKind::Autoscaler, &autoscaled())["metrics"];
    assert_eq!(
        metrics[0]["resource"],
        json!({"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}})
    );
}

#[test]
fn a_cpu_request_is_derived_only_where_nothing_else_gives_one() {
    let requests = |spec: &Value, cpu_request| {
        let template = json::to_value(&pod_template(&stack(spec), NamespaceDefaults { cpu_request }));
        template["spec"]["containers"][0]["resources"]["requests"].clone()
    };
    let mut limited = autoscaled();
    limited["resources"] = json!({"limits": {"cpu": "50m"}});

    assert_eq!(requests(&autoscaled(), false), json!({"cpu": "100m"}));
    assert_eq!(requests(&autoscaled(), true), Value::Null);
    assert_eq!(requests(&limited, false), Value::Null);
    assert_eq!(requests(&json!({}), false), Value::Null);
}

fn pod_of(spec: &Value) -> Value {
    spec_of(ChildKind::Deployment, spec)["template"]["spec"].take()
}

#[test]
fn a_stack_with_a_service_gets_what_a_release_needs_to_drop_no_request() {
    let deployment = spec_of(ChildKind::Deployment, &json!({"port": 8080}));
    let main = &deployment["template"]["spec"]["containers"][0];
    assert_eq!(main["readinessProbe"]["tcpSocket"], json!({"port": 8080}));
    assert_eq!(main["lifecycle"], json!({"preStop": {"sleep": {"seconds": 5}}}));
    assert_eq!(deployment["strategy"]["rollingUpdate"], json!({"maxUnavailable": 0}));
    assert_eq!(deployment["template"]["metadata"]["annotations"]["apps.htunn.io/derived"], "readinessProbe,preStop");
    assert_eq!(deployment.get("minReadySeconds"), None);
}

#[test]
fn nothing_is_derived_over_the_users_settings_or_without_zero_downtime() {
    let off = spec_of(ChildKind::Deployment, &json!({"port": 80, "rollout": {"zeroDowntime": false}}));
    assert_eq!(
        off["template"]["spec"]["containers"],
        json!([{"name": "api", "image": "api:1", "ports": [{"name": "http", "containerPort": 80}]}])
    );
    assert_eq!((off.get("strategy"), off.get("minReadySeconds")), (None, None));

    let own = json!({"exec": {"command": ["true"]}});
    let main = &pod_of(&json!({"port": 80, "readinessProbe": own, "lifecycle": {"preStop": own}}))["containers"][0];
    assert_eq!((&main["readinessProbe"], &main["lifecycle"]["preStop"]), (&own, &own));
}

#[test]
fn derived_defaults_give_way_to_what_would_make_them_invalid_or_stuck() {
    let sleep = |grace| {
        let pod = pod_of(&json!({"port": 80, "pod": {"terminationGracePeriodSeconds": grace}}));
        pod["containers"][0]["lifecycle"]["preStop"]["sleep"]["seconds"].as_i64()
    };
    assert_eq!([sleep(6), sleep(1)], [Some(3), None]);
    let deployment = |spec| spec_of(ChildKind::Deployment, &spec);
    assert_eq!(deployment(json!({}))["minReadySeconds"], 10);
    assert_eq!(deployment(json!({"rollout": {"progressDeadlineSeconds": 8}}))["minReadySeconds"], 4);
    assert_eq!(deployment(json!({"ports": [{"containerPort": 80, "hostPort": 80}]})).get("strategy"), None);
    assert_eq!(deployment(json!({"ports": [{"containerPort": 53, "protocol": "UDP"}]}))["minReadySeconds"], 10);
}

#[test]
fn sidecars_follow_the_main_container_and_get_a_cpu_request_too() {
    let mut spec = autoscaled();
    let init = json!([{"name": "once", "image": "x:1"}, {"name": "native", "image": "x:1", "restartPolicy": "Always"}]);
    spec["pod"] = json!({"containers": [{"name": "proxy", "image": "x:1"}], "initContainers": init});
    let pod = pod_of(&spec);
    let cpu = |list: &str, index: usize| pod[list][index]["resources"]["requests"]["cpu"].as_str();
    assert_eq!(pod["containers"][1]["name"], "proxy");
    assert_eq!(
        [cpu("containers", 1), cpu("initContainers", 0), cpu("initContainers", 1)],
        [Some("100m"), None, Some("100m")]
    );
}

#[test]
fn common_labels_reach_children_but_not_pods() {
    let spec =
        json!({"port": 80, "commonLabels": {"team": "a"}, "service": {"name": "front", "labels": {"team": "b"}}});
    let [deployment, service] = &*render(&spec) else { panic!() };
    assert_eq!(deployment.object["metadata"]["labels"]["team"], "a");
    assert_eq!(deployment.object["spec"]["template"]["metadata"]["labels"].get("team"), None);
    assert_eq!((&*service.name, &service.object["metadata"]["labels"]["team"]), ("front", &json!("b")));
}

#[test]
fn an_ingress_and_a_route_lead_to_the_service_and_give_the_urls() {
    let spec = json!({
        "port": 8080,
        "service": {"name": "front", "port": 80},
        "ingress": {"hosts": ["a.shop.example", "shop.example"], "tls": [{"hosts": ["*.shop.example"]}]},
        "httpRoute": {
            "parentRefs": [{"name": "edge", "sectionName": "https"}],
            "hostnames": ["b.example"],
            "paths": [{"path": "/v1", "port": "http"}],
        },
    });
    assert_eq!(
        spec_of(ChildKind::Ingress, &spec)["rules"][1]["http"]["paths"],
        json!([
            {"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "front", "port": {"name": "http"}}}},
        ])
    );
    assert_eq!(
        spec_of(ChildKind::HttpRoute, &spec)["rules"],
        json!([
            {
                "matches": [{"path": {"type": "PathPrefix", "value": "/v1"}}],
                "backendRefs": [{"name": "front", "port": 80}],
            },
        ])
    );
    let rendered = super::stack(&stack(&spec), NamespaceDefaults::default());
    assert_eq!(rendered.endpoint.unwrap(), "front.shop.svc:80");
    let sections = stack(&spec).spec;
    assert_eq!(
        urls(sections.ingress.as_ref(), sections.http_route.as_ref()),
        ["https://a.shop.example/", "http://shop.example/", "https://b.example/v1"]
    );
}

/// The Service and the routes, while pods of this spec replace those of one with port 80.
fn traffic_during(new: &Value) -> Vec<Child> {
    let templates = [&json!({"port": 80}), new].map(|spec| pod_template(&stack(spec), NamespaceDefaults::default()));
    let backends = templates.iter().map(|template| Backend { template, targets: None }).collect();
    traffic(&stack(new), &Reach { backends, ..Reach::only(&templates[0], None) }).children
}

#[test]
fn the_service_follows_the_serving_ports_and_reaches_the_incoming_pods_where_it_can() {
    let during = |new: Value| traffic_during(&new)[0].object["spec"]["ports"].clone();
    let by_name = json!([{"name": "http", "port": 80, "targetPort": "http"}]);
    assert_eq!([during(json!({"port": 90})), during(json!({}))], [by_name.clone(), by_name]);
    assert_eq!(during(json!({"ports": [{"name": "web", "containerPort": 80}]}))[0]["targetPort"], 80);
}

#[test]
fn routes_stay_on_the_serving_port_until_the_service_has_the_new_one() {
    let paths = json!([{"port": 90}]);
    let children = traffic_during(&json!({"port": 90, "ingress": {"paths": paths}, "httpRoute": {"paths": paths}}));
    assert_eq!(
        children[1].object["spec"]["rules"][0]["http"]["paths"][0]["backend"]["service"]["port"]["name"],
        "http"
    );
    assert_eq!(children[2].object["spec"]["rules"][0]["backendRefs"][0]["port"], 80);
}

#[test]
fn paths_share_a_routes_rules_once_there_are_too_many_for_one_each() {
    let matches = |count: usize| {
        let paths: Vec<_> = (0..count).map(|it| json!({"path": format!("/{it}"), "port": 80 + it % 2})).collect();
        let ports = json!([{"containerPort": 80}, {"containerPort": 81}]);
        let stack = stack(&json!({"ports": ports, "httpRoute": {"parentRefs": [{"name": "a"}], "paths": paths}}));
        let route = super::stack(&stack, NamespaceDefaults::default()).children.pop().unwrap().object;
        let rules =
            route["spec"]["rules"].as_array().unwrap().iter().map(|rule| rule["matches"].as_array().unwrap().len());
        (rules.collect::<Vec<_>>(), crate::validate(&stack).warnings.len())
    };
    assert_eq!([16, 17, 128].map(matches), [(vec![1; 16], 0), (vec![8, 8, 1], 0), (vec![8; 16], 0)]);
    assert_eq!(matches(129).1, 1);
}

#[test]
fn behind_linkerd_the_derived_probe_is_not_trusted() {
    let meshed = |probe: Value| {
        let stack = stack(
            &json!({"port": 80, "readinessProbe": probe, "pod": {"annotations": {"linkerd.io/inject": "enabled"}}}),
        );
        let deployment = super::stack(&stack, NamespaceDefaults::default()).children.remove(0).object;
        (deployment["spec"]["minReadySeconds"].as_i64(), crate::validate(&stack).warnings.len())
    };
    assert_eq!([meshed(Value::Null), meshed(json!({"httpGet": {"port": 80}}))], [(Some(10), 1), (None, 0)]);
}

#[test]
fn a_check_comes_by_the_first_host_of_the_ingress_or_else_of_the_route() {
    let (tls, route) = (json!([{"hosts": ["a.example"]}]), json!({"hostnames": ["*.b.example"]}));
    for (sections, expected) in [
        (json!({"ingress": {"hosts": ["a.example"], "tls": tls}, "httpRoute": route}), Some(("a.example", true))),
        (json!({"httpRoute": route}), Some(("www.b.example", false))),
        (json!({"ingress": {}}), None),
    ] {
        let mut spec = json!({"port": 80});
        json_patch::merge(&mut spec, &sections);
        let front = front(&stack(&spec));
        assert_eq!(front.as_ref().map(|it| (&*it.host, it.is_https)), expected, "{sections}");
    }
}
