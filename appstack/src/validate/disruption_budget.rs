//! Rules for the `disruptionBudget` section.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use crate::{
    AppStackSpec, Findings,
    path::{Path, SPEC},
};

const PATH: Path = SPEC.field("disruptionBudget");

pub fn check(spec: &AppStackSpec, findings: &mut Findings) {
    let Some(budget) = &spec.disruption_budget else { return };
    let replicas = i64::from(spec.min_replicas());
    let (field, evictable) = match (&budget.min_available, &budget.max_unavailable) {
        (Some(min), None) => ("minAvailable", count(min, replicas).map(|min| replicas - min)),
        (None, Some(max)) => ("maxUnavailable", count(max, replicas)),
        (None, None) => return findings.required(PATH, "set minAvailable or maxUnavailable"),
        (Some(_), Some(_)) => return findings.forbidden(PATH, "set either minAvailable or maxUnavailable, not both"),
    };
    if replicas > 0 && evictable.is_some_and(|evictable| evictable <= 0) {
        let advice =
            format_args!("lets none of {replicas} pods be evicted, which blocks node drains; use maxUnavailable: 1");
        findings.warn(PATH.field(field), advice);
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
