//! The stack's children: how large they are to be, and how far they have got.

use appstack::{
    Autoscaling, CanaryStep, Member, Split,
    release::{CanaryRecord, Exemption, Phase, Revision},
    render::{Size, Workload},
    status::ChildDigests,
};

use super::Observed;
use crate::model::{ChildId, LiveChild, Progress, Role, child::Scaling, has_outside_scaler};

impl Observed {
    /// The children that the stack controls, and that are not on their way out.
    pub fn owned(&self) -> impl Iterator<Item = &LiveChild> {
        let uid = self.stack.metadata.uid.as_deref();
        self.children.iter().filter(move |child| child.controller_uid.as_deref() == uid && !child.deleting)
    }

    pub fn child(&self, id: &ChildId) -> Option<&LiveChild> {
        self.owned().find(|child| child.is(id))
    }

    /// How far the role's Deployment has got.
    pub fn progress(&self, role: &Role) -> Option<&Progress> {
        self.owned().filter(|child| child.slot.role == *role).find_map(LiveChild::progress)
    }

    /// The same, with the healthy pods that Kubernetes does not count as available: those behind our readiness gate,
    /// and those that rest between two shifts. The kubelet makes the latter wait longer each time.
    pub fn healthy_progress(&self, role: &Role) -> Option<Progress> {
        let progress = self.progress(role)?;
        let pods = if *role == Role::Canary { &self.canary_pods } else { &self.pods };
        let ready = pods.iter().filter(|pod| pod.revision == progress.revision && pod.ready_since.is_some());
        let (uncounted, others) = ready.fold((0, 0), |(uncounted, others), pod| {
            let is_gated = pod.canary.is_some_and(|canary| canary.is_gate_open.is_some());
            if is_gated || pod.shift_end.is_some() { (uncounted + 1, others) } else { (uncounted, others + 1) }
        });
        let available = progress.available.max(uncounted + progress.available.min(others));
        Some(Progress { available, ..progress.clone() })
    }

    pub fn autoscaler(&self, role: &Role) -> Option<&Scaling> {
        self.owned().filter(|child| child.slot.role == *role).find_map(LiveChild::scaling)
    }

    /// The progress of each worker that has a Deployment.
    pub fn workers(&self) -> impl Iterator<Item = (&Role, &Progress)> {
        let of_workers = self.owned().filter(|child| matches!(child.slot.role, Role::Worker(_)));
        of_workers.filter_map(|child| Some((&child.slot.role, child.progress()?)))
    }

    pub fn digests(&self) -> &[ChildDigests] {
        let stored = self.stack.status.as_ref().map(|status| &status.children);
        self.carried.digests.as_ref().or(stored).map_or(&[], Vec::as_slice)
    }

    /// Who chooses the role's number of pods.
    pub fn size(&self, role: &Role) -> Size {
        match self.history.settings(&self.stack.spec, role) {
            Some(Member::Worker(worker)) => Workload { stack: &self.stack, worker: Some(&worker) }.size(),
            _ if *role == Role::Main => Workload::main(&self.stack).size(),
            _ if *role == Role::Canary => Size::Fixed(self.canary_size()),
            _ => Size::LeftToOthers,
        }
    }

    /// How many main pods there are to be.
    pub fn main_size(&self) -> i32 {
        match self.size(&Role::Main) {
            Size::Fixed(count) => count,
            size => self.progress(&Role::Main).map_or(size.min(), |progress| progress.desired),
        }
    }

    fn canary_size(&self) -> i32 {
        let Some(record) = self.canary_record() else { return 0 };
        if self.history.way_back().is_some() {
            return record.pods;
        }
        let wanted = record.step_in(&self.stack.spec).map_or(record.pods, |step| self.canary_pods_in(step, record));
        if self.has_memory_target() { wanted.min(record.pods) } else { wanted }
    }

    /// How many pods the step's share needs. That follows the main count, except where the canary itself moves it.
    pub fn canary_pods_in(&self, step: &CanaryStep, record: &CanaryRecord) -> i32 {
        let (now, split) = (self.main_size(), record.split(&self.stack.spec));
        let at_first = record.beside.unwrap_or(now);
        let serving = if self.has_memory_target() {
            // The autoscaler counts both sides' pods, so the two would drive each other to the maximum.
            now.min(at_first)
        } else if has_outside_scaler(&self.stack) && (split == Split::Route || step.takes_all()) {
            // That scaler counts both sides' pods too, and its target is not known.
            now.min(at_first.saturating_mul(2))
        } else {
            now
        };
        step.pods_beside(serving, split)
    }

    /// Of the latest attempt, or of its way back.
    pub fn canary_record(&self) -> Option<&CanaryRecord> {
        let of_way_back = self.history.way_back().map(|(tried, _)| &tried.canary);
        of_way_back.or(self.history.head()?.record.progress.canary.as_deref())
    }

    fn has_memory_target(&self) -> bool {
        self.stack.spec.active_autoscaling().is_some_and(Autoscaling::targets_memory)
    }

    /// Whether the main Deployment still has the template of a revision that has been rolled back.
    pub fn is_going_back(&self) -> bool {
        let deployed = self.progress(&Role::Main).and_then(|main| main.revision);
        deployed != self.history.target().map(Revision::main_id)
            && self.history.with_template(deployed).is_some_and(|it| it.record.progress.phase == Phase::Failed)
    }

    /// Whether there is no serving revision because it has been deleted, and not because none has rolled out yet.
    pub fn has_lost_serving(&self) -> bool {
        let came_after_one = |head: &Revision| {
            head.record.origin.previous.or(head.record.progress.rolled_back_to).is_some()
                || head.record.progress.no_canary == Some(Exemption::ServingDeleted)
        };
        let deployed = self.progress(&Role::Main).map(|main| main.revision);
        let of_pods = self.pods.iter().filter(|pod| !pod.is_over && deployed.is_some()).map(|pod| pod.revision);
        let has_unknown_pods = deployed.into_iter().chain(of_pods).any(|it| self.history.with_template(it).is_none());
        self.history.serving().is_none() && (self.history.head().is_some_and(came_after_one) || has_unknown_pods)
    }

    pub fn has_canary(&self) -> bool {
        self.progress(&Role::Canary).is_some() || self.live_canary_pods().next().is_some()
    }

    /// Even if the watches show none.
    pub fn may_have_a_canary(&self) -> bool {
        let could_start = self.stack.spec.rollout().canary.is_some() && self.history.serving().is_some();
        could_start || self.has_canary() || self.has_had_a_canary()
    }

    pub fn has_had_a_canary(&self) -> bool {
        self.history.revisions().iter().any(|revision| revision.record.progress.canary.is_some())
    }

    /// Whether the stack's name may be that of a Deployment that is not its own yet. A new stack with the default
    /// selector hardly ever meets one, and finds out by creating its own.
    pub fn may_have_predecessor(&self) -> bool {
        let has_traces = !(self.children.is_empty() && self.kept.is_empty() && self.pods.is_empty());
        self.progress(&Role::Main).is_none() && (self.stack.spec.selector.is_some() || has_traces)
    }

    /// The adopted revision that the main pods run, if its pods must be read. They lack our labels, so no watch has
    /// them, and they are read only while a release depends on them.
    pub fn adopted_to_read(&self) -> Option<&Revision> {
        let adopted = [self.history.target(), self.history.serving()]
            .into_iter()
            .flatten()
            .find(|revision| revision.is_adopted)?;
        let progress = self.progress(&Role::Main)?;
        let is_at_rest = progress.is_complete(0)
            && progress.revision == Some(adopted.main_id())
            && self.history.target() == Some(adopted);
        // Released again, it needs its pods to be seen before it can turn stable.
        let is_compared = self
            .history
            .head()
            .is_some_and(|head| head.record.progress.canary.is_some() && head.record.progress.phase == Phase::Rolling);
        (!is_at_rest || adopted.record.progress.phase == Phase::Ready || is_compared || self.has_canary())
            .then_some(adopted)
    }
}
