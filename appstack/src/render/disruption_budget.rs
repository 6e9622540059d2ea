//! The PodDisruptionBudget.

use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};

use super::{ChildKind, metadata};
use crate::AppStack;

pub fn build(stack: &AppStack) -> Option<PodDisruptionBudget> {
    let budget = stack.spec.disruption_budget.as_ref()?;
    Some(PodDisruptionBudget {
        metadata: metadata::of_child(stack, ChildKind::DisruptionBudget),
        spec: Some(PodDisruptionBudgetSpec {
            min_available: budget.min_available.clone(),
            max_unavailable: budget.max_unavailable.clone(),
            selector: Some(metadata::selector(stack)),
            unhealthy_pod_eviction_policy: None,
        }),
        status: None,
    })
}
