//! Gathers what belongs to a stack: its children, its pods and their events.

use std::collections::HashSet;
use std::fmt::Debug;

use appstack::keys;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::autoscaling::v2::HorizontalPodAutoscaler;
use k8s_openapi::api::core::v1::{Event, Pod, Service};
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;

use super::Cluster;
use crate::error::Error;
use crate::stack::Stack;

#[derive(Default)]
pub struct Related {
    pub deployments: Vec<Deployment>,
    pub services: Vec<Service>,
    pub autoscalers: Vec<HorizontalPodAutoscaler>,
    pub pods: Vec<Pod>,
    pub events: Vec<Event>,
    pub unread: Vec<Unread>,
}

/// A kind that could not be listed. The report goes on without it, and says so.
pub struct Unread {
    pub resource: String,
    pub error: Error,
}

impl Cluster {
    pub async fn related(&self, stack: &Stack) -> Related {
        let label = format!("{}={}", keys::STACK, stack.name());
        let pods = async {
            match stack.status.selector.as_deref() {
                None | Some("") => Ok(Vec::new()),
                selector => self.read(selector).await,
            }
        };
        // A field selector names one object only, so one list of the namespace's events saves a request a pod.
        let (deployments, services, autoscalers, pods, events) = tokio::join!(
            self.read(Some(&label)),
            self.read(Some(&label)),
            self.read(Some(&label)),
            pods,
            self.read(None)
        );

        let mut unread = Vec::new();
        let mut related = Related {
            deployments: owned_by(stack, or_note(deployments, &mut unread)),
            services: owned_by(stack, or_note(services, &mut unread)),
            autoscalers: owned_by(stack, or_note(autoscalers, &mut unread)),
            pods: or_note(pods, &mut unread),
            events: or_note(events, &mut unread),
            unread,
        };
        related.drop_others_events(stack);
        related
    }

    async fn read<K>(&self, selector: Option<&str>) -> Result<Vec<K>, Unread>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + DeserializeOwned,
    {
        let listed = Box::pin(self.list(Api::default_namespaced(self.client.clone()), selector)).await;
        listed.map_err(|error| Unread { resource: K::plural(&()).into(), error })
    }
}

impl Related {
    /// Goes by UID, since an earlier stack of the same name leaves its events behind.
    fn drop_others_events(&mut self, stack: &Stack) {
        let uids: HashSet<String> = (stack.object.uid().into_iter())
            .chain(self.deployments.iter().filter_map(ResourceExt::uid))
            .chain(self.services.iter().filter_map(ResourceExt::uid))
            .chain(self.autoscalers.iter().filter_map(ResourceExt::uid))
            .chain(self.pods.iter().filter_map(ResourceExt::uid))
            .collect();
        self.events.retain(|event| event.involved_object.uid.as_ref().is_some_and(|uid| uids.contains(uid)));
    }
}

fn or_note<K>(listed: Result<Vec<K>, Unread>, unread: &mut Vec<Unread>) -> Vec<K> {
    listed.map_err(|failure| unread.push(failure)).unwrap_or_default()
}

/// Anyone can set the label; only the owner reference makes a child.
fn owned_by<K: Resource>(stack: &Stack, mut objects: Vec<K>) -> Vec<K> {
    objects.retain(|object| {
        object.owner_references().iter().any(|owner| owner.controller == Some(true) && Some(&*owner.uid) == stack.uid())
    });
    objects
}
