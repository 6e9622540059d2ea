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
}
