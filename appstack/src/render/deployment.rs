//! The Deployment.

use k8s_openapi::api::{
    apps::v1::{Deployment, DeploymentSpec},
    core::v1::PodTemplateSpec,
};

use super::metadata;
use crate::AppStack;

/// `replicas` is left out while an autoscaler owns it.
pub fn build(stack: &AppStack, template: PodTemplateSpec) -> Deployment {
    Deployment {
        metadata: metadata::of_child(stack),
        spec: DeploymentSpec {
            replicas: stack.spec.fixed_replicas(),
            selector: metadata::selector(stack),
            template,
            ..DeploymentSpec::default()
        },
        status: None,
    }
}
