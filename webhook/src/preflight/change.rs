//! Which children to dry-run.

use appstack::{
    AppStack,
    render::{self, Child, NamespaceDefaults},
};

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
