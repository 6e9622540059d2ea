//! Finds the Services that could select a stack's pods without being its own.

use std::sync::Arc;

use appstack::{
    Member,
    render::{self, ChildKind},
};
use k8s_openapi::api::networking::v1::NetworkPolicy;
use kube::api::{ApiResource, ListParams};

use super::{Cache, fresh::Reader};
use crate::{
    api::Error,
    model::{Key, LiveChild, Observed, Selection, keys_selected_by},
};

impl Cache {
    /// Those of other stacks too. Only a canary and a worker can be harmed by one.
    pub(super) fn services_beside(&self, key: &Key, observed: &Observed) -> Vec<Arc<Selection>> {
        let stack = &observed.stack;
        if stack.spec.rollout().canary.is_none() && stack.spec.workers().is_empty() {
            return Vec::new();
        }
        let own_name = render::child_name(stack, ChildKind::Service);
        let may_select = |it: &&Arc<Selection>| it.may_select_pods_of(&key.name) && *it.service != own_name;
        let of_others = |live: &LiveChild| {
            let is_own = live.controller_uid.as_deref() == stack.metadata.uid.as_deref();
            live.selection().filter(may_select).filter(|_| !is_own).cloned()
        };
        let mut services = self.other_services.pick_in(key, |it| it.as_ref().filter(may_select).cloned());
        services.extend(self.children[&ChildKind::Service].pick_in(key, of_others));
        services
    }
}

impl Reader<'_> {
    /// NetworkPolicies are read only for a new revision with a worker that such a Service selects.
    pub(super) async fn with_policies(&self, mut observed: Observed) -> Result<Observed, Error> {
        let is_misled = |member: Member| {
            let template = || render::member_template(&observed.stack, &member, observed.namespace);
            matches!(member, Member::Worker(_)) && observed.neighbours.misleading_to(&template()).is_some()
        };
        if observed.neighbours.services.is_empty()
            || observed.history.standing_for(observed.source()).is_some()
            || !observed.stack.spec.members().any(is_misled)
        {
            return Ok(observed);
        }
        let resource = ApiResource::erase::<NetworkPolicy>(&());
        match self.api.list(&resource, ListParams::default(), |policy| keys_selected_by(&policy.data)).await {
            Ok(keys) => observed.neighbours.policy_keys = Some(keys.into_iter().flatten().collect()),
            // No label is left out then, and the status names the Service.
            Err(error) if error.code() == Some(403) => {}
            Err(error) => return Err(error),
        }
        Ok(observed)
    }
}
