//! Which revisions have pods. The Service must reach them all, whichever the spec describes.

use std::cmp::Reverse;

use appstack::release::Revision;

use crate::model::{Content, Observed, Role};

/// The target and every revision that it has not replaced yet. The one with the most ready pods comes first.
pub fn revisions<'a>(observed: &'a Observed, target: &'a Revision) -> Vec<&'a Revision> {
    let progress = observed.progress(&Role::Main);
    let mut running = vec![target];
    if !progress.is_some_and(|progress| progress.runs_only(target.main_id())) {
        let deployed = progress.and_then(|progress| progress.revision);
        for other in observed.history.revisions() {
            let runs = deployed == Some(other.main_id()) || observed.pods_of(other).next().is_some();
            if runs && running.iter().all(|known| known.main_id() != other.main_id()) {
                running.push(other);
            }
        }
        running.sort_by_key(|revision| Reverse(observed.ready_pods_of(revision)));
    }
    running
}

/// The revision that all the main pods run, whether or not its record can be read.
pub fn only_revision(observed: &Observed) -> Option<&Revision> {
    let progress = observed.progress(&Role::Main)?;
    let mut known = observed.kept.iter().filter_map(|kept| match kept.content.as_ref()? {
        Content::Revision(revision) => Some(&**revision),
        Content::Unreadable { revision, .. } => revision.as_deref(),
        _ => None,
    });
    known.find(|revision| progress.runs_only(revision.main_id()))
}
