//! Mistakes that are refused only in the write that introduces them. A stored stack that has one keeps running, and
//! can be edited.

use std::collections::{HashMap, HashSet};

use k8s_openapi::api::core::v1::EnvVar;
use kube::ResourceExt;

use crate::{
    AppStack, AppStackSpec, Finding, FindingKind, Findings,
    finding::quote,
    path::{Path, SPEC},
};

/// A restore creates a stack that was stored before.
const RESTORED: &str = "velero.io/restore-name";

struct Mistake {
    /// Tells it from the others by names, since an edit can move it to another index.
    identity: String,
    finding: Finding,
}

pub fn check(old: Option<&AppStack>, new: &AppStack, findings: &mut Findings) {
    let old = old.or(new.labels().contains_key(RESTORED).then_some(new));
    super::overrides::check_removals(old, new, findings);
    let stored: HashSet<_> = old.iter().flat_map(|old| mistakes(&old.spec)).map(|it| it.identity).collect();
    for Mistake { identity, finding: Finding { path, kind, message } } in mistakes(&new.spec) {
        findings.add(if stored.contains(&identity) { FindingKind::Unwise } else { kind }, path, message);
    }
}

fn mistakes(spec: &AppStackSpec) -> Vec<Mistake> {
    let mut found = Vec::new();
    let workers = SPEC.field("workers");
    let of_workers = spec.workers().iter().enumerate();
    let of_workers = of_workers.map(|(index, it)| (&*it.process.name, workers.index(index), &it.autoscaling));
    for (name, owner, section) in [("", SPEC, &spec.autoscaling)].into_iter().chain(of_workers) {
        if section.as_ref().is_some_and(|section| section.enabled.is_none()) {
            let path = owner.field("autoscaling").field("enabled").to_string();
            let message = "set it to true to autoscale, or to false to keep these settings for later".to_owned();
            let finding = Finding { path, kind: FindingKind::Required, message };
            found.push(Mistake { identity: format!("autoscaling/{name}"), finding });
        }
    }

    let of_main = spec.container.env.as_deref().unwrap_or_default();
    found.extend(early_references("", &SPEC, of_main, &[]));
    let pod = SPEC.field("pod");
    for section in spec.pod.iter().map(|section| &section.spec) {
        let init = section.init_containers.as_deref().unwrap_or_default();
        for (list, containers) in [("initContainers", init), ("containers", &section.containers)] {
            for (index, container) in containers.iter().enumerate() {
                let env = container.env.as_deref().unwrap_or_default();
                found.extend(early_references(&container.name, &pod.field(list).index(index), env, &[]));
            }
        }
    }
    for (list, processes) in spec.process_lists() {
        for (index, process) in processes.into_iter().enumerate() {
            let env = process.env.as_deref().unwrap_or_default();
            found.extend(early_references(&process.name, &SPEC.field(list).index(index), env, of_main));
        }
    }
    found
}

/// Kubernetes expands `$(NAME)` only from earlier variables, and a kustomize patch moves its own to the front.
fn early_references(container: &str, owner: &Path, env: &[EnvVar], inherited: &[EnvVar]) -> Vec<Mistake> {
    let mut places: HashMap<_, _> = env.iter().enumerate().map(|(index, it)| (&*it.name, index)).collect();
    for variable in inherited {
        places.remove(&*variable.name);
    }
    let of_variable = |(index, variable): (usize, &EnvVar)| {
        let later = references(variable.value.as_deref()?).find(|name| places.get(name) > Some(&index))?;
        let message = format!(
            "it refers to {0}, which is set later and so is not expanded; put {0} first, and in a kustomize patch \
             name it first too",
            quote(later)
        );
        let path = owner.field("env").index(index).field("value").to_string();
        let finding = Finding { path, kind: FindingKind::Forbidden, message };
        Some(Mistake { identity: format!("env/{container}/{}", variable.name), finding })
    };
    env.iter().enumerate().filter_map(of_variable).collect()
}

/// `$$` is an escaped dollar sign.
fn references(value: &str) -> impl Iterator<Item = &str> {
    value.split("$$").flat_map(|text| text.split("$(").skip(1)).filter_map(|rest| Some(rest.split_once(')')?.0))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::fixtures::stack;

    fn refused(old: Option<&Value>, new: &Value) -> Vec<String> {
        let mut findings = Findings::default();
        check(old.map(stack).as_ref(), &stack(new), &mut findings);
        findings.errors.into_iter().map(|error| error.path).collect()
    }

    #[test]
    fn a_removal_that_names_nothing_is_refused_unless_the_process_had_it_before() {
        let spec = |variable: &str, paths: &[&str]| json!({"env": [{"name": variable}], "preDeploy": [{"name": "a", "override": {"remove": paths}}]});
        let at = |index: usize| format!("spec.preDeploy[0].override.remove[{index}]");
        let wrong = spec("PORT", &["env.PORTT", "env.PORT", "command", "pod.labels.apps.htunn.io/stack"]);

        assert_eq!(refused(None, &wrong), [at(0), at(2), at(3)]);
        assert_eq!(refused(Some(&spec("A", &["env.A"])), &spec("B", &["env.A", "env.C"])), [at(1)]);
        let mut findings = Findings::default();
        check(None, &stack(&wrong), &mut findings);
        assert!(findings.errors[0].message.ends_with(r#"the process inherits ["env.PORT"]"#), "{}", findings.errors[0]);
    }

    #[test]
    fn autoscaling_without_enabled_is_refused_unless_that_section_was_stored_so() {
        let (undecided, on) = (json!({"maxReplicas": 3}), json!({"enabled": true, "maxReplicas": 3}));
        let main = |section: &Value| json!({"autoscaling": section});
        let workers = |names: &[&str]| json!({"workers": names.iter().map(|name| json!({"name": name, "autoscaling": undecided})).collect::<Value>()});

        for old in [None, Some(&json!({})), Some(&main(&on))] {
            assert_eq!(refused(old, &main(&undecided)), ["spec.autoscaling.enabled"]);
        }
        assert_eq!(refused(Some(&main(&undecided)), &main(&json!({"maxReplicas": 9}))), [""; 0]);
        assert_eq!(refused(Some(&workers(&["a"])), &workers(&["b", "a"])), ["spec.workers[0].autoscaling.enabled"]);
    }

    #[test]
    fn a_reference_to_a_later_variable_is_refused() {
        let env = |value: &str| json!([{"name": "URL", "value": value}, {"name": "HOST", "value": "$(URL)"}]);
        let early = env("http://$(PORT)$(HOST)/");
        for (spec, paths) in [
            (json!({"env": early}), &["spec.env[0].value"][..]),
            (json!({"env": env("$$$(HOST)")}), &["spec.env[0].value"]),
            (json!({"env": env("$$(HOST) $(URL) $(OTHER) $(HOST")}), &[]),
            (
                json!({"pod": {"initContainers": [{"name": "a", "env": early}]}}),
                &["spec.pod.initContainers[0].env[0].value"],
            ),
            (json!({"cronJobs": [{"name": "a", "env": early}]}), &["spec.cronJobs[0].env[0].value"]),
            (json!({"env": [{"name": "HOST"}], "workers": [{"name": "a", "env": early}]}), &[]),
        ] {
            assert_eq!(refused(None, &spec), paths, "{spec}");
            assert_eq!(refused(Some(&spec), &spec), [""; 0], "{spec}");
        }
    }
}
