//! Decides what to say about a stack after a pass: its status and its events.

mod conditions;
mod notices;
#[cfg(test)]
mod tests;
mod verdict;

use appstack::{
    AppStackStatus,
    diagnosis::{Symptom, after},
    keys,
    release::{Revision, config},
    render::{self, ChildKind},
    status::{ChildRecord, Reason},
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::{ResourceExt, core::Selector};

pub use self::notices::Notice;
use crate::{observed::Observed, outcome::Outcome, plan::Plan};

/// The longest note that the events API takes, and more than anybody reads in a condition.
const MAX_MESSAGE_BYTES: usize = 1024;

/// The events that explain a pod stuck at mounting wake nobody.
const LOOK_FOR_MOUNT_EVENTS: SignedDuration = SignedDuration::from_secs(2);

/// No watch sees them, since they lack our labels.
const LOOK_AT_ADOPTED_PODS: SignedDuration = SignedDuration::from_secs(5);

pub struct Report {
    pub reason: Reason,
    /// `None` if the stored status is still true.
    pub status: Option<AppStackStatus>,
    pub notices: Vec<Notice>,
    /// When there may be more to do or to say, though nothing has changed.
    pub wake_at: Option<Timestamp>,
}

pub fn report(observed: &Observed, plan: &Plan, outcome: &Outcome, now: Timestamp) -> Report {
    let stack = &observed.stack;
    let previous = stack.status.clone().unwrap_or_default();
    let verdict = verdict::verdict(observed, plan, outcome, now);
    let rollout = observed.rollout().cloned().unwrap_or_default();

    let mut status = AppStackStatus {
        observed_generation: stack.metadata.generation,
        observed_config: config::as_observed(&observed.config_contents()),
        observed_retry: stack.annotations().get(keys::RETRY).cloned(),
        replicas: rollout.total,
        ready_replicas: rollout.ready,
        updated_replicas: rollout.updated,
        selector: previous.selector.clone(),
        endpoint: previous.endpoint.clone(),
        urls: previous.urls.clone(),
        revision: observed.history.serving().map(Revision::summary),
        last_failure: observed
            .history
            .last_failure()
            .into_iter()
            .chain(observed.ledger.failed.as_ref().map(|step| &step.failure))
            .max_by_key(|failure| failure.time.0)
            .cloned(),
        scaling_profile: observed.profile.clone().unwrap_or_default(),
        conditions: conditions::conditions(observed, &verdict, now),
        children: records(observed, plan, outcome),
    };
    // These describe the children, so they follow the spec only once the children do.
    if !plan.wanted.is_empty() {
        status.selector = Selector::try_from(render::selector(stack)).ok().map(|selector| selector.to_string());
        let is_written = |kind| !outcome.blocks(kind) && (plan.writes.is_empty() || !stack.spec.is_suspended());
        if is_written(ChildKind::Service) {
            status.endpoint.clone_from(&plan.endpoint);
        }
        if is_written(ChildKind::Ingress) && is_written(ChildKind::HttpRoute) {
            status.urls.clone_from(&plan.urls);
        }
    }
    let notices = notices::notices(&previous, &status, outcome);
    Report {
        reason: verdict.reason,
        status: (status != previous).then_some(status),
        notices,
        wake_at: wake_at(observed, plan, outcome, now),
    }
}

fn wake_at(observed: &Observed, plan: &Plan, outcome: &Outcome, now: Timestamp) -> Option<Timestamp> {
    // One step can make the next one due at once.
    let is_due = (plan.release.step.is_some() || plan.release.task.is_some()) && outcome.setback.is_none();
    let next_step = (is_due && !observed.stack.spec.is_suspended()).then_some(now);
    let expiry = observed.profile.iter().flatten().filter_map(|profile| Some(profile.until.as_ref()?.0));
    let symptoms =
        observed.pods.iter().filter_map(|pod| pod.symptom.as_ref()).map(Symptom::notable_at).filter(|at| *at > now);
    let mounts = observed
        .pods
        .iter()
        .chain(observed.step_pods.iter().map(|pod| &pod.health))
        .any(|pod| pod.is_mounting)
        .then(|| after(now, LOOK_FOR_MOUNT_EVENTS));
    let unwatched = observed.adopted_in_question().map(|_| after(now, LOOK_AT_ADOPTED_PODS));
    symptoms.chain(mounts).chain(unwatched).chain(next_step).chain(expiry).chain(plan.release.wake_at).min()
}

/// The new records, and the old ones of children that are still wanted.
fn records(observed: &Observed, plan: &Plan, outcome: &Outcome) -> Vec<ChildRecord> {
    let is_wanted = |record: &&ChildRecord| {
        plan.wanted.is_empty()
            || plan.wanted.iter().any(|child| child.kind.as_str() == record.kind && child.name == record.name)
    };
    let mut records: Vec<_> = outcome
        .written
        .iter()
        .map(|(record, _)| record)
        .chain(observed.records().iter().filter(is_wanted))
        .cloned()
        .collect();
    records.sort_by(|a, b| (&a.kind, &a.name).cmp(&(&b.kind, &b.name)));
    records.dedup_by(|a, b| (&a.kind, &a.name) == (&b.kind, &b.name));
    records
}

pub fn truncated(mut message: String) -> String {
    if message.len() > MAX_MESSAGE_BYTES {
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES - "...".len()));
        message.push_str("...");
    }
    message
}
