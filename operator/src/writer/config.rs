//! Reads the ConfigMaps that a stack uses, and takes their snapshots.

use appstack::{AppStack, names::is_dns_subdomain, release::config};
use k8s_openapi::{apimachinery::pkg::apis::meta::v1::ManagedFieldsEntry, jiff::Timestamp};
use kube::api::DynamicObject;
use serde_json::Value;

use super::{Writer, request::Error};
use crate::{
    cache::{ConfigState, Kept, KeptKind},
    observed::UsedConfig,
    outcome::Problem,
};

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

    async fn config_map(&self, name: &str) -> Result<Option<DynamicObject>, Error> {
        if is_dns_subdomain(name) { self.get(&KeptKind::Snapshot.api_resource(), name).await } else { Ok(None) }
    }

    pub(super) async fn snapshot(&self, stack: &AppStack, used: &UsedConfig) -> Result<Kept, Problem> {
        let live =
            self.config_map(&used.name).await?.filter(|live| Some(config::digest(&live.data)) == used.state.content);
        let live = live.ok_or_else(|| Problem::Transient("it has changed again".to_owned()))?;
        let name = config::snapshot_name(stack, &used.name, used.state.content);
        self.create_kept(KeptKind::Snapshot, &name, &config::snapshot(stack, &used.name, &live.data)).await
    }
}

/// Whether a manager's values are among a ConfigMap's, as opposed to its labels.
fn owns_content(write: &ManagedFieldsEntry) -> bool {
    let sections = write.fields_v1.iter().flat_map(|fields| ["f:data", "f:binaryData"].map(|name| &fields.0[name]));
    sections.filter_map(Value::as_object).any(|keys| keys.keys().any(|key| key.starts_with("f:")))
}
