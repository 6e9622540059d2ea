//! Which children to dry-run, and with what body. Pure.

use appstack::{
    AppStack, Autoscaling,
    child::{self, Claim},
    render::{self, Child, ChildKind, NamespaceDefaults},
};
use kube::api::DynamicObject;
use serde_json::{Value, json};

/// A create or an update that has passed the local rules.
#[derive(Debug)]
pub struct Change {
    pub old: Option<AppStack>,
    pub new: AppStack,
}

impl Change {
    /// Only those that change, so that a newer policy about one child does not block a fix to another.
    pub(super) fn children(&self) -> Vec<Child> {
        let children = |stack| render::stack(stack, NamespaceDefaults::default()).children;
        // The operator wrote nothing for an invalid spec.
        let old = self.old.as_ref().filter(|old| appstack::validate(old).errors.is_empty());
        let before = old.map(children).unwrap_or_default();
        children(&self.new).into_iter().filter(|child| !before.contains(child)).collect()
    }
}

pub fn creation(stack: &AppStack, child: &Child) -> Value {
    let mut object = child::creation(child, autoscaled_start(stack, child));
    // Some clusters let only those who may update a stack's finalizers set this.
    if let Some(blocks) = object.pointer_mut("/metadata/ownerReferences/0/blockOwnerDeletion") {
        *blocks = json!(false);
    }
    object
}

pub fn replacement(stack: &AppStack, child: &Child, live: DynamicObject, claim: Claim) -> Value {
    let owners = json!(live.metadata.owner_references);
    let mut object = child::replacement(child, autoscaled_start(stack, child), live, claim);
    // The same clusters let only those who may delete an object change its owners.
    object["metadata"]["ownerReferences"] = owners;
    // A rollout rewrites the status faster than we could retry, and a dry-run has no update to lose.
    if child.kind == ChildKind::Deployment {
        object["metadata"]["resourceVersion"] = Value::Null;
    }
    object
}

fn autoscaled_start(stack: &AppStack, child: &Child) -> Option<i32> {
    stack.spec.active_autoscaling().filter(|_| child.kind == ChildKind::Deployment).map(Autoscaling::min_replicas)
}
