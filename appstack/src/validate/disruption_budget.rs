//! Rules for the `disruptionBudget` section.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use crate::{DisruptionBudget, Findings, path::Path, render::EVICTION_POLICY};

/// `owner` is the spec or a worker, which runs at least `fewest` pods.
pub fn check(budget: &DisruptionBudget, fewest: i32, owner: &Path, findings: &mut Findings) {
    let (replicas, path) = (i64::from(fewest), owner.field("disruptionBudget"));
    let policies = [DisruptionBudget::ALWAYS_ALLOW, DisruptionBudget::IF_HEALTHY_BUDGET];
    if let Some(policy) = budget.unhealthy_pod_eviction_policy.as_deref().filter(|it| !policies.contains(it)) {
        findings.invalid(path.field(EVICTION_POLICY), policy, format_args!("must be {}", policies.join(" or ")));
    }
    let (field, evictable) = match (&budget.min_available, &budget.max_unavailable) {
        (Some(min), None) => ("minAvailable", count(min, replicas).map(|min| replicas - min)),
        (None, Some(max)) => ("maxUnavailable", count(max, replicas)),
        (None, None) => return findings.required(path, "set minAvailable or maxUnavailable"),
        (Some(_), Some(_)) => return findings.forbidden(path, "set either minAvailable or maxUnavailable, not both"),
    };
    if replicas > 0 && evictable.is_some_and(|evictable| evictable <= 0) {
        let advice =
            format_args!("lets none of {replicas} pods be evicted, which blocks node drains; use maxUnavailable: 1");
        findings.warn(path.field(field), advice);
    }
}

/// Kubernetes rounds a percentage up, in both fields.
fn count(value: &IntOrString, replicas: i64) -> Option<i64> {
    match value {
        IntOrString::Int(count) => Some(i64::from(*count)),
        IntOrString::String(text) => {
            Some((i64::from(text.strip_suffix('%')?.parse::<u8>().ok()?) * replicas + 99) / 100)
        }
    }
}
