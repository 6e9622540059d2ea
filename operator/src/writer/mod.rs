//! The only module that writes to the API server, and it does nothing else. Each answer goes into the cache, so that
//! the next pass does not act on a state older than the write.

mod events;
mod status;

use std::time::Instant;

use appstack::{keys, render::ChildKind};
use parking_lot::Mutex;
use serde_json::{Value, json};

pub use self::events::Events;
use crate::{
    api::{Api, Error, Wire},
    cache::{Cache, Unanswered},
    model::{Change, ChildId, Kept, KeptKind, Key, LiveChild},
    plan::Request,
};

/// Writes on behalf of one stack, for one pass.
pub struct Writer<'a> {
    pub api: Api<'a>,
    pub cache: &'a Cache,
    pub events: &'a Events,
    pub key: &'a Key,
    /// The resource versions that its writes have made.
    pub written: Mutex<Vec<u64>>,
}

impl Writer<'_> {
    /// The child as it was stored, and the change unless the write made none.
    pub async fn put_child(&self, id: &ChildId, request: &Request) -> Result<(LiveChild, Option<Change>), Error> {
        let (resource, sent) = (id.slot.kind.api_resource(), Instant::now());
        let answer = match request.replaces {
            None => self.api.create(&resource, &request.body).await,
            Some(_) => self.api.replace(&resource, &id.name, &request.body).await,
        };
        // No decision rests on the other kinds, so a failure to read one again must not hold up a release.
        let matters = matches!(id.slot.kind, ChildKind::Deployment | ChildKind::Service | ChildKind::HttpRoute);
        let answer = self.answered(answer, matters.then(|| Unanswered::Child(id.clone())))?;
        let change = (answer.meta().resource_version != request.replaces).then_some(request.change);
        // A write that changes nothing is answered with somebody else's version.
        let answer = if change.is_some() { self.note(&answer) } else { &answer };
        Ok((self.cache.children[&id.slot.kind].absorb(answer, sent), change))
    }

    /// Says whether it was still there.
    pub async fn delete_child(&self, id: &ChildId, resource_version: Option<String>) -> Result<bool, Error> {
        self.api.delete(&id.slot.kind.api_resource(), &id.name, resource_version).await
    }

    pub async fn create_kept(&self, kind: KeptKind, object: &Value) -> Result<Kept, Error> {
        let sent = Instant::now();
        let answer = self.api.create(&kind.api_resource(), object).await;
        let answer =
            self.answered(answer, if_revision(kind, object["metadata"]["name"].as_str().unwrap_or_default()))?;
        Ok(self.cache.absorb_kept(kind, self.note(&answer), sent))
    }

    /// With a merge patch, and only if the object is as it was read.
    pub async fn patch_kept(&self, kept: &Kept, mut patch: Value) -> Result<Kept, Error> {
        patch["metadata"]["resourceVersion"] = json!(kept.resource_version);
        let sent = Instant::now();
        let answer = self.api.merge(&kept.kind.api_resource(), &kept.name, &patch).await;
        let answer = self.answered(answer, if_revision(kept.kind, &kept.name))?;
        Ok(self.cache.absorb_kept(kept.kind, self.note(&answer), sent))
    }

    /// Whatever its kubelet has reported since it was read. The watches of its old labels then see it go.
    pub async fn keep_pod(&self, name: &str, patch: &Value) -> Result<(), Error> {
        self.api.merge(&KeptKind::Pod.api_resource(), name, patch).await.map(drop)
    }

    pub async fn set_gate(&self, pod: &str, is_open: bool) -> Result<(), Error> {
        let condition = json!({"type": keys::TAKES_TRAFFIC, "status": if is_open { "True" } else { "False" }});
        let patch = json!({"status": {"conditions": [condition]}});
        self.api.merge_status(&KeptKind::Pod.api_resource(), pod, &patch).await.map(drop)
    }

    pub async fn set_ready_label(&self, pod: &str, is_ready: bool) -> Result<(), Error> {
        let patch = json!({"metadata": {"labels": {keys::CONTAINERS_READY: is_ready.then_some("true")}}});
        self.api.merge(&KeptKind::Pod.api_resource(), pod, &patch).await.map(drop)
    }

    /// Only if it is as it was read. Says whether it was still there.
    pub async fn delete_kept(&self, kept: &Kept) -> Result<bool, Error> {
        self.api.delete(&kept.kind.api_resource(), &kept.name, kept.resource_version.clone()).await
    }

    fn answered(&self, answer: Result<Wire, Error>, write: Option<Unanswered>) -> Result<Wire, Error> {
        if let Some(write) = write.filter(|_| answer.as_ref().is_err_and(Error::is_unclear)) {
            self.cache.unanswered.note(self.key, write);
        }
        answer
    }

    fn note<'a>(&self, answer: &'a Wire) -> &'a Wire {
        self.written.lock().push(answer.version());
        answer
    }
}

fn if_revision(kind: KeptKind, name: &str) -> Option<Unanswered> {
    (kind == KeptKind::Revision).then(|| Unanswered::Revision(name.to_owned()))
}
