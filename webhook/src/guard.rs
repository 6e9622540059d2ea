//! Keeps the CRD's guard in place. No manifest holds it, or `kubectl delete -f` would remove it along with the rest.

use std::time::Duration;

use appstack::guard::{CRD, NAME, Part};
use k8s_openapi::{
    apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
    apimachinery::pkg::apis::meta::v1::OwnerReference,
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{DynamicObject, PartialObjectMeta, Patch, PatchParams, PostParams},
};
use serde_json::json;
use tokio::{sync::watch, time::sleep};

use crate::{COMPONENT, follow::follow, write::attempt};

/// Bounds the rate of retries, and of a fight with a replica of another version.
const PAUSE_AFTER_WRITE: Duration = Duration::from_secs(2);

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Keep the policy appstack-crd-guard in place, which refuses to delete the CRD until it is annotated
    #[arg(long)]
    pub guard_crd: bool,
}

/// Goes on in the background. The CRD owns the guard, so the guard outlives the webhook and goes when the CRD does.
pub fn start(client: &Client) {
    let definitions = Api::<PartialObjectMeta<CustomResourceDefinition>>::all(client.clone());
    let owner =
        follow(definitions, CRD, |_, crd| crd.filter(|crd| crd.metadata.deletion_timestamp.is_none())?.owner_ref(&()));
    for part in Part::BOTH {
        tokio::spawn(keep(part, Api::all_with(client.clone(), &part.api_resource()), owner.clone()));
    }
}

async fn keep(part: Part, api: Api<DynamicObject>, mut owner: watch::Receiver<Option<OwnerReference>>) {
    let mut seen = follow(api.clone(), NAME, |_, live| Some(live));
    loop {
        let known = owner.borrow_and_update().clone().zip(seen.borrow_and_update().clone());
        if let Some(object) = known.and_then(|(owner, live)| repaired(part, owner, live)) {
            let has_written = attempt(format!("apply {} {NAME}", part.api_resource().kind), write(&api, &object)).await;
            sleep(PAUSE_AFTER_WRITE).await;
            if !has_written {
                continue;
            }
        }
        tokio::select! {
            Ok(()) = owner.changed() => {}
            Ok(()) = seen.changed() => {}
            else => return,
        }
    }
}

/// `None` if it is as it should be.
fn repaired(part: Part, owner: OwnerReference, live: Option<DynamicObject>) -> Option<DynamicObject> {
    let mut object = live.unwrap_or_else(|| DynamicObject::new(NAME, &part.api_resource()));
    let owners = vec![owner];
    if part.is_intact(&object) && object.owner_references() == owners {
        return None;
    }
    // The items of a list come without their kind.
    object.types = DynamicObject::new(NAME, &part.api_resource()).types;
    object.metadata.owner_references = Some(owners);
    Some(object.data(json!({"spec": part.spec()})))
}

/// RBAC can limit a create to one name only if it is an apply. But an apply would leave what somebody has added.
async fn write(api: &Api<DynamicObject>, object: &DynamicObject) -> anyhow::Result<()> {
    if object.resource_version().is_some() {
        let params = PostParams { field_manager: Some(COMPONENT.into()), ..PostParams::default() };
        api.replace(NAME, &params, object).await?;
    } else {
        api.patch(NAME, &PatchParams::apply(COMPONENT).force(), &Patch::Apply(object)).await?;
    }
    Ok(())
}
