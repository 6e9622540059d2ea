//! The HorizontalPodAutoscaler.

use k8s_openapi::{
    Resource,
    api::{
        apps::v1::Deployment,
        autoscaling::v2::{CrossVersionObjectReference, HorizontalPodAutoscaler, HorizontalPodAutoscalerSpec},
    },
};
use kube::ResourceExt;

use super::{ChildKind, metadata};
use crate::AppStack;

pub fn build(stack: &AppStack) -> Option<HorizontalPodAutoscaler> {
    let autoscaling = stack.spec.active_autoscaling()?;

    Some(HorizontalPodAutoscaler {
        metadata: metadata::of_child(stack, ChildKind::Autoscaler),
        spec: HorizontalPodAutoscalerSpec {
            scale_target_ref: CrossVersionObjectReference {
                api_version: Some(Deployment::API_VERSION.to_owned()),
                kind: Deployment::KIND.to_owned(),
                name: stack.name_any(),
            },
            min_replicas: Some(autoscaling.min_replicas()),
            max_replicas: autoscaling.max_replicas?,
            metrics: Some(autoscaling.all_metrics()),
            behavior: autoscaling.behavior.clone(),
        },
        status: None,
    })
}
