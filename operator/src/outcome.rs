//! What came of executing a plan.

use std::time::Duration;

use appstack::{render::ChildKind, status::ChildRecord};

use crate::queue::Next;

/// No watch reports that a stranger's object has gone, so it is read again this often.
const RECHECK_CONFLICT: Duration = Duration::from_secs(3);
/// Nor that a quota or a policy has changed. Asking is a write, so it is done less often.
const RECHECK_REFUSAL: Duration = Duration::from_secs(15);

#[derive(Debug, Default)]
pub struct Outcome {
    pub records: Vec<ChildRecord>,
    pub changes: Vec<(Subject, Change)>,
    pub problems: Vec<(Subject, Problem)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub kind: ChildKind,
    pub name: String,
}

impl std::fmt::Display for Subject {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {:?}", self.kind, self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Created,
    Updated,
    Deleted,
    /// Made again after somebody deleted it.
    Recreated,
    /// Put back after somebody edited it.
    Reverted,
    TakenOver,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The name belongs to another object, which this controller owns, if any does.
    Taken { controller: Option<String> },
    /// An earlier object of this name is being deleted.
    Leaving,
    /// The API server finds the child itself wrong.
    Invalid(String),
    /// A quota, a policy or missing rights stand in the way.
    Forbidden(String),
    /// There was no clear answer.
    Transient(String),
}

impl Outcome {
    pub fn next(&self) -> Next {
        let has = |is: fn(&Problem) -> bool| self.problems.iter().any(|(_, problem)| is(problem));
        if has(|problem| matches!(problem, Problem::Transient(_))) {
            Next::Retry
        } else if has(|problem| matches!(problem, Problem::Taken { .. } | Problem::Leaving)) {
            Next::After(RECHECK_CONFLICT)
        } else if self.problems.is_empty() {
            Next::OnChange
        } else {
            Next::After(RECHECK_REFUSAL)
        }
    }

    pub fn changed(&self, kind: ChildKind) -> bool {
        self.changes.iter().any(|(subject, _)| subject.kind == kind)
    }

    /// Whether a child that `kind` needs, directly or not, could not be written.
    pub fn blocks(&self, kind: ChildKind) -> bool {
        kind.needs().is_some_and(|needed| {
            self.problems.iter().any(|(subject, _)| subject.kind == needed) || self.blocks(needed)
        })
    }
}
