//! Makes the latest attempt stand for the spec.

use appstack::{
    keys,
    release::{
        Origin, Phase, Progress, Record, Revision, Source, Trigger,
        log::{Restarts, change_cause},
    },
    render,
};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{approval, moves::Transition, restarts};
use crate::model::{Observed, Role, TransitionKind};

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
    let is_afresh = observed.afresh().is_some();
    if let Some(head) = head.filter(|head| !is_retry && !is_afresh && head.record.wanted.sources.contains(&source)) {
        return Next::Continue(head);
    }

    let mut revision = observed.wanted_revision();
    let is = |other: Option<&Revision>| other.is_some_and(|other| other.id == revision.id);
    let (is_head, is_serving) = (is(head), is(history.serving()));
    let (canary, no_canary) = approval::opening(observed, &revision, now);
    // Workers wait only for main pods that are being replaced.
    let replaces_main = match history.serving() {
        Some(serving) => serving.main_id() != revision.main_id(),
        None => {
            observed.has_lost_serving()
                && !observed.progress(&Role::Main).is_some_and(|it| it.runs_only(revision.main_id()))
        }
    };
    let workers_from = (!replaces_main && revision.workers().next().is_some()).then_some(now);
    // Beside a canary, everything else runs the serving revision.
    let workers_on =
        history.ahead().filter(|ahead| canary.is_none() && history.serving() != Some(ahead)).map(|ahead| ahead.id);
    let mut closed = revision.clone();
    closed.close_attempt(&observed.stack);
    let (is_proven, needs_digest) = (has_run_before(observed, &revision), observed.is_undone_to(&revision));
    let record = &mut revision.record;
    record.past.restarts = restarts_to_go_on_from(observed);
    record.wanted.settings = Record::settings_of(&observed.stack.spec);
    record.stand_for(source);
    record.wanted.retry =
        annotations.get(keys::RETRY).or(head.and_then(|head| head.record.wanted.retry.as_ref())).cloned();
    record.wanted.targets = Some(render::port_targets(&observed.stack));
    record.wanted.sequence = head.map_or(0, |head| head.record.wanted.sequence) + 1;

    let kind = if is_head && !is_retry {
        TransitionKind::Respelled
    } else if is_serving && !is_head && record.progress.phase != Phase::Failed {
        // It keeps its number, and an abort that came too late for it must not act now.
        (record.progress.clocks_from, record.progress.abort) = (now, annotations.get(keys::ABORT).cloned());
        TransitionKind::Resumed
    } else {
        let changed_config = observed.config_changed_alone(source);
        let (trigger, changed_by) = match changed_config.iter().max_by_key(|used| used.state.seen_at) {
            _ if is_head || is_afresh => (Trigger::Retry, None),
            Some(used) => (Trigger::Config, used.state.manager.clone()),
            None => (Trigger::Spec, annotations.get(keys::CHANGED_BY).cloned()),
        };
        if !is_proven || trigger == Trigger::Retry {
            record.past.steps_after = Record::steps_after(&observed.stack.spec);
        }
        record.origin = Origin {
            trigger,
            changed_by,
            change_cause: change_cause(&observed.stack, history).filter(|_| trigger == Trigger::Spec),
            opened_at: now,
            opened_in: Some(observed.identity()),
            previous: if is_serving { record.origin.previous } else { history.serving().map(|serving| serving.id) },
        };
        record.progress = Progress {
            // Retrying what is stable changes no pod, so it must not open the way back to an older revision.
            phase: if is_serving && record.progress.phase == Phase::Stable { Phase::Stable } else { Phase::Rolling },
            clocks_from: now,
            canary: canary.map(Box::new),
            no_canary,
            // Whoever wrote these cannot have seen this attempt.
            abort: annotations.get(keys::ABORT).cloned(),
            spent_promotions: annotations.get(keys::PROMOTE).cloned().into_iter().collect(),
            workers_from,
            workers_on,
            needs_digest,
            // Retrying what serves does not make an older revision serve.
            ready_at: record.progress.ready_at.filter(|_| is_serving),
            ..Progress::default()
        };
        (record.past.earlier, record.past.earlier_numbers) =
            (closed.record.past.earlier, closed.record.past.earlier_numbers);
        revision.number = observed.next_number();
        TransitionKind::Started
    };
    Next::Open(Transition { revision, kind }.into())
}

/// Whether these main pods have served. A `postDeploy` step that the spec has gained since is for other code.
fn has_run_before(observed: &Observed, revision: &Revision) -> bool {
    observed.history.revisions().iter().any(|it| it.main_id() == revision.main_id() && it.record.has_served())
}

/// An attempt inherits the head's log of restarts. A first one takes the present annotation and Secrets as handled.
pub fn restarts_to_go_on_from(observed: &Observed) -> Restarts {
    let of_head = observed.history.head().map(|head| head.record.past.restarts.clone());
    of_head.unwrap_or_else(|| restarts::seen(observed, &Restarts::default()))
}

/// Whether the latest thing to fail is a step, and the head has nothing to be retried for.
fn retries_a_step(observed: &Observed, head: &Revision) -> bool {
    let is_latest =
        observed.ledger.failed.as_ref().is_some_and(|it| it.failure.revision >= observed.history.next_number());
    (head.record.progress.phase != Phase::Failed && is_latest) || observed.has_failed_after()
}

/// Brings the head's record up to date with what opens no attempt.
///
/// A retry that a step has acted on is noted, or it would later open an attempt at whatever the spec has become.
pub fn amendment(observed: &Observed) -> Option<Box<Transition>> {
    amend(observed, retries_a_step(observed, observed.history.head()?))
}

/// The same while the spec waits for its steps or its dependencies. A retry is then about that spec, not the head's.
pub fn amendment_while_waiting(observed: &Observed) -> Option<Box<Transition>> {
    let head = observed.history.head()?;
    amend(observed, retries_a_step(observed, head) || !head.record.wanted.sources.contains(&observed.source()))
}

fn amend(observed: &Observed, spends_retry: bool) -> Option<Box<Transition>> {
    let (stack, head) = (&observed.stack, observed.history.head()?);
    let stands_for_spec = head.record.wanted.sources.contains(&observed.source());
    let is_retry_spent = spends_retry && head.record.is_retried_by(stack);
    let targets = stands_for_spec.then(|| render::port_targets(stack));
    let settings =
        stands_for_spec.then(|| Record::settings_of(&stack.spec)).filter(|it| *it != head.record.wanted.settings);
    let is_open = stands_for_spec && (!has_run_before(observed, head) || observed.has_failed_after());
    let steps = is_open.then(|| Record::steps_after(&stack.spec)).filter(|it| *it != head.record.past.steps_after);
    if !is_retry_spent
        && steps.is_none()
        && settings.is_none()
        && (targets.is_none() || targets == head.record.wanted.targets)
    {
        return None;
    }

    let mut revision = head.clone();
    revision.record.wanted.targets = targets.or(revision.record.wanted.targets);
    revision.record.wanted.settings = settings.unwrap_or(revision.record.wanted.settings);
    revision.record.past.steps_after = steps.unwrap_or(revision.record.past.steps_after);
    if is_retry_spent {
        revision.record.wanted.retry = stack.annotations().get(keys::RETRY).cloned();
    }
    Some(Transition { revision, kind: TransitionKind::Amended }.into())
}
