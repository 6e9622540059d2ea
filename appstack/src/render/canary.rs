//! The canary's Deployment, and what keeps its pods from being taken for serving ones.

use k8s_openapi::{
    api::{
        apps::v1::{DeploymentStrategy, RollingUpdateDeployment},
        core::v1::{PodReadinessGate, PodTemplateSpec},
    },
    apimachinery::pkg::{
        apis::meta::v1::{LabelSelector, LabelSelectorRequirement},
        util::intstr::IntOrString,
    },
};
use kube::ResourceExt;

use super::{Child, ChildKind, Workload, deployment, metadata};
use crate::{AppStack, Digest, Metadata, Role, StringMap, keys};

/// `template` is the main pods' of the revision that is tried, and `id` its digest.
///
/// The pods of one that `is_gated` turn Ready only once the operator opens their readiness gate.
pub fn canary(stack: &AppStack, id: Digest, mut template: PodTemplateSpec, pods: i32, is_gated: bool) -> Child {
    template.metadata.get_or_insert_default().labels = Some(canary_labels(stack, id, &template));
    if is_gated {
        let gates = template.spec.get_or_insert_default().readiness_gates.get_or_insert_default();
        gates.push(PodReadinessGate { condition_type: keys::TAKES_TRAFFIC.to_owned() });
    }
    let mut deployment = deployment::build(Workload::main(stack), template);
    deployment.metadata = metadata::of_process(stack, Role::CANARY, None, &Metadata::default());
    deployment.spec.selector = LabelSelector { match_labels: Some(own_label(stack)), match_expressions: None };
    deployment.spec.replicas = Some(pods);
    if is_gated {
        // The Deployment's controller would otherwise keep an old pod until a new one is Ready.
        let all_at_once = RollingUpdateDeployment { max_unavailable: Some(IntOrString::Int(pods)), max_surge: None };
        deployment.spec.strategy =
            Some(DeploymentStrategy { type_: Some("RollingUpdate".to_owned()), rolling_update: Some(all_at_once) });
    }
    Child::new(ChildKind::Deployment, &deployment)
}

/// The labels of a canary's pods. An adopted template lacks the stack's and the revision's, so they are added.
pub fn canary_labels(stack: &AppStack, id: Digest, template: &PodTemplateSpec) -> StringMap {
    let inherited = template.metadata.iter().filter_map(|metadata| metadata.labels.clone()).flatten();
    let revision = [(keys::REVISION.to_owned(), id.to_string())];
    inherited.chain(own_label(stack)).chain(metadata::stack_label(stack)).chain(revision).collect()
}

fn own_label(stack: &AppStack) -> StringMap {
    [(keys::CANARY.to_owned(), stack.name_any())].into()
}

/// Selects the main pods, and no canary's. The Deployment's own selector cannot be changed to say so.
pub fn serving_selector(stack: &AppStack) -> LabelSelector {
    let mut selector = metadata::selector(stack);
    if stack.spec.rollout().canary.is_some() {
        let absent = LabelSelectorRequirement {
            key: keys::CANARY.to_owned(),
            operator: "DoesNotExist".to_owned(),
            values: None,
        };
        selector.match_expressions.get_or_insert_default().push(absent);
    }
    selector
}
