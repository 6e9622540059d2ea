//! The `rollout` section.

use k8s_openapi::api::apps::v1::DeploymentStrategy;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RolloutSection {
    /// How old pods are replaced with new ones, as in a Deployment.
    pub strategy: Option<DeploymentStrategy>,

    /// How long a new pod must stay ready before it counts as available.
    pub min_ready_seconds: Option<i32>,

    /// How long a release may make no progress before it fails. Defaults to 600.
    pub progress_deadline_seconds: Option<i32>,

    /// How many earlier revisions to keep. Defaults to 10.
    pub revision_history_limit: Option<i32>,

    /// Fills in what a release needs to drop no request, wherever you set nothing yourself. With a Service: a TCP
    /// readiness probe, a `preStop` sleep of 5 seconds and `maxUnavailable: 0`. With no readiness probe:
    /// `minReadySeconds: 10`. Defaults to true.
    pub zero_downtime: Option<bool>,
}

impl RolloutSection {
    pub const DEFAULT_PROGRESS_DEADLINE_SECONDS: i32 = 600;

    pub fn zero_downtime(&self) -> bool {
        self.zero_downtime.unwrap_or(true)
    }

    pub fn progress_deadline_seconds(&self) -> i32 {
        self.progress_deadline_seconds.unwrap_or(Self::DEFAULT_PROGRESS_DEADLINE_SECONDS)
    }
}
