//! What must hold in every history. The witness keeps its own notes, and does not take the engine's word.

mod aftermath;
mod notes;
mod traffic;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::{Result, ensure};
use appstack::{
    Digest,
    release::{Phase, Revision},
    status::{ConditionType, Reason},
};

use self::notes::{Asked, Notes};
use super::{
    cluster::{Cluster, DEADLINE},
    event::Event,
    pod::Pod,
};
use crate::{
    model::{Role, TransitionKind},
    release::Move,
};

/// The default of `stabilizationSeconds`.
const WINDOW: i64 = 60;

#[derive(Default)]
pub struct Witness {
    /// Every kind of transition and every reason of the Ready condition.
    pub reached: BTreeSet<String>,
    attempts: HashMap<Digest, Notes>,
    /// How often the user has asked for a release.
    requests: usize,
    disturbed_at: i64,
    /// The template of each Deployment and CronJob.
    deployed: BTreeMap<Role, Digest>,
    have_had_a_ready_pod: HashSet<Digest>,
    numbers: HashSet<i64>,
    /// Until the operator has put it right, the children are not its doing.
    is_hand_edited: bool,
    /// The template that the canary's pods must be rid of, after a restart.
    outdated_canary: Option<Digest>,
    /// When things last came to rest, and the revision whose canary then had users.
    rested: (i64, Option<Digest>),
    need: traffic::Need,
    aborts: aftermath::Aborts,
}

/// What can be seen of the operator from outside.
#[derive(Clone, Copy)]
pub struct Presence {
    pub down_until: i64,
    pub is_doomed: bool,
    /// Its checks are running.
    pub is_asking: bool,
}

impl Witness {
    /// Before the event happens.
    pub fn see(&mut self, event: &Event, cluster: &Cluster, operator: Presence) {
        let is_request =
            matches!(event, Event::Release { .. } | Event::Members { .. } | Event::Config(_) | Event::Retry);
        self.requests += usize::from(is_request);
        if matches!(event, Event::Wait(_)) {
            return;
        }
        self.disturbed_at = cluster.now;
        self.aborts.see(event);
        let history = cluster.history();
        let head = history.head().and_then(|head| self.attempts.get_mut(&head.id));
        match (event, head) {
            (Event::Promote { all }, Some(head)) => {
                head.asked.promotions.insert(head.trial.filter(|_| !all).map(|(step, _)| step));
            }
            (Event::Abort, Some(head)) => head.asked.abort = true,
            (Event::Canary(None | Some((_, false))), Some(head)) => head.asked.approval = false,
            (Event::OtherService(false), _) => self.attempts.values_mut().for_each(|it| it.asked.other_service = false),
            (Event::HandEdit(_), _) => self.is_hand_edited = true,
            (Event::Restart { .. } | Event::RotateSecret, _) => {
                // While the Gateway is down, a canary that is to go stays as it is.
                let is_prompt =
                    operator.is_asking && !operator.is_doomed && cluster.refused.is_empty() && cluster.is_gateway_up;
                self.outdated_canary =
                    cluster.progress.get(&Role::Canary).filter(|_| is_prompt).and_then(|it| it.template);
            }
            (Event::DeleteServingRevision, _) => {
                // Its numbers are free again, and nothing says any more whether it had failed.
                self.numbers.clear();
                self.requests += 1;
            }
            (Event::Recreate { orphans }, _) if !(*orphans && cluster.can_orphan()) => {
                *self =
                    Self { reached: std::mem::take(&mut self.reached), disturbed_at: cluster.now, ..Self::default() };
            }
            _ => {}
        }
    }

    pub fn check_move(&mut self, next: &Move, cluster: &Cluster) -> Result<()> {
        self.note_users(cluster);
        let transition = match next {
            Move::Store(transition) => transition,
            Move::StartJob { job, .. } => {
                ensure!(cluster.step_pods.is_empty(), "two steps run at once");
                return aftermath::check_step(job, cluster);
            }
            Move::WriteLedger(ledger) => {
                self.numbers.extend(ledger.failed.iter().map(|step| step.failure.revision));
                return Ok(());
            }
            _ => return Ok(()),
        };
        let (revision, kind) = (&transition.revision, transition.kind);
        self.aborts.check(revision, kind, cluster)?;
        self.reached.extend(aftermath::check_verdict(revision, kind, cluster)?);
        let is_first = !self.attempts.values().any(|notes| notes.has_been(TransitionKind::Ready));
        let templates_of_others = |which: fn(&Notes) -> bool| -> HashSet<_> {
            let others = self.attempts.iter().filter(|(id, notes)| **id != revision.id && which(notes));
            others.flat_map(|(_, notes)| notes.templates.values().copied()).collect()
        };
        let (shared, proven) = (
            templates_of_others(|it| it.has_been(TransitionKind::Ready)),
            templates_of_others(|it| it.has_been(TransitionKind::Stable)),
        );
        let notes = self.attempts.entry(revision.id).or_default();
        notes.templates =
            revision.roles().filter_map(|role| Some((role.clone(), revision.template_id(role)?))).collect();
        notes.number = revision.number;
        notes.kinds.push(kind);
        self.reached.insert(format!("{kind:?}"));
        match kind {
            TransitionKind::Started => {
                ensure!(self.numbers.insert(revision.number), "the number of {revision} has been used before");
                let is_unasked = notes.phase == Phase::Failed && notes.requests_when_opened == self.requests;
                ensure!(!is_unasked, "{revision} failed, and starts again unasked");
                let is_exempt = is_first || notes.has_been(TransitionKind::Ready);
                let approval =
                    !is_exempt && cluster.stack.spec.canary_steps().iter().any(|it| it.approve == Some(true));
                let other_service = cluster.has_other_service && cluster.deployed(&Role::Canary).is_none();
                notes.asked = Asked { approval, other_service, ..Asked::default() };
                notes.requests_when_opened = self.requests;
                notes.may_have_workers |= cluster.history().serving().is_none() || shared.contains(&revision.main_id());
            }
            TransitionKind::CanaryAdvanced if notes.phase != Phase::Failed => notes.check_advance(revision, cluster)?,
            TransitionKind::RolledBack
                if notes.phase != Phase::Failed && revision.record.progress.phase == Phase::Failed =>
            {
                let is_aborted =
                    revision.record.past.failure.as_deref().is_some_and(|it| it.reason == Reason::Aborted.as_str());
                ensure!(!is_aborted || notes.asked.abort, "{revision} is aborted by an earlier attempt's annotation");
            }
            TransitionKind::WorkersStarted => {
                let (_, ready, desired) = notes.counts(cluster).next().unwrap();
                ensure!(ready >= desired, "the workers of {revision} start with {ready} of {desired} main pods");
                notes.may_have_workers = true;
            }
            TransitionKind::Ready => {
                for (role, ready, desired) in notes.counts(cluster) {
                    ensure!(ready >= desired, "{revision} is Ready with {ready} of {desired} pods of {role}");
                }
                let has_pods = notes.counts(cluster).any(|(_, ready, _)| ready > 0);
                ensure!(has_pods || notes.phase != Phase::Failed, "{revision} failed, and has recovered with no pods");
                notes.rolled_out_to = notes.counts(cluster).map(|(role, _, desired)| (role.clone(), desired)).collect();
                (notes.rolled_out_at, notes.may_have_workers) = (cluster.now, true);
            }
            TransitionKind::Stable => {
                for (role, ready, desired) in
                    notes.counts(cluster).filter(|(role, ..)| !proven.contains(&notes.templates[*role]))
                {
                    let then = notes.rolled_out_to[role];
                    let counted = if then == 0 { desired } else { desired.min(then) };
                    ensure!(ready * 4 >= counted * 3, "{revision} is stable with {ready} of {counted} pods of {role}");
                }
                ensure!(notes.counts(cluster).any(|(_, _, desired)| desired > 0), "{revision} is stable with no pods");
            }
            _ => {}
        }
        let step = revision.unpassed_canary().map(|canary| canary.step);
        if kind == TransitionKind::Started || step != notes.trial.map(|(step, _)| step) {
            (notes.trial, notes.seconds_with_users) = (step.map(|step| (step, cluster.now)), 0);
        }
        notes.has_had_a_step |= revision.record.progress.canary.as_deref().is_some_and(|it| it.step > 0);
        self.reached.extend(revision.record.past.failure.iter().map(|failure| failure.reason.clone()));
        (notes.phase, notes.is_undone) =
            (revision.record.progress.phase, revision.record.progress.rolled_back_to.is_some());
        let target = revision.record.progress.rolled_back_to.filter(|_| kind == TransitionKind::RolledBack);
        ensure!(
            target.is_none_or(|id| self.attempts[&id].phase != Phase::Failed),
            "a rollback goes to a failed revision"
        );
        Ok(())
    }

    /// These hold at every moment, also while the operator is down.
    pub fn check_always(&mut self, cluster: &Cluster) -> Result<()> {
        self.have_had_a_ready_pod.extend(cluster.ready_pods().filter_map(Pod::revision));
        let templates =
            cluster.children.values().filter_map(|(_, live)| Some((live.slot.role.clone(), live.template()?)));
        let deployed: BTreeMap<_, _> = templates.collect();
        self.need.check(cluster)?;
        if self.is_hand_edited {
            self.deployed = deployed;
            return Ok(());
        }
        for (role, template) in deployed.iter().filter(|(role, template)| self.deployed.get(role) != Some(template)) {
            let of = if *role == Role::Canary { &Role::Main } else { role };
            let having = || self.attempts.values().filter(|notes| notes.templates.get(of) == Some(template));
            let mut standing = having().filter(|notes| !notes.is_undone);
            ensure!(standing.clone().next().is_some(), "a revision that was rolled back is deployed again to {role}");
            let is_approved = *role == Role::Canary || standing.clone().any(|notes| !notes.lacks_approval());
            ensure!(is_approved, "{role} has been given a release that nobody approved");
            ensure!(
                standing.any(|notes| match role {
                    Role::Main => notes.trial.is_none(),
                    Role::Canary => true,
                    Role::Worker(_) => notes.may_have_workers,
                    Role::CronJob(_) => notes.has_been(TransitionKind::Ready),
                }),
                "{role} has gone ahead of its release"
            );
        }
        self.deployed = deployed;
        traffic::check_always(&self.attempts, cluster)
    }

    /// These hold whenever the operator is up and has nothing left to do.
    pub fn check_at_rest(&mut self, cluster: &Cluster, operator: Presence) -> Result<()> {
        self.note_users(cluster);
        let outdated_canary = self.outdated_canary.take();
        let Some(ready) = cluster.stack.condition(ConditionType::Ready).filter(|_| operator.down_until <= cluster.now)
        else {
            return Ok(());
        };
        self.reached.insert(ready.reason.clone());
        self.reached.extend(cluster.stack.condition(ConditionType::Degraded).map(|it| it.reason.clone()));
        let is_suspended = cluster.stack.spec.is_suspended();
        self.is_hand_edited &= is_suspended || !cluster.refused.is_empty() || cluster.is_history_damaged();
        if cluster.refused.is_empty() && !self.is_hand_edited {
            let have_settled = self.disturbed_at.max(operator.down_until) + 10 <= cluster.now;
            traffic::check_at_rest(&self.attempts, cluster, operator.is_asking, have_settled)?;
            aftermath::check_way_back(cluster, operator.is_asking)?;
            self.check_abort(cluster)?;
        }
        let is_left = |pod: &Pod| pod.role() == Role::Canary && Some(pod.template) == outdated_canary;
        let template = cluster.progress.get(&Role::Canary).and_then(|it| it.template);
        ensure!(template != outdated_canary || !cluster.pods.iter().any(is_left), "a restart has left the canary out");
        if is_suspended || cluster.is_history_damaged() {
            return Ok(());
        }
        let hangs = |pod: &Pod| pod.ready_since(cluster.now).is_none() && pod.created + 10 <= cluster.now;
        if self.disturbed_at + 10 <= cluster.now && cluster.pods.iter().any(hangs) {
            ensure!(cluster.stack.is(ConditionType::Degraded), "a pod hangs, and nothing is said to be wrong");
        }
        let is_overdue = self.disturbed_at.max(operator.down_until) + 2 * DEADLINE <= cluster.now;
        // With checks, the window counts only while they watch, and go well.
        let is_well = !cluster.pods.iter().any(|pod| cluster.answers_wrongly(pod))
            && cluster.stack.status.as_ref().is_some_and(|it| it.canary.is_none());
        if cluster.stack.spec.checks().is_empty() || (is_overdue && is_well) {
            self.check_windows(cluster)?;
        }
        let is_under_way = [Reason::RollingOut, Reason::PreDeployRunning, Reason::PodsUnavailable]
            .map(Reason::as_str)
            .contains(&&*ready.reason);
        ensure!(!is_overdue || ready.reason != Reason::TryingWayBack.as_str(), "the way back does not end");
        if !cluster.is_gateway_up {
            let is_named = cluster.stack.is(ConditionType::Degraded) || !is_under_way;
            ensure!(!is_overdue || is_named, "the release waits for the Gateway, and nothing is said to be wrong");
        } else if is_overdue && ready.reason == Reason::CanaryRunning.as_str() {
            ensure!(
                cluster.stack.is(ConditionType::Degraded) || ready.message.ends_with("to have replicas"),
                "the canary does not end, and nothing is said to be wrong"
            );
        } else if is_overdue && is_under_way {
            // Scaling a revision that works is no release, and has no deadline.
            let has_pods = |role| cluster.deployed(role).is_some_and(|(_, desired)| desired > 0);
            let mut with_pods = self.deployed.iter().filter(|(role, _)| has_pods(role));
            let stable = || self.attempts.values().filter(|notes| notes.has_been(TransitionKind::Stable));
            let was_stable = |template| stable().any(|notes| notes.templates.values().any(|it| it == template));
            let has_worked =
                with_pods.all(|(_, template)| self.have_had_a_ready_pod.contains(template) || was_stable(template));
            ensure!(has_worked && cluster.stack.is(ConditionType::Degraded), "the release does not end");
        }
        Ok(())
    }

    /// Adds the time since the last rest to the step of the canary that had users then.
    fn note_users(&mut self, cluster: &Cluster) {
        let (since, template) = self.rested;
        for notes in self.attempts.values_mut().filter(|it| it.templates.get(&Role::Main) == template.as_ref()) {
            notes.seconds_with_users += cluster.now - since.max(notes.trial.map_or(since, |(_, began)| began));
        }
        let reached = traffic::canary_with_users(cluster).next();
        self.rested = (cluster.now, reached.and_then(Pod::revision));
    }

    /// An abort is done, also for a suspended stack.
    fn check_abort(&self, cluster: &Cluster) -> Result<()> {
        let history = cluster.history();
        let Some((head, _)) = history.head().zip(history.predecessor()).filter(|_| !cluster.is_history_damaged())
        else {
            return Ok(());
        };
        let is_asked = self.attempts[&head.id].asked.abort && head.abort_by(&cluster.stack).is_some();
        ensure!(!is_asked || head.record.progress.phase == Phase::Failed, "{head} goes on, though it was aborted");
        if head.record.progress.aborted_in.is_some()
            && head.record.progress.aborted_in == cluster.stack.metadata.generation
        {
            let deployed = cluster.deployed(&Role::Main).map(|(template, _)| template);
            ensure!(deployed == history.target().map(Revision::main_id), "the main pods stay on the aborted {head}");
        }
        Ok(())
    }

    /// A revision whose pods have all been ready for the window is stable, whatever has been tried since.
    fn check_windows(&self, cluster: &Cluster) -> Result<()> {
        if self.is_hand_edited || cluster.deployed(&Role::Main).is_none_or(|(_, desired)| desired == 0) {
            return Ok(());
        }
        let status = cluster.stack.status.as_ref().and_then(|status| status.revision.as_ref());
        let is_settled = |since: i64| since + WINDOW <= cluster.now;
        for notes in self.attempts.values().filter(|notes| {
            matches!(notes.phase, Phase::Ready | Phase::Rolling) && Some(notes.number) == status.map(|it| it.number)
        }) {
            let mut pods =
                cluster.pods.iter().filter(|pod| notes.templates.get(&pod.role()).copied() == pod.revision());
            let has_proved_itself = notes
                .counts(cluster)
                .all(|(role, ready, desired)| ready >= desired && cluster.deployed(role).is_some())
                && pods.all(|pod| pod.ready_since(cluster.now).is_some_and(is_settled))
                && is_settled(notes.rolled_out_at)
                && (notes.phase == Phase::Ready
                    || self.deployed.iter().all(|(role, it)| notes.templates.get(role) == Some(it)));
            ensure!(!has_proved_itself, "{status:?} has served for the whole window, and is not stable");
        }
        Ok(())
    }
}
