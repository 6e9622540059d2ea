//! The one validator. It reports every finding at once.

mod autoscaling;
mod container;
mod name;
mod ports;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use serde_json::Value;

use crate::{AppStack, Finding, Findings, json, path::SPEC, quantity::Amount, schema};

/// Reads a raw object, or says which of its fields cannot be read.
pub fn decode(object: &Value) -> Result<AppStack, Vec<Finding>> {
    AppStack::deserialize(object).map_err(|error| {
        let mut findings = Findings { errors: schema::check(&object["spec"]), ..Findings::default() };
        if findings.errors.is_empty() {
            findings.forbidden(SPEC, format_args!("the object cannot be read as an AppStack: {error}"));
        }
        findings.errors
    })
}

pub fn validate(stack: &AppStack) -> Findings {
    let spec = &stack.spec;
    let mut findings = Findings::default();
    name::check(stack, &mut findings);
    container::check(&spec.container, &SPEC, &mut findings);
    ports::check(spec, &mut findings);
    if let Some(replicas @ ..0) = spec.replicas {
        findings.invalid(SPEC.field("replicas"), &replicas, "must be 0 or more");
    }
    autoscaling::check(spec, &mut findings);
    schema::for_each_quantity(&json::to_value(spec), |value, path| {
        match value.as_str().unwrap_or_default().parse::<Amount>() {
            Ok(amount) if amount.is_negative() => findings.invalid(path, value, "must not be negative"),
            Ok(_) => {}
            Err(error) => findings.invalid(path, value, error),
        }
    });
    findings
}
