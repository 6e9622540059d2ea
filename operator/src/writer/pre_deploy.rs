//! Starts and stops the Jobs of `preDeploy` steps, and stores their outcomes.

use appstack::{keys, release::Ledger};
use k8s_openapi::api::core::v1::Pod;
use kube::{ResourceExt, api::ApiResource};
use serde_json::{Value, json};
use tracing::info;

use super::{Setback, Writer};
use crate::{
    cache::{Kept, KeptKind, LiveJob},
    observed::Observed,
    outcome::Problem,
    release::Task,
};

impl Writer<'_> {
    pub(super) async fn perform(&self, observed: &Observed, task: &Task) -> Result<Kept, Setback> {
        let stack = &observed.stack;
        match task {
            Task::Record(ledger) => {
                let name = Ledger::name(stack);
                let stored = self
                    .store_kept(observed, KeptKind::Snapshot, &name, ledger.to_patch(), || ledger.to_object(stack))
                    .await;
                stored.map_err(|problem| (format!("ConfigMap {name:?}"), problem))
            }
            Task::Start(job) => {
                let name = job["metadata"]["name"].as_str().unwrap_or_default();
                self.start_job(name, job).await.map_err(|problem| (format!("Job {name:?}"), problem))
            }
            Task::Stop(name) => {
                info!(job = name, "stopping a step that cannot start");
                let patch = json!({"spec": {"activeDeadlineSeconds": LiveJob::STOPPING_DEADLINE}});
                self.merge_kept(KeptKind::Job, name, &patch)
                    .await
                    .map_err(|error| (format!("Job {name:?}"), error.into()))
            }
        }
    }

    /// Two migrations at once do harm that no later pass can undo, so this does not go by the cache.
    async fn start_job(&self, name: &str, job: &Value) -> Result<Kept, Problem> {
        let existing = self.list(&KeptKind::Job.api_resource(), &format!("{}={}", keys::STACK, self.key.name)).await?;
        if let Some(active) = existing.iter().filter_map(LiveJob::read).find(LiveJob::is_active) {
            return Err(Problem::Transient(format!("Job {:?} is still running", active.name)));
        }
        // The pod of a deleted Job runs on through its grace period.
        let pods =
            self.list(&ApiResource::erase::<Pod>(&()), &format!("{}={}", keys::PRE_DEPLOY, self.key.name)).await?;
        if let Some(pod) =
            pods.iter().find(|pod| !matches!(pod.data["status"]["phase"].as_str(), Some("Succeeded" | "Failed")))
        {
            return Err(Problem::Transient(format!("Pod {:?} of an earlier step has not ended", pod.name_any())));
        }
        let created = self.create_kept(KeptKind::Job, name, job).await?;
        info!(job = name, "started a step");
        Ok(created)
    }
}
