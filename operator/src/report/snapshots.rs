//! What the status says of a snapshot that has been deleted.

use appstack::{diagnosis::Diagnosis, release::config::snapshot_name, status::Reason};

use crate::model::{KeptKind, Observed, Role};

/// Running pods do not miss it, so nothing else shows until one is replaced.
pub fn missing(observed: &Observed) -> Option<Diagnosis> {
    let serving = observed.history.serving().filter(|_| observed.progress(&Role::Main).is_some())?;
    let (config_map, snapshot) = serving.snapshots.iter().find(|(config_map, snapshot)| {
        let never_existed = **snapshot == snapshot_name(&observed.stack, config_map, None);
        !never_existed && observed.find_kept(KeptKind::ConfigMap, snapshot).is_none()
    })?;
    let message = format!(
        "ConfigMap {snapshot:?} is gone, so a new pod of {serving} would not get its config. Restore it, go back to \
         that revision's spec and the contents of {config_map:?} at the time, or release a fix"
    );
    Some(Diagnosis { reason: Reason::SnapshotMissing, message })
}
