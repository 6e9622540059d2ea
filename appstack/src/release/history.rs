//! A stack's revisions, and the part that each of them plays.

use std::{cmp::Reverse, collections::BTreeMap, iter::successors};

use super::{FailedPod, Phase, Revision, Source};
use crate::{AppStack, AppStackSpec, Digest, Member, Role, render::Child, status::Failure};

/// The one that was wanted last comes first.
#[derive(Clone, Debug, Default)]
pub struct History(Vec<Revision>);

impl FromIterator<Revision> for History {
    fn from_iter<T: IntoIterator<Item = Revision>>(revisions: T) -> Self {
        let mut revisions = Vec::from_iter(revisions);
        revisions.sort_by_key(|revision| Reverse((revision.record.wanted.sequence, revision.number)));
        Self(revisions)
    }
}

impl History {
    pub fn revisions(&self) -> &[Revision] {
        &self.0
    }

    pub fn get(&self, id: Option<Digest>) -> Option<&Revision> {
        self.0.iter().find(|revision| Some(revision.id) == id)
    }

    /// The newest revision that has this pod template, in any role.
    pub fn with_template(&self, id: Option<Digest>) -> Option<&Revision> {
        self.0.iter().find(|revision| id.is_some_and(|id| revision.role_of(id).is_some()))
    }

    pub fn standing_for(&self, source: Source) -> Option<&Revision> {
        self.0.iter().find(|revision| revision.record.wanted.sources.contains(&source))
    }

    /// The stored revision that stands for a spec, or else the one that `render` makes of it.
    pub fn revision_for(&self, source: Source, render: impl FnOnce() -> Revision) -> Revision {
        self.standing_for(source).cloned().unwrap_or_else(|| {
            let mut rendered = render();
            let latest = self.head().filter(|head| head.record.progress.rolled_back_to.is_none()).or(self.serving());
            if let Some(epoch) = latest.filter(|it| it.image == rendered.image).and_then(|it| it.record.wanted.epoch) {
                rendered = rendered.in_epoch(epoch);
            }
            let without_target = || {
                let (main, port) = rendered.main_without_target.zip(source.probe)?;
                self.with_main(main).find(|stored| stored.was_targeted_at(port))
            };
            if let Some(stored) = self.with_main(rendered.main_id()).next().or_else(without_target) {
                rendered = rendered.with_main_of(stored);
            }
            self.get(Some(rendered.id)).cloned().unwrap_or_else(|| rendered.with_workers_of(&self.0))
        })
    }

    /// The revisions whose main pods are those that render as `main`, adopted ones first.
    fn with_main(&self, main: Digest) -> impl Iterator<Item = &Revision> {
        let adopted = self.0.iter().filter(move |it| it.record.wanted.renders_as == Some(main));
        adopted.chain(self.0.iter().filter(move |it| it.main_id() == main))
    }

    /// The revision of the latest attempt.
    pub fn head(&self) -> Option<&Revision> {
        self.0.first()
    }

    /// The revision that the main pods should run. `None` also if that one has been deleted.
    pub fn target(&self) -> Option<&Revision> {
        let head = self.head()?;
        match head.record.progress.rolled_back_to {
            None if head.unpassed_canary().is_some() => self.get(head.record.origin.previous),
            None => Some(head),
            target => self.get(target),
        }
    }

    /// The revision that users can count on: the last to have rolled out and not been undone.
    pub fn serving(&self) -> Option<&Revision> {
        let head = self.head()?;
        let has_replaced_every_pod =
            head.record.progress.ready_at.is_some() || head.record.progress.phase == Phase::Stable;
        match head.record.progress.rolled_back_to {
            Some(target) => self.get(Some(target)),
            None if has_replaced_every_pod || head.record.progress.phase == Phase::Ready => Some(head),
            None => self.get(head.record.origin.previous),
        }
    }

    /// The revision that each worker and cron job should run. Workers follow the main pods once the record says so,
    /// and cron jobs once the release is Ready. One that a release removes stays until then too.
    pub fn lineup(&self) -> BTreeMap<&Role, &Revision> {
        let ahead = self.ahead();
        let serving = self.serving().into_iter().flat_map(|it| it.roles().skip(1).map(move |role| (role, it)));
        serving.chain(ahead.into_iter().flat_map(|it| it.workers().map(move |role| (role, it)))).collect()
    }

    /// The revision that the workers have been let go to, unless they wait on the serving one.
    pub fn ahead(&self) -> Option<&Revision> {
        let target = self.target()?;
        let is_waiting = target.record.progress.workers_from.is_none();
        if is_waiting {
            self.get(target.record.progress.workers_on).filter(|_| self.serving() != Some(target))
        } else {
            Some(target)
        }
    }

    /// A member's count, schedule and the like: the spec's, or else the last that the spec had.
    pub fn settings(&self, spec: &AppStackSpec, role: &Role) -> Option<Member> {
        let stored = || self.0.iter().find_map(|revision| revision.record.wanted.settings.get(&role.key()));
        let of_spec = Member::named(spec, role.process()?).filter(|member| member.role() == *role);
        of_spec.or_else(|| Member::from_settings(role, stored()?))
    }

    /// The children of a worker or a cron job, around its template in `revision`.
    pub fn children_of(&self, stack: &AppStack, role: &Role, revision: &Revision) -> Vec<Child> {
        self.settings(&stack.spec, role).map(|member| revision.around(stack, &member)).unwrap_or_default()
    }

    /// Whether an earlier revision was stable with this very template, so that `revision` is not to blame for its pods.
    pub fn has_proven(&self, revision: &Revision, role: &Role) -> bool {
        let chain =
            successors(self.get(revision.record.origin.previous), |later| self.get(later.record.origin.previous));
        let mut alike = chain.take(self.0.len()).take_while(|it| it.template_id(role) == revision.template_id(role));
        let has_run = |earlier: &Revision| *role != Role::Main || earlier.record.progress.ready_pods != Some(0);
        alike.any(|earlier| earlier.id != revision.id && earlier.record.past.was_stable && has_run(earlier))
    }

    /// Where to go if the latest attempt fails. It is never a revision that has failed.
    pub fn fallback(&self, has_healthy_pod: impl Fn(&Revision) -> bool) -> Option<&Revision> {
        let is_proven = |earlier: &&Revision| earlier.record.past.was_stable || has_healthy_pod(earlier);
        (self.predecessors().next().filter(is_proven))
            .or_else(|| self.newest_stable())
            .or_else(|| self.predecessors().find(|earlier| earlier.record.has_served()))
            .or_else(|| self.predecessors().next())
    }

    /// Where `abort` goes: to the last revision that served before the head, and has not failed.
    pub fn predecessor(&self) -> Option<&Revision> {
        self.predecessors().next()
    }

    /// The revision that served before the head, the one before that, and so on, without those that have failed.
    pub(super) fn predecessors(&self) -> impl Iterator<Item = &Revision> {
        let head = self.head().map(|head| head.id);
        // Releasing an earlier revision again can close the chain into a ring.
        let chain = successors(self.head(), |later| self.get(later.record.origin.previous)).take(self.0.len());
        chain.filter(move |earlier| Some(earlier.id) != head && earlier.record.progress.phase != Phase::Failed)
    }

    pub fn next_number(&self) -> i64 {
        self.0.iter().map(|revision| revision.number).max().unwrap_or(0) + 1
    }

    pub fn last_failure(&self) -> Option<&Failure> {
        self.last_failed()?.record.past.failure.as_deref()
    }

    /// The pod that is kept for the last failure's log, until a later release is stable.
    pub fn failed_pod(&self) -> Option<&FailedPod> {
        let record = &self.last_failed()?.record;
        let failed = record.past.failure.as_deref()?.revision;
        let is_past = self.0.iter().any(|it| it.number > failed && it.record.progress.phase == Phase::Stable);
        record.past.failed_pod.as_ref().filter(|_| !is_past)
    }

    fn last_failed(&self) -> Option<&Revision> {
        self.0
            .iter()
            .filter(|revision| revision.record.past.failure.is_some())
            .max_by_key(|revision| revision.record.past.failure.as_deref().map(|failure| failure.revision))
    }

    /// The revisions beyond `limit` earlier ones that no rollback, pod or `lastFailure` could need.
    pub fn expendable(&self, limit: usize, has_pod: impl Fn(&Revision) -> bool) -> Vec<&Revision> {
        let needed = [
            self.target(),
            self.serving(),
            self.ahead(),
            self.fallback(|_| true),
            self.way_back_target().filter(|_| self.head().is_some_and(|head| !head.record.past.was_stable)),
            self.newest_stable(),
            self.last_failed(),
        ];
        let is_needed =
            |revision: &Revision| has_pod(revision) || needed.iter().flatten().any(|needed| needed.id == revision.id);
        self.0.iter().skip(1).skip(limit).filter(|revision| !is_needed(revision)).collect()
    }

    /// Of those before the head.
    fn newest_stable(&self) -> Option<&Revision> {
        self.0
            .iter()
            .skip(1)
            .find(|revision| revision.record.past.was_stable && revision.record.progress.phase != Phase::Failed)
    }
}
