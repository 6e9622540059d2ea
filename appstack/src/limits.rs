//! Limits on whatever multiplies work. They are checked on the raw spec, before anything costly is made of it.
//!
//! Only admission applies them, and only to what grows. So a stack from before a limit runs, and can be edited.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{
    AppStackSpec, Finding, Findings,
    path::{Path, SPEC},
    quantity::{MAX_DIGITS, is_extreme},
    schema,
};

/// A revision holds the pods' fields twice, as written and as rendered, and etcd takes 1.5 MiB.
const MAX_SPEC_KIBIBYTES: usize = 700;

const MAX_ITEMS: usize = 5000;
const MAX_ITEMS_BY_FIELD: [(&str, usize); 7] = [
    ("containers", 50),
    ("initContainers", 50),
    ("ephemeralContainers", 50),
    ("dependsOn", 100),
    ("volumes", 250),
    ("envFrom", 250),
    ("sources", 250),
];
const MAX_CONFIG_MAPS: usize = 250;

/// A mapping takes some hundred bytes of memory, however short it is as text.
const MAX_MAPPINGS: usize = 12_000;
/// Each process gets a copy of the pod.
const MAX_COPIED_MAPPINGS: usize = 50_000;
const MAX_COPIED_KIBIBYTES: usize = 8 << 10;
const COPIED_SIZE: &str = "KiB once each process has its copy of the pod";

/// For a spec of so many bytes as JSON. This one is etcd's, and so holds for every stack.
pub fn check_size(bytes: usize) -> Option<Finding> {
    let (kibibytes, mut findings) = (bytes >> 10, Findings::default());
    if kibibytes > MAX_SPEC_KIBIBYTES {
        let fix = "move large values to a ConfigMap";
        findings.forbidden(
            SPEC,
            format_args!("it has {kibibytes} KiB, and may have at most {MAX_SPEC_KIBIBYTES} KiB; {fix}"),
        );
    }
    findings.errors.pop()
}

pub fn check(spec: &Value, old: Option<&Value>) -> Vec<Finding> {
    let (mut findings, excesses) = (Findings::default(), excesses(spec));
    let before = old.filter(|_| !excesses.is_empty()).map(self::excesses).unwrap_or_default();
    for ((path, what), (count, limit)) in excesses {
        if before.get(&(path.clone(), what)).is_none_or(|(earlier, _)| count > earlier + slack(what, *earlier)) {
            findings.forbidden(
                path,
                format_args!("it has {count} {what}, and may have at most {limit}; use fewer, or split the stack"),
            );
        }
    }
    let extremes = extreme_quantities(spec);
    let kept = old.filter(|_| !extremes.is_empty()).map(extreme_quantities).unwrap_or_default();
    for (path, text) in extremes.iter().filter(|(_, text)| !kept.iter().any(|(_, earlier)| earlier == text)) {
        findings.invalid(
            path,
            text,
            format_args!("must have at most {MAX_DIGITS} digits, and an exponent from -{MAX_DIGITS} to {MAX_DIGITS}"),
        );
    }
    findings.errors
}

/// A longer image name adds bytes too, and must not be refused for that.
fn slack(what: &str, earlier: usize) -> usize {
    if what == COPIED_SIZE { earlier / 10 } else { 0 }
}

/// Each with its path.
fn extreme_quantities(spec: &Value) -> Vec<(String, String)> {
    let mut found = Vec::new();
    schema::for_each_quantity(spec, |value, path| {
        found.extend(value.as_str().filter(|text| is_extreme(text)).map(|text| (path.to_string(), text.to_owned())));
    });
    found
}

/// By a path and what is counted there: the count and its limit.
type Excesses = BTreeMap<(String, &'static str), (usize, usize)>;

#[derive(Default)]
struct Census {
    excesses: Excesses,
    mappings: usize,
    bytes: usize,
    config_maps: Vec<String>,
}

fn excesses(spec: &Value) -> Excesses {
    let (mut all, mut processes) = (Census::default(), Census::default());
    all.count(spec, &SPEC);
    let lists = AppStackSpec::PROCESS_LISTS.map(|list| spec[list].as_array().map_or(&[][..], Vec::as_slice));
    for process in lists.into_iter().flatten() {
        processes.count(process, &SPEC);
    }
    let copies = 1 + lists.iter().map(|list| list.len()).sum::<usize>();
    all.config_maps.sort();
    all.config_maps.dedup();
    for (what, count, limit) in [
        ("ConfigMaps", all.config_maps.len(), MAX_CONFIG_MAPS),
        ("mappings", all.mappings, MAX_MAPPINGS),
        (
            "mappings once each process has its copy of the pod",
            (all.mappings - processes.mappings) * copies,
            MAX_COPIED_MAPPINGS,
        ),
        (COPIED_SIZE, ((all.bytes - processes.bytes) * copies) >> 10, MAX_COPIED_KIBIBYTES),
    ] {
        all.note(&SPEC, what, count, limit);
    }
    all.excesses
}

impl Census {
    fn count(&mut self, value: &Value, path: &Path) {
        match value {
            Value::Array(items) => {
                let own =
                    MAX_ITEMS_BY_FIELD.iter().find(|(field, _)| matches!(path, Path::Field(_, name) if name == field));
                self.note(path, "items", items.len(), own.map_or(MAX_ITEMS, |(_, limit)| *limit));
                items.iter().enumerate().for_each(|(index, item)| self.count(item, &path.index(index)));
            }
            Value::Object(fields) => {
                self.mappings += 1;
                if matches!(path, Path::Field(_, "configMap" | "configMapRef" | "configMapKeyRef")) {
                    self.config_maps.extend(value["name"].as_str().map(str::to_owned));
                }
                for (name, field) in fields {
                    self.bytes += name.len();
                    self.count(field, &path.field(name));
                }
            }
            _ => self.bytes += value.as_str().map_or(1, str::len),
        }
    }

    fn note(&mut self, path: &Path, what: &'static str, count: usize, limit: usize) {
        if count > limit {
            self.excesses.insert((path.to_string(), what), (count, limit));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    type Spec<'a> = &'a dyn Fn(usize) -> Value;

    fn list(count: usize, item: impl Fn(String) -> Value) -> Value {
        (0..count).map(|number| item(format!("n{number}"))).collect()
    }

    #[test]
    fn each_limit_is_named_and_binds_only_what_grows() {
        let named = |count| list(count, |name| json!({"name": name}));
        let specs: [(Spec, usize, &str); 5] = [
            (
                &|count| json!({"pod": {"containers": named(count)}}),
                50,
                "spec.pod.containers: Forbidden: it has 51 items, and may have at most 50",
            ),
            (&|count| json!({"env": named(count)}), 5000, "spec.env"),
            (
                &|count| json!({"env": list(count, |name| json!({"valueFrom": {"configMapKeyRef": {"name": name}}}))}),
                250,
                "251 ConfigMaps",
            ),
            (&|count| json!({"env": named(count), "cronJobs": named(49)}), 999, "mappings once each process"),
            (&|count| json!({"args": ["x".repeat(count << 10)], "cronJobs": named(49)}), 163, "KiB once each process"),
        ];
        for (spec, most, words) in specs {
            let (over, further) = (spec(most + 1), spec(most + most / 5));
            assert_eq!(check(&spec(most), None), [], "{words}");
            assert!(check(&over, None)[0].to_string().contains(words), "{:?}", check(&over, None));
            assert_eq!(
                [
                    check(&over, Some(&over)).len(),
                    check(&over, Some(&further)).len(),
                    check(&further, Some(&over)).len()
                ],
                [0, 0, 1]
            );
        }
    }
}
