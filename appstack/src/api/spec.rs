//! What a user asks for.

use k8s_openapi::api::core::v1::Container;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{autoscaling::Autoscaling, embedded::without_placeholders, status::AppStackStatus};

pub const DEFAULT_REPLICAS: i32 = 1;
/// The name of the container port that `spec.port` stands for.
pub const PORT_NAME: &str = "http";

/// The application to run. Only `image` is required. Every field of a Kubernetes container, such as `env`,
/// `resources` or `readinessProbe`, can be set here and describes the main container.
#[skip_serializing_none]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(group = "apps.htunn.io", version = "v1alpha1", kind = "AppStack", namespaced)]
#[kube(status = "AppStackStatus", schema = "disabled", derive = "PartialEq")]
#[serde(rename_all = "camelCase")]
pub struct AppStackSpec {
    #[serde(flatten, serialize_with = "without_placeholders")]
    pub container: Container,

    /// The TCP port that the application listens on, from 1 to 65535. It is named `http`, and gets a Service with the
    /// stack's name. Leave it out for a worker that takes no traffic.
    pub port: Option<i32>,

    /// How many pods to run. Unused while autoscaling is enabled.
    #[schemars(range(min = 0), extend("default" = DEFAULT_REPLICAS))]
    pub replicas: Option<i32>,

    /// Lets a HorizontalPodAutoscaler choose the number of pods.
    pub autoscaling: Option<Autoscaling>,

    /// While true, the operator reports status but creates, changes and repairs nothing. Pods keep running.
    pub suspend: Option<bool>,
}

impl AppStackSpec {
    pub fn image(&self) -> &str {
        self.container.image.as_deref().unwrap_or_default()
    }

    /// The autoscaling settings, if they are in force.
    pub fn active_autoscaling(&self) -> Option<&Autoscaling> {
        self.autoscaling.as_ref().filter(|autoscaling| autoscaling.is_enabled())
    }

    /// The number of pods to run, unless an autoscaler decides.
    pub fn fixed_replicas(&self) -> Option<i32> {
        self.active_autoscaling().is_none().then(|| self.replicas.unwrap_or(DEFAULT_REPLICAS))
    }

    /// The fewest pods that the spec allows.
    pub fn min_replicas(&self) -> i32 {
        self.active_autoscaling().map_or(self.replicas.unwrap_or(DEFAULT_REPLICAS), Autoscaling::min_replicas)
    }

    pub fn has_service(&self) -> bool {
        self.port.is_some() || self.container.ports.as_ref().is_some_and(|ports| !ports.is_empty())
    }

    pub fn is_suspended(&self) -> bool {
        self.suspend == Some(true)
    }
}
