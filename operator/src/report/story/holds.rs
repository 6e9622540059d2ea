//! What keeps a release from going on, if somebody should look at it. Each cause is told once in a step.

use appstack::{
    Digest,
    diagnosis::Diagnosis,
    release::Revision,
    status::{Announcement, ConditionType, Milestone, Reason, ReleaseStatus},
};

use super::Story;
use crate::{
    model::{Deadline, Role},
    release::State,
    report::{
        canary,
        release::trouble_of,
        verdict::{Severity, Verdict},
        watch,
    },
};

const OBSTACLES: [Reason; 4] =
    [Reason::RouteRejected, Reason::RouteNotAccepted, Reason::GatewayAPIMissing, Reason::NameConflict];

impl Story<'_> {
    pub(super) fn new_hold(&self, head: &Revision, status: &mut ReleaseStatus) -> Option<Announcement> {
        let (cause, announcement) = self.hold(head, &status.milestones)?;
        if status.holds.contains(&cause) {
            return None;
        }
        // One spec after another can have what was aborted.
        status.holds.retain(|told| !told.starts_with(Reason::Aborted.as_str()));
        status.holds.push(cause);
        // Aborting a step holds its spec, and the message about the abort has said so.
        let is_told = matches!(self.release.state, State::Vetoed(_)) && self.new_failure().is_some();
        (!is_told).then_some(announcement)
    }

    /// For an attempt that was held before an upgrade or a restore.
    pub(super) fn holds_before(&self, head: &Revision) -> Vec<String> {
        let degraded = self.before.condition(ConditionType::Degraded).filter(|it| it.status == "True");
        let was_so =
            |cause: &String| self.before.revision.is_none() || degraded.is_some_and(|it| cause.starts_with(&it.reason));
        let present = self.hold(head, &[]).map(|(cause, _)| cause).filter(was_so);
        Vec::from_iter(present.or(degraded.map(|it| it.reason.clone())))
    }

    /// Pods that are only slow to start are no news until the Deployment has given up on them.
    fn trouble_of_target(&self) -> Option<Diagnosis> {
        let is_overdue = self.observed.progress(&Role::Main).is_some_and(|it| it.deadline == Deadline::Passed);
        trouble_of(self.observed, self.observed.history.target()?, self.now)
            .filter(|trouble| is_overdue || ![Reason::SlowStart, Reason::ProbeFailing].contains(&trouble.reason))
    }

    fn hold(&self, head: &Revision, told: &[Milestone]) -> Option<(String, Announcement)> {
        let Verdict { severity, reason, message } = self.verdict;
        let is_blocked =
            *severity >= Severity::Impaired && OBSTACLES.contains(reason) && !told.contains(&Milestone::Ready);
        let obstacle = is_blocked.then(|| (Diagnosis { reason: *reason, message: message.clone() }, "is held"));
        let of_state = match &self.release.state {
            State::Vetoed(veto) => {
                let spec = Digest::of(&self.observed.source());
                return Some((format!("{}/{spec}", Reason::Aborted), self.announce_veto(veto, spec)));
            }
            State::Canary(trial) => {
                canary::gateway_trouble(self.observed).or_else(|| canary::hold(trial)).zip(Some("is held"))
            }
            State::Stabilizing(_) | State::WayBack(_) => {
                watch::trouble(self.release).zip(Some("has rolled out, and is held"))
            }
            State::RolledBack(_) => {
                self.trouble_of_target().zip(Some("failed, and the pods that it goes back to are in trouble too"))
            }
            _ => None,
        };
        let (cause, what) = of_state.or(obstacle)?;
        Some((cause.reason.to_string(), self.announce_hold(head, what, &cause)))
    }
}
