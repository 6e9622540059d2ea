//! Reads afresh what a verdict rests on. A watch that is behind, or cut off, looks just like one with nothing to say.

use std::time::Instant;

use appstack::diagnosis::PodHealth;
use appstack::render::ChildKind;
use appstack::{AppStack, keys};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ApiResource, ObjectMeta};
use tokio::sync::OnceCell;

use super::request::Error;
use super::{Connection, Outdated, Writer};
use crate::cache::{Cache, Kept, KeptKind, LiveChild, Projection, StepPod};
use crate::key::Key;
use crate::observed::Observed;

impl Writer<'_> {
    /// After a pass that failed. Its status may have been stored though the answer was lost.
    pub async fn reread_stack(connection: &Connection, cache: &Cache, key: &Key) -> Result<(), Outdated> {
        let (reader, sent) = (
            Writer { connection, cache, key, stack: ObjectMeta::default(), is_current: OnceCell::new() },
            Instant::now(),
        );
        if let Some(stack) = reader.get_as(&ApiResource::erase::<AppStack>(&()), &key.name).await? {
            cache.stacks.record(&stack, sent);
        }
        Ok(())
    }

    /// Before an attempt fails or turns stable, neither of which can be taken back.
    pub async fn reread_rollout(&self, observed: &mut Observed, now: Timestamp) -> Result<(), Error> {
        let labels = format!("{}={},{}", keys::STACK, self.key.name, keys::REVISION);
        let pods = self
            .list(&ApiResource::erase::<Pod>(&()), &labels)
            .await?
            .into_iter()
            .map(|pod| PodHealth::project(pod, &()));
        observed.pods = pods.map(|pod| pod.after(observed.pods.iter(), now)).collect();

        let deployment = self.get(&ChildKind::Deployment.api_resource(), &self.key.name).await?;
        observed.children.retain(|child| child.kind != ChildKind::Deployment || *child.name != *self.key.name);
        observed.children.extend(deployment.map(|deployment| LiveChild::project(deployment, &ChildKind::Deployment)));
        self.read_unlabelled(observed).await
    }

    /// Before a step is stopped or called failed.
    pub async fn reread_steps(&self, observed: &mut Observed, now: Timestamp) -> Result<(), Error> {
        let labels = format!("{}={}", keys::PRE_DEPLOY, self.key.name);
        let pods = self
            .list(&ApiResource::erase::<Pod>(&()), &labels)
            .await?
            .into_iter()
            .map(|pod| StepPod::project(pod, &()));
        let cached = observed.step_pods.iter().map(|pod| &pod.health);
        observed.step_pods = pods.map(|pod| StepPod { health: pod.health.after(cached.clone(), now), ..pod }).collect();
        self.reread_kept(observed, KeptKind::Job).await
    }

    /// Before a stack takes back a restored Deployment. Its revisions and its ledger came just before it, and the first
    /// write would otherwise start a release, or a migration, that has been.
    pub async fn reread_history(&self, observed: &mut Observed) -> Result<(), Error> {
        self.reread_kept(observed, KeptKind::Revision).await?;
        self.reread_kept(observed, KeptKind::Snapshot).await
    }

    async fn reread_kept(&self, observed: &mut Observed, kind: KeptKind) -> Result<(), Error> {
        let objects = self.list(&kind.api_resource(), &format!("{}={}", keys::STACK, self.key.name)).await?;
        observed.kept.retain(|kept| kept.kind != kind);
        observed.keep_all(objects.into_iter().map(|object| Kept::project(object, &kind)));
        Ok(())
    }
}
