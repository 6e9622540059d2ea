//! Decides which children to write, and in what order. They are rendered around a stored revision, never straight from
//! the spec, so until there is one nothing is written.

mod canary;
mod failed_pod;
mod housekeeping;
mod order;
mod request;
mod running;
#[cfg(test)]
mod tests;

use appstack::{
    Digest,
    release::Revision,
    render::{Child, ChildKind, Rendered, Size},
    status::{ChildDigests, ConditionType, Reason},
};

use k8s_openapi::jiff::Timestamp;

pub use self::{failed_pod::keeping, housekeeping::Housekeeping, request::Request};
use crate::{
    model::{ChildId, LiveChild, Observed, Role, Slot},
    release::{Release, State},
};

#[derive(Debug, Default)]
pub struct Plan {
    /// The children that the spec calls for.
    pub wanted: Vec<ChildId>,
    /// The pod to keep for its log, ahead of the writes that would delete it.
    pub failed_pod: Option<String>,
    /// What it takes for the children to match the spec, in order.
    pub writes: Vec<Write>,
    /// A Service among the writes that would select the pods of a canary that the watches have not shown.
    pub lets_canaries_in: Option<ChildId>,
    /// An Ingress or a route stays until the route that replaces it has been accepted.
    pub keeps_old_route: bool,
    pub housekeeping: Vec<Housekeeping>,
    pub endpoint: Option<String>,
}

#[derive(Debug)]
pub struct Write {
    pub child: ChildId,
    pub action: Action,
    /// It is left out if an earlier write to one of these could not be made.
    pub after: Vec<Slot>,
}

#[derive(Debug)]
pub enum Action {
    Put(Wanted),
    Delete,
}

#[derive(Debug)]
pub struct Wanted {
    pub child: Child,
    pub rendered: Digest,
    pub cause: Cause,
    /// For a Deployment.
    pub size: Option<Size>,
    /// For one whose size is not fixed: how many pods it starts with.
    pub start: Option<i32>,
    /// For a Deployment that returns to a revision whose pods still run: the selector of its ReplicaSets.
    pub rejoins: Option<String>,
    /// For a Deployment: the time of a restart that its pods must not be older than.
    pub restart: Option<Timestamp>,
    /// For an Ingress that is being renamed: the old one, which the ingress controller may not allow beside it.
    pub succeeds: Option<ChildId>,
    /// False for a Deployment until a pass has kept the template of the one that it would take over.
    pub may_take_over: bool,
}

impl Wanted {
    /// The server's answer, with its defaults and other webhooks' edits, is what the child should stay like.
    pub fn digests(&self, answer: &LiveChild) -> ChildDigests {
        let Self { child, rendered, .. } = self;
        ChildDigests {
            kind: child.kind.to_string(),
            name: child.name.clone(),
            rendered: *rendered,
            stored: answer.digest_for(self.size),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Nothing suggests that an object of this name exists or ever did.
    New,
    /// The spec changed, or what was last written is not known.
    Changed,
    /// The spec is as it was, and the child is not.
    Drifted,
}

pub fn plan(observed: &Observed, release: &Release) -> Plan {
    let is_left_alone = release.state.halts_everything() || observed.stack.spec.is_suspended();
    let housekeeping = if is_left_alone { Vec::new() } else { housekeeping::due(observed) };
    let (target, serving) = match release.state {
        State::InvalidSpec => (None, None),
        _ if release.state.halts_everything() => (running::only_revision(observed), None),
        _ => (observed.history.target(), observed.history.serving()),
    };
    let Some(target) = target else { return Plan { housekeeping, ..Plan::default() } };

    let running = running::revisions(observed, target);
    let Rendered { mut children, endpoint } = target.children_among(&observed.stack, serving, &running);
    // A Service that has kept a canary out must let the new main pods in before the old ones go.
    let is_replacing = observed.progress(&Role::Main).is_some_and(|main| main.revision != Some(target.main_id()));
    let leaves_hold = is_replacing && observed.has_had_a_canary();
    let service_leads = leaves_hold || running::service_must_lead(observed, target, serving, &children);
    let canary = canary::of(observed, release.trial.as_ref(), &running);
    if let Some((key, value)) = &canary.hold {
        children
            .iter_mut()
            .filter(|child| child.kind == ChildKind::Service)
            .for_each(|service| service.hold(key, value));
    }
    let mut children: Vec<_> = children.into_iter().map(|child| (target, child)).collect();
    children.extend(canary.deployment.filter(|_| !release.state.halts_everything()));
    // A damaged history cannot say what the workers and cron jobs should run, so they are left as they are.
    let has_lineup = !release.state.halts_everything();
    for (role, revision) in observed.history.lineup().into_iter().filter(|_| has_lineup) {
        children.extend(
            observed.history.children_of(&observed.stack, role, revision).into_iter().map(|child| (revision, child)),
        );
    }

    let mut wanted: Vec<_> = children.iter().map(|(_, child)| ChildId::of(child)).collect();
    for (revision, child) in observed
        .owned()
        .filter(|live| has_lineup && !wanted.iter().any(|id| live.is(id)))
        .filter_map(|live| winding_down(observed, live))
        .collect::<Vec<_>>()
    {
        wanted.push(ChildId::of(&child));
        children.push((revision, child));
    }
    // With no serving revision, nothing says which members should stay until the release is Ready. So all do.
    let is_left = |live: &&LiveChild| {
        if has_lineup { serving.is_none() && live.slot.role.list().is_some() } else { live.slot.role != Role::Main }
    };
    wanted.extend(observed.owned().filter(is_left).map(LiveChild::id));
    // Nor can it say which ports of the running pods the Service should lead to.
    children.retain(|(_, child)| {
        has_lineup || child.kind != ChildKind::Service || observed.child(&ChildId::of(child)).is_none()
    });
    // The canary goes first, and the hold with it. Until then, the Service would not reach the target's pods.
    let must_wait = is_replacing && canary.hold.is_some() && running[0].main_id() != target.main_id();
    children.retain(|(_, child)| !(must_wait && ChildId::of(child).slot.is_workload_of(&Role::Main)));
    let mut unwanted = unwanted(observed, &wanted);
    // A Service that is being replaced is no longer written, so it would not keep a new canary out.
    if unwanted.iter().any(|old| old.slot.kind == ChildKind::Service) && observed.progress(&Role::Canary).is_none() {
        children.retain(|(_, child)| ChildId::of(child).slot.role != Role::Canary);
    }
    let keeps_old_route = order::keep_until_accepted(observed, &wanted, &mut unwanted);
    let puts: Vec<_> =
        children.into_iter().filter_map(|(revision, child)| unconverged(observed, revision, child)).collect();
    let service = puts.iter().map(|(id, _)| id).find(|id| id.slot.kind == ChildKind::Service);
    let lets_canaries_in = service.filter(|_| canary.hold.is_none() && observed.may_have_a_canary()).cloned();
    Plan {
        wanted,
        failed_pod: failed_pod::due(observed).filter(|_| !is_left_alone),
        writes: order::writes(observed, puts, unwanted, service_leads),
        lets_canaries_in,
        keeps_old_route,
        housekeeping,
        endpoint,
    }
}

/// Deleting a CronJob would delete its Jobs. So one that has left the spec is suspended until its last run has ended.
fn winding_down<'a>(observed: &'a Observed, live: &LiveChild) -> Option<(&'a Revision, Child)> {
    observed.runs().find(|run| run.state.is_active() && run.cron_job.as_deref() == Some(&live.name))?;
    let revision = observed.history.with_template(live.timetable()?.template)?;
    let mut child = observed.history.children_of(&observed.stack, &live.slot.role, revision).pop()?;
    child.object["spec"]["suspend"] = true.into();
    Some((revision, child))
}

fn unwanted<'a>(observed: &'a Observed, wanted: &[ChildId]) -> Vec<&'a LiveChild> {
    // An orphan under another name may be somebody's copy, and is left alone, unless it would fight over the pods.
    let is_left_over = |live: &&LiveChild| {
        live.is_orphan
            && (live.slot.kind == ChildKind::Autoscaler || Some(&*live.name) == observed.stack.metadata.name.as_deref())
    };
    let ours = observed.owned().chain(observed.children.iter().filter(is_left_over));
    ours.filter(|live| !wanted.iter().any(|id| live.is(id))).collect()
}

/// A child is converged while neither our render nor the server's answer to it has changed. Comparing the render with
/// the live object instead would mistake the server's defaults and other webhooks' edits for drift.
fn unconverged(observed: &Observed, target: &Revision, child: Child) -> Option<(ChildId, Wanted)> {
    let (id, rendered) = (ChildId::of(&child), Digest::of(&child.object));
    let role = &id.slot.role;
    let size = (child.kind == ChildKind::Deployment).then(|| observed.size(role));
    let restart = observed.last_restart(role).filter(|_| size.is_some()).map(|restart| restart.at);
    let is_restarted = restart <= observed.progress(role).and_then(|progress| progress.restarted_at);
    let is_as_stored = |stored| observed.child(&id).is_some_and(|live| live.digest_for(size) == stored);
    let cause = match observed.digests().iter().find(|known| known.kind == child.kind.as_str() && known.name == id.name)
    {
        Some(known) if known.rendered != rendered => Cause::Changed,
        Some(known) if is_as_stored(known.stored) && is_restarted => return None,
        Some(known) if is_as_stored(known.stored) => Cause::Changed,
        Some(_) => Cause::Drifted,
        None if may_exist(observed, &id) => Cause::Changed,
        None => Cause::New,
    };
    let mut wanted = Wanted {
        child,
        rendered,
        cause,
        size,
        start: None,
        rejoins: None,
        restart,
        succeeds: None,
        may_take_over: true,
    };
    if let Some((size, template)) = size.zip(target.template_id(role)) {
        let runs_another = observed.progress(role).is_some_and(|progress| progress.revision != Some(template));
        wanted.rejoins = (runs_another && *role != Role::Canary && observed.pods_with(template).next().is_some())
            .then(|| target.selector_of(role));
        wanted.may_take_over =
            *role != Role::Main || observed.predecessor.as_ref().is_some_and(|it| it.offer.is_in(&observed.history));
        wanted.start = start(observed, role, size);
    }
    Some((id, wanted))
}

fn may_exist(observed: &Observed, id: &ChildId) -> bool {
    let ready = observed.stack.condition(ConditionType::Ready);
    observed.children.iter().any(|live| live.is(id))
        || ready.is_some_and(|ready| ready.reason == Reason::NameConflict.as_str())
}

/// A deleted Deployment comes back at the size that was last known, since the load has not gone.
fn start(observed: &Observed, role: &Role, size: Size) -> Option<i32> {
    // A worker that a release adds starts afresh, whatever an earlier one of its name had.
    let is_known = observed.history.serving().is_some_and(|serving| serving.template_id(role).is_some());
    let mut records = observed.history.revisions().iter().filter(|_| is_known);
    let recorded = records.find_map(|it| it.record.worker_pods.get(role.process()?));
    let last_known = observed.autoscaler(role).map(|scaling| scaling.desired).or(recorded.copied());
    match size {
        Size::Fixed(_) => None,
        Size::Autoscaled { min, max } => Some(last_known.unwrap_or(0).min(max).max(min)),
        Size::LeftToOthers => last_known,
    }
}
