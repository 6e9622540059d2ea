use serde_json::json;

use super::*;
use crate::fixtures::{manifest, stack};

fn lines(findings: &[Finding]) -> Vec<String> {
    findings.iter().map(ToString::to_string).collect()
}

fn errors(spec: &Value) -> Vec<String> {
    lines(&validate(&stack(spec)).errors)
}

fn warned_paths(spec: &Value) -> Vec<String> {
    let findings = validate(&stack(spec));
    assert_eq!(findings.errors, []);
    findings.warnings.into_iter().map(|warning| warning.path).collect()
}

#[test]
fn an_image_alone_is_a_valid_stack() {
    assert_eq!(validate(&stack(&json!({}))), Findings::default());
}

#[test]
fn every_mistake_is_reported_at_once_with_its_path_and_fix() {
    let spec = json!({
        "image": "team/Api:1",
        "port": 70000,
        "env": [{"name": "A"}, {"name": "B=1"}, {"name": "A", "value": "x", "valueFrom": {}}],
        "resources": {"requests": {"cpu": "banana", "memory": "2Gi"}, "limits": {"memory": "1024Mi", "a.io/b": -1}},
        "autoscaling": {"enabled": true, "minReplicas": 5, "maxReplicas": 3, "cpuTargetPercent": 0},
    });
    assert_eq!(
        errors(&spec),
        [
            r#"spec.image: Invalid value: "team/Api:1": the repository must be lower case"#,
            r#"spec.env[1].name: Invalid value: "B=1": must not contain '='; put what follows it in value"#,
            r#"spec.env[2].name: Duplicate value: "A": already set by spec.env[0]; keep one of the two"#,
            "spec.env[2].valueFrom: Forbidden: set either value or valueFrom, not both",
            "spec.resources.requests.memory: Invalid value: \"2Gi\": must not exceed its limit (1024Mi); \
             lower the request or raise the limit",
            "spec.port: Invalid value: 70000: must be between 1 and 65535",
            "spec.autoscaling.cpuTargetPercent: Invalid value: 0: must be 1 or more",
            "spec.autoscaling.minReplicas: Invalid value: 5: must not exceed maxReplicas (3)",
            r#"spec.resources.limits[a.io/b]: Invalid value: "-1": must not be negative"#,
            "spec.resources.requests.cpu: Invalid value: \"banana\": must be a number with an optional unit, \
             such as 250m, 0.5 or 512Mi",
        ]
    );
}

#[test]
fn enabled_autoscaling_needs_a_maximum() {
    assert!(
        errors(&json!({"autoscaling": {"enabled": true}}))[0].starts_with("spec.autoscaling.maxReplicas: Required")
    );
    assert_eq!(errors(&json!({"autoscaling": {"enabled": false}})), [""; 0]);
}

#[test]
fn a_name_must_suit_the_children_that_the_stack_has() {
    let is_valid = |name: &str, spec: &Value| {
        let mut stack = stack(spec);
        stack.metadata.name = Some(name.to_owned());
        validate(&stack).errors.is_empty()
    };
    let (web, worker) = (json!({"port": 80}), json!({}));
    assert!(is_valid(&"a".repeat(63), &web) && is_valid("2048", &worker));
    assert!(!is_valid(&"a".repeat(64), &worker) && !is_valid("a.b", &worker) && !is_valid("2048", &web));
}

#[test]
fn what_is_legal_but_unwise_is_a_warning() {
    assert_eq!(warned_paths(&json!({"image": "api"})), ["spec.image"]);
    assert_eq!(warned_paths(&json!({"env": [{"name": "MY VAR"}, {"name": "my.var"}]})), ["spec.env[0].name"]);
    assert_eq!(warned_paths(&json!({"resources": {"limits": {"memory": "512m"}}})), ["spec.resources.limits.memory"]);

    let autoscaling = json!({"enabled": true, "maxReplicas": 2});
    assert_eq!(warned_paths(&json!({"autoscaling": autoscaling})), ["spec.resources.requests.cpu"]);
    assert_eq!(warned_paths(&json!({"autoscaling": autoscaling, "resources": {"limits": {"cpu": 1}}})), [""; 0]);
}

#[test]
fn an_undecodable_stack_names_the_field() {
    let findings = decode(&manifest(&json!({"livenessProbe": {"httpGet": {"port": 3_000_000_000_u32}}}))).unwrap_err();
    assert_eq!(findings.iter().map(|finding| &finding.path).collect::<Vec<_>>(), ["spec.livenessProbe.httpGet.port"]);
}

#[test]
fn the_answer_to_a_huge_mistake_is_small() {
    let errors = errors(&json!({"env": vec![json!({"name": "=".repeat(1000)}); 600]}));
    assert!(errors.concat().len() < 64 * 1024);
    assert!(errors.last().unwrap().contains("stopping here"));
}

#[test]
fn a_spec_is_written_as_it_was_read() {
    let spec = json!({
        "image": "api:1",
        "port": 80,
        "env": [{"name": "B"}, {"name": "A"}],
        "pod": {"labels": {"a": "b"}, "hostname": "h"},
        "service": {"name": "s", "type": "NodePort"},
    });
    assert_eq!(json::to_value(&stack(&spec).spec), spec);
}

#[test]
fn a_port_is_listed_once_for_each_protocol() {
    let ports = json!([
        {"containerPort": 53, "name": "dns"},
        {"containerPort": 53, "protocol": "UDP"},
        {"containerPort": 53, "name": "dns"},
    ]);
    assert_eq!(
        errors(&json!({"ports": ports})),
        [
            "spec.ports[2].containerPort: Duplicate value: 53: list each port once",
            r#"spec.ports[2].name: Duplicate value: "dns": give each port its own name"#,
        ]
    );
}

fn refused_paths(findings: Findings) -> Vec<String> {
    findings.errors.into_iter().map(|error| error.path).collect()
}

#[test]
fn what_kubernetes_accepts_but_cannot_work_is_refused() {
    let probe = json!({"httpGet": {"port": "htp"}});
    assert_eq!(
        errors(&json!({"port": 80, "readinessProbe": probe, "livenessProbe": {"tcpSocket": {"port": 9}}})),
        [r#"spec.readinessProbe.httpGet.port: Invalid value: "htp": no such port; the ports are: http"#]
    );
    let sidecar = json!({"name": "proxy", "image": "x:1", "startupProbe": {"tcpSocket": {"port": "http"}}});
    for (spec, path) in [
        (json!({"port": 80, "ports": [{"containerPort": 81}]}), "spec.port"),
        (json!({"port": 80, "pod": {"containers": [sidecar]}}), "spec.pod.containers[0].startupProbe.tcpSocket.port"),
        (json!({"pod": {"initContainers": [{"name": "api", "image": "x:1"}]}}), "spec.pod.initContainers[0].name"),
        (json!({"pod": {"labels": {"apps.htunn.io/stack": "other"}}}), "spec.pod.labels[apps.htunn.io/stack]"),
        (json!({"selector": {"matchLabels": {"app": "api"}}}), "spec.pod.labels"),
        (json!({"selector": {}}), "spec.selector"),
        (json!({"port": 80, "service": {"selector": {"app": "api"}}}), "spec.service.selector.app"),
        (json!({"service": {"ports": [{"port": 80, "targetPort": "web"}]}}), "spec.service.ports[0].targetPort"),
        (json!({"service": {"port": 80}}), "spec.service.port"),
        (json!({"service": {"type": "NodePort"}}), "spec.port"),
        (json!({"port": 80, "service": {"name": "1st"}}), "spec.service.name"),
        (json!({"ingress": {}}), "spec.ingress"),
        (
            json!({"port": 8080, "service": {"port": 80}, "ingress": {"paths": [{"port": 8080}]}}),
            "spec.ingress.paths[0].port",
        ),
        (json!({"port": 80, "httpRoute": {}}), "spec.httpRoute.parentRefs"),
        (json!({"disruptionBudget": {}}), "spec.disruptionBudget"),
        (
            json!({"disruptionBudget": {"maxUnavailable": 1, "unhealthyPodEvictionPolicy": "Always"}}),
            "spec.disruptionBudget.unhealthyPodEvictionPolicy",
        ),
        (json!({"dependsOn": [{"name": "api"}]}), "spec.dependsOn[0].name"),
        (json!({"preDeploy": [{"name": "a"}, {"name": "a"}]}), "spec.preDeploy[1].name"),
        (json!({"preDeploy": [{"name": "a", "image": "No Image"}]}), "spec.preDeploy[0].image"),
        (json!({"preDeploy": [{"name": "a", "labels": {"apps.htunn.io/stack": "api"}}]}), "spec.preDeploy[0].labels"),
        (
            json!({"autoscaling": {"minReplicas": 3, "profiles": {"low": {"maxReplicas": 2}}}}),
            "spec.autoscaling.profiles.low.maxReplicas",
        ),
    ] {
        assert_eq!(refused_paths(validate(&stack(&spec))), [path], "{spec}");
    }
}

#[test]
fn a_budget_that_blocks_drains_is_a_warning() {
    let blocks = |replicas: i32, budget: Value| {
        !warned_paths(&json!({"replicas": replicas, "disruptionBudget": budget})).is_empty()
    };
    assert!(
        blocks(1, json!({"minAvailable": 1}))
            && blocks(3, json!({"minAvailable": "70%"}))
            && blocks(3, json!({"maxUnavailable": 0}))
    );
    assert!(
        !blocks(2, json!({"minAvailable": 1}))
            && !blocks(1, json!({"maxUnavailable": "1%"}))
            && !blocks(0, json!({"minAvailable": 1}))
    );
}

#[test]
fn a_change_that_the_children_cannot_follow_is_refused() {
    let refused = |old: &Value, new: &Value| refused_paths(validate_update(&stack(old), &stack(new)));
    let (plain, headless) = (json!({"port": 80}), json!({"port": 80, "service": {"clusterIP": "None"}}));
    assert_eq!([refused(&plain, &headless), refused(&headless, &plain)], [["spec.service.clusterIP"]; 2]);
    assert_eq!(refused(&headless, &json!({"port": 80, "service": {"name": "other"}})), [""; 0]);

    let selecting = json!({"port": 80, "selector": {"matchLabels": {"a": "b"}}, "pod": {"labels": {"a": "b"}}});
    assert_eq!(refused(&plain, &selecting), ["spec.selector"]);
}

#[test]
fn steps_may_come_and_go_but_not_swap_places() {
    let steps =
        |names: &str| stack(&json!({"preDeploy": names.chars().map(|it| json!({"name": it})).collect::<Value>()}));
    for (names, is_refused) in [("abc", false), ("xaycz", false), ("c", false), ("bac", true), ("cxa", true)] {
        let refused = refused_paths(validate_update(&steps("abc"), &steps(names)));
        assert_eq!(refused, Vec::from_iter(is_refused.then_some("spec.preDeploy")), "{names}");
    }
    assert!(lines(&validate_update(&steps("ab"), &steps("ba")).errors)[0].contains(r#""b" would now run before "a""#));
}

#[test]
fn gaining_or_losing_the_derived_cpu_request_is_a_warning() {
    let (fixed, scaled) = (stack(&json!({})), stack(&json!({"autoscaling": {"enabled": true, "maxReplicas": 2}})));
    let warns =
        |old, new| validate_update(old, new).warnings.iter().any(|warning| warning.message.contains("replaces them"));
    assert!(warns(&fixed, &scaled) && warns(&scaled, &fixed) && !warns(&scaled, &scaled));
}

#[test]
fn release_thresholds_have_floors_and_a_live_config_map_must_be_in_use() {
    assert_eq!(
        errors(&json!({"rollout": {"failAfterRestarts": 0, "stabilizationSeconds": 0}})),
        ["spec.rollout.failAfterRestarts: Invalid value: 0: must be 1 or more"]
    );
    let spec =
        json!({"envFrom": [{"configMapRef": {"name": "flags"}}], "rollout": {"liveConfigMaps": ["flags", "flag"]}});
    assert_eq!(warned_paths(&spec), ["spec.rollout.liveConfigMaps[1]"]);
}

#[test]
fn an_unusual_node_port_is_a_warning() {
    let service = json!({"type": "NodePort", "ports": [{"port": 80, "nodePort": 80}]});
    assert_eq!(warned_paths(&json!({"service": service})), ["spec.service.ports[0].nodePort"]);
}

#[test]
fn a_process_with_a_bad_name_schedule_or_container_gets_a_finding_at_its_own_field() {
    let spec = json!({
        "pod": {"containers": [{"name": "proxy", "image": "proxy:1"}]},
        "preDeploy": [{"name": "migrate", "include": ["prxy"]}],
        "workers": [{"name": "migrate"}, {"name": "canary"}, {"name": "proxy"}, {"name": "Mail", "replicas": -1}],
        "cronJobs": [
            {"name": "a".repeat(49), "schedule": "0 25 * * *", "timeZone": "Berlin"},
            {"name": "a".repeat(48), "concurrencyPolicy": "forbid"},
        ],
    });
    let paths: Vec<_> = validate(&stack(&spec)).errors.into_iter().map(|finding| finding.path).collect();
    let expected = [
        "spec.preDeploy[0].include[0]",
        "spec.workers[0].name",
        "spec.workers[1].name",
        "spec.workers[2].name",
        "spec.workers[3].name",
        "spec.workers[3].replicas",
        "spec.cronJobs[0].name",
        "spec.cronJobs[0].schedule",
        "spec.cronJobs[0].timeZone",
        "spec.cronJobs[1].concurrencyPolicy",
        "spec.cronJobs[1].schedule",
    ];
    assert_eq!(paths, expected);
}

#[test]
fn what_a_process_lacks_or_shares_is_warned_of() {
    let step = |include: Value| json!([{"name": "migrate", "args": ["migrate"], "include": include}]);
    let pod = json!({"containers": [{"name": "proxy", "image": "proxy:1"}]});
    assert_eq!(warned_paths(&json!({"pod": pod, "preDeploy": step(Value::Null)})), ["spec.preDeploy[0].include"]);
    assert_eq!(warned_paths(&json!({"pod": pod, "preDeploy": step(json!([]))})), [""; 0]);

    let shared = json!({"hostNetwork": true, "volumes": [{"name": "a", "persistentVolumeClaim": {"claimName": "a"}}]});
    assert_eq!(warned_paths(&json!({"pod": shared, "workers": [{"name": "mail"}]})), ["spec.workers[0]"; 2]);
}

#[test]
fn too_many_processes_and_a_revision_too_large_to_store_are_refused_with_the_limit() {
    let workers = |count: usize, own: Value| -> Vec<_> {
        (0..count).map(|index| json!({"name": format!("w{index}"), "include": own})).collect()
    };
    assert_eq!(
        errors(&json!({"workers": workers(21, Value::Null)})),
        ["spec.workers: Forbidden: must have at most 20 entries"]
    );

    // Without the first sidecar, the second takes its place, and each worker differs from the main pod by all of it.
    let sidecars = json!([{"name": "a", "image": "a:1"}, {"name": "b", "image": "b:1", "args": ["x".repeat(100_000)]}]);
    let refusal = errors(&json!({"pod": {"containers": sidecars}, "workers": workers(20, json!(["b"]))}));
    assert!(refusal[0].contains("of at most 1420"), "{refusal:?}");
}

#[test]
fn a_canary_that_cannot_work_is_refused_at_its_field() {
    let checks = json!([
        {"name": "a", "httpGet": {"port": 9090, "path": "no slash"}},
        {"name": "a", "errorRate": {"counter": "requests{}", "errors": {"code": "5(("}}},
        {"name": "b", "prometheus": {"query": "up"}},
        {"name": "c"},
    ]);
    let canary = json!({"steps": [{"percent": 20}, {"percent": 10}, {"percent": 60}], "checks": checks});
    let spec = json!({"port": 8080, "rollout": {"strategy": {"type": "Recreate"}, "canary": canary}});

    let paths: Vec<_> =
        validate(&stack(&spec)).errors.into_iter().map(|it| it.path.replace("spec.rollout.canary", "")).collect();

    let expected = ".steps[1].percent .steps[2].percent  .checks[0].httpGet.port .checks[0].httpGet.path .checks[1].name \
        .checks[1].errorRate.counter .checks[1].errorRate.errors.code .checks[2].prometheus.query \
        .checks[2].prometheus.max .checks[3]";
    assert_eq!(paths.join(" "), expected);
}

#[test]
fn a_kind_of_check_that_is_switched_off_blocks_only_a_change_to_it() {
    let with = |path: &str| {
        stack(&json!({"port": 80, "rollout": {"canary": {"checks": [{"name": "a", "httpGet": {"path": path}}]}}}))
    };
    let refusals = |old| Abilities { direct: false, ..Abilities::ALL }.check(&with("/a"), old).errors.len();
    assert_eq!([refusals(None), refusals(Some(&with("/b"))), refusals(Some(&with("/a")))], [1, 1, 0]);
}

#[test]
fn a_way_of_giving_a_canary_traffic_needs_what_it_works_with() {
    let route = json!({"httpRoute": {"parentRefs": [{"name": "edge"}], "hostnames": ["shop.example"]}});
    let (ingress, nothing) = (json!({"ingress": {"hosts": ["shop.example"]}}), json!({}));
    let step = |percent: i32| json!({"steps": [{"percent": percent}]});
    let hosts = |hosts: &[&str]| json!({"preview": {"hostnames": hosts}});
    let header = |name: &str, value: &str| json!({"preview": {"header": {"name": name, "value": value}}});
    for (exposure, canary, refused) in [
        (&route, step(75), ""),
        (&route, step(101), "steps[0].percent"),
        (&nothing, step(100), ""),
        (&ingress, step(75), "steps[0].percent"),
        (&route, json!({"split": "Pods", "steps": [{"percent": 75}]}), "steps[0].percent"),
        (&route, json!({"split": "route"}), "split"),
        (&ingress, json!({"split": "Route"}), "split"),
        (&route, json!({"sticky": true}), ""),
        (&ingress, json!({"sticky": true}), "sticky"),
        (&ingress, hosts(&["next.example"]), ""),
        (&nothing, hosts(&["next.example"]), "preview.hostnames"),
        (&route, hosts(&[]), "preview.hostnames"),
        (&route, hosts(&["shop.example"]), "preview.hostnames[0]"),
        (&route, hosts(&["*.example"]), "preview.hostnames[0]"),
        (&route, hosts(&["10.0.0.1"]), "preview.hostnames[0]"),
        (&route, hosts(&["a.example", "a.example"]), "preview.hostnames[1]"),
        (&route, header("X-Next", "a b"), ""),
        (&ingress, header("X-Next", "1"), "preview.header"),
        (&route, header("X Next", "1"), "preview.header.name"),
        (&route, header("X-Next", ""), "preview.header.value"),
        (&route, header("X-Next", "a\nb"), "preview.header.value"),
    ] {
        let mut spec = json!({"port": 8080, "rollout": {"canary": canary}});
        json_patch::merge(&mut spec, exposure);
        let paths: Vec<_> = validate(&stack(&spec)).errors.into_iter().map(|error| error.path).collect();
        assert_eq!(paths.join(" ").trim_start_matches("spec.rollout.canary."), refused, "{spec}");
    }
}

#[test]
fn a_share_that_the_pods_cannot_give_earns_a_warning_with_the_real_one() {
    let warnings = |replicas: i32| {
        let spec = json!({"port": 8080, "replicas": replicas, "rollout": {"canary": {"steps": [{"percent": 10}]}}});
        validate(&stack(&spec)).warnings.into_iter().map(|warning| warning.message).collect::<String>()
    };
    assert!(warnings(3).starts_with("beside 3 pods, the canary really gets 25% of the traffic"));
    assert_eq!(warnings(9), "");
}

#[test]
fn an_override_and_a_childs_name_are_checked_with_exact_paths() {
    let mount = json!({"name": "a", "mountPath": "/a"});
    let differences = json!({
        "volumeMounts": [mount, mount],
        "pod": {"labels": {"apps.htunn.io/process": "a"}, "initContainers": [{"name": "wait"}], "overhead": {"cpu": "much"}},
    });
    let spec = json!({
        "preDeploy": [{"name": "step", "args": ["a"], "child": {"name": "mine"}}],
        "workers": [{"name": "a", "override": differences}, {"name": "b", "child": {"name": "api-a"}}, {"name": "c", "child": {"name": "api"}}],
        "cronJobs": [
            {"name": "d".repeat(60), "schedule": "@daily", "child": {"name": "short"}},
            {"name": "e", "schedule": "@daily", "child": {"name": "e".repeat(53)}},
        ],
    });

    let errors = validate(&stack(&spec)).errors;

    assert_eq!(
        errors.iter().map(|error| &*error.path).collect::<Vec<_>>(),
        [
            "spec.preDeploy[0].child.name",
            "spec.workers[0].override.volumeMounts[1].mountPath",
            "spec.workers[0].override.pod.labels[apps.htunn.io/process]",
            "spec.workers[0].override.pod.initContainers[0].image",
            "spec.workers[1].child.name",
            "spec.workers[2].child.name",
            "spec.cronJobs[1].child.name",
            "spec.workers[0].override.pod.overhead.cpu",
        ]
    );
}
