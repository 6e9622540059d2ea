//! The `disruptionBudget` section.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::metadata::NamedMetadata;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DisruptionBudget {
    #[serde(flatten)]
    pub named: NamedMetadata,

    /// How many pods, or what percentage, must stay up while nodes are drained. Not together with `maxUnavailable`.
    pub min_available: Option<IntOrString>,

    /// How many pods, or what percentage, a drain may take down at once.
    pub max_unavailable: Option<IntOrString>,

    /// Whether a drain may evict a pod that is not ready: `AlwaysAllow`, the default for a new budget, or only
    /// `IfHealthyBudget`.
    pub unhealthy_pod_eviction_policy: Option<String>,
}

impl DisruptionBudget {
    pub const ALWAYS_ALLOW: &str = "AlwaysAllow";
    /// What Kubernetes does for a budget that has no policy.
    pub const IF_HEALTHY_BUDGET: &str = "IfHealthyBudget";
}
