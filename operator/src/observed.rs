//! Everything that a pass knows about one stack.

use appstack::{
    AppStack, Finding,
    render::{ChildKind, NamespaceDefaults},
    status::ChildRecord,
};

use crate::cache::{LiveChild, Rollout};

pub struct Observed {
    /// With an empty spec if `unreadable` says why.
    pub stack: AppStack,
    pub unreadable: Vec<Finding>,
    /// Every object that carries the stack's label, whoever owns it.
    pub children: Vec<LiveChild>,
    pub namespace: NamespaceDefaults,
}

impl Observed {
    pub fn is_deleting(&self) -> bool {
        self.stack.metadata.deletion_timestamp.is_some()
    }

    /// The children that the stack controls, and that are not on their way out.
    pub fn owned(&self) -> impl Iterator<Item = &LiveChild> {
        let uid = self.stack.metadata.uid.as_deref();
        self.children.iter().filter(move |child| child.controller_uid.as_deref() == uid && !child.deleting)
    }

    pub fn child(&self, kind: ChildKind, name: &str) -> Option<&LiveChild> {
        self.owned().find(|child| child.kind == kind && *child.name == *name)
    }

    pub fn rollout(&self) -> Option<&Rollout> {
        self.owned().find_map(LiveChild::rollout)
    }

    pub fn records(&self) -> &[ChildRecord] {
        self.stack.status.as_ref().map_or(&[], |status| &status.children)
    }

    pub fn record(&self, kind: ChildKind, name: &str) -> Option<&ChildRecord> {
        self.records().iter().find(|record| record.kind == kind.as_str() && record.name == name)
    }
}
