//! The verbs on a stack with workers and cron jobs. Those that need a real container are among the end-to-end tests.

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::batch::v1::{CronJob, Job};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::rights::as_documented;
use super::*;

fn whole(mail: &str) -> Value {
    json!({
        "image": "web:1", "port": 8080, "rollout": {"minReadySeconds": 0},
        "workers": [{"name": "mail", "image": mail, "replicas": 1}],
        "cronJobs": [{"name": "report", "schedule": "0 3 1 1 *", "image": "report:manual"}],
    })
}

fn manifest(spec: &Value) -> String {
    super::manifest(spec).to_string()
}

fn pods(sandbox: &Sandbox) -> Vec<String> {
    let staying = sandbox.list::<Pod>().into_iter().filter(|pod| pod.metadata.deletion_timestamp.is_none());
    let mut names: Vec<_> = staying.map(|pod| pod.name_any()).collect();
    names.sort_by_key(|name| name.starts_with("api-mail-"));
    names
}

#[test]
fn status_logs_and_events_cover_every_process() {
    let sandbox = running(whole("mail:1"));
    let worker = pods(&sandbox).remove(1);

    let report = plugin(&sandbox, &format!("status api {}", as_documented(&sandbox, "status"))).ok().stdout;
    assert!(line_with(&report, &["Deployment/api-mail", "1/1 ready"]) < line_with(&report, &[&worker, "Running"]));
    line_with(&report, &["CronJob/api-report", "0 3 1 1 *"]);
    assert!(plugin(&sandbox, "logs api --process mail").ok().stdout.lines().all(|line| line.contains(&worker)));
    line_with(&plugin(&sandbox, "events api").ok().stdout, &[&worker]);
    assert_error(&plugin(&sandbox, "logs api --process post"), &[r#"no worker or cron job "post""#, "mail, report"]);
}

#[test]
fn restart_covers_the_workers_and_set_scales_one() {
    let sandbox = running(whole("mail:1"));
    let first = pods(&sandbox);

    plugin(&sandbox, "restart api --process mail --wait").ok();
    let second = pods(&sandbox);
    assert!(second[0] == first[0] && second[1] != first[1], "{first:?} {second:?}");
    plugin(&sandbox, "restart api --wait").ok();
    assert!(pods(&sandbox).iter().all(|pod| !second.contains(pod)));

    plugin(&sandbox, "set api --process mail --replicas 3 --wait").ok();
    assert_eq!(pods(&sandbox).len(), 4);
    assert_error(&plugin(&sandbox, "set api --process report --replicas 3"), &["cron job", "no replicas"]);
}

#[test]
fn diff_says_which_restart_and_undo_brings_back_what_was_removed() {
    let sandbox = Sandbox::new();
    sandbox.apply(&manifest(&whole("mail:1")));
    sandbox.wait_ready("api");
    assert_eq!(piped(&sandbox, "diff -f -", &manifest(&whole("mail:1"))).code, 0);
    let mut next = whole("mail:2");
    next.as_object_mut().unwrap().remove("cronJobs");

    let diff = piped(&sandbox, "diff -f -", &manifest(&next)).stdout;
    assert!(diff.ends_with("restarts pods\n  worker \"mail\": restarted\n  cron job \"report\": removed\n"), "{diff}");

    sandbox.apply(&manifest(&next));
    plugin(&sandbox, "set api --process mail --replicas 2 --wait").ok();
    line_with(&plugin(&sandbox, "history api").ok().stdout, &["mail:1", "mail:2"]);
    plugin(&sandbox, "undo api --wait").ok();
    let spec = json!(sandbox.wait_ready("api").spec);
    assert_eq!(spec["workers"], json!([{"name": "mail", "image": "mail:1", "replicas": 2}]));
    assert_eq!(spec["cronJobs"], whole("")["cronJobs"]);
}

#[test]
fn a_wait_shows_the_log_of_the_worker_that_failed_the_release() {
    let sandbox = running(whole("mail:1"));
    let mut waiting = background::Background::start(&sandbox, "wait api --image web:2");
    waiting.until_it_says("waiting for the spec");

    let mut bad = whole("mail:crash");
    bad["image"] = json!("web:2");
    sandbox.apply_stack("api", bad);

    waiting.until_it_says("api-mail-");
    assert_eq!(waiting.code(), Some(3));
}

#[test]
fn a_cron_job_runs_now_unless_it_is_running() {
    let sandbox = running(whole("mail:1"));
    let run = format!("run api --cron-job report --detach {}", as_documented(&sandbox, "run"));

    let name = plugin(&sandbox, &run).ok().stdout;

    let job = sandbox.get::<Job>(name.trim().strip_prefix("job.batch/").unwrap()).unwrap();
    assert_eq!(job.owner_references()[0].name, "api-report");
    assert_error(&plugin(&sandbox, &run), &[&job.name_any(), "Forbid"]);
    assert_error(&plugin(&sandbox, "run api --cron-job mail"), &["is no cron job"]);
}

#[test]
fn a_run_that_an_editor_starts_by_hand_is_listed_as_its_cron_jobs() {
    let sandbox = running(whole("mail:1"));
    let editor = roles::holder_of(&sandbox, "edit");

    let name = plugin(&sandbox, &format!("run api --cron-job report --detach {editor}")).ok().stdout;

    let active = json!(sandbox.get::<CronJob>("api-report").unwrap().status)["active"].take();
    assert_eq!(active[0]["name"], name.trim().trim_start_matches("job.batch/"));
}

#[test]
fn eject_leaves_workers_and_cron_jobs_running_with_their_config() {
    let sandbox = Sandbox::new();
    set_config(&sandbox, "one");
    let mut spec = whole("mail:1");
    spec["cronJobs"][0]["envFrom"] = json!([{"configMapRef": {"name": "settings"}}]);
    sandbox.apply_stack("api", spec);
    sandbox.wait_ready("api");
    let before = pods(&sandbox);

    let manifests = plugin(&sandbox, &format!("eject api --yes {}", as_documented(&sandbox, "eject"))).ok().stdout;
    sandbox.apply(&manifests);

    let cron_job = sandbox.get::<CronJob>("api-report").unwrap();
    let source = json!(cron_job.spec.job_template)["spec"]["template"]["spec"]["containers"][0]["envFrom"][0].take();
    sandbox.kubectl(&["get", "configmap", source["configMapRef"]["name"].as_str().unwrap()]).ok();
    assert!(cron_job.owner_references().is_empty());
    assert!(sandbox.list::<Deployment>().iter().all(|it| it.owner_references().is_empty()));
    sandbox.kubectl(&["rollout", "status", "deployment/api-mail"]).ok();
    assert_eq!(pods(&sandbox), before);
}
