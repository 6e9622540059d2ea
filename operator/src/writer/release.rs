//! Reads ConfigMaps, and writes snapshots and revisions.

use std::time::Instant;

use appstack::{AppStack, child::claim, names::is_dns_subdomain, release::config};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry, jiff::Timestamp};
use kube::api::DynamicObject;
use serde_json::{Value, json};
use tracing::{info, warn};

use super::{Outdated, Writer, request::Error};
use crate::{
    cache::{ConfigState, Kept, KeptKind, Projection},
    observed::{Observed, UsedConfig},
    outcome::Problem,
    plan::Chore,
    release::{Release, Task},
};

/// What could not be written, and why.
pub type Setback = (String, Problem);

impl Writer<'_> {
    /// The ConfigMaps that the stack uses. A new spec reads them all afresh: the apply that brought it may have changed
    /// one too, ahead of that watch.
    pub async fn read_config(&self, stack: &AppStack, now: Timestamp) -> Result<Vec<UsedConfig>, Error> {
        let in_use = config::in_use(stack);
        let is_new_spec =
            stack.status.as_ref().and_then(|status| status.observed_generation) != stack.metadata.generation;
        self.cache.config.follow(self.key, in_use.keys());
        let mut used = Vec::new();
        for (name, is_required) in in_use {
            let key = self.key.sibling(&name);
            let state = match self.cache.config.get(&key) {
                (Some(state), _) if !is_new_spec => state,
                (_, ticket) => {
                    let live = self.config_map(&name).await?;
                    let writes = live
                        .iter()
                        .flat_map(|live| live.metadata.managed_fields.iter().flatten())
                        .filter(|write| owns_content(write));
                    let manager = writes
                        .max_by_key(|write| write.time.as_ref().map(|time| time.0))
                        .and_then(|write| write.manager.clone());
                    let content = live.map(|live| config::digest(&live.data));
                    self.cache.config.store(&key, ticket, ConfigState { content, manager, seen_at: now })
                }
            };
            used.push(UsedConfig { name, is_required, state });
        }
        Ok(used)
    }

    /// Stores the snapshots that the spec needs, then the step, and brings `observed` up to date.
    pub async fn advance(&self, observed: &mut Observed, release: &Release) -> Result<Option<Setback>, Outdated> {
        let snapshots = if release.needs_snapshots() { observed.missing_snapshots() } else { Vec::new() };
        // A stack that has had children may be losing them to its own deletion.
        if (!snapshots.is_empty() || release.step.is_some() || release.task.is_some()) && !observed.records().is_empty()
        {
            self.confirm().await?;
        }
        let mut setback = None;
        for used in snapshots {
            match self.snapshot(&observed.stack, &used).await {
                Ok(kept) => observed.keep_all([kept]),
                Err(problem) => {
                    setback = setback.or(Some((format!("a snapshot of ConfigMap {:?}", used.name), problem)));
                }
            }
        }
        if let Some(task) = release.task.as_ref().filter(|task| setback.is_none() || !matches!(task, Task::Start(_))) {
            match self.perform(observed, task).await {
                Ok(kept) => observed.keep_all([kept]),
                Err(failure) => setback = setback.or(Some(failure)),
            }
        }
        // A rollback goes ahead even then: it needs none of them.
        let Some(step) = release.step.as_ref().filter(|step| setback.is_none() || !step.milestone.follows_the_spec())
        else {
            return Ok(setback);
        };
        let (revision, name) = (&step.revision, step.revision.name(&observed.stack));
        let object = || revision.to_object(&observed.stack);
        let stored = self.store_kept(observed, KeptKind::Revision, &name, revision.to_patch(), object).await;
        match stored {
            Ok(kept) => {
                info!(revision = revision.number, image = revision.image, step = ?step.milestone, "release");
                observed.keep_all([kept]);
                Ok(setback)
            }
            Err(problem) => Ok(Some((revision.to_string(), problem))),
        }
    }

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

    async fn config_map(&self, name: &str) -> Result<Option<DynamicObject>, Error> {
        if is_dns_subdomain(name) { self.get(&KeptKind::Snapshot.api_resource(), name).await } else { Ok(None) }
    }

    async fn snapshot(&self, stack: &AppStack, used: &UsedConfig) -> Result<Kept, Problem> {
        let live =
            self.config_map(&used.name).await?.filter(|live| Some(config::digest(&live.data)) == used.state.content);
        let live = live.ok_or_else(|| Problem::Transient("it has changed again".to_owned()))?;
        let name = config::snapshot_name(stack, &used.name, used.state.content);
        self.create_kept(KeptKind::Snapshot, &name, &config::snapshot(stack, &used.name, &live.data)).await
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

/// Whether a manager's values are among a ConfigMap's, as opposed to its labels.
fn owns_content(write: &ManagedFieldsEntry) -> bool {
    let sections = write.fields_v1.iter().flat_map(|fields| ["f:data", "f:binaryData"].map(|name| &fields.0[name]));
    sections.filter_map(Value::as_object).any(|keys| keys.keys().any(|key| key.starts_with("f:")))
}
