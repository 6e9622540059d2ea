//! The `autoscaling` section.

use k8s_openapi::api::autoscaling::v2::{
    HorizontalPodAutoscalerBehavior, MetricSpec, MetricTarget, ResourceMetricSource,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::metadata::NamedMetadata;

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

    /// The average memory use to aim for, as a percentage of the memory request.
    pub memory_target_percent: Option<i32>,

    /// More metrics to scale on, as in a HorizontalPodAutoscaler.
    pub metrics: Option<Vec<MetricSpec>>,

    /// How fast to scale up and down, as in a HorizontalPodAutoscaler.
    pub behavior: Option<HorizontalPodAutoscalerBehavior>,

    #[serde(flatten)]
    pub named: NamedMetadata,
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

    /// The listed metrics, then those of the two shorthands.
    pub fn all_metrics(&self) -> Vec<MetricSpec> {
        let shorthands = [("cpu", self.cpu_target_percent), ("memory", self.memory_target_percent)];
        let mut metrics = self.metrics.clone().unwrap_or_default();
        metrics.extend(shorthands.into_iter().filter_map(|(resource, percent)| Some(utilization(resource, percent?))));
        if metrics.is_empty() {
            metrics.push(utilization("cpu", Self::DEFAULT_CPU_TARGET_PERCENT));
        }
        metrics
    }

    /// Whether a target is a share of the pods' request for `resource`.
    pub fn targets_utilization_of(&self, resource: &str) -> bool {
        let mut sources = self.all_metrics().into_iter().filter_map(|metric| metric.resource);
        sources.any(|source| source.name == resource && source.target.average_utilization.is_some())
    }
}

fn utilization(resource: &str, percent: i32) -> MetricSpec {
    let target =
        MetricTarget { type_: "Utilization".to_owned(), average_utilization: Some(percent), ..Default::default() };
    MetricSpec {
        type_: "Resource".to_owned(),
        resource: Some(ResourceMetricSource { name: resource.to_owned(), target }),
        ..MetricSpec::default()
    }
}
