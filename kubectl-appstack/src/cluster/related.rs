//! Gathers what belongs to a stack: its children, its pods and their events.

use std::collections::HashSet;
use std::fmt::Debug;

use appstack::keys;
use appstack::render::ChildKind;
use futures::future::join_all;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::api::DynamicObject;
use kube::{Api, Resource, ResourceExt};
use serde::de::DeserializeOwned;

use super::Cluster;
use crate::error::Error;
use crate::stack::Stack;

#[derive(Default)]
pub struct Related {
    /// In the order of [`ChildKind::ALL`].
    pub children: Vec<Child>,
    /// Of the `preDeploy` steps.
    pub jobs: Vec<Job>,
    pub pods: Vec<Pod>,
    pub events: Vec<Event>,
    pub unread: Vec<Unread>,
}

pub struct Child {
    pub kind: ChildKind,
    pub object: DynamicObject,
}

/// A kind that could not be listed. The report goes on without it, and says so.
pub struct Unread {
    pub resource: String,
    pub error: Error,
}

impl Cluster {
    pub async fn related(&self, stack: &Stack) -> Related {
        let children = join_all(ChildKind::ALL.map(|kind| self.children(stack, kind)));
        let pods = async {
            match stack.status.selector.as_deref() {
                None | Some("") => Ok(Vec::new()),
                selector => self.read(selector).await,
            }
        };
        let label = format!("{}={}", keys::STACK, stack.name());
        let jobs =
            async { if stack.spec()["preDeploy"].is_null() { Ok(Vec::new()) } else { self.read(Some(&label)).await } };
        // A field selector names one object only, so one list of the namespace's events saves a request a pod.
        let (children, jobs, pods, events) = tokio::join!(children, jobs, pods, self.read(None));

        let mut unread = Vec::new();
        let mut related = Related {
            children: children.into_iter().flat_map(|listed| or_note(listed, &mut unread)).collect(),
            jobs: or_note(jobs, &mut unread).into_iter().filter(|job| is_owned_by(stack, job)).collect(),
            pods: or_note(pods, &mut unread),
            events: or_note(events, &mut unread),
            unread,
        };
        related.drop_others_events(stack);
        related
    }

    async fn children(&self, stack: &Stack, kind: ChildKind) -> Result<Vec<Child>, Unread> {
        // Rights are checked before existence, so most users would be told that they may not list what is not there.
        if kind.is_optional() && !stack.mentions(kind) {
            return Ok(Vec::new());
        }
        let resource = kind.api_resource();
        let api = Api::default_namespaced_with(self.client.clone(), &resource);
        let label = format!("{}={}", keys::STACK, stack.name());
        match Box::pin(self.list(api, Some(&label))).await {
            Ok(objects) => {
                let owned = objects.into_iter().filter(|object| is_owned_by(stack, object));
                Ok(owned.map(|object| Child { kind, object }).collect())
            }
            Err(Error::NotInstalled { .. }) if kind.is_optional() => Ok(Vec::new()),
            Err(error) => Err(Unread { resource: resource.plural, error }),
        }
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
            .chain(self.children.iter().filter_map(|child| child.object.uid()))
            .chain(self.jobs.iter().filter_map(ResourceExt::uid))
            .chain(self.pods.iter().filter_map(ResourceExt::uid))
            .collect();
        self.events.retain(|event| event.involved_object.uid.as_ref().is_some_and(|uid| uids.contains(uid)));
    }
}

fn or_note<K>(listed: Result<Vec<K>, Unread>, unread: &mut Vec<Unread>) -> Vec<K> {
    listed.map_err(|failure| unread.push(failure)).unwrap_or_default()
}

/// Anyone can set the label; only the owner reference makes a child.
fn is_owned_by(stack: &Stack, object: &impl Resource) -> bool {
    object.owner_references().iter().any(|owner| owner.controller == Some(true) && Some(&*owner.uid) == stack.uid())
}
