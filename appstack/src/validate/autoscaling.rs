//! Rules for the `autoscaling` section.

use crate::{
    AppStackSpec, Findings,
    path::{Path, SPEC},
    render::{DERIVED_CPU_REQUEST, lacks_request},
};

const PATH: Path = SPEC.field("autoscaling");

/// The numbers are checked while autoscaling is off too, so that switching it on during an incident cannot fail.
pub fn check(spec: &AppStackSpec, findings: &mut Findings) {
    let Some(autoscaling) = &spec.autoscaling else { return };
    for (name, value) in [
        ("minReplicas", autoscaling.min_replicas),
        ("maxReplicas", autoscaling.max_replicas),
        ("cpuTargetPercent", autoscaling.cpu_target_percent),
        ("memoryTargetPercent", autoscaling.memory_target_percent),
    ] {
        if let Some(value @ ..1) = value {
            findings.invalid(PATH.field(name), &value, "must be 1 or more");
        }
    }

    let min = autoscaling.min_replicas();
    match autoscaling.max_replicas {
        None if autoscaling.is_enabled() => {
            findings.required(PATH.field("maxReplicas"), "say how many pods the autoscaler may run at most");
        }
        Some(max @ 1..) if min > max => {
            findings.invalid(PATH.field("minReplicas"), &min, format_args!("must not exceed maxReplicas ({max})"));
        }
        _ => {}
    }

    if autoscaling.enabled.is_none() {
        findings.warn(PATH.field("enabled"), "autoscaling stays off until this is set to true");
    }
    if autoscaling.is_enabled() {
        let cpu = format!("so pods get {DERIVED_CPU_REQUEST} or the namespace's default; set your own");
        for (resource, label, consequence) in
            [("cpu", "CPU", &*cpu), ("memory", "memory", "and cannot scale without one")]
        {
            let pod_resources = spec.pod.as_ref().and_then(|pod| pod.spec.resources.as_ref());
            if autoscaling.targets_utilization_of(resource)
                && lacks_request(spec.container.resources.as_ref(), resource)
                && lacks_request(pod_resources, resource)
            {
                let advice = format_args!("autoscaling needs a {label} request, {consequence}");
                findings.warn(SPEC.field("resources").field("requests").field(resource), advice);
            }
        }
    }
}
