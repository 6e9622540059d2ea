//! The status that the simulated kubelet gives a pod.

use std::hash::{DefaultHasher, Hash, Hasher};

use appstack::keys;
use k8s_openapi::api::core::v1::{Container, ContainerStatus, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

/// What a container does, chosen by the start of its image's tag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Behaviour {
    Healthy,
    /// `missing*`: the image cannot be pulled.
    Missing,
    /// `crash*`: exits with code 1, again and again.
    Crash,
    /// `unready*`: runs, but is never ready.
    Unready,
    /// `manual*`: the pod is left pending, for a test to set its status.
    Manual,
}

impl Behaviour {
    fn of(container: &Container) -> Self {
        [("missing", Self::Missing), ("crash", Self::Crash), ("unready", Self::Unready), ("manual", Self::Manual)]
            .into_iter()
            .find_map(|(prefix, behaviour)| tag(container).starts_with(prefix).then_some(behaviour))
            .unwrap_or(Self::Healthy)
    }
}

pub fn tag(container: &Container) -> &str {
    let image = container.image.as_deref().unwrap_or_default();
    image.rsplit('/').next().and_then(|name| name.split_once(':')).map_or("", |(_, tag)| tag)
}

/// The status to write now, if any. A pod is reported once, and after that only when a container restarts or its
/// readiness gate moves.
pub fn next(pod: &Pod, now: Timestamp) -> Option<Value> {
    if pod.spec.as_ref().is_some_and(|spec| spec.active_deadline_seconds == Some(1)) {
        return stopped(pod, now);
    }
    if has(pod, Behaviour::Manual) {
        return None;
    }
    if is_job(pod) && !has(pod, Behaviour::Missing) {
        return pod.status.as_ref().is_none_or(|status| status.start_time.is_none()).then(|| ended(pod, now));
    }
    let reported = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
    let due = match reported.map(|container| container.restart_count).max() {
        None => true,
        Some(count) => is_crashing(pod) && count < restarts(pod, now),
    };
    if due { Some(status(pod, Behaviour::of, now)) } else { after_gate(pod, now) }
}

/// A pod with the operator's readiness gate is Ready while its containers are, and the gate is open.
fn after_gate(pod: &Pod, now: Timestamp) -> Option<Value> {
    let is_ready = is_gate_open(pod)? && holds(pod, "ContainersReady");
    let ready =
        json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }, "lastTransitionTime": Time(now)});
    (is_ready != holds(pod, "Ready")).then(|| json!({"conditions": [ready]}))
}

/// `None` for a pod without that gate.
fn is_gate_open(pod: &Pod) -> Option<bool> {
    let mut gates = pod.spec.iter().flat_map(|spec| spec.readiness_gates.iter().flatten());
    gates.any(|gate| gate.condition_type == keys::TAKES_TRAFFIC).then(|| holds(pod, keys::TAKES_TRAFFIC))
}

fn holds(pod: &Pod, condition: &str) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    conditions.any(|it| it.type_ == condition && it.status == "True")
}

/// The status of this pod with every container running and ready.
pub fn healthy(pod: &Pod, now: Timestamp) -> Value {
    status(pod, |_| Behaviour::Healthy, now)
}

pub fn is_crashing(pod: &Pod) -> bool {
    has(pod, Behaviour::Crash) && !is_job(pod) && pod.spec.iter().all(|spec| spec.active_deadline_seconds.is_none())
}

fn is_job(pod: &Pod) -> bool {
    pod.spec.iter().any(|spec| spec.restart_policy.as_deref() == Some("Never"))
}

/// A Job's pod ends at once, with code 1 if it would crash.
fn ended(pod: &Pod, now: Timestamp) -> Value {
    let code = i32::from(has(pod, Behaviour::Crash));
    let state = json!({"terminated": {"exitCode": code, "finishedAt": Time(now)}});
    let status = |container: &Container| {
        json!({
            "name": container.name, "image": container.image, "imageID": "", "ready": false, "restartCount": 0,
            "state": state,
        })
    };
    let statuses: Vec<_> = containers(pod).map(status).collect();
    json!({
        "phase": if code == 0 { "Succeeded" } else { "Failed" }, "startTime": Time(now),
        "containerStatuses": statuses,
    })
}

/// A pod whose deadline has passed stays, with each container's last exit.
fn stopped(pod: &Pod, now: Timestamp) -> Option<Value> {
    let status = pod.status.as_ref().filter(|status| status.phase.as_deref() != Some("Failed"))?;
    let stop = |container: &ContainerStatus| {
        let is_running = container.state.as_ref().is_some_and(|state| state.running.is_some());
        let crash = container.last_state.as_ref().and_then(|state| state.terminated.as_ref()).filter(|_| !is_running);
        let exit = crash.map_or_else(|| json!({"exitCode": 0, "finishedAt": Time(now)}), |crash| json!(crash));
        json!({
            "name": container.name, "image": container.image, "imageID": "", "ready": false,
            "restartCount": container.restart_count, "state": {"terminated": exit},
        })
    };
    let unready = |kind: &str| json!({"type": kind, "status": "False", "lastTransitionTime": Time(now)});
    Some(json!({
        "phase": "Failed", "reason": "DeadlineExceeded",
        "conditions": [unready("ContainersReady"), unready("Ready")],
        "containerStatuses": status.container_statuses.iter().flatten().map(stop).collect::<Vec<_>>(),
    }))
}

fn has(pod: &Pod, behaviour: Behaviour) -> bool {
    containers(pod).any(|container| Behaviour::of(container) == behaviour)
}

fn containers(pod: &Pod) -> impl Iterator<Item = &Container> {
    pod.spec.iter().flat_map(|spec| &spec.containers)
}

fn started(pod: &Pod, now: Timestamp) -> Timestamp {
    pod.status.as_ref().and_then(|status| status.start_time.as_ref()).map_or(now, |time| time.0)
}

/// Restarts back off as a real kubelet's do, but sooner: at once, then after 2, 4, 8… seconds of the pod's life.
fn restarts(pod: &Pod, now: Timestamp) -> i32 {
    let age = now.duration_since(started(pod, now)).as_secs();
    1 + age.max(1).ilog2().cast_signed()
}

fn status(pod: &Pod, behaviour: impl Fn(&Container) -> Behaviour, now: Timestamp) -> Value {
    let ready = containers(pod).all(|container| behaviour(container) == Behaviour::Healthy);
    let pulled = containers(pod).all(|container| behaviour(container) != Behaviour::Missing);
    let started = started(pod, now);
    let readiness = |kind: &str, ready: bool| {
        json!({
            "type": kind,
            "status": if ready { "True" } else { "False" },
            "reason": (!ready).then_some("ContainersNotReady"),
            "lastTransitionTime": Time(if ready { now } else { started }),
        })
    };
    let statuses: Vec<_> = containers(pod).map(|c| container_status(pod, c, behaviour(c), now)).collect();
    json!({
        "phase": if pulled { "Running" } else { "Pending" },
        "startTime": Time(started),
        "podIP": address(pod),
        "conditions": [
            {"type": "Initialized", "status": "True", "lastTransitionTime": Time(started)},
            readiness("ContainersReady", ready),
            readiness("Ready", ready && is_gate_open(pod) != Some(false)),
        ],
        "containerStatuses": statuses,
    })
}

fn container_status(pod: &Pod, container: &Container, behaviour: Behaviour, now: Timestamp) -> Value {
    let (name, image) = (&container.name, container.image.as_deref().unwrap_or_default());
    let waiting = |reason: &str, message: String| json!({"waiting": {"reason": reason, "message": message}});
    let state = match behaviour {
        Behaviour::Missing => {
            waiting("ImagePullBackOff", format!("Back-off pulling image \"{image}\": ErrImagePull: not found"))
        }
        Behaviour::Crash => waiting("CrashLoopBackOff", format!("back-off restarting failed container={name}")),
        Behaviour::Healthy | Behaviour::Unready | Behaviour::Manual => {
            json!({"running": {"startedAt": Time(started(pod, now))}})
        }
    };
    let mut status = json!({
        "name": name,
        "image": image,
        "imageID": "",
        "ready": behaviour == Behaviour::Healthy,
        "started": state.get("running").is_some(),
        "restartCount": 0,
        "state": state,
    });
    if behaviour == Behaviour::Crash {
        status["restartCount"] = restarts(pod, now).into();
        status["lastState"] =
            json!({"terminated": {"exitCode": 1, "reason": "Error", "startedAt": Time(now), "finishedAt": Time(now)}});
        if container.termination_message_policy.as_deref() == Some("FallbackToLogsOnError") {
            status["lastState"]["terminated"]["message"] = format!("starting\n{image} gives up\n").into();
        }
    }
    status
}

/// An address that nothing routes to, the same for the whole of the pod's life.
fn address(pod: &Pod) -> String {
    let mut hasher = DefaultHasher::new();
    pod.metadata.uid.hash(&mut hasher);
    let [high, low, ..] = hasher.finish().to_le_bytes();
    format!("10.244.{high}.{low}")
}
