//! Makes the latest attempt stand for the spec.

use std::collections::BTreeMap;

use appstack::{
    diagnosis::diagnose,
    keys,
    release::{
        CanaryRecord, History, Phase, Record, Revision, Source, Trigger,
        log::{Restarts, change_cause},
    },
    render::{self, Size},
};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{moves::Transition, restarts};
use crate::model::{Milestone, Observed, Role};

pub enum Next<'a> {
    /// The latest attempt stands for the spec. So does one that has failed, which is why nothing is retried by itself.
    Continue(&'a Revision),
    Open(Box<Transition>),
}

pub fn next(observed: &Observed, source: Source, now: Timestamp) -> Next<'_> {
    let (history, annotations) = (&observed.history, observed.stack.annotations());
    let head = history.head();
    let is_retry =
        head.is_some_and(|head| head.record.is_retried_by(&observed.stack) && !retries_a_step(observed, head));
    if let Some(head) = head.filter(|head| !is_retry && head.record.sources.contains(&source)) {
        return Next::Continue(head);
    }

    let mut revision = observed.wanted_revision();
    let is = |other: Option<&Revision>| other.is_some_and(|other| other.id == revision.id);
    let (is_head, is_serving) = (is(head), is(history.serving()));
    // Workers wait only for main pods that are being replaced.
    let replaces_main = history.serving().is_some_and(|serving| serving.main_id() != revision.main_id());
    let workers_from = (!replaces_main && revision.workers().next().is_some()).then_some(now);
    let (canary, no_canary) = canary_for(observed, &revision, now);
    // Beside a canary, everything else runs the serving revision.
    let workers_on =
        history.ahead().filter(|ahead| canary.is_none() && history.serving() != Some(ahead)).map(|ahead| ahead.id);
    let mut closed = revision.clone();
    closed.close_attempt(&observed.stack);
    let record = &mut revision.record;
    record.restarts = restarts_to_go_on_from(observed);
    record.settings = Record::settings_of(&observed.stack.spec);
    record.stand_for(source);
    record.retry = annotations.get(keys::RETRY).or(head.and_then(|head| head.record.retry.as_ref())).cloned();
    record.targets = Some(render::port_targets(&observed.stack));
    record.sequence = head.map_or(0, |head| head.record.sequence) + 1;

    let milestone = if is_head && !is_retry {
        Milestone::Respelled
    } else if is_serving && !is_head && record.phase != Phase::Failed {
        // It keeps its number, and an abort that came too late for it must not act now.
        (record.clocks_from, record.abort) = (now, annotations.get(keys::ABORT).cloned());
        Milestone::Resumed
    } else {
        let changed_config = observed.config_changed_alone(source);
        let (trigger, changed_by) = match changed_config.iter().max_by_key(|used| used.state.seen_at) {
            _ if is_head => (Trigger::Retry, None),
            Some(used) => (Trigger::Config, used.state.manager.clone()),
            None => (Trigger::Spec, annotations.get(keys::CHANGED_BY).cloned()),
        };
        *record = Record {
            trigger,
            changed_by,
            change_cause: change_cause(&observed.stack, &observed.history).filter(|_| trigger == Trigger::Spec),
            earlier: closed.record.earlier,
            earlier_numbers: closed.record.earlier_numbers,
            opened_at: now,
            previous: if is_serving { record.previous } else { history.serving().map(|serving| serving.id) },
            // Retrying what is stable changes no pod, so it must not open the way back to an older revision.
            phase: if is_serving && record.phase == Phase::Stable { Phase::Stable } else { Phase::Rolling },
            clocks_from: now,
            // Retrying what serves does not make an older revision serve.
            ready_at: record.ready_at.filter(|_| is_serving),
            ready_pods: None,
            canary,
            no_canary,
            workers_from,
            workers_on,
            worker_pods: BTreeMap::new(),
            rolled_back_to: None,
            ..record.clone()
        };
        revision.number = observed.next_number();
        Milestone::Started
    };
    Next::Open(Transition { revision, milestone }.into())
}

/// A first attempt has no pods that an earlier request, or an earlier Secret, could be about.
pub fn restarts_to_go_on_from(observed: &Observed) -> Restarts {
    let of_head = observed.history.head().map(|head| head.record.restarts.clone());
    of_head.unwrap_or_else(|| restarts::seen(observed, &Restarts::default()))
}

/// The canary of an attempt that opens now, or why it has none though the spec asks for one.
fn canary_for(observed: &Observed, revision: &Revision, now: Timestamp) -> (Option<CanaryRecord>, Option<String>) {
    let Some(canary) = &observed.stack.spec.rollout().canary else { return (None, None) };
    let desired = match observed.size(&Role::Main) {
        Size::Fixed(count) => count,
        size => observed.progress(&Role::Main).map_or(size.min(), |progress| progress.desired),
    };
    let pods = canary.steps().first().map_or(1, |step| step.pods_beside(desired));
    match observed.history.canary_exemption(revision, [desired, ready_main_pods(observed, now)]) {
        Some(why) => (None, Some(why.to_owned())),
        None => (Some(CanaryRecord { pods, ..CanaryRecord::default() }), None),
    }
}

/// With none, there is an outage. A later revision can have replaced every pod of the serving one before it is Ready
/// itself. Its pods count then, unless there is a sign that the serving revision cannot come back for the canary.
fn ready_main_pods(observed: &Observed, now: Timestamp) -> i32 {
    let Some(serving) = observed.history.serving() else { return 0 };
    let of_serving = observed.ready_pods_of(serving).try_into().unwrap_or(i32::MAX);
    let is_fix = |head: &Revision| head != serving && head.record.no_canary.as_deref() == Some(History::OUTAGE);
    let is_broken =
        observed.history.head().is_some_and(is_fix) || diagnose(observed.pods_of(serving), None, None, now).is_some();
    match observed.progress(&Role::Main) {
        // The pods of an adopted revision are not watched.
        Some(main) if main.runs_only(serving.main_id()) => main.ready,
        Some(main) if !is_broken => main.ready.max(of_serving),
        _ => of_serving,
    }
}

/// Whether the latest thing to fail is a step, and the head has nothing to be retried for.
fn retries_a_step(observed: &Observed, head: &Revision) -> bool {
    head.record.phase != Phase::Failed && observed.next_number() > observed.history.next_number()
}

/// Brings the head's record up to date with what opens no attempt.
///
/// A retry that a step has acted on is noted, or it would later open an attempt at whatever the spec has become.
/// `is_held` says that the spec waits for its steps or its dependencies.
pub fn amendment(observed: &Observed, is_held: bool) -> Option<Box<Transition>> {
    let (stack, head) = (&observed.stack, observed.history.head()?);
    let stands_for_spec = head.record.sources.contains(&observed.source());
    let is_retry_spent =
        head.record.is_retried_by(stack) && (retries_a_step(observed, head) || (is_held && !stands_for_spec));
    let targets = stands_for_spec.then(|| render::port_targets(stack));
    let settings = stands_for_spec.then(|| Record::settings_of(&stack.spec)).filter(|it| *it != head.record.settings);
    if !is_retry_spent && settings.is_none() && (targets.is_none() || targets == head.record.targets) {
        return None;
    }

    let mut revision = head.clone();
    revision.record.targets = targets.or(revision.record.targets);
    revision.record.settings = settings.unwrap_or(revision.record.settings);
    if is_retry_spent {
        revision.record.retry = stack.annotations().get(keys::RETRY).cloned();
    }
    Some(Transition { revision, milestone: Milestone::Amended }.into())
}
