//! The `autoscaling` section.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Autoscaling {
    /// Switches autoscaling on. The number of pods stays as it is until the autoscaler changes it.
    pub enabled: Option<bool>,

    /// The fewest pods to run. Defaults to 1.
    pub min_replicas: Option<i32>,

    /// The most pods to run. Required when enabled.
    pub max_replicas: Option<i32>,

    /// The average CPU use to aim for, as a percentage of the CPU request. With no target at all, it is 80. A
    /// container with no CPU request or limit then gets a request of 100m, unless a LimitRange supplies one.
    pub cpu_target_percent: Option<i32>,
}

impl Autoscaling {
    pub const DEFAULT_MIN_REPLICAS: i32 = 1;
    /// The same as `kubectl autoscale`.
    pub const DEFAULT_CPU_TARGET_PERCENT: i32 = 80;

    pub fn is_enabled(&self) -> bool {
        self.enabled == Some(true)
    }

    pub fn min_replicas(&self) -> i32 {
        self.min_replicas.unwrap_or(Self::DEFAULT_MIN_REPLICAS)
    }
}
