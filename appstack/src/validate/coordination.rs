//! Rules for `preDeploy` and `dependsOn`.

use k8s_openapi::api::core::v1::Container;
use kube::{
    ResourceExt,
    core::{Selector, SelectorExt},
};

use super::{container, name};
use crate::{
    AppStack, Findings, PreDeployStep,
    names::{is_dns_label, is_dns_subdomain},
    path::{Path, SPEC},
    render,
};

const STEPS: Path = SPEC.field("preDeploy");
const DEPENDENCIES: Path = SPEC.field("dependsOn");
/// The record of finished steps is bounded, and must hold those of many images.
const MAX_STEPS: usize = 20;

pub fn check(stack: &AppStack, findings: &mut Findings) {
    let steps = stack.spec.steps();
    if steps.len() > MAX_STEPS {
        findings.forbidden(STEPS, format_args!("must have at most {MAX_STEPS} steps"));
    }
    for (index, step) in steps.iter().enumerate().take(MAX_STEPS) {
        let path = STEPS.index(index);
        let init_containers = stack.spec.pod.iter().flat_map(|pod| pod.spec.init_containers.iter().flatten());
        let mut taken =
            steps[..index].iter().map(|earlier| &earlier.name).chain(init_containers.map(|init| &init.name));
        if taken.any(|name| *name == step.name) {
            findings.duplicate(path.field("name"), &step.name, "another step or an init container has this name");
        }
        check_step(stack, step, &path, findings);
    }

    for (index, dependency) in stack.spec.dependencies().iter().enumerate() {
        let path = DEPENDENCIES.index(index);
        if !is_dns_subdomain(&dependency.name) {
            findings.invalid(path.field("name"), &dependency.name, "must be the name of a stack in this namespace");
        } else if dependency.name == stack.name_any() {
            findings.invalid(path.field("name"), &dependency.name, "a stack cannot wait for itself");
        }
        if dependency.match_label.as_ref().is_some_and(|key| !stack.labels().contains_key(key)) {
            findings.warn(
                path.field("matchLabel"),
                "this stack has no such label in metadata.labels; releases wait until it does",
            );
        }
    }
}

fn check_step(stack: &AppStack, step: &PreDeployStep, path: &Path, findings: &mut Findings) {
    if !is_dns_label(&step.name) {
        findings.invalid(path.field("name"), &step.name, name::LABEL_RULE);
    }
    if let Some(image) = &step.image {
        container::check_image(image, &path.field("image"), findings);
    } else if step.command.is_none() && step.args.is_none() {
        findings.warn(path, "with no image, command or args, the step runs the application itself and may never end");
    }
    container::check_settings(
        &Container { env: step.env.clone(), resources: step.resources.clone(), ..Container::default() },
        path,
        findings,
    );
    name::check_metadata(stack, Some(&step.metadata), path, findings);
    if let Some(seconds @ ..1) = step.active_deadline_seconds {
        findings.invalid(path.field("activeDeadlineSeconds"), &seconds, "must be 1 or more");
    }
    if let Some(limit @ ..0) = step.backoff_limit {
        findings.invalid(path.field("backoffLimit"), &limit, "must be 0 or more");
    }

    let labels = render::step_labels(stack, step);
    let of_service = render::final_service(stack).and_then(|service| service.spec?.selector).map(Selector::from_iter);
    let mut selectors = Selector::try_from(render::selector(stack)).into_iter().chain(of_service);
    if selectors.any(|selector| !selector.selects_all() && selector.matches(&labels)) {
        findings
            .forbidden(path.field("labels"), "the step's pod would match the Deployment's or the Service's selector");
    }
}
