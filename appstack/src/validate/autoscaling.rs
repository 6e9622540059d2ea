//! Rules for the `autoscaling` section.

use k8s_openapi::api::core::v1::ResourceRequirements;

use crate::{
    AppStackSpec, Autoscaling, Findings, ScalingProfile,
    names::is_label_value,
    path::Path,
    render::{DERIVED_CPU_REQUEST, lacks_request},
};

/// The numbers are checked while autoscaling is off too, so that switching it on during an incident cannot fail.
///
/// `owner` is the spec or a worker, and `resources` are those of its container.
pub fn check(
    spec: &AppStackSpec,
    autoscaling: &Autoscaling,
    resources: Option<&ResourceRequirements>,
    owner: &Path,
    findings: &mut Findings,
) {
    let section = owner.field("autoscaling");
    let base = ScalingProfile {
        min_replicas: autoscaling.min_replicas,
        max_replicas: autoscaling.max_replicas,
        cpu_target_percent: autoscaling.cpu_target_percent,
        memory_target_percent: autoscaling.memory_target_percent,
    };
    check_numbers(&base, &base, &section, findings);
    for (name, profile) in autoscaling.profiles.iter().flatten() {
        let path = section.field("profiles");
        if !is_label_value(name) {
            findings.invalid(
                path,
                name,
                "a name must be a label's value: at most 63 letters, digits, and inner '-', '_' or '.'",
            );
        }
        check_numbers(profile, &base, &path.field(name), findings);
    }
    if autoscaling.max_replicas.is_none() && autoscaling.is_enabled() {
        findings.required(section.field("maxReplicas"), "say how many pods the autoscaler may run at most");
    }

    if autoscaling.is_enabled() {
        let cpu = format!("so pods get {DERIVED_CPU_REQUEST} or the namespace's default; set your own");
        for (resource, label, consequence) in
            [("cpu", "CPU", &*cpu), ("memory", "memory", "and cannot scale without one")]
        {
            let pod_resources = spec.pod.as_ref().and_then(|pod| pod.spec.resources.as_ref());
            if autoscaling.targets_utilization_of(resource)
                && lacks_request(resources, resource)
                && lacks_request(pod_resources, resource)
            {
                let advice = format_args!("autoscaling needs a {label} request, {consequence}");
                findings.warn(owner.field("resources").field("requests").field(resource), advice);
            }
        }
    }
}

/// Checks `own` as merged with `base`, and blames only what it sets.
fn check_numbers(own: &ScalingProfile, base: &ScalingProfile, path: &Path, findings: &mut Findings) {
    for (name, value) in [
        ("minReplicas", own.min_replicas),
        ("maxReplicas", own.max_replicas),
        ("cpuTargetPercent", own.cpu_target_percent),
        ("memoryTargetPercent", own.memory_target_percent),
    ] {
        if let Some(value @ ..1) = value {
            findings.invalid(path.field(name), &value, "must be 1 or more");
        }
    }
    let (Some(min), Some(max @ 1..)) = (own.min_replicas.or(base.min_replicas), own.max_replicas.or(base.max_replicas))
    else {
        return;
    };
    if min > max && own.min_replicas.is_some() {
        findings.invalid(path.field("minReplicas"), &min, format_args!("must not exceed maxReplicas ({max})"));
    } else if min > max && own.max_replicas.is_some() {
        findings.invalid(path.field("maxReplicas"), &max, format_args!("must not be below minReplicas ({min})"));
    }
}
