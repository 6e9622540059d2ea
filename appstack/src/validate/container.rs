//! Rules for one container: its image, environment and resources.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::{Container, EnvVar, ResourceRequirements};

use crate::{Findings, finding::quote, image::ImageReference, path::Path, quantity::Amount};

pub fn check(container: &Container, path: &Path, findings: &mut Findings) {
    check_image(container.image.as_deref().unwrap_or_default(), &path.field("image"), findings);
    check_settings(container, path, findings);
}

/// All but the image, which a step may inherit.
pub fn check_settings(container: &Container, path: &Path, findings: &mut Findings) {
    check_env(container.env.as_deref().unwrap_or_default(), &path.field("env"), findings);
    if let Some(resources) = &container.resources {
        check_resources(resources, &path.field("resources"), findings);
    }
}

pub fn check_image(image: &str, path: &Path, findings: &mut Findings) {
    match ImageReference::parse(image) {
        Err(_) if image.is_empty() => findings.required(path, "name the image to run, such as nginx:1.29"),
        Err(error) => findings.invalid(path, image, error),
        Ok(reference) if reference.is_latest() => {
            findings.warn(path, "with :latest or no tag, pods can run different code; pin a version or a digest");
        }
        Ok(_) => {}
    }
}

fn check_env(env: &[EnvVar], path: &Path, findings: &mut Findings) {
    let mut first_use = HashMap::new();
    for (index, variable) in env.iter().enumerate() {
        let entry = path.index(index);
        let name = variable.name.as_str();
        check_env_name(name, &entry.field("name"), findings);
        let first = *first_use.entry(name).or_insert(index);
        if first != index {
            let fix = format_args!("already set by {}; keep one of the two", path.index(first));
            findings.duplicate(entry.field("name"), name, fix);
        }
        if variable.value_from.is_some() && variable.value.as_ref().is_some_and(|value| !value.is_empty()) {
            findings.forbidden(entry.field("valueFrom"), "set either value or valueFrom, not both");
        }
    }
}

fn check_env_name(name: &str, path: &Path, findings: &mut Findings) {
    let is_conventional = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
    if name.is_empty() {
        findings.required(path, "name the variable");
    } else if name.contains('=') {
        findings.invalid(path, name, "must not contain '='; put what follows it in value");
    } else if !name.bytes().all(|c| c == b' ' || c.is_ascii_graphic()) {
        findings.invalid(path, name, "must be printable ASCII, such as LOG_LEVEL");
    } else if name.starts_with(|c: char| c.is_ascii_digit()) || !name.chars().all(is_conventional) {
        let advice = "is hidden from shells and refused before Kubernetes 1.32; prefer a name like LOG_LEVEL";
        findings.warn(path, format_args!("{} {advice}", quote(name)));
    }
}

/// Quantities that do not parse are reported elsewhere, with all the others.
fn check_resources(resources: &ResourceRequirements, path: &Path, findings: &mut Findings) {
    for (name, request) in resources.requests.iter().flatten() {
        if let Some(limit) = resources.limits.as_ref().and_then(|limits| limits.get(name))
            && let (Ok(requested), Ok(allowed)) = (request.0.parse::<Amount>(), limit.0.parse::<Amount>())
            && requested > allowed
        {
            let fix = format_args!("must not exceed its limit ({}); lower the request or raise the limit", limit.0);
            findings.invalid(path.field("requests").field(name), request, fix);
        }
    }
    for (section, quantities) in [("requests", &resources.requests), ("limits", &resources.limits)] {
        if let Some(memory) = quantities.as_ref().and_then(|quantities| quantities.get("memory"))
            && let Some(number) = memory.0.strip_suffix('m').filter(|number| number.parse::<u32>().is_ok())
        {
            let advice = format_args!("{number}m is thousandths of a byte; did you mean {number}Mi?");
            findings.warn(path.field(section).field("memory"), advice);
        }
    }
}
