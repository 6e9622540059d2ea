//! Writes and prunes what a stack keeps beside its children: revisions, snapshots, Jobs and the ledger.

use std::time::Instant;

use appstack::child::claim;
use serde_json::{Value, json};
use tracing::warn;

use super::{Writer, request::Error};
use crate::{
    cache::{Kept, KeptKind, Projection},
    observed::Observed,
    outcome::Problem,
    plan::Chore,
};

impl Writer<'_> {
    /// Says whether all were done. None of them is worth holding up the status for.
    pub async fn do_chores(&self, chores: &[Chore]) -> bool {
        if !chores.is_empty() && self.confirm().await.is_err() {
            return false;
        }
        for chore in chores {
            let (kept, done) = match chore {
                Chore::Relabel(kept, patch) => (kept, self.patch_kept(kept, patch.clone()).await.map(drop)),
                Chore::Delete(kept) => (
                    kept,
                    self.delete(&kept.kind.api_resource(), &kept.name, kept.resource_version.clone()).await.map(drop),
                ),
            };
            if let Err(error) = done {
                warn!(kind = ?kept.kind, name = kept.name, %error, "cannot relabel or prune; retrying");
                return false;
            }
        }
        true
    }

    /// Patches the object if the stack has it, and creates it otherwise.
    pub(super) async fn store_kept(
        &self,
        observed: &Observed,
        kind: KeptKind,
        name: &str,
        patch: Value,
        object: impl FnOnce() -> Value,
    ) -> Result<Kept, Problem> {
        match observed.find_kept(kind, name) {
            Some(kept) => Ok(self.patch_kept(kept, patch).await?),
            None => self.create_kept(kind, name, &object()).await,
        }
    }

    pub(super) async fn create_kept(&self, kind: KeptKind, name: &str, object: &Value) -> Result<Kept, Problem> {
        let (resource, sent) = (kind.api_resource(), Instant::now());
        match self.create(&resource, object).await {
            Ok(answer) => Ok(self.cache.kept(kind).record(&answer, sent)),
            // The cache is behind, or somebody took off the labels that the watch goes by. The next pass sees it.
            Err(error) if error.code() == Some(409) => {
                if let Some(live) = self.get(&resource, name).await? {
                    claim(&self.stack, &live.metadata)?;
                    self.patch_kept(
                        &Kept::project(live, &kind),
                        json!({"metadata": {"labels": object["metadata"]["labels"]}}),
                    )
                    .await?;
                }
                Err(Problem::Transient(error.to_string()))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Only if it is as it was read.
    async fn patch_kept(&self, kept: &Kept, mut patch: Value) -> Result<Kept, Error> {
        patch["metadata"]["resourceVersion"] = json!(kept.resource_version);
        self.merge_kept(kept.kind, &kept.name, &patch).await
    }

    pub(super) async fn merge_kept(&self, kind: KeptKind, name: &str, patch: &Value) -> Result<Kept, Error> {
        let sent = Instant::now();
        Ok(self.cache.kept(kind).record(&self.merge(&kind.api_resource(), name, patch).await?, sent))
    }
}
