//! Any Deployment, with the objects around it, survives becoming a stack.

use appstack_tests::{Sandbox, paths, round_trip};
use fastrand::Rng;
use serde_json::{Value, json};

const APPLICATIONS: u8 = 14;

fn convert(objects: &str) -> Vec<Value> {
    let run = Sandbox::without_operator().kubectl_with_input(&["appstack", "convert", "-f", "-"], objects).ok();
    serde_saphyr::from_multiple(&run.stdout).unwrap()
}

#[test]
fn generated_applications_and_the_sample_shop_come_through_unchanged() {
    let shop = std::fs::read_to_string(paths::repository_file("tests/fixtures/plain/shop.yaml")).unwrap();
    let mut originals: Vec<Value> = serde_saphyr::from_multiple(&shop).unwrap();
    originals.extend((0..APPLICATIONS).flat_map(application));

    let tally =
        round_trip::check(&originals, &convert(&originals.iter().map(Value::to_string).collect::<String>())).unwrap();

    assert_eq!(tally.stacks, usize::from(APPLICATIONS) + 3);
    assert!(tally.absorbed >= 20 && tally.left_outside >= 10, "{tally:?}");
}

/// One choice from each list, merged.
fn pick(rng: &mut Rng, lists: &Value) -> Value {
    let mut merged = json!({});
    for list in lists.as_array().unwrap() {
        json_patch::merge(&mut merged, rng.choice(list.as_array().unwrap()).unwrap());
    }
    merged
}

fn application(seed: u8) -> Vec<Value> {
    let (rng, name) = (&mut Rng::with_seed(seed.into()), format!("app-{seed}"));
    let app = json!({"app": name});
    let selector = pick(
        rng,
        &json!([
            [
                {"matchLabels": app},
                {"matchLabels": app},
                {"matchExpressions": [{"key": "app", "operator": "In", "values": [name]}]},
            ],
        ]),
    );
    let spec = deployment(rng, &name, &selector);

    let ports = json!([
        {"ports": [{"name": "http", "port": 80, "targetPort": 8080}]},
        {"ports": [{"port": 8080}]},
        {"ports": [{"name": "http", "port": 80, "targetPort": "http"}]},
        {"ports": [{"name": "a", "port": 53, "protocol": "UDP"}, {"name": "b", "port": 53}]},
    ]);
    let types = json!([
        {},
        {"type": "NodePort", "externalTrafficPolicy": "Local"},
        {"clusterIP": "None"},
        {"sessionAffinity": "ClientIP"},
    ]);
    let service = pick(rng, &json!([[{"selector": app}], ports, types]));
    let metric = |name: &str| {
        json!({
            "type": "Resource",
            "resource": {"name": name, "target": {"type": "Utilization", "averageUtilization": 50}},
        })
    };
    let autoscaler = pick(
        rng,
        &json!([
            [{"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}, "maxReplicas": 3}],
            [
                {},
                {"metrics": [metric("memory"), metric("cpu")]},
                {"metrics": [metric("memory")], "behavior": {"scaleDown": {"selectPolicy": "Disabled"}}},
            ],
        ]),
    );
    let budget = pick(
        rng,
        &json!([
            [{"selector": selector}],
            [
                {"minAvailable": "50%"},
                {"maxUnavailable": 0},
                {"maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"},
            ],
        ]),
    );
    let backend = json!({"service": {"name": name, "port": {"number": service["ports"][0]["port"]}}});
    let http = json!({
        "paths": [
            {"path": "/a", "pathType": "Exact", "backend": backend},
            {"path": "/", "pathType": "Prefix", "backend": backend},
        ],
    });
    let ingress = pick(
        rng,
        &json!([[
            {"rules": [{"http": http}]},
            {
                "rules": [{"host": "a.example", "http": http}, {"host": "b.example", "http": http}],
                "tls": [{"secretName": "tls"}],
            },
            {"defaultBackend": backend},
        ]]),
    );

    let kinds = [
        ("apps/v1", "Deployment", spec, 10),
        ("v1", "Service", service, 8),
        ("autoscaling/v2", "HorizontalPodAutoscaler", autoscaler, 4),
        ("policy/v1", "PodDisruptionBudget", budget, 4),
        ("networking.k8s.io/v1", "Ingress", ingress, 4),
    ];
    let objects = kinds.into_iter().filter_map(|(version, kind, spec, tenths)| {
        let metadata = pick(
            rng,
            &json!([
                [{"name": name}],
                [{}, {"labels": app}, {"labels": {"app": name, "kind": kind}, "annotations": {"note": "1.10"}}],
            ]),
        );
        (rng.u8(..10) < tenths).then(|| {
            json!({
                "apiVersion": version,
                "kind": kind,
                "metadata": metadata,
                "spec": spec,
            })
        })
    });
    objects.collect()
}

fn deployment(rng: &mut Rng, name: &str, selector: &Value) -> Value {
    let mut spec = pick(
        rng,
        &json!([
            [{"replicas": 0}, {"replicas": 0}, {"replicas": 1}, {}],
            [
                {},
                {"strategy": {"type": "Recreate"}},
                {"strategy": {"rollingUpdate": {"maxSurge": "25%", "maxUnavailable": 0}}},
                {"strategy": {}},
            ],
            [
                {},
                {"minReadySeconds": 0},
                {"minReadySeconds": 1, "progressDeadlineSeconds": 600, "revisionHistoryLimit": 0},
            ],
        ]),
    );
    let metadata = pick(
        rng,
        &json!([
            [{"labels": {"app": name}}],
            [{}, {"labels": {"on": "no", "empty": ""}, "annotations": {"a.example/b": "line\n0644"}}],
        ]),
    );
    spec["template"] = json!({"metadata": metadata, "spec": pod(rng, name)});
    spec["selector"] = selector.clone();
    spec
}

fn pod(rng: &mut Rng, name: &str) -> Value {
    let field = json!({"fieldRef": {"fieldPath": "metadata.name"}});
    let main = pick(
        rng,
        &json!([
            [{"name": name}, {"name": "main"}],
            [
                {"image": "app:1"},
                {"image": "app"},
                {"image": "app:1", "imagePullPolicy": "Always"},
                {"image": "app:latest", "imagePullPolicy": "IfNotPresent"},
            ],
            [
                {},
                {"ports": [{"name": "http", "containerPort": 8080}]},
                {
                    "ports": [
                        {"name": "http", "containerPort": 8080, "protocol": "TCP"},
                        {"containerPort": 53, "protocol": "UDP"},
                    ],
                },
            ],
            [
                {},
                {
                    "env": [
                        {"name": "Z", "value": ""},
                        {"name": "A", "valueFrom": field},
                        {"name": "M", "value": "$(Z)"},
                    ],
                },
                {"envFrom": [{"configMapRef": {"name": "c", "optional": true}}], "args": ["", "yes"]},
            ],
            [
                {"resources": {}},
                {"resources": {"requests": {"cpu": 0.25, "memory": "1024Mi"}}},
                {"resources": {"limits": {"cpu": 1}}},
            ],
            [
                {},
                {"readinessProbe": {"httpGet": {"port": 8080}, "periodSeconds": 10, "timeoutSeconds": 3}},
                {"livenessProbe": {"grpc": {"port": 1}}, "securityContext": {"runAsUser": 0}},
            ],
        ]),
    );
    let anywhere = json!({"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [
        {"weight": 1, "podAffinityTerm": {"topologyKey": "zone", "labelSelector": {}, "namespaceSelector": {}}},
    ]}});
    let token =
        json!({"sources": [{"serviceAccountToken": {"path": "t"}}, {"configMap": {"name": "p", "optional": true}}]});
    pick(
        rng,
        &json!([
            [{"containers": [main]}, {"containers": [main, {"name": "proxy", "image": "proxy:1"}]}],
            [
                {},
                {
                    "initContainers": [
                        {"name": "init", "image": "init:1"},
                        {"name": "native", "image": "native:1", "restartPolicy": "Always"},
                    ],
                },
            ],
            [
                {},
                {
                    "volumes": [
                        {"name": "e", "emptyDir": {}},
                        {"name": "s", "secret": {"secretName": "s", "defaultMode": 0o400}},
                    ],
                },
                {"volumes": [{"name": "p", "projected": token}, {"name": "h", "hostPath": {"path": "/h"}}]},
            ],
            [
                {},
                {"serviceAccount": "default"},
                {"serviceAccountName": "default", "automountServiceAccountToken": false},
            ],
            [
                {},
                {"affinity": anywhere, "terminationGracePeriodSeconds": 0},
                {"tolerations": [{"operator": "Exists"}], "nodeSelector": {}, "enableServiceLinks": true},
            ],
        ]),
    )
}
