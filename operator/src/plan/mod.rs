//! Decides what to write, from what was observed.

#[cfg(test)]
mod tests;
mod upkeep;

use appstack::{
    Digest,
    release::Revision,
    render::{Child, ChildKind, Rendered},
    status::{ChildRecord, ConditionType, Reason},
};

pub use self::upkeep::Chore;
use crate::{cache::LiveChild, observed::Observed, outcome::Subject, release::Release};

#[derive(Debug, Default)]
pub struct Plan {
    /// What is left to do for the release.
    pub release: Release,
    pub chores: Vec<Chore>,
    /// The children that the spec calls for.
    pub wanted: Vec<Subject>,
    /// What it takes for the children to match the spec, in order.
    pub writes: Vec<Write>,
    pub endpoint: Option<String>,
    pub urls: Vec<String>,
}

#[derive(Debug)]
pub enum Write {
    Put(Wanted),
    Delete(LiveChild),
}

impl Write {
    pub fn subject(&self) -> Subject {
        match self {
            Self::Put(Wanted { child, .. }) => Subject { kind: child.kind, name: child.name.clone() },
            Self::Delete(live) => Subject { kind: live.kind, name: live.name.to_string() },
        }
    }
}

#[derive(Debug)]
pub struct Wanted {
    pub child: Child,
    pub rendered: Digest,
    pub cause: Cause,
    /// For a Deployment that an autoscaler sizes: how many pods to run if it has none.
    pub autoscaled_start: Option<i32>,
    /// For a Deployment that returns to a revision whose pods still run: the selector of its ReplicaSets.
    pub rejoins: Option<String>,
    /// False for a Deployment until a pass has kept the template of the one that it would take over.
    pub may_take_over: bool,
}

impl Wanted {
    /// The server's answer, with its defaults and other webhooks' edits, is what the child should stay like.
    pub fn record(&self, answer: &LiveChild) -> ChildRecord {
        let Self { child, rendered, .. } = self;
        ChildRecord {
            kind: child.kind.to_string(),
            name: child.name.clone(),
            rendered: *rendered,
            stored: answer.digest_against(child),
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

/// The Deployment is only ever built from a stored revision. Until there is one, nothing is.
pub fn plan(observed: &Observed, release: Release) -> Plan {
    let chores = if observed.stack.spec.is_suspended() { Vec::new() } else { upkeep::chores(observed) };
    let Some(target) = observed.history.target() else { return Plan { release, chores, ..Plan::default() } };
    let Rendered { children, endpoint, urls } = target.children(&observed.stack, observed.history.serving());
    Plan {
        release,
        chores,
        wanted: children.iter().map(|child| Subject { kind: child.kind, name: child.name.clone() }).collect(),
        writes: converge(observed, children),
        endpoint,
        urls,
    }
}

fn converge(observed: &Observed, children: Vec<Child>) -> Vec<Write> {
    let is_wanted = |live: &LiveChild| children.iter().any(|child| child.kind == live.kind && child.name == *live.name);
    // An orphan under another name may be somebody's copy, and is left alone, unless it would fight over the pods.
    let is_left_over = |live: &&LiveChild| {
        live.is_orphan
            && (live.kind == ChildKind::Autoscaler || Some(&*live.name) == observed.stack.metadata.name.as_deref())
    };
    let ours = observed.owned().chain(observed.children.iter().filter(is_left_over));
    // Pruning comes last, so that a refused spec takes nothing away. Only a renamed Service that keeps its node port
    // or its address must make way first.
    let (in_the_way, unwanted): (Vec<_>, Vec<_>) = ours
        .filter(|live| !is_wanted(live))
        .cloned()
        .partition(|live| children.iter().any(|child| live.stands_in_the_way_of(child)));
    let mut in_the_way = Some(in_the_way);
    let mut writes = Vec::new();
    for wanted in children.into_iter().filter_map(|child| unconverged(observed, child)) {
        writes.extend(
            in_the_way.take_if(|_| wanted.child.kind == ChildKind::Service).into_iter().flatten().map(Write::Delete),
        );
        writes.push(Write::Put(wanted));
    }
    writes.extend(unwanted.into_iter().map(Write::Delete));
    writes
}

/// A child is converged while neither our render nor the server's answer to it has changed. Comparing the render with
/// the live object instead would mistake the server's defaults and other webhooks' edits for drift.
fn unconverged(observed: &Observed, child: Child) -> Option<Wanted> {
    let rendered = Digest::of(&child.object);
    let live = observed.child(child.kind, &child.name);
    let cause = match observed.record(child.kind, &child.name) {
        Some(record) if record.rendered != rendered => Cause::Changed,
        Some(record) if live.is_some_and(|live| live.digest_against(&child) == record.stored) => return None,
        Some(_) => Cause::Drifted,
        None if may_exist(observed, &child) => Cause::Changed,
        None => Cause::New,
    };
    let is_deployment = child.kind == ChildKind::Deployment;
    let running = observed.history.target().filter(|target| is_deployment && observed.pods_of(target).next().is_some());
    let rejoins = running
        .filter(|running| observed.rollout().is_some_and(|rollout| rollout.revision != Some(running.id)))
        .map(Revision::selector);
    Some(Wanted {
        child,
        rendered,
        cause,
        rejoins,
        may_take_over: !is_deployment
            || observed.predecessor.as_ref().is_some_and(|predecessor| predecessor.is_in(&observed.history)),
        autoscaled_start: autoscaled_start(observed).filter(|_| is_deployment),
    })
}

fn may_exist(observed: &Observed, child: &Child) -> bool {
    observed.children.iter().any(|live| live.kind == child.kind && *live.name == child.name)
        || observed
            .stack
            .condition(ConditionType::Ready)
            .is_some_and(|ready| ready.reason == Reason::NameConflict.as_str())
}

/// A deleted Deployment comes back at the size that the autoscaler last knew, since the load has not gone.
fn autoscaled_start(observed: &Observed) -> Option<i32> {
    let autoscaling = observed.stack.spec.active_autoscaling()?;
    let last_known = observed.owned().find_map(LiveChild::scaling).map_or(0, |scaling| scaling.desired);
    Some(last_known.min(autoscaling.max_replicas?).max(autoscaling.min_replicas()))
}
