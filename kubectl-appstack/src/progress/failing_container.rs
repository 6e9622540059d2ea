//! Picks the container whose log may explain a failed release.

use appstack::diagnosis::{PodHealth, main_container};
use appstack::keys;
use appstack::status::{ConditionType, Reason};
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use crate::model::stack::Stack;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailingContainer {
    pub pod: String,
    pub container: String,
    /// A new count means a new log.
    restarts: i32,
    /// It runs again, and the log of interest is that of the run before.
    pub has_restarted: bool,
}

impl FailingContainer {
    /// Most pods fail their probe for a moment as they start.
    pub fn has_recovered_in(&self, pod: &Pod) -> bool {
        let health = PodHealth::of(pod);
        health.name == self.pod && health.ready_since.is_some() && health.crash.is_none()
    }
}

/// The failing container of the newest pod that has one.
pub fn among<'a>(pods: impl Iterator<Item = &'a Pod>) -> Option<FailingContainer> {
    let candidates = pods.filter_map(|pod| {
        let status = pod.status.as_ref()?;
        let containers = || status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
        let health = PodHealth::of(pod);
        let failed_exit = |container: &&ContainerStatus| {
            container.state.iter().filter_map(|state| state.terminated.as_ref()).any(|exit| exit.exit_code != 0)
        };
        let container = if health.is_over {
            containers().find(failed_exit).filter(|_| pod.metadata.deletion_timestamp.is_none())
        } else if health.crash.is_some() {
            containers().max_by_key(|container| (container.restart_count, failed_exit(container)))
        } else {
            let fails_probe = health.symptom.is_some_and(|symptom| symptom.diagnosis.reason == Reason::ProbeFailing);
            containers().find(|container| fails_probe && !container.ready)
        }?;
        let is_running = container.state.as_ref().is_some_and(|state| state.running.is_some());
        let failing = FailingContainer {
            pod: pod.name_any(),
            container: container.name.clone(),
            restarts: container.restart_count + i32::from(!is_running),
            has_restarted: is_running && container.restart_count > 0,
        };
        Some((pod.creation_timestamp(), failing))
    });
    candidates.max_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, failing)| failing)
}

/// The container of a failed release's pod, and whether the crash was in the run before its last one.
pub fn in_kept(pod: &Pod, crashed: Option<&str>, failed_at: Timestamp) -> (String, bool) {
    let Some(name) = crashed else {
        return (main_container(pod).map(|main| main.name.clone()).unwrap_or_default(), false);
    };
    let statuses = pod.status.iter().flat_map(|it| it.init_container_statuses.iter().chain(&it.container_statuses));
    let has_run_since = statuses.flatten().find(|status| status.name == name).is_some_and(|status| {
        let state = status.state.clone().unwrap_or_default();
        let ended = state.terminated.and_then(|exit| exit.finished_at);
        status.restart_count > 0 && (state.running.is_some() || ended.is_some_and(|ended| ended.0 > failed_at))
    });
    (name.into(), has_run_since)
}

/// Whether a pod runs what the spec now asks for, as far as its image shows.
pub fn runs_the_spec(stack: &Stack, pod: &Pod) -> bool {
    let mut workers = stack.spec()["workers"].as_array().into_iter().flatten();
    let worker = workers.find(|worker| worker["name"].as_str() == pod.labels().get(keys::PROCESS).map(String::as_str));
    let image = worker.and_then(|worker| worker["image"].as_str()).unwrap_or(stack.image());
    pod.spec.iter().flat_map(|spec| &spec.containers).any(|container| container.image.as_deref() == Some(image))
}

/// Whether a container's output could say more about the stack's failure.
pub fn may_be_in_a_log(stack: &Stack) -> bool {
    let has_run = |reason: &str| {
        let logged = [
            Reason::ContainerCrashed,
            Reason::OOMKilled,
            Reason::ProbeFailing,
            Reason::ProgressDeadlineExceeded,
            Reason::CheckFailed,
        ];
        logged.iter().any(|logged| logged.as_str() == reason)
    };
    match stack.current(ConditionType::Stalled).and_then(|stalled| Reason::parse(&stalled.reason)) {
        Some(Reason::RolledBack | Reason::RolloutFailed) => {
            stack.status.last_failure.as_ref().is_none_or(|failure| has_run(&failure.reason))
        }
        Some(Reason::PreDeployFailed) | None => true,
        Some(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::fixtures::{DAYS_AGO, MINUTES_AGO, now, object};

    #[test]
    fn what_a_container_logged_while_it_started_is_no_evidence_once_its_pod_is_ready() {
        let pod = |name: &str, ready: &str| -> Pod {
            let conditions = ["ContainersReady", "Ready"]
                .map(|it| json!({"type": it, "status": ready, "lastTransitionTime": MINUTES_AGO}));
            let state = json!({"running": {"startedAt": MINUTES_AGO}});
            let container = json!({"name": "api", "ready": ready == "True", "restartCount": 0, "state": state});
            object(json!({
                "metadata": {"name": name},
                "spec": {"containers": [{"name": "api"}]},
                "status": {"phase": "Running", "conditions": conditions, "containerStatuses": [container]},
            }))
        };
        let starting =
            FailingContainer { pod: "one".into(), container: "api".into(), restarts: 0, has_restarted: false };
        let later = [("one", "False"), ("other", "True"), ("one", "True")];
        assert_eq!(later.map(|(name, ready)| starting.has_recovered_in(&pod(name, ready))), [false, false, true]);
    }

    #[test]
    fn a_crash_is_in_the_previous_run_only_if_the_container_has_run_since() {
        let ended = |at: &str| json!({"terminated": {"exitCode": 1, "finishedAt": at}});
        for (crashed, state, expected) in [
            (Some("db"), json!({"waiting": {}}), ("db", false)),
            (Some("db"), ended(DAYS_AGO), ("db", false)),
            (Some("db"), ended(MINUTES_AGO), ("db", false)),
            (Some("db"), ended(&now().to_string()), ("db", true)),
            (Some("db"), json!({"running": {}}), ("db", true)),
            (None, json!({"running": {}}), ("api", false)),
        ] {
            let pod = object(json!({
                "spec": {"containers": [{"name": "istio-proxy"}, {"name": "api"}]},
                "status": {"initContainerStatuses": [{"name": "db", "restartCount": 1, "state": state}]},
            }));
            let (container, is_previous) = in_kept(&pod, crashed, MINUTES_AGO.parse().unwrap());
            assert_eq!((&*container, is_previous), expected, "{state}");
        }
    }
}
