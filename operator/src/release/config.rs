//! What a release needs of its ConfigMaps.

use appstack::{diagnosis::after, release::Source};
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::moves::Move;
use crate::model::{KeptKind, Observed, UsedConfig};

/// One apply writes its objects one by one. A release waits this long for the rest of them.
pub const SETTLES_FOR: SignedDuration = SignedDuration::from_secs(5);

#[derive(Debug, PartialEq, Eq)]
pub enum ConfigWait {
    Missing(Vec<String>),
    Settling { names: Vec<String>, until: Timestamp },
}

pub fn wait(observed: &Observed, source: Source, now: Timestamp) -> Option<ConfigWait> {
    let name = |used: &UsedConfig| used.name.clone();
    let is_missing = |used: &&UsedConfig| used.is_required && used.state.content.is_none();
    let missing: Vec<_> = observed.config.iter().filter(is_missing).map(name).collect();
    if !missing.is_empty() {
        return Some(ConfigWait::Missing(missing));
    }
    let changed = observed.config_changed_alone(source);
    let until = after(changed.iter().map(|used| used.state.seen_at).max()?, SETTLES_FOR);
    (now < until).then(|| ConfigWait::Settling { names: changed.into_iter().map(name).collect(), until })
}

pub fn missing_snapshots(observed: &Observed) -> impl Iterator<Item = Move> {
    let exists = |used: &UsedConfig| observed.find_kept(KeptKind::ConfigMap, &observed.snapshot_name(used)).is_some();
    observed
        .config
        .iter()
        .filter(move |used| used.released.is_some() && used.released == used.state.content && !exists(used))
        .cloned()
        .map(Move::Snapshot)
}
