//! Pods that read only some keys of a ConfigMap are not restarted for a change to another.
//!
//! Revisions and snapshots are named for a ConfigMap's whole contents, and those names must never change. So when an
//! earlier snapshot still agrees with the ConfigMap on every key that is read, that snapshot stands in for it.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::PodSpec;
use serde_json::Value;

use super::{
    History, Revision, Source,
    config::{self, Contents, snapshot_name},
};
use crate::{AppStack, Digest};

/// The digest of each of a ConfigMap's values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values(BTreeMap<String, Digest>);

/// The snapshots that might stand in for a ConfigMap, the best first.
pub struct StandIns<'a> {
    pub config_map: &'a str,
    pub keys: BTreeSet<String>,
    pub snapshots: Vec<&'a str>,
}

impl Values {
    pub fn of(config_map: &Value) -> Self {
        let entries = |section: &'static str| {
            let entries = config_map[section].as_object().into_iter().flatten();
            entries.map(move |(key, value)| (key.clone(), Digest::of(&(section, value))))
        };
        Self(entries("data").chain(entries("binaryData")).collect())
    }

    /// Those that only one of the two has, or that have other values.
    pub fn differing_keys(&self, other: &Self) -> BTreeSet<String> {
        self.0.keys().chain(other.0.keys()).filter(|key| self.0.get(*key) != other.0.get(*key)).cloned().collect()
    }

    pub fn agree_on(&self, keys: &BTreeSet<String>, other: &Self) -> bool {
        keys.iter().all(|key| self.0.get(key) == other.0.get(key))
    }
}

/// For each ConfigMap that the spec's pods read only in part, and that the best revision has other contents of.
pub fn stand_ins<'a>(stack: &AppStack, history: &'a History, contents: &'a Contents) -> Vec<StandIns<'a>> {
    if contents.is_empty() {
        return Vec::new();
    }
    let (spec, mut revisions) = (Source::of(stack, contents).spec, Vec::from_iter(history.revisions()));
    revisions.sort_by_key(|revision| !revision.record.wanted.sources.iter().any(|source| source.spec == spec));
    let mut partly_read = partly_read(config::pods_of(stack));
    let of_config_map = |(name, content): (&'a String, &Option<Digest>)| {
        let (keys, present) = (partly_read.remove(name)?, snapshot_name(stack, name, Some((*content)?)));
        let (mut seen, all) = (BTreeSet::new(), revisions.iter().filter_map(|revision| revision.snapshots.get(name)));
        let better = all.take_while(|snapshot| **snapshot != present).map(String::as_str);
        let snapshots: Vec<_> = better.filter(|snapshot| seen.insert(*snapshot)).collect();
        (!snapshots.is_empty()).then_some(StandIns { config_map: name, keys, snapshots })
    };
    contents.iter().filter_map(of_config_map).collect()
}

impl Revision {
    /// The keys that its pods read of one of its snapshots. `None` if they read all.
    pub fn keys_read(&self, snapshot: &str) -> Option<BTreeSet<String>> {
        partly_read(self.roles().filter_map(|role| self.template_of(role)?.spec).collect()).remove(snapshot)
    }
}

fn partly_read(mut pods: Vec<PodSpec>) -> BTreeMap<String, BTreeSet<String>> {
    let mut read = BTreeMap::<String, Option<BTreeSet<String>>>::new();
    for reference in pods.iter_mut().flat_map(config::references) {
        let known = read.entry(reference.name.clone()).or_insert_with(|| Some(BTreeSet::new()));
        match (known.as_mut(), &*reference.keys) {
            (_, []) => *known = None,
            (Some(known), keys) => known.extend(keys.iter().map(|key| (*key).to_owned())),
            (None, _) => {}
        }
    }
    read.into_iter().filter_map(|(name, keys)| Some((name, keys?))).collect()
}
