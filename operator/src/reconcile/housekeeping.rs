//! Patches and prunes what a stack keeps. None of it is worth holding up a status for.

use std::time::Duration;

use tracing::warn;

use super::Pass;
use crate::{
    api,
    model::{Kept, Observed},
    plan::Housekeeping,
    queue::Next,
};

/// A pass cannot be interrupted. So it leaves the rest to another, and other stacks get their turn in between.
const CHANGES_A_PASS: usize = 16;

impl Pass<'_> {
    /// Says when the rest is due. Only changes count, or tasks that a policy undoes would call for passes with no end.
    pub(super) async fn keep_house(&self, observed: &Observed, tasks: &[Housekeeping]) -> Next {
        if !tasks.is_empty() && self.confirm(&observed.stack).await.is_err() {
            return Next::Retry;
        }
        let mut changes = 0;
        for task in tasks {
            if changes == CHANGES_A_PASS {
                return Next::After(Duration::ZERO);
            }
            match self.tidy(task).await {
                Ok(has_changed) => changes += usize::from(has_changed),
                Err(error) => {
                    let (Housekeeping::Patch(kept, _) | Housekeeping::Delete(kept)) = task;
                    warn!(kind = ?kept.kind, name = kept.name, %error, "cannot patch or prune; retrying");
                    return Next::Retry;
                }
            }
        }
        Next::OnChange
    }

    async fn tidy(&self, task: &Housekeeping) -> Result<bool, api::Error> {
        match task {
            Housekeeping::Patch(kept, patch) => {
                let stored = self.writer.patch_kept(kept, patch.clone()).await?;
                Ok(Kept { resource_version: kept.resource_version.clone(), ..stored } != *kept)
            }
            Housekeeping::Delete(kept) => self.writer.delete_kept(kept).await,
        }
    }
}
