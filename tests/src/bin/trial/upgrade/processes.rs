//! Stacks with workers and cron jobs.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use appstack::keys;
use appstack::status::Reason;
use appstack_tests::Sandbox;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::batch::v1::{CronJob, Job};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::drive::{edit, end_job, ready_next_pod, spec, start_job, wait_pod, wait_stable};

/// The second has its port only in `service.ports`, for which the released operator derives no probe.
const STABLE: [&str; 2] = ["shop", "unprobed"];

pub fn populate(sandbox: &Sandbox) {
    let members = json!({
        "workers": workers("mail:1"),
        "cronJobs": [
            {"name": "report", "schedule": "@every 8760h", "command": ["report"]},
            {"name": "export", "schedule": "@every 8760h", "image": "export:manual"},
        ],
        "rollout": {"minReadySeconds": 0},
    });
    for name in ["shop", "workers-rolling"] {
        sandbox.apply_stack(name, spec(&members));
    }
    let mut unprobed = spec(&members);
    (unprobed["port"], unprobed["service"]) = (Value::Null, service(8080));
    sandbox.apply_stack("unprobed", unprobed);
    for name in STABLE.into_iter().chain(["workers-rolling"]) {
        wait_stable(sandbox, name, 1, "api:1");
    }

    sandbox.kubectl(&["create", "job", "shop-export-now", "--from=cronjob/shop-export"]).ok();
    start_job(sandbox, "shop-export-now");

    edit(sandbox, "workers-rolling", &json!({"image": "api:2", "workers": workers("mail:manual")}));
    wait_pod(sandbox, "workers-rolling-mail", "Pending");
    sandbox.wait_for("workers-rolling-index", "be replaced", |it: &Deployment| it.metadata.generation > Some(1));
    sandbox.kubectl(&["rollout", "status", "deployment/workers-rolling-index", "--timeout=90s"]).ok();
    sandbox.wait_reason("workers-rolling", Reason::RollingOut);
}

pub fn finish(sandbox: &Sandbox) {
    end_job(sandbox, "shop-export-now");
    sandbox.wait_for("shop-export-now", "succeed", |job: &Job| json!(job.status)["succeeded"] == 1);

    ready_next_pod(sandbox, "workers-rolling-mail");
    wait_stable(sandbox, "workers-rolling", 2, "api:2");
    sandbox.wait_for("workers-rolling-report", "follow the release", |cron_job: &CronJob| {
        json!(cron_job.spec)["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]["image"] == "api:2"
    });
}

/// The edit makes today's operator render every template of a revision that the released one stored.
pub fn edit_one_worker(sandbox: &Sandbox) -> Result<()> {
    for name in STABLE {
        let (pods, cron_jobs) = (sandbox.record::<Pod>(), cron_job_specs(sandbox));
        let before: BTreeSet<_> = sandbox.list::<Pod>().iter().map(ResourceExt::name_any).collect();

        edit(sandbox, name, &json!({"workers": workers("mail:2")}));
        wait_stable(sandbox, name, 2, "api:1");
        sandbox.settle();

        let is_own = |pod: &Pod| {
            [keys::STACK, keys::PROCESS_OF].iter().any(|key| pod.labels().get(*key).is_some_and(|it| it == name))
        };
        let has_changed = |pod: &Pod| !before.contains(&pod.name_any()) || pod.metadata.deletion_timestamp.is_some();
        let process = |pod: Pod| pod.labels().get(keys::PROCESS).cloned().unwrap_or("the main pods".to_owned());
        let restarted: BTreeSet<_> =
            pods.versions().into_iter().filter(is_own).filter(has_changed).map(process).collect();
        ensure!(restarted.iter().eq(["mail"]), "an edit of the worker mail of {name} restarted {restarted:?}");
        ensure!(cron_job_specs(sandbox) == cron_jobs, "an edit of a worker of {name} changed a CronJob");
    }
    Ok(())
}

pub fn change_a_target_port(sandbox: &Sandbox) -> Result<()> {
    edit(sandbox, "unprobed", &json!({"service": service(9090)}));
    wait_stable(sandbox, "unprobed", 3, "api:1");
    let probe =
        &json!(sandbox.get::<Deployment>("unprobed"))["spec"]["template"]["spec"]["containers"][0]["readinessProbe"];
    ensure!(probe["tcpSocket"]["port"] == 9090, "after a change of the target port, the probe is {probe}");
    Ok(())
}

fn service(target: u16) -> Value {
    json!({"ports": [{"port": 80, "targetPort": target}]})
}

fn workers(mail_image: &str) -> Value {
    json!([
        {"name": "mail", "image": mail_image, "replicas": 1},
        {"name": "index", "command": ["index"], "replicas": 1, "disruptionBudget": {"maxUnavailable": 1}},
    ])
}

/// Without the policy by which 0.2.0 copied a crash's output: the next release takes that out, which restarts nothing.
fn cron_job_specs(sandbox: &Sandbox) -> Vec<String> {
    let spec = |cron_job: &CronJob| json!(cron_job.spec).to_string().replace("FallbackToLogsOnError", "File");
    sandbox.list::<CronJob>().iter().map(spec).collect()
}
