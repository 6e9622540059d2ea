//! What a revision is made from. It leaves out how we render, so that a newer operator restarts nothing.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{History, Revision, config::Contents};
use crate::{
    AppStack, AppStackSpec, Digest, json,
    render::{self, Derived},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Of what the user wrote that reaches the pods, and of which defaults that calls for.
    pub spec: Digest,
    /// Of the contents of the ConfigMaps in use.
    pub config: Digest,
    /// The Service's target, where that changes the derived readiness probe.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probe: Option<i32>,
}

impl Source {
    pub fn of(stack: &AppStack, contents: &Contents) -> Self {
        let derived: Vec<_> = Derived::wanted_by(&stack.spec).map(Derived::as_str).collect();
        let names: Vec<_> = contents.keys().collect();
        let of_main = (pod_fields(&stack.spec), derived, names);
        // A stack with no members keeps the digest that 0.1.0 gave it.
        let spec = if stack.spec.members().next().is_none() {
            Digest::of(&of_main)
        } else {
            let of_worker = |worker| Derived::wanted_by_worker(worker).map(Derived::as_str).collect::<Vec<_>>();
            let derived: Vec<_> = stack.spec.workers().iter().map(of_worker).collect();
            Digest::of(&(of_main, derived, render::selected_keys(stack)))
        };
        Self { spec, config: Digest::of(contents), probe: render::probed_target(stack) }
    }
}

impl History {
    /// The source by which this history knows the spec. Those that 0.2.0 stored have no `probe`.
    pub fn source_of(&self, stack: &AppStack, contents: &Contents) -> Source {
        let source = Source::of(stack, contents);
        let earlier = Source { probe: None, ..source };
        let is_stored_so = |port| self.standing_for(earlier).is_some_and(|revision| revision.was_targeted_at(port));
        if source.probe.is_some_and(is_stored_so) { earlier } else { source }
    }
}

impl Revision {
    /// Whether the Service led to this port when the spec last described it. If so, pods that lack a probe on the port
    /// are left alone until they are replaced anyway. If not, the target has changed, and the probe must follow.
    pub(super) fn was_targeted_at(&self, port: i32) -> bool {
        let pod = self.template().spec.unwrap_or_default();
        self.record.wanted.targets.as_ref().is_none_or(|targets| render::first_tcp_target(targets, &pod) == Some(port))
    }
}

/// The part of a spec that reaches the pods, as the user wrote it.
pub fn pod_fields(spec: &AppStackSpec) -> Value {
    let mut fields = json::to_value(&AppStackSpec {
        container: spec.container.clone(),
        container_name: spec.container_name.clone(),
        port: spec.port,
        pod: spec.pod.clone(),
        ..AppStackSpec::default()
    });
    for member in spec.members() {
        match &mut fields[member.role().list().unwrap_or_default()] {
            Value::Array(list) => list.push(member.pod_fields()),
            absent => *absent = vec![member.pod_fields()].into(),
        }
    }
    fields
}
