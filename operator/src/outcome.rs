//! What came of executing a plan.

use std::time::Duration;

use appstack::{child::Obstacle, render::ChildKind, status::ChildRecord};

use crate::{cache::LiveChild, queue::Next, release::Milestone, writer::Setback};

/// No watch reports that a stranger's object has gone, so it is read again this often.
const RECHECK_CONFLICT: Duration = Duration::from_secs(3);
/// Nor that a quota or a policy has changed. Asking is a write, so it is done less often.
const RECHECK_REFUSAL: Duration = Duration::from_secs(15);
/// A child that is itself wrong stays wrong, unless a policy called it so.
const RECHECK_INVALID: Duration = Duration::from_mins(5);

#[derive(Debug, Default)]
pub struct Outcome {
    /// Each child that was written, as the API server answered.
    pub written: Vec<(ChildRecord, LiveChild)>,
    /// The step of the release that was stored, or what kept one from it.
    pub milestone: Option<Milestone>,
    pub setback: Option<Setback>,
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
    Blocked(Obstacle),
    /// The cluster does not have the child's kind.
    KindMissing,
    /// The API server finds the child itself wrong.
    Invalid(String),
    /// A quota, a policy or missing rights stand in the way.
    Forbidden(String),
    /// There was no clear answer.
    Transient(String),
}

impl From<Obstacle> for Problem {
    fn from(obstacle: Obstacle) -> Self {
        Self::Blocked(obstacle)
    }
}

impl Outcome {
    pub fn next(&self) -> Next {
        let problems =
            || self.problems.iter().map(|(_, problem)| problem).chain(self.setback.iter().map(|(_, problem)| problem));
        let has = |is: fn(&Problem) -> bool| problems().any(is);
        if has(|problem| matches!(problem, Problem::Transient(_))) {
            Next::Retry
        } else if has(|problem| matches!(problem, Problem::Blocked(_) | Problem::KindMissing)) {
            Next::After(RECHECK_CONFLICT)
        } else if has(|problem| matches!(problem, Problem::Forbidden(_))) {
            Next::After(RECHECK_REFUSAL)
        } else if problems().next().is_none() {
            Next::OnChange
        } else {
            Next::After(RECHECK_INVALID)
        }
    }

    /// Brings what was observed before the writes up to date.
    pub fn update(&self, children: &mut Vec<LiveChild>) {
        for (_, answer) in &self.written {
            children.retain(|child| (child.kind, &child.name) != (answer.kind, &answer.name));
            children.push(answer.clone());
        }
    }

    pub fn repaired(&self) -> bool {
        self.changes.iter().any(|(_, change)| matches!(change, Change::Reverted | Change::Recreated))
    }

    pub fn changed(&self, kind: ChildKind) -> bool {
        self.changes.iter().any(|(subject, _)| subject.kind == kind)
    }

    /// Whether a child of this kind, or one that it needs, could not be written.
    pub fn blocks(&self, kind: ChildKind) -> bool {
        self.problems.iter().any(|(subject, _)| subject.kind == kind)
            || kind.needs().is_some_and(|needed| self.blocks(needed))
    }
}
