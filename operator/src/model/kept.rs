//! Revisions, snapshots, Jobs and a failed pod: objects that are not rendered from the spec, but kept or pruned.

use std::sync::Arc;

use appstack::{
    StringMap,
    child::{controller_of, is_managed},
    keys,
    release::{Ledger, Revision, Unreadable},
};
use k8s_openapi::api::{
    apps::v1::ControllerRevision,
    batch::v1::Job,
    core::v1::{ConfigMap, Pod},
};
use kube::{
    ResourceExt,
    api::{ApiResource, DynamicObject},
};

use super::{LiveJob, Run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptKind {
    Revision,
    /// A snapshot, or the ledger of steps.
    ConfigMap,
    Job,
    /// The one that is left of a failed release.
    Pod,
}

impl KeptKind {
    pub fn api_resource(self) -> ApiResource {
        match self {
            Self::Revision => ApiResource::erase::<ControllerRevision>(&()),
            Self::ConfigMap => ApiResource::erase::<ConfigMap>(&()),
            Self::Job => ApiResource::erase::<Job>(&()),
            Self::Pod => ApiResource::erase::<Pod>(&()),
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
    FailedPod,
    Ledger(Arc<Ledger>),
    Job(Arc<LiveJob>),
    /// It is only looked at, whoever owns it.
    Run(Arc<Run>),
    /// A revision or a ledger. If only a revision's record is damaged, the rest of it is still known.
    Unreadable {
        why: Unreadable,
        revision: Option<Arc<Revision>>,
    },
}

impl Content {
    fn read(object: &DynamicObject, kind: KeptKind) -> Option<Self> {
        let annotations = object.annotations();
        Some(match kind {
            KeptKind::Revision => match Revision::try_read(object) {
                Ok(revision) => Self::Revision(revision.into()),
                Err(why) => Self::Unreadable { why, revision: Revision::read(object).map(Arc::new) },
            },
            KeptKind::Pod => Self::FailedPod,
            KeptKind::Job if annotations.contains_key(keys::STEP) => Self::Job(LiveJob::read(object)?.into()),
            KeptKind::Job => Self::Run(Run::read(object)?.into()),
            KeptKind::ConfigMap if annotations.contains_key(keys::SNAPSHOT_OF) => Self::Snapshot,
            KeptKind::ConfigMap if !object.name_any().ends_with(Ledger::SUFFIX) => return None,
            KeptKind::ConfigMap => match Ledger::read(annotations) {
                Ok(ledger) => Self::Ledger(ledger.into()),
                Err(why) => Self::Unreadable { why, revision: None },
            },
        })
    }
}

impl Kept {
    pub fn of(object: &DynamicObject, kind: KeptKind) -> Self {
        let is_marked = match kind {
            KeptKind::Pod => controller_of(&object.metadata).is_some(),
            _ => is_managed(&object.metadata),
        };
        let is_ours = is_marked && object.metadata.deletion_timestamp.is_none();
        let listed = object.annotations().get(keys::MANAGED_KEYS).into_iter().flat_map(|list| list.split(','));
        Self {
            kind,
            name: object.name_any(),
            resource_version: object.resource_version(),
            controller_uid: controller_of(&object.metadata).map(|owner| owner.uid.clone()),
            common_labels: listed.filter_map(|key| Some((key.to_owned(), object.labels().get(key)?.clone()))).collect(),
            content: Content::read(object, kind).filter(|content| is_ours || matches!(content, Content::Run(_))),
        }
    }
}
