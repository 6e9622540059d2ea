//! Revisions, snapshots and Jobs: objects that are not rendered from the present spec, but kept, relabelled or pruned.

use std::sync::Arc;

use appstack::{
    StringMap,
    child::{controller_of, is_managed},
    keys,
    release::{Ledger, Revision},
};
use k8s_openapi::api::{apps::v1::ControllerRevision, batch::v1::Job, core::v1::ConfigMap};
use kube::{
    ResourceExt,
    api::{ApiResource, DynamicObject},
};

use super::{LiveJob, Projection};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptKind {
    Revision,
    /// And the ledger of steps, which is a ConfigMap too.
    Snapshot,
    Job,
}

impl KeptKind {
    pub fn api_resource(self) -> ApiResource {
        match self {
            Self::Revision => ApiResource::erase::<ControllerRevision>(&()),
            Self::Snapshot => ApiResource::erase::<ConfigMap>(&()),
            Self::Job => ApiResource::erase::<Job>(&()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kept {
    pub kind: KeptKind,
    pub name: String,
    pub resource_version: Option<String>,
    pub controller_uid: Option<String>,

    /// The labels that came from `commonLabels`.
    pub common_labels: StringMap,
    /// `None` unless it is one of ours by its labels and its content, and is not being deleted.
    pub content: Option<Content>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Revision(Arc<Revision>),
    Snapshot,
    Ledger(Arc<Ledger>),
    Job(Arc<LiveJob>),
}

impl Content {
    fn read(object: &DynamicObject, kind: KeptKind) -> Option<Self> {
        let annotations = object.annotations();
        Some(match kind {
            KeptKind::Revision => Self::Revision(Revision::read(object)?.into()),
            KeptKind::Job => Self::Job(LiveJob::read(object)?.into()),
            KeptKind::Snapshot if annotations.contains_key(keys::SNAPSHOT_OF) => Self::Snapshot,
            KeptKind::Snapshot => Self::Ledger(Ledger::read(annotations)?.into()),
        })
    }
}

impl Projection for Kept {
    type Context = KeptKind;

    fn project(object: DynamicObject, &kind: &KeptKind) -> Self {
        let is_ours = is_managed(&object.metadata) && object.metadata.deletion_timestamp.is_none();
        let listed = object.annotations().get(keys::MANAGED_KEYS).into_iter().flat_map(|list| list.split(','));
        Self {
            kind,
            name: object.name_any(),
            resource_version: object.resource_version(),
            controller_uid: controller_of(&object.metadata).map(|owner| owner.uid.clone()),

            common_labels: listed.filter_map(|key| Some((key.to_owned(), object.labels().get(key)?.clone()))).collect(),
            content: Content::read(&object, kind).filter(|_| is_ours),
        }
    }
}
