//! The PodDisruptionBudget.

use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};

use super::{ChildKind, Workload, serving_selector};
use crate::{DisruptionBudget, keys};

pub const EVICTION_POLICY: &str = "unhealthyPodEvictionPolicy";

pub fn build(workload: Workload) -> Option<PodDisruptionBudget> {
    let budget = workload.budget()?;
    let mut metadata = workload.metadata(ChildKind::DisruptionBudget);
    // With Kubernetes' default, pods that never turn ready can block a drain for ever.
    let policy = budget.unhealthy_pod_eviction_policy.clone().unwrap_or_else(|| {
        metadata.annotations.get_or_insert_default().insert(keys::DERIVED.to_owned(), EVICTION_POLICY.to_owned());
        DisruptionBudget::ALWAYS_ALLOW.to_owned()
    });
    Some(PodDisruptionBudget {
        metadata,
        spec: Some(PodDisruptionBudgetSpec {
            min_available: budget.min_available.clone(),
            max_unavailable: budget.max_unavailable.clone(),
            selector: Some(if workload.worker.is_some() {
                workload.selector()
            } else {
                serving_selector(workload.stack)
            }),
            unhealthy_pod_eviction_policy: Some(policy),
        }),
        status: None,
    })
}
