//! Revisions and snapshots: objects that are written once and then only kept, relabelled or pruned.

use std::sync::Arc;

use appstack::{
    StringMap,
    child::{controller_of, is_managed},
    keys,
    release::Revision,
};
use k8s_openapi::api::{apps::v1::ControllerRevision, core::v1::ConfigMap};
use kube::{
    ResourceExt,
    api::{ApiResource, DynamicObject},
};

use super::Projection;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeptKind {
    Revision,
    Snapshot,
}

impl KeptKind {
    pub fn api_resource(self) -> ApiResource {
        match self {
            Self::Revision => ApiResource::erase::<ControllerRevision>(&()),
            Self::Snapshot => ApiResource::erase::<ConfigMap>(&()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kept {
    pub kind: KeptKind,
    pub name: String,
    pub resource_version: Option<String>,
    pub controller_uid: Option<String>,
    /// It is one of ours by its labels and its content, and is not being deleted.
    pub is_genuine: bool,
    /// The labels that came from `commonLabels`.
    pub common_labels: StringMap,
    pub revision: Option<Arc<Revision>>,
}

impl Projection for Kept {
    type Context = KeptKind;

    fn project(object: DynamicObject, &kind: &KeptKind) -> Self {
        let revision = Revision::read(&object).map(Arc::new);
        let has_our_content = revision.is_some() || object.annotations().contains_key(keys::SNAPSHOT_OF);
        let listed = object.annotations().get(keys::MANAGED_KEYS).into_iter().flat_map(|list| list.split(','));
        Self {
            kind,
            name: object.name_any(),
            resource_version: object.resource_version(),
            controller_uid: controller_of(&object.metadata).map(|owner| owner.uid.clone()),
            is_genuine: has_our_content && is_managed(&object.metadata) && object.metadata.deletion_timestamp.is_none(),
            common_labels: listed.filter_map(|key| Some((key.to_owned(), object.labels().get(key)?.clone()))).collect(),
            revision,
        }
    }

    fn stack_of(object: &DynamicObject) -> Option<&str> {
        object.labels().get(keys::STACK).map(String::as_str)
    }
}
