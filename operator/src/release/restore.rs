//! A restore from backup brings a stack and its objects back one by one. A stack that went ahead of its revisions would
//! release its spec afresh, even one that had failed or been aborted.

use appstack::diagnosis::after;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::ResourceExt;

use crate::model::{Content, Kept, Observed};

/// Velero's label on each object that it restores. A stack may be the first of its objects that we see.
const RESTORED_BY: &str = "velero.io/restore-name";

/// Until when the stack waits for the rest of its objects, if it does.
pub fn wait(observed: &Observed, now: Timestamp) -> Option<Timestamp> {
    let stack = &observed.stack;
    let kept = || observed.kept.iter().filter(|kept| !matches!(kept.content, Some(Content::Run(_))));
    let is_owned = |kept: &Kept| kept.controller_uid.is_some();
    let has_begun = observed.owned().next().is_some() || kept().any(is_owned);
    let has_remains = kept().next().is_some()
        || observed.children.iter().any(|child| child.is_orphan)
        || observed.pods.iter().any(|pod| !pod.is_over)
        || stack.labels().contains_key(RESTORED_BY);
    // The Deployment comes after the revisions. One that was never the stack's is no part of its backup.
    let is_whole = observed.is_name_taken
        || observed
            .predecessor
            .as_ref()
            .is_some_and(|it| it.offer.restored_as.is_none() || it.offer.is_in(&observed.history));
    let patience = SignedDuration::from_secs(stack.spec.rollout().progress_deadline_seconds().into());
    let until = after(stack.metadata.creation_timestamp.as_ref()?.0, patience);
    (!has_begun && has_remains && !is_whole && now < until).then_some(until)
}
