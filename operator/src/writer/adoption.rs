//! Reads what the watches cannot see, since it lacks our labels: a Deployment on offer, and an adopted one's pods.

use appstack::child::{Claim, claim, is_managed};
use appstack::diagnosis::PodHealth;
use appstack::json;
use appstack::plain::bare_template;
use appstack::release::Revision;
use appstack::render::{self, ChildKind};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ApiResource, DynamicObject};
use kube::core::Selector;

use super::Writer;
use super::request::Error;
use crate::cache::{Projection, Rollout};
use crate::observed::Observed;
use crate::release::Predecessor;

impl Writer<'_> {
    pub async fn read_unlabelled(&self, observed: &mut Observed) -> Result<(), Error> {
        if observed.may_have_predecessor() {
            observed.predecessor = self.predecessor(observed).await?;
        }
        if let Some(adopted) = observed.adopted_in_question().map(|revision| revision.id) {
            let selector = Selector::try_from(render::selector(&observed.stack)).map(|selector| selector.to_string());
            let pods = self.list(&ApiResource::erase::<Pod>(&()), &selector.unwrap_or_default()).await?;
            observed.attribute_pods(adopted, pods.into_iter().map(|pod| PodHealth::project(pod, &())));
        }
        Ok(())
    }

    async fn predecessor(&self, observed: &mut Observed) -> Result<Option<Predecessor>, Error> {
        let live = self.get(&ChildKind::Deployment.api_resource(), &self.key.name).await?;
        let Some(live) = live.filter(|live| claim(&self.stack, &live.metadata) == Ok(Claim::Offered)) else {
            return Ok(None);
        };
        let template = &live.data["spec"]["template"];
        let Some(revision) = Revision::adopt(template) else { return Ok(None) };
        let restored_as = Rollout::of(&live).revision.filter(|_| is_managed(&live.metadata));
        if restored_as.is_some() {
            self.reread_history(observed).await?;
        }
        let has_served =
            live.data["status"]["availableReplicas"].as_i64() > Some(0) || live.data["spec"]["replicas"] == 0;
        let mut predecessor = Predecessor { revision, restored_as, has_served, matches_spec: false };
        if !predecessor.is_in(&observed.history) {
            predecessor.matches_spec = self.matches_spec(observed, live).await?;
        }
        Ok(Some(predecessor))
    }

    /// Only the API server knows its own defaults, and what other webhooks would make of a template.
    async fn matches_spec(&self, observed: &Observed, mut live: DynamicObject) -> Result<bool, Error> {
        let rendered = json::to_value(&render::pod_template(&observed.stack, observed.namespace));
        let running = std::mem::replace(&mut live.data["spec"]["template"], rendered);
        live.metadata.resource_version = None;
        match self.dry_replace(&ChildKind::Deployment.api_resource(), &self.key.name, &json::to_value(&live)).await {
            Ok(answer) => Ok(bare_template(&answer.data["spec"]["template"]) == bare_template(&running)),
            Err(error) if matches!(error.code(), Some(400 | 422)) => Ok(false),
            Err(error) => Err(error),
        }
    }
}
