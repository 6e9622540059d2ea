//! What belongs to a stack: its children, its revisions, its pods and their events.

use appstack::render::ChildKind;
use appstack::{Role, keys};
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::ResourceExt;
use kube::api::DynamicObject;

use super::error::{Error, LastWords, Result};
use super::revisions::Revisions;

#[derive(Default)]
pub struct Related {
    /// In the order of [`ChildKind::ALL`].
    pub children: Vec<Child>,
    /// Of the `preDeploy` steps, the checks and the cron jobs.
    pub jobs: Vec<Job>,
    pub revisions: Revisions,
    /// Of every role.
    pub pods: Vec<Pod>,
    pub events: Vec<Event>,
    /// The operator's, if it has one and the user may read it.
    pub lease: Option<Lease>,
    /// For a `NameConflict`: the objects that have a child's name and no owner.
    pub in_the_way: Vec<Child>,
    /// Of the pod that was kept, if the latest release has failed.
    pub last_words: Option<LastWords>,
    pub unread: Unread,
}

pub struct Child {
    pub kind: ChildKind,
    pub object: DynamicObject,
}

impl Child {
    pub fn role(&self) -> Role {
        Role::of_child(self.kind, self.object.labels().get(keys::PROCESS).map(String::as_str))
    }
}

/// The name that `--process` takes for a pod, unless it is a main one.
pub fn process_of(pod: &Pod) -> Option<&str> {
    let canary = pod.labels().contains_key(keys::CANARY).then_some(Role::CANARY);
    pod.labels().get(keys::PROCESS).map(String::as_str).or(canary)
}

/// The kinds that could not be listed, and why. A report goes on without them, and says so.
#[derive(Default)]
pub struct Unread(pub Vec<(String, Error)>);

impl Unread {
    pub fn or_note<T: Default>(&mut self, resource: &str, listed: Result<T>) -> T {
        listed.map_err(|error| self.0.push((resource.into(), error))).unwrap_or_default()
    }
}
