//! Whether a stack may write an object that has its child's name.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::{Resource, api::ObjectMeta};

use crate::{AppStack, keys};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Owned,
    /// It has no controller, and is either marked for this stack or was its child before a restore from backup.
    Offered,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The name belongs to another object, which this controller owns, if any does.
    Taken { controller: Option<String> },
    /// An earlier object of this name is being deleted.
    Leaving,
}

pub fn claim(stack: &ObjectMeta, object: &ObjectMeta) -> Result<Claim, Obstacle> {
    let name = stack.name.as_ref();
    let is_marked = object.annotations.as_ref().and_then(|annotations| annotations.get(keys::ADOPT)) == name;
    let was_ours = object.labels.as_ref().and_then(|labels| labels.get(keys::STACK)) == name && is_managed(object);

    match controller_of(object) {
        _ if object.deletion_timestamp.is_some() => Err(Obstacle::Leaving),
        Some(owner) if Some(&owner.uid) == stack.uid.as_ref() => Ok(Claim::Owned),
        // The child of a deleted stack of the same name, which the garbage collector is about to remove.
        Some(owner) if owner.api_version == AppStack::api_version(&()) && Some(&owner.name) == name => {
            Err(Obstacle::Leaving)
        }
        Some(owner) => Err(Obstacle::Taken { controller: Some(format!("{} {:?}", owner.kind, owner.name)) }),
        None if is_marked || was_ours => Ok(Claim::Offered),
        None => Err(Obstacle::Taken { controller: None }),
    }
}

pub fn controller_of(object: &ObjectMeta) -> Option<&OwnerReference> {
    object.owner_references.iter().flatten().find(|owner| owner.controller == Some(true))
}

pub fn is_managed(object: &ObjectMeta) -> bool {
    object
        .labels
        .as_ref()
        .and_then(|labels| labels.get(keys::MANAGED_BY))
        .is_some_and(|by| by == keys::MANAGED_BY_APPSTACK)
}
