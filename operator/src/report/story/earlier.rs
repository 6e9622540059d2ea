//! What becomes of a release once it is no longer the latest.

use appstack::{
    release::{Phase, Revision},
    status::{
        Announcement, Failure,
        Milestone::{Aborted, Failed, Ready, RolledBack, Stable},
    },
};

use super::Story;
use crate::{model::TransitionKind, release::Move};

impl Story<'_> {
    pub(super) fn of_earlier_releases(&self) -> Vec<Announcement> {
        let undone = self.undone().and_then(|revision| revision.record.past.failure.as_deref());
        let news = [
            self.turned_stable().map(|revision| self.announce(revision, Stable)),
            undone.map(|failure| self.announce_rollback(failure, self.observed.history.serving())),
            self.taken_back().map(|revision| self.announce(revision, Aborted)),
        ];
        news.into_iter().flatten().collect()
    }

    /// The revision that serves can fail beside a later attempt. Its rollback is the next move, and is the news.
    pub(super) fn is_undone_beside_the_head(&self, failure: &Failure) -> bool {
        let is_rollback = |next: &Move| matches!(next, Move::Store(it) if it.kind == TransitionKind::RolledBack);
        let is_due = self.release.moves.iter().any(is_rollback);
        (is_due || self.undone().is_some()) && self.served_before().is_some_and(|it| it.number == failure.revision)
    }

    /// The revision that the stored status names as serving, unless it is the head.
    fn served_before(&self) -> Option<&Revision> {
        self.numbered(self.before.revision.as_ref()?.number).filter(|it| Some(*it) != self.observed.history.head())
    }

    fn turned_stable(&self) -> Option<&Revision> {
        let (was, is) = (self.before.revision.as_ref()?, self.after.revision.as_ref()?);
        self.served_before().filter(|_| was.number == is.number && is.stable && !was.stable)
    }

    fn undone(&self) -> Option<&Revision> {
        let serving = self.after.revision.as_ref()?.number;
        let is_undone = |it: &&Revision| {
            let progress = &it.record.progress;
            progress.phase == Phase::Failed && progress.rolled_back_to.is_none() && serving < it.number
        };
        self.served_before().filter(is_undone)
    }

    /// The spec has returned to the revision that serves, so a request for approval is void.
    fn taken_back(&self) -> Option<&Revision> {
        let (latest, head) = (self.before.release.as_ref()?, self.observed.history.head()?);
        let has_ended = latest.milestones.iter().any(|told| [Ready, Failed, RolledBack, Aborted].contains(told));
        let is_taken_back = |it: &&Revision| it.number > head.number && it.record.progress.phase == Phase::Rolling;
        self.numbered(latest.revision).filter(is_taken_back).filter(|_| !has_ended)
    }
}
