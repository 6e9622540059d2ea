//! What should run, and who should get traffic. `plan` renders this, and never looks at the state.

use std::collections::BTreeMap;

use appstack::{
    image::ImageDigest,
    release::{CanaryRecord, Exemption, Revision},
    render::{self, ChildKind},
    status::Reason,
};

use super::{
    images, running,
    state::{Damage, State},
    traffic::{Candidate, Traffic, has_passed},
};
use crate::model::{ChildId, Exposure, LiveChild, Observed, Role, Selected, Slot};

pub struct Intent<'a> {
    pub workloads: BTreeMap<Role, Workload<'a>>,
    /// `None` if nothing says what the main pods should run. No child is rendered then.
    pub traffic: Option<Traffic<'a>>,
    /// The children that are neither written nor deleted.
    pub left_alone: Vec<ChildId>,
    /// Whether a Service or a route that names the canary must stop, even if nothing else of it can be written.
    pub recalls_canary: bool,
    pub scope: Scope,
}

#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub revision: &'a Revision,
    /// For a cron job that has left the spec, and is kept suspended.
    pub is_winding_down: bool,
    /// What its pods' tag is to be held to.
    pub pin: Option<ImageDigest>,
}

impl<'a> Workload<'a> {
    fn of(observed: &Observed, role: &Role, revision: &'a Revision) -> Self {
        Self { revision, is_winding_down: false, pin: images::pin(observed, role, revision) }
    }
}

/// Which of the writes that the intent calls for are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Everything,
    /// The history cannot be relied on, so nothing that belongs to it is pruned.
    Children,
    /// The stack is suspended. Only a canary is taken out of traffic.
    Withdrawal,
    /// The stack is suspended, and its release was aborted since. That is undone too.
    Abort,
}

impl<'a> Intent<'a> {
    pub(super) fn of(state: &State<'a>, observed: &'a Observed) -> Self {
        let halted = if observed.stack.spec.is_suspended() { Scope::Withdrawal } else { Scope::Children };
        let mut intent = match state {
            State::InvalidSpec => Self::of_nothing(observed, halted),
            State::Unreadable(Damage::Revision { .. }) | State::WaitingForRestore { .. } => {
                Self::of_main_pods(observed, halted)
            }
            State::Suspended(_) => {
                let scope = if is_aborting(observed) { Scope::Abort } else { Scope::Withdrawal };
                Self::of_history(observed, unwatched_canary(observed), scope)
            }
            State::Canary(trial) => Self::of_history(observed, trial.candidate(), Scope::Everything),
            State::WayBack(tried) => Self::of_history(observed, tried.candidate(), Scope::Everything),
            _ => Self::of_history(observed, unwatched_canary(observed), Scope::Everything),
        };
        if !intent.workloads.contains_key(&Role::Canary) && observed.is_canary_in_use() {
            intent.left_alone.extend(observed.canary_backends().map(LiveChild::id));
            if must_go_on_serving(observed) {
                intent.left_alone.extend(observed.owned().filter(|live| live.names_canary).map(LiveChild::id));
            } else {
                intent.recalls_canary = true;
            }
        }
        intent
    }

    fn of_history(observed: &'a Observed, canary: Option<Candidate<'a>>, scope: Scope) -> Self {
        let (history, serving) = (&observed.history, observed.history.serving());
        let Some(target) = history.target() else { return Self::of_nothing(observed, scope) };
        let traffic = Traffic::of(observed, target, serving, canary);

        let members = history.lineup().into_iter().map(|(role, revision)| (role.clone(), revision));
        let all = [(Role::Main, target)].into_iter().chain(canary.map(|it| (Role::Canary, it.revision))).chain(members);
        let mut workloads: BTreeMap<_, _> = observed.owned().filter_map(|live| winding_down(observed, live)).collect();
        workloads.extend(all.map(|(role, revision)| (role.clone(), Workload::of(observed, &role, revision))));

        // With no serving revision, nothing says which members should stay until the release is Ready. So all do.
        let is_undecided =
            |slot: &Slot| serving.is_none() && slot.role.list().is_some() && !workloads.contains_key(&slot.role);
        // A Service that is held to the old pods would not reach the new ones, so the canary must go first.
        let is_held = traffic.routing.selected == Selected::Main && traffic.running[0].main_id() != target.main_id();
        // While the next fix of an outage waits for approval, the pods of the last one are better than the broken ones.
        let is_next_fix = |head: &Revision| {
            head.record.progress.rolled_back_to.is_none()
                && head != target
                && head.record.progress.no_canary == Some(Exemption::Outage)
        };
        let keeps_last_fix = history.head().is_some_and(is_next_fix) && !observed.is_going_back();
        // The Deployment may still be an orphan, and taking it over would roll it.
        let must_wait = |live: &&LiveChild| {
            live.slot.is_workload_of(&Role::Main)
                && live.progress().is_some_and(|main| main.revision != Some(target.main_id()))
        };
        let orphans = observed.children.iter().filter(|live| live.is_orphan && is_held);
        let waiting = observed.owned().filter(|_| is_held || keeps_last_fix).chain(orphans).filter(must_wait);
        let left_alone = owned(observed, is_undecided).into_iter().chain(waiting.map(LiveChild::id)).collect();
        Self { workloads, traffic: Some(traffic), left_alone, recalls_canary: false, scope }
    }

    /// A damaged history cannot say what the other roles should run, nor which ports the Service should lead to.
    fn of_main_pods(observed: &'a Observed, scope: Scope) -> Self {
        let Some(revision) = running::only_revision(observed) else { return Self::of_nothing(observed, scope) };
        let is_unknown = |slot: &Slot| slot.role != Role::Main || slot.kind == ChildKind::Service;
        Self {
            workloads: [(Role::Main, Workload::of(observed, &Role::Main, revision))].into(),
            traffic: Some(Traffic::of(observed, revision, None, None)),
            left_alone: owned(observed, |slot| is_unknown(slot) && !is_loose_canary(observed, slot)),
            recalls_canary: false,
            scope,
        }
    }

    fn of_nothing(observed: &'a Observed, scope: Scope) -> Self {
        let left_alone = owned(observed, |slot| !is_loose_canary(observed, slot));
        Self { workloads: BTreeMap::new(), traffic: None, left_alone, recalls_canary: false, scope }
    }
}

/// The canary that stays though no check watches it.
fn unwatched_canary(observed: &Observed) -> Option<Candidate<'_>> {
    let head = observed.history.running_as(&Role::Canary).filter(|_| observed.history.way_back().is_none())?;
    observed.progress(&Role::Canary).filter(|live| live.revision == Some(head.main_id()))?;
    let exposure = match head.unpassed_canary() {
        // It is paused, or it has failed and stays to be looked at.
        Some(canary) => {
            (!observed.is_going_back() && can_be_kept_out(observed, head, canary)).then_some(Exposure::None)
        }
        None => exposure_after_passing(observed, head),
    };
    Some(Candidate { revision: head, exposure: exposure?, is_previewed: false })
}

/// It cannot if an open Service is no longer written, or if another one selects it and it has no readiness gate.
fn can_be_kept_out(observed: &Observed, head: &Revision, canary: &CanaryRecord) -> bool {
    let stack = &observed.stack;
    let written = stack.spec.has_service().then(|| render::child_name(stack, ChildKind::Service));
    let mut open = observed.main_services().filter_map(LiveChild::selection).filter(|it| it.selected != Selected::Main);
    open.all(|service| Some(&*service.service) == written.as_deref())
        && !(canary.gated == Some(false) && observed.neighbours.select_canary_of(stack, head))
}

/// Whether a suspended stack's release was aborted since its spec last changed, or still has pods after an abort.
fn is_aborting(observed: &Observed) -> bool {
    let Some((head, target)) = observed.history.head().zip(observed.history.target()) else { return false };
    let (progress, failure) = (&head.record.progress, head.record.past.failure.as_deref());
    let is_aborted =
        progress.rolled_back_to.is_some() && failure.is_some_and(|it| it.reason == Reason::Aborted.as_str());
    let of_pods = observed.pods.iter().filter(|pod| !pod.is_over).filter_map(|pod| pod.revision);
    let mut templates = observed.owned().filter_map(LiveChild::template).chain(of_pods);
    is_aborted
        && (progress.aborted_in == observed.stack.metadata.generation
            || templates.any(|it| head.role_of(it).is_some() && target.role_of(it).is_none()))
}

/// A canary that has passed serves until the main pods have rolled out. One that has all the traffic keeps it until
/// then. Any other goes sooner if it may hold the room that they need.
fn exposure_after_passing(observed: &Observed, head: &Revision) -> Option<Exposure> {
    let main = observed.progress(&Role::Main).filter(|main| main.revision == Some(head.main_id()));
    let mut symptoms = observed.pods_of(head).filter_map(|pod| pod.symptom.as_ref());
    if main.is_some_and(|main| main.is_complete(observed.size(&Role::Main).min())) {
        None
    } else if observed.selected() == Selected::Canary && observed.has_ready_canary_pod() {
        Some(Exposure::All)
    } else {
        let lacks_room = main.is_some_and(|main| main.refusal.is_some())
            || symptoms.any(|symptom| symptom.diagnosis.reason == Reason::Unschedulable);
        (!lacks_room).then_some(Exposure::Pods)
    }
}

/// After a step of 100, the main pods are replaced out of sight. Whatever ends the release then, the canary keeps the
/// traffic until they can bear it.
fn must_go_on_serving(observed: &Observed) -> bool {
    let template = observed.progress(&Role::Canary).and_then(|canary| canary.revision);
    let record = observed.history.with_template(template).and_then(|it| it.record.progress.canary.as_deref());
    observed.selected() == Selected::Canary
        && observed.progress(&Role::Canary).is_some_and(|canary| canary.ready > 0)
        && record.is_some_and(|canary| canary.passed_at.is_some())
        && observed.progress(&Role::Main).is_some_and(|main| main.ready * 2 < main.desired)
}

/// While the Service cannot be written, a canary that has traffic and has not passed can only be removed.
fn is_loose_canary(observed: &Observed, slot: &Slot) -> bool {
    slot.role == Role::Canary
        && !observed.is_routed(Exposure::None)
        && observed.progress(&Role::Canary).is_some_and(|canary| !has_passed(observed, canary.revision))
}

/// Deleting a CronJob would delete its Jobs. So one that has left the spec is suspended until its last run has ended.
fn winding_down<'a>(observed: &'a Observed, live: &LiveChild) -> Option<(Role, Workload<'a>)> {
    observed.runs().find(|run| run.state.is_active() && run.cron_job.as_deref() == Some(&live.name))?;
    let revision = observed.history.with_template(live.timetable()?.template)?;
    Some((
        live.slot.role.clone(),
        Workload { is_winding_down: true, ..Workload::of(observed, &live.slot.role, revision) },
    ))
}

fn owned(observed: &Observed, which: impl Fn(&Slot) -> bool) -> Vec<ChildId> {
    observed.owned().filter(|live| which(&live.slot)).map(LiveChild::id).collect()
}
