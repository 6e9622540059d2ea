//! Rules for the workers and cron jobs taken together. They render the stack, so they come after all the others.

use std::collections::HashSet;

use crate::{
    AppStack, Findings, json,
    path::SPEC,
    release::{Record, Revision, config},
    render::{self, NamespaceDefaults},
};

/// etcd takes 1.5 MiB.
const MAX_REVISION_KIBIBYTES: usize = 1420;

/// They are kept in an annotation, and those may have 256 KiB in all.
const MAX_SETTINGS_KIBIBYTES: usize = 200;

pub fn check(stack: &AppStack, findings: &mut Findings) {
    let contents = config::in_use(stack).into_keys().map(|name| (name, None)).collect();
    let mut revision = Revision::render(stack, &contents, NamespaceDefaults::default());
    revision.record.wanted.settings = Record::settings_of(&stack.spec);
    for (what, size, max) in [
        ("a revision of it", json::to_string(&revision.to_object(stack)), MAX_REVISION_KIBIBYTES),
        ("the settings of its processes", json::to_string(&revision.record.wanted.settings), MAX_SETTINGS_KIBIBYTES),
    ] {
        let kibibytes = size.len() >> 10;
        if kibibytes > max {
            let fix = "move large values to a ConfigMap, or split the stack";
            findings.forbidden(SPEC, format_args!("{what} would take {kibibytes} KiB, of at most {max}; {fix}"));
        }
    }

    let mut names = HashSet::new();
    for child in render::stack(stack, NamespaceDefaults::default()).children {
        let index = stack.spec.workers().iter().position(|it| Some(&*it.process.name) == child.role().process());
        if let (false, Some(index)) = (names.insert((child.kind, child.name.clone())), index) {
            let fix = format_args!("the stack has another {} of this name", child.kind);
            findings.duplicate(
                SPEC.field("workers").index(index).field(child.kind.section()).field("name"),
                &child.name,
                fix,
            );
        }
    }
}
