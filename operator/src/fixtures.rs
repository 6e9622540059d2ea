//! Observations for the tests of pure code.

use appstack::{child::creation, release::Revision, render::ChildKind};
use k8s_openapi::jiff::Timestamp;
use kube::api::DynamicObject;
use serde_json::{Value, json};

use crate::{
    cache::{Content, Kept, KeptKind, LiveChild, Projection},
    observed::Observed,
    outcome::Outcome,
    plan::{Plan, Wanted, Write},
    release::decide,
    report::report,
};

pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

/// `shop/api` with its first revision stored, with `spec` laid over a valid image.
pub fn new_stack(spec: &Value) -> Observed {
    let metadata = json!({"name": "api", "namespace": "shop", "uid": "1234", "generation": 1});
    let mut manifest = json!({"metadata": metadata, "spec": {"image": "api:1"}});
    json_patch::merge(&mut manifest["spec"], spec);
    let stack = appstack::decode(&manifest).unwrap();
    let mut observed = Observed::of(stack, Vec::new());
    observed.take_step(at(0));
    observed
}

impl Observed {
    pub fn store(&mut self, revision: Revision) {
        let object = serde_json::from_value(revision.to_object(&self.stack)).unwrap();
        self.keep_all([Kept {
            content: Some(Content::Revision(revision.into())),
            ..Kept::project(object, &KeptKind::Revision)
        }]);
    }

    /// Stores the release's next step, if it has one.
    pub fn take_step(&mut self, now: Timestamp) {
        if let Some(step) = decide(self, now).step {
            self.store(step.revision);
        }
    }
}

pub fn plan(observed: &Observed) -> Plan {
    crate::plan::plan(observed, decide(observed, at(0)))
}

pub fn wanted(spec: &Value, kind: ChildKind) -> Wanted {
    let mut puts = plan(&new_stack(spec)).writes.into_iter().filter_map(|write| match write {
        Write::Put(wanted) => Some(wanted),
        Write::Delete(_) => None,
    });
    puts.find(|wanted| wanted.child.kind == kind).unwrap()
}

/// The child as it was created, with `edit` merged in.
pub fn stored(wanted: &Wanted, edit: &Value) -> DynamicObject {
    let mut object = creation(&wanted.child, wanted.autoscaled_start);
    json_patch::merge(&mut object, edit);
    serde_json::from_value(object).unwrap()
}

/// A stack whose children are written and whose status says so.
pub struct World {
    spec: Value,
    pub observed: Observed,
}

impl World {
    pub fn new(spec: Value) -> Self {
        let mut observed = new_stack(&spec);
        let (plan, mut outcome) = (plan(&observed), Outcome::default());
        for write in &plan.writes {
            let Write::Put(wanted) = write else { continue };
            let live = LiveChild::project(stored(wanted, &json!({})), &wanted.child.kind);
            outcome.written.push((wanted.record(&live), live.clone()));
            observed.children.push(live);
        }
        observed.stack.status = report(&observed, &plan, &outcome, at(0)).status;
        Self { spec, observed }
    }

    pub fn edit_child(&mut self, kind: ChildKind, edit: &Value) {
        self.observed.children.retain(|child| child.kind != kind);
        self.observed.children.push(LiveChild::project(stored(&wanted(&self.spec, kind), edit), &kind));
    }

    pub fn edit_spec(&mut self, edit: &Value) {
        let mut spec = self.spec.clone();
        json_patch::merge(&mut spec, edit);
        let stack = &mut self.observed.stack;
        stack.spec = new_stack(&spec).stack.spec;
        stack.metadata.generation = stack.metadata.generation.map(|generation| generation + 1);
    }
}
