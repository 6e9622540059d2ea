//! Rules for a process's `override`.

use std::{cell::LazyCell, collections::HashSet};

use serde_json::Value;

use super::{container, name};
use crate::{
    AppStack, AppStackSpec, FindingKind, Findings, Override,
    finding::quote,
    json,
    path::Path,
    render::{self, overrides},
};

const MAX_MISTAKES: usize = 10;

pub fn check(stack: &AppStack, differences: &Override, path: &Path, findings: &mut Findings) {
    let (own, of_pod) = (json::to_value(differences), path.field("pod"));
    check_keys(&own, path, findings);
    check_keys(&own["pod"], &of_pod, findings);
    container::check_settings(&differences.container, path, findings);
    let Some(pod) = &differences.pod else { return };
    name::check_metadata(stack, Some(&pod.metadata), &of_pod, findings);
    let init = pod.spec.init_containers.as_deref().unwrap_or_default();
    for (list, containers) in [("initContainers", init), ("containers", &pod.spec.containers)] {
        for (index, container) in containers.iter().enumerate() {
            container::check(container, &of_pod.field(list).index(index), findings);
        }
    }
}

/// A misspelled path would leave the process with a secret or a volume that it was not meant to have. One that was
/// stored only draws a warning, so that it stands in the way of no edit of the main pod, and of no `undo`.
pub fn check_removals(old: Option<&AppStack>, new: &AppStack, findings: &mut Findings) {
    let stored: HashSet<_> = (old.iter().flat_map(|old| removals(&old.spec)))
        .flat_map(|(_, name, paths)| paths.iter().map(move |path| (name, path)))
        .collect();
    let inherited = LazyCell::new(|| overrides::fields(&render::inheritable(new, render::as_written(new))));
    for (process, name, paths) in removals(&new.spec) {
        let mut remaining = inherited.clone();
        // Each mistake lists what there is, which may be much.
        let mistakes = paths.iter().enumerate().filter(|(_, path)| !overrides::remove(&mut remaining, path));
        for (index, path) in mistakes.take(MAX_MISTAKES) {
            let kind = if stored.contains(&(name, path)) { FindingKind::Unwise } else { FindingKind::Invalid };
            let message =
                format!("{}: names nothing that is left to remove; {}", quote(path), choices(&inherited, "", path));
            findings.add(kind, format_args!("{process}.override.remove[{index}]"), message);
        }
    }
}

/// Each process that removes something: its path, its name, and what it removes.
fn removals(spec: &AppStackSpec) -> impl Iterator<Item = (String, &str, &[String])> {
    let listed = spec.process_lists().into_iter().flat_map(|(list, processes)| {
        processes.into_iter().enumerate().map(move |(index, it)| (format!("spec.{list}[{index}]"), &*it.name, it))
    });
    let of_checks = spec.checks().iter().enumerate().filter_map(|(index, check)| {
        Some((format!("spec.rollout.canary.checks[{index}].job"), &*check.name, check.job.as_ref()?))
    });
    listed
        .chain(of_checks)
        .filter_map(|(path, name, it)| Some((path, name, it.r#override.as_ref()?.remove.as_deref()?)))
}

/// What there is at the last part of the path that exists.
fn choices(fields: &Value, parent: &str, path: &str) -> String {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let names: Vec<&str> = match fields {
        Value::Object(_) if fields[name].is_object() || fields[name].is_array() => {
            return choices(&fields[name], &format!("{parent}{name}."), rest);
        }
        Value::Object(fields) => fields.keys().map(String::as_str).collect(),
        list => list.as_array().into_iter().flatten().filter_map(|item| item["name"].as_str()).collect(),
    };
    let paths: Vec<_> = names.iter().map(|name| format!("{parent}{name}")).collect();
    if paths.is_empty() {
        format!("only {} as a whole can go", quote(parent.trim_end_matches('.')))
    } else {
        format!("the process inherits {}", quote(&paths))
    }
}

/// The merge would keep only the last of two items with one key.
fn check_keys(fields: &Value, path: &Path, findings: &mut Findings) {
    for (list, items) in fields.as_object().into_iter().flatten().filter(|(list, _)| *list != "env") {
        let (Some(key), Some(items)) = (overrides::key_of(list), items.as_array()) else { continue };
        let mut seen = HashSet::new();
        for (index, item) in items.iter().enumerate().filter(|(_, item)| !seen.insert(&item[key])) {
            findings.duplicate(path.field(list).index(index).field(key), &item[key], "it is listed twice");
        }
    }
}
