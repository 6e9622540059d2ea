use appstack::render::{self, NamespaceDefaults};
use appstack::{json, plain};
use serde_json::{Value, json};

use super::*;
use crate::conversion::{Options, convert_all};

fn pod(app: &str, edit: &Value) -> Value {
    let container = json!({
        "name": "app", "image": "shop:1", "envFrom": [{"configMapRef": {"name": "settings"}}],
        "env": [{"name": "LEVEL", "value": "info"}], "resources": {"requests": {"cpu": "1"}},
    });
    let mut template =
        json!({"metadata": {"labels": {"app": app, "team": "red"}}, "spec": {"containers": [container]}});
    json_patch::merge(&mut template["spec"]["containers"][0], edit);
    template
}

fn deployment(name: &str, edit: &Value) -> Value {
    let spec = json!({"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": pod(name, edit)});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec})
}

fn cron_job(name: &str, edit: &Value) -> Value {
    let mut template = pod(name, edit);
    template["spec"]["restartPolicy"] = json!("Never");
    let spec = json!({"schedule": "0 3 * * *", "jobTemplate": {"spec": {"template": template}}});
    json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": name}, "spec": spec})
}

/// With the web server `shop`, which has a Service.
fn folded(others: &[Value]) -> Vec<Conversion> {
    beside(deployment("shop", &json!({"args": ["serve"], "ports": [{"containerPort": 8080}]})), others)
}

fn beside(web: Value, others: &[Value]) -> Vec<Conversion> {
    let objects = [&[web, service("shop")], others].concat();
    convert_all(&objects, Options { groups: true, ..Options::default() }).unwrap().conversions
}

fn service(name: &str) -> Value {
    let spec = json!({"selector": {"app": name}, "ports": [{"port": 80, "targetPort": 8080}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
}

fn with_pod(mut deployment: Value, edit: &Value) -> Value {
    json_patch::merge(&mut deployment["spec"]["template"]["spec"], edit);
    deployment
}

#[test]
fn workers_and_cron_jobs_become_short_entries_that_render_as_the_same_pods() {
    let env = json!([{"name": "LEVEL", "value": "info"}, {"name": "QUEUE", "value": "mail"}]);
    let originals = [
        deployment("shop-mail", &json!({"args": ["work"], "env": env})),
        deployment("resizer", &json!({"command": ["resize"], "resources": null})),
        cron_job("shop-report", &json!({"args": ["report"]})),
    ];

    let conversions = folded(&originals);

    let [Conversion { stack, absorbed, .. }] = &*conversions else { panic!("{} stacks", conversions.len()) };
    let workers = json!([
        {"name": "mail", "args": ["work"], "env": [env[1]], "labels": {"app": "shop-mail"}, "replicas": 2},
        {"name": "resizer", "command": ["resize"], "override": {"remove": ["resources"]}, "labels": {"app": "resizer"}, "replicas": 2},
    ]);
    let report = json!({
        "name": "report", "args": ["report"], "labels": {"app": "shop-report"}, "schedule": "0 3 * * *",
        "concurrencyPolicy": "Allow", "backoffLimit": 6,
    });
    assert_eq!(
        (&stack["spec"]["workers"], &stack["spec"]["cronJobs"], absorbed.len()),
        (&workers, &json!([report]), 5)
    );

    let children = render::stack(&appstack::decode(stack).unwrap(), NamespaceDefaults::default()).children;
    for (child, original) in children.iter().filter(|child| child.role() != Role::Main).zip(&originals) {
        let container = |workload: &Value| {
            let mut container = pod_template(workload)["spec"]["containers"][0].clone();
            container["name"].take();
            plain::drop_empty(&mut container);
            json::to_string(&container)
        };
        assert_eq!(container(&child.object), container(original));
    }
}

#[test]
fn each_kind_of_difference_is_said_once_and_nothing_else_is() {
    let (a, b) = (json!({"name": "A", "value": "1"}), json!({"name": "B", "value": "$(A)"}));
    let (data, cache) = (json!({"name": "data", "emptyDir": {}}), json!({"name": "cache", "emptyDir": {}}));
    let mount = |name: &str| json!({"name": name, "mountPath": format!("/{name}")});
    let (wait, seed) = (json!({"name": "wait", "image": "a:1"}), json!({"name": "seed", "image": "a:1"}));
    let app = |name: &str, container: &Value, pod: &Value| {
        let mut own = json!({
            "command": ["shop"], "args": ["serve"], "env": [a, b], "volumeMounts": [mount("data"), mount("cache")],
            "securityContext": {"runAsUser": 1, "privileged": false}, "resources": {"requests": {"cpu": 1}},
        });
        json_patch::merge(&mut own, container);
        with_pod(with_pod(deployment(name, &own), &json!({"volumes": [data, cache], "initContainers": [wait]})), pod)
    };
    let (first, refers) = (json!({"name": "FIRST", "value": "1"}), json!({"name": "B", "value": "$(FIRST)"}));
    let (same, secret) = (json!({}), json!([{"secretRef": {"name": "s"}}]));
    for (container, pod, expected) in [
        (json!({"command": null}), &same, json!({"override": {"remove": ["command"]}})),
        (json!({"command": ["work"]}), &same, json!({"command": ["work"], "args": ["serve"]})),
        (json!({"env": [a]}), &same, json!({"override": {"remove": ["env.B"]}})),
        (
            json!({"env": [first, a, refers]}),
            &same,
            json!({"env": [first, a, refers], "override": {"remove": ["env"]}}),
        ),
        (json!({"envFrom": secret}), &same, json!({"envFrom": secret, "override": {"remove": ["envFrom"]}})),
        (json!({"volumeMounts": [mount("cache"), mount("data")]}), &same, json!({})),
        (json!({"volumeMounts": [mount("cache")]}), &same, json!({"override": {"remove": ["volumeMounts.data"]}})),
        (
            json!({"volumeMounts": [mount("cache")]}),
            &json!({"volumes": [cache]}),
            json!({"override": {"remove": ["pod.volumes.data"]}}),
        ),
        (
            json!({"securityContext": {"runAsUser": 2, "privileged": null}}),
            &same,
            json!({"override": {"remove": ["securityContext.privileged"], "securityContext": {"runAsUser": 2}}}),
        ),
        (
            json!({}),
            &json!({"initContainers": [seed]}),
            json!({"include": [], "override": {"pod": {"initContainers": [seed]}}}),
        ),
        (
            json!({}),
            &json!({"initContainers": [seed, wait]}),
            json!({"override": {"remove": ["pod.initContainers"], "pod": {"initContainers": [seed, wait]}}}),
        ),
    ] {
        let conversions = beside(app("shop", &same, &same), &[app("shop-mail", &container, pod)]);

        let [Conversion { stack, .. }] = &*conversions else { panic!("{container}: {:?}", conversions[1].hints()) };
        let mut entry = stack["spec"]["workers"][0].clone();
        json_patch::merge(&mut entry, &json!({"name": null, "labels": null, "replicas": null}));
        assert_eq!(entry, expected);
    }
}

#[test]
fn what_would_lose_something_stays_apart_and_every_obstacle_is_named() {
    let mut parallel = cron_job("parallel", &json!({"args": ["a"]}));
    json_patch::merge(&mut parallel["spec"]["jobTemplate"]["spec"], &json!({"parallelism": 2, "completions": 4}));
    let target = json!({"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "sized"}});
    let others = [
        deployment("sized", &json!({})),
        json!({"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler", "metadata": {"name": "v"}, "spec": target}),
        deployment("other", &json!({"image": "other:1"})),
        cron_job("misspelled", &json!({"args": ["a"], "workingDirr": "/tmp"})),
        parallel,
    ];

    let conversions = folded(&others);

    assert_eq!(conversions.iter().map(|it| name_of(&it.stack)).collect::<Vec<_>>(), ["shop", "sized", "other"]);
    let hints = conversions.iter().flat_map(Conversion::hints).collect::<Vec<_>>().join("\n");
    for part in
        ["VerticalPodAutoscaler/v would stop", "workingDirr", "spec.completions, spec.jobTemplate.spec.parallelism"]
    {
        assert!(hints.contains(part), "{part} is not in:\n{hints}");
    }
}

#[test]
fn a_process_joins_the_stack_that_it_is_most_like_and_keeps_a_long_name_and_its_own_marks() {
    let admin = json!({"env": [{"name": "ADMIN", "value": "1"}]});
    let mut report = cron_job("a-report-on-everything-that-the-admins-have-done", &admin);
    report["metadata"]["annotations"] = json!({"argocd.argoproj.io/sync-wave": "2"});

    let conversions = folded(&[deployment("staff", &admin), service("staff"), report.clone()]);

    assert_eq!(
        (&conversions[0].stack["spec"]["cronJobs"], &conversions[1].stack["spec"]["cronJobs"][0]["child"]),
        (&Value::Null, &report["metadata"])
    );
}

#[test]
fn hooks_of_every_release_become_steps_in_their_order_and_other_jobs_stay() {
    let job = |name: &str, annotations: Value| {
        let spec = cron_job(name, &json!({"args": [name]}))["spec"]["jobTemplate"]["spec"].take();
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name, "annotations": annotations}, "spec": spec})
    };
    let jobs = [
        job("a-migrate", json!({"helm.sh/hook": "pre-install, pre-upgrade", "helm.sh/hook-weight": "10"})),
        job("backup", json!({"argocd.argoproj.io/hook": "PreSync", "argocd.argoproj.io/sync-wave": "9"})),
        job("purge", json!({"helm.sh/hook": "post-upgrade", "helm.sh/hook-delete-policy": "hook-succeeded"})),
        job("seed", json!({"helm.sh/hook": "post-install"})),
        job("twice", json!({"helm.sh/hook": "pre-upgrade,post-upgrade"})),
        job("skipped", json!({"helm.sh/hook": "pre-upgrade", "argocd.argoproj.io/hook": "Skip"})),
        job("plain", json!({})),
    ];

    let Conversion { stack, absorbed, .. } = folded(&jobs).remove(0);

    let names = |list: &str| items(&stack["spec"][list]).map(|step| step["name"].clone()).collect::<Value>();
    assert_eq!(
        (names("preDeploy"), names("postDeploy"), absorbed.len()),
        (json!(["backup", "a-migrate"]), json!(["purge"]), 5)
    );
    assert_eq!(
        stack["spec"]["postDeploy"],
        json!([{"name": "purge", "args": ["purge"], "labels": {"app": "purge"}, "backoffLimit": 6}])
    );
}

#[test]
fn a_workers_autoscaler_goes_with_it_and_an_outside_scaler_follows_its_new_name() {
    let target = |name: &str| json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name});
    let cpu = json!({"name": "cpu", "container": "app", "target": {"type": "Utilization", "averageUtilization": 50}});
    let metrics = json!([{"type": "ContainerResource", "containerResource": cpu}]);
    let hpa = json!({"scaleTargetRef": target("shop-mail"), "maxReplicas": 5, "metrics": metrics});
    let keda = |deployment: &str, container: &str| {
        let triggers = json!([{"metadata": {"containerName": container}}, {"metadata": {"hostFromEnv": "HOST"}}]);
        json!({"scaleTargetRef": {"name": deployment, "envSourceContainerName": container}, "triggers": triggers})
    };
    let others = [
        deployment("shop-mail", &json!({"args": ["mail"]})),
        json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "shop-mail"}, "spec": hpa}),
        deployment("resizer", &json!({"args": ["resize"]})),
        json!({"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "metadata": {"name": "a"}, "spec": keda("resizer", "app")}),
    ];

    let conversion = folded(&others).remove(0);

    let workers = &conversion.stack["spec"]["workers"];
    assert_eq!(
        json!([workers[0]["autoscaling"]["maxReplicas"], workers[0]["replicas"], workers[1]["replicas"]]),
        json!([5, null, null])
    );
    assert_eq!(workers[0]["autoscaling"]["metrics"][0]["containerResource"]["container"], "mail");
    assert_eq!(conversion.worker_scalers, [(json!({"spec": keda("shop-resizer", "resizer")}), 5)]);
}

#[test]
fn a_container_that_something_shared_names_keeps_its_name() {
    let keda = |kind: &str, spec: Value| json!({"apiVersion": "keda.sh/v1alpha1", "kind": kind, "metadata": {"name": "a"}, "spec": spec});
    let others = [
        deployment("mail", &json!({})),
        keda(
            "ScaledObject",
            json!({"scaleTargetRef": {"name": "mail"}, "triggers": [{"authenticationRef": {"name": "a"}}]}),
        ),
        keda("TriggerAuthentication", json!({"env": [{"name": "LEVEL", "containerName": "app"}]})),
    ];
    let mut logged = deployment("logged", &json!({}));
    logged["spec"]["template"]["metadata"]["annotations"] = json!({"fluentbit.io/parser-app": "json"});

    for others in [&others[..], &[logged]] {
        assert_eq!(folded(others)[0].stack["spec"]["workers"][0]["name"], "app");
    }
}

#[test]
fn a_hook_that_needs_a_fleeting_one_stays_and_the_lost_order_is_said() {
    let marks = json!({"helm.sh/hook": "pre-upgrade", "helm.sh/hook-delete-policy": "hook-succeeded"});
    let object = |version: &str, kind: &str, name: &str| json!({"apiVersion": version, "kind": kind, "metadata": {"name": name, "annotations": marks}});
    let job = |name: &str, edit: &Value| {
        let mut job = object("batch/v1", "Job", name);
        job["spec"] = cron_job(name, edit)["spec"]["jobTemplate"]["spec"].take();
        job
    };
    let needy = job("second", &json!({"envFrom": [{"secretRef": {"name": "login"}}]}));

    let hints =
        folded(&[job("first", &json!({})), needy, object("v1", "Secret", "login")]).remove(0).hints().join("\n");

    assert!(hints.contains("it needs Secret/login") && hints.contains("no longer run in order"), "{hints}");
}
