use serde_json::{Value, json};

use super::*;

const START: &str = "2030-01-01T00:00:00Z";

fn at(second: i64) -> Timestamp {
    after(START.parse().unwrap(), SignedDuration::from_secs(second))
}

/// A pod with an init container `setup`, the main one `api` and a sidecar `proxy`, of which one has a status.
fn pod(name: &str, mut status: Value, edit: &Value) -> PodHealth {
    status["name"] = json!(name);
    let main = json!({
        "name": "api",
        "image": "api:2",
        "readinessProbe": {"tcpSocket": {"port": 80}},
        "resources": {"limits": {"memory": "64Mi"}},
    });
    let startup = json!({"httpGet": {"path": "/up", "port": "admin"}, "periodSeconds": 5, "failureThreshold": 60});
    let mut pod = json!({
        "metadata": {"name": "api-1", "annotations": {"apps.htunn.io/derived": "readinessProbe,cpuRequest"}},
        "spec": {
            "initContainers": [{"name": "setup"}],
            "containers": [main, {"name": "proxy", "startupProbe": startup}],
        },
        "status": {"startTime": START, "containerStatuses": [status]},
    });
    json_patch::merge(&mut pod, edit);
    PodHealth::of(&serde_json::from_value(pod).unwrap())
}

fn said(pod: &PodHealth, second: i64) -> Option<String> {
    diagnose([pod], None, None, at(second)).map(|diagnosis| format!("{}: {}", diagnosis.reason, diagnosis.message))
}

fn waiting(reason: &str, message: &str) -> Value {
    json!({"state": {"waiting": {"reason": reason, "message": message}}})
}

fn crashed(code: i32, reason: &str, message: &str) -> Value {
    let exit = json!({"exitCode": code, "reason": reason, "message": message, "finishedAt": START});
    json!({"restartCount": 2, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": exit}})
}

fn running() -> Value {
    json!({"state": {"running": {"startedAt": START}}})
}

#[test]
fn each_failure_of_a_container_is_named_at_once_and_without_its_output() {
    for (name, status, expected) in [
        (
            "api",
            waiting("ErrImagePull", "not found"),
            r#"ImagePullFailed: container "api" cannot pull image "api:2": not found"#,
        ),
        (
            "api",
            waiting("ImagePullBackOff", "Back-off: ErrImagePull: not found"),
            r#"ImagePullFailed: container "api" cannot pull image "api:2": not found"#,
        ),
        (
            "proxy",
            waiting("CreateContainerConfigError", "secret \"db\" not found"),
            r#"ContainerConfigError: sidecar "proxy" cannot be created: secret "db" not found"#,
        ),
        (
            "setup",
            crashed(3, "Error", "password=hunter2"),
            r#"ContainerCrashed: init container "setup" exited with code 3 (2 restarts)"#,
        ),
        ("api", crashed(0, "Completed", ""), r#"ContainerCrashed: container "api" exited with code 0 (2 restarts)"#),
        (
            "api",
            crashed(137, "OOMKilled", ""),
            r#"OOMKilled: container "api" ran out of memory, with a limit of 64Mi (2 restarts)"#,
        ),
        (
            "api",
            crashed(128, "StartError", "no such file"),
            r#"ContainerCrashed: container "api" could not start: no such file (2 restarts)"#,
        ),
    ] {
        assert_eq!(said(&pod(name, status, &json!({})), 0).as_deref(), Some(expected));
    }
}

#[test]
fn a_failing_probe_is_named_after_a_normal_start_and_as_ours_if_it_is() {
    let main = pod("api", running(), &json!({}));
    assert_eq!(said(&main, 9), None);
    assert!(
        said(&main, 10)
            .unwrap()
            .contains("fails its readiness probe (TCP port 80); it may still be starting. AppStack added this probe")
    );

    let sidecar = pod("proxy", running(), &json!({}));
    assert_eq!(said(&sidecar, 299), None);
    assert_eq!(
        said(&sidecar, 300).unwrap(),
        r#"ProbeFailing: sidecar "proxy" runs but fails its startup probe (GET /up on port admin)"#
    );
}

#[test]
fn an_evicted_or_deleted_pod_and_a_finished_init_container_say_nothing() {
    for edit in [json!({"status": {"phase": "Failed"}}), json!({"metadata": {"deletionTimestamp": START}})] {
        let pod = pod("api", crashed(137, "Error", ""), &edit);
        assert!(pod.is_over && pod.crash.is_none() && pod.symptom.is_none());
    }
    let ready = json!({"status": {"conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": START}]}});
    let finished = pod("setup", json!({"state": {"terminated": {"exitCode": 0}}}), &ready);
    assert_eq!((said(&finished, 99), finished.crash), (None, None));
}

#[test]
fn a_jobs_container_that_exits_with_0_has_not_crashed_in_any_phase() {
    for phase in ["Pending", "Running", "Succeeded"] {
        let edit = json!({"spec": {"restartPolicy": "Never"}, "status": {"phase": phase}});
        let done = pod("api", json!({"state": {"terminated": {"exitCode": 0}}}), &edit);
        assert_eq!((done.crash, done.exit), (None, None), "{phase}");
        assert_eq!(pod("proxy", json!({"state": {"terminated": {"exitCode": 143}}}), &edit).crash, None, "{phase}");
    }
}

#[test]
fn a_wait_that_is_no_containers_is_named_too() {
    let on_node = json!({"nodeName": "a"});
    for (edit, expected) in [
        (json!({"spec": {"schedulingGates": [{"name": "a.io/queue"}]}}), r#"scheduling gate "a.io/queue""#),
        (json!({"spec": {"schedulerName": "batch"}}), r#"the scheduler "batch""#),
        (json!({"spec": on_node, "status": {"startTime": null}}), "kubelet has not started it"),
        (json!({"spec": {"nodeName": "a", "readinessGates": [{"conditionType": "lb"}]}}), r#"readiness gate "lb""#),
        (json!({"spec": on_node}), "its node may have stopped reporting"),
    ] {
        let words = said(&pod("api", json!({}), &edit), 99).unwrap();
        assert!(words.starts_with("SlowStart: ") && words.contains(expected), "{words}");
    }
}

#[test]
fn an_unschedulable_pod_names_our_cpu_request_if_that_is_the_cause() {
    let message = "0/1 nodes are available: 1 Insufficient cpu. preemption: 0/1 nodes";
    let conditions =
        json!([{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}]);
    let words = said(&pod("api", json!({}), &json!({"status": {"conditions": conditions}})), 0).unwrap();
    assert!(
        words.starts_with("Unschedulable: ") && words.contains("Insufficient cpu. AppStack added the CPU request"),
        "{words}"
    );
}

#[test]
fn a_missing_secret_volume_is_an_error_but_a_slow_disk_is_only_slow() {
    let mounting = json!({"status": {"conditions": [{"type": "PodReadyToStartContainers", "status": "False"}]}});
    let reason = |words, edit: &Value| {
        let mut pod = pod("api", waiting("ContainerCreating", ""), edit);
        pod.note_mount_failure(words);
        diagnose([&pod], None, None, at(20)).unwrap().reason
    };
    assert_eq!(reason(r#"secret "tls" not found"#, &mounting), Reason::ContainerConfigError);
    assert_eq!(reason("timed out waiting for the condition", &mounting), Reason::SlowStart);
    assert_eq!(reason(r#"secret "tls" not found"#, &json!({})), Reason::SlowStart, "it has been mounted since");
}

#[test]
fn refusals_to_create_pods_are_told_apart_and_come_before_the_autoscaler() {
    let reason = |cause: &str| {
        diagnose([], Some(&format!("pods \"api-x\" is forbidden: {cause}")), Some("blind"), at(0)).unwrap().reason
    };
    assert_eq!(reason("exceeded quota: small"), Reason::QuotaExceeded);
    assert_eq!(reason("violates PodSecurity \"restricted:latest\""), Reason::PodSecurityViolation);
    assert_eq!(reason("error looking up service account shop/api"), Reason::ServiceAccountMissing);
    assert_eq!(diagnose([], None, Some("blind"), at(0)).unwrap().reason, Reason::MetricsUnavailable);
}

#[test]
fn an_error_at_the_end_of_a_slow_pull_is_as_old_as_its_first_sighting() {
    let [pulling, mut failed, mut backing_off] = ["ContainerCreating", "ErrImagePull", "ImagePullBackOff"]
        .map(|reason| pod("api", waiting(reason, ""), &json!({})));
    failed.date_error(&pulling, at(50));
    backing_off.date_error(&failed, at(60));
    assert_eq!(backing_off.symptom.unwrap().since, at(50));
}

#[test]
fn the_main_container_is_found_behind_an_injected_one() {
    for (metadata, names) in [
        (json!({"annotations": {"kubectl.kubernetes.io/default-container": "app"}}), ["agent", "app"]),
        (json!({"labels": {"apps.htunn.io/stack": "app"}}), ["agent", "app"]),
        (json!({}), ["linkerd-proxy", "app"]),
        (json!({}), ["app", "agent"]),
    ] {
        let edit = json!({"metadata": metadata, "spec": {"containers": names.map(|name| json!({"name": name}))}});
        let words = said(&pod("app", crashed(1, "Error", ""), &edit), 0).unwrap();
        assert!(words.starts_with(r#"ContainerCrashed: container "app""#), "{edit}: {words}");
    }
}

#[test]
fn an_exit_with_0_after_some_work_is_no_crash_in_a_pod_that_takes_no_requests() {
    let unready_since = |second| {
        let conditions = json!([{"type": "Ready", "status": "False", "lastTransitionTime": at(second)}]);
        json!({"metadata": {"labels": {"apps.htunn.io/process": "mail"}}, "status": {"conditions": conditions}})
    };
    let (worker, never_ready) = (unready_since(0), unready_since(-41));
    let portless = json!({"spec": {"containers": [{"name": "api"}]}});
    for (edit, code, seconds, is_crash) in [
        (&worker, 0, 40, false),
        (&portless, 0, 10, false),
        (&never_ready, 0, 40, true),
        (&worker, 0, 9, true),
        (&worker, 1, 40, true),
        (&json!({}), 0, 40, true),
    ] {
        let mut status = crashed(code, "Completed", "");
        status["lastState"]["terminated"]["startedAt"] = json!(at(-seconds));
        let mut pod = pod("api", status, edit);
        assert_eq!([pod.crash.is_some(), pod.ready_since.is_none()], [is_crash; 2], "{edit}");
        let names_the_code = said(&pod, 99).map(|it| it.contains(&format!("exited with code {code}")));
        assert_eq!(names_the_code, is_crash.then_some(true), "{edit}");
        pod.note_kill();
        assert!(pod.crash.is_some() && pod.ready_since.is_none());
    }
}
