//! A pod's state in a word, as `kubectl get pods` gives it.

use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodStatus};

pub struct State {
    pub word: String,
    pub ready: bool,
    /// Something is wrong, as opposed to not finished yet.
    pub failing: bool,
    pub restarts: i64,
}

pub fn state(pod: &Pod) -> State {
    let unreported = PodStatus::default();
    let status = pod.status.as_ref().unwrap_or(&unreported);
    let containers = || status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    let condition = |type_: &str| status.conditions.iter().flatten().find(|condition| condition.type_ == type_);

    let terminating = pod.metadata.deletion_timestamp.is_some();
    let ready = !terminating && condition("Ready").is_some_and(|ready| ready.status == "True");
    let trouble = (status.reason.clone())
        .or_else(|| containers().find_map(trouble))
        .or_else(|| condition("PodScheduled").filter(|scheduled| scheduled.status == "False")?.reason.clone());
    let failing = !terminating && trouble.is_some();
    let word = match (trouble, status.phase.as_deref()) {
        _ if terminating => "Terminating".into(),
        (Some(trouble), _) => trouble,
        (None, Some("Running")) if !ready => "NotReady".into(),
        (None, phase) => phase.unwrap_or("Pending").into(),
    };
    State { word, ready, failing, restarts: containers().map(|container| i64::from(container.restart_count)).sum() }
}

fn trouble(container: &ContainerStatus) -> Option<String> {
    let state = container.state.as_ref()?;
    if let Some(exit) = state.terminated.as_ref().filter(|exit| exit.exit_code != 0) {
        return Some(exit.reason.clone().unwrap_or_else(|| format!("ExitCode:{}", exit.exit_code)));
    }
    let reason = state.waiting.as_ref()?.reason.clone()?;
    (!matches!(reason.as_str(), "ContainerCreating" | "PodInitializing")).then_some(reason)
}
