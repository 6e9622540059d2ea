//! What must hold for every status that the operator ever writes.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use kube::ResourceExt;
use kube::api::DynamicObject;
use serde_json::Value;

/// Checks successive versions of any number of stacks.
pub fn check(versions: &[DynamicObject]) -> Result<()> {
    let mut previous = HashMap::new();
    for stack in versions {
        let status = &stack.data["status"];
        let before = previous.insert(stack.uid(), status).unwrap_or(&Value::Null);
        check_status(status, stack.metadata.generation.unwrap_or_default())
            .and_then(|()| check_transitions(before, status))
            .with_context(|| {
                format!("the status of {} went from\n{before:#}\nto\n{status:#}\nwhich is wrong", stack.name_any())
            })?;
    }
    Ok(())
}

fn check_status(status: &Value, generation: i64) -> Result<()> {
    let observed = &status["observedGeneration"];
    ensure!(observed.as_i64() <= Some(generation), "observedGeneration is above the generation, {generation}");
    for condition in conditions(status) {
        ensure!(condition["observedGeneration"] == *observed, "{} is of another generation", condition["type"]);
    }
    if let Some(stalled) = find(status, "Stalled") {
        ensure!(stalled["status"] == "True", "Stalled must be absent unless it is True");
        ensure!(find(status, "Ready").is_none_or(|ready| ready["status"] != "True"), "it is both Ready and Stalled");
    }
    Ok(())
}

fn check_transitions(before: &Value, after: &Value) -> Result<()> {
    for new in conditions(after) {
        let kind = new["type"].as_str().unwrap_or_default();
        if let Some(old) = find(before, kind).filter(|old| old["status"] == new["status"]) {
            let unmoved = old["lastTransitionTime"] == new["lastTransitionTime"];
            ensure!(unmoved, "the lastTransitionTime of {kind} moved without a transition");
        }
    }
    Ok(())
}

fn conditions(status: &Value) -> impl Iterator<Item = &Value> {
    status["conditions"].as_array().into_iter().flatten()
}

fn find<'a>(status: &'a Value, kind: &str) -> Option<&'a Value> {
    conditions(status).find(|condition| condition["type"] == kind)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A stack at generation 2. Each condition is its type, status, observed generation and transition time.
    fn stack(observed: i64, conditions: &[(&str, &str, i64, &str)]) -> DynamicObject {
        let conditions = conditions.iter().map(|(kind, status, generation, time)| {
            json!({"type": kind, "status": status, "observedGeneration": generation, "lastTransitionTime": time})
        });
        let status = json!({"observedGeneration": observed, "conditions": conditions.collect::<Vec<_>>()});
        serde_json::from_value(json!({"metadata": {"name": "api", "uid": "1", "generation": 2}, "status": status}))
            .unwrap()
    }

    fn complaint(versions: &[DynamicObject]) -> String {
        check(versions).unwrap_err().root_cause().to_string()
    }

    #[test]
    fn a_sound_history_passes() {
        let stalled = stack(1, &[("Ready", "False", 1, "noon"), ("Stalled", "True", 1, "noon")]);
        let rolling = stack(2, &[("Ready", "False", 2, "noon")]);
        check(&[stack(-1, &[]), stalled, rolling, stack(2, &[("Ready", "True", 2, "night")])]).unwrap();
    }

    #[test]
    fn each_broken_invariant_is_named() {
        assert!(complaint(&[stack(3, &[])]).contains("above the generation"));
        assert!(complaint(&[stack(2, &[("Ready", "True", 1, "noon")])]).contains("another generation"));
        assert!(complaint(&[stack(2, &[("Stalled", "False", 2, "noon")])]).contains("must be absent"));

        let both = stack(2, &[("Ready", "True", 2, "noon"), ("Stalled", "True", 2, "noon")]);
        assert!(complaint(&[both]).contains("both Ready and Stalled"));

        let moved = ["noon", "night"].map(|time| stack(2, &[("Ready", "True", 2, time)]));
        assert!(complaint(&moved).contains("without a transition"));
    }
}
