//! The HorizontalPodAutoscaler.

use k8s_openapi::{
    Resource,
    api::{
        apps::v1::Deployment,
        autoscaling::v2::{
            CrossVersionObjectReference, HorizontalPodAutoscaler, HorizontalPodAutoscalerSpec, MetricSpec,
            MetricTarget, ResourceMetricSource,
        },
    },
};
use kube::ResourceExt;

use super::metadata;
use crate::{AppStack, Autoscaling};

pub fn build(stack: &AppStack) -> Option<HorizontalPodAutoscaler> {
    let autoscaling = stack.spec.active_autoscaling()?;
    let cpu_target = autoscaling.cpu_target_percent.unwrap_or(Autoscaling::DEFAULT_CPU_TARGET_PERCENT);
    Some(HorizontalPodAutoscaler {
        metadata: metadata::of_child(stack),
        spec: HorizontalPodAutoscalerSpec {
            scale_target_ref: CrossVersionObjectReference {
                api_version: Some(Deployment::API_VERSION.to_owned()),
                kind: Deployment::KIND.to_owned(),
                name: stack.name_any(),
            },
            min_replicas: Some(autoscaling.min_replicas()),
            max_replicas: autoscaling.max_replicas?,
            metrics: Some(vec![utilization("cpu", cpu_target)]),
            behavior: None,
        },
        status: None,
    })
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
