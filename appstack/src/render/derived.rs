//! Defaults for pods that depend on other fields. They are never stored in the spec, so they follow later edits.

use k8s_openapi::{
    api::core::v1::{LifecycleHandler, PodSpec, ResourceRequirements, SleepAction},
    apimachinery::pkg::api::resource::Quantity,
};

use super::{pod::is_native_sidecar, probe};
use crate::{AppStackSpec, Autoscaling, Worker};

/// An autoscaler measures CPU as a share of the request, and does nothing without one.
pub const DERIVED_CPU_REQUEST: &str = "100m";
/// Time for every node and proxy to stop sending to a pod, before the pod is told to stop.
const PRE_STOP_SECONDS: i64 = 5;
const DEFAULT_GRACE_SECONDS: i64 = 30;

/// What the stack's namespace does to pods by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NamespaceDefaults {
    /// A LimitRange gives each container a CPU request.
    pub cpu_request: bool,
}

impl NamespaceDefaults {
    /// The API server derives `defaultRequest` from `default`, `max` or `min`, so it alone needs reading.
    pub fn of_limit_range(limit_range: &serde_json::Value) -> Self {
        let mut limits = limit_range["spec"]["limits"].as_array().into_iter().flatten();
        Self {
            cpu_request: limits.any(|limit| limit["type"] == "Container" && !limit["defaultRequest"]["cpu"].is_null()),
        }
    }
}

impl FromIterator<Self> for NamespaceDefaults {
    fn from_iter<T: IntoIterator<Item = Self>>(limit_ranges: T) -> Self {
        Self { cpu_request: limit_ranges.into_iter().any(|range| range.cpu_request) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derived {
    ReadinessProbe,
    PreStop,
    CpuRequest,
}

impl Derived {
    /// As listed in the pods' annotation [`crate::keys::DERIVED`].
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::ReadinessProbe => "readinessProbe",
            Self::PreStop => "preStop",
            Self::CpuRequest => "cpuRequest",
        }
    }

    pub fn wanted_by(spec: &AppStackSpec) -> impl Iterator<Item = Self> {
        let drops_no_request = spec.rollout().zero_downtime() && spec.has_service();
        let targets_cpu = spec.active_autoscaling().is_some_and(Autoscaling::may_target_cpu);
        [(Self::ReadinessProbe, drops_no_request), (Self::PreStop, drops_no_request), (Self::CpuRequest, targets_cpu)]
            .into_iter()
            .filter_map(|(derived, is_wanted)| is_wanted.then_some(derived))
    }

    pub fn wanted_by_worker(worker: &Worker) -> impl Iterator<Item = Self> + use<> {
        worker.active_autoscaling().is_some_and(Autoscaling::may_target_cpu).then_some(Self::CpuRequest).into_iter()
    }

    /// Fills in whatever the user left unset, and says whether that was anything. `target` is a port to probe.
    pub(crate) fn apply(self, pod: &mut PodSpec, namespace: NamespaceDefaults, target: Option<i32>) -> bool {
        match self {
            Self::ReadinessProbe => probe::add(pod, target),
            Self::PreStop => add_pre_stop(pod),
            Self::CpuRequest => !namespace.cpu_request && add_cpu_request(pod),
        }
    }
}

/// Sidecars wait too, since a request may pass through one. Native sidecars are stopped last in any case.
fn add_pre_stop(pod: &mut PodSpec) -> bool {
    let seconds = PRE_STOP_SECONDS.min(pod.termination_grace_period_seconds.unwrap_or(DEFAULT_GRACE_SECONDS) / 2);
    let mut added = false;
    for container in &mut pod.containers {
        if seconds > 0 && container.lifecycle.as_ref().is_none_or(|lifecycle| lifecycle.pre_stop.is_none()) {
            let sleep = LifecycleHandler { sleep: Some(SleepAction { seconds }), ..LifecycleHandler::default() };
            container.lifecycle.get_or_insert_default().pre_stop = Some(sleep);
            added = true;
        }
    }
    added
}

/// One container without a request blinds the autoscaler to the whole pod, unless the pod has its own.
fn add_cpu_request(pod: &mut PodSpec) -> bool {
    let pod_lacks_it = lacks_request(pod.resources.as_ref(), "cpu");
    let sidecars = pod.init_containers.iter_mut().flatten().filter(|container| is_native_sidecar(container));
    let mut added = false;
    for container in pod.containers.iter_mut().chain(sidecars) {
        if pod_lacks_it && lacks_request(container.resources.as_ref(), "cpu") {
            let requests = container.resources.get_or_insert_default().requests.get_or_insert_default();
            requests.insert("cpu".to_owned(), Quantity(DERIVED_CPU_REQUEST.to_owned()));
            added = true;
        }
    }
    added
}

/// A limit counts, since Kubernetes copies it into a missing request.
pub fn lacks_request(resources: Option<&ResourceRequirements>, resource: &str) -> bool {
    let sections = resources.into_iter().flat_map(|resources| [&resources.requests, &resources.limits]);
    !sections.flatten().any(|quantities| quantities.contains_key(resource))
}
