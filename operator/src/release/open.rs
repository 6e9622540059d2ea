//! Makes the latest attempt stand for the spec.

use appstack::{
    keys,
    release::{Phase, Record, Revision, Source, Trigger},
};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{Milestone, Step};
use crate::observed::Observed;

/// `None` if it does already. That includes a failed attempt, which is why nothing is retried by itself.
pub fn follow_spec(observed: &Observed, source: Source, now: Timestamp) -> Option<Step> {
    let (history, annotations) = (&observed.history, observed.stack.annotations());
    let head = history.head();
    let retry = annotations.get(keys::RETRY).or(head.and_then(|head| head.record.retry.as_ref()));
    let is_retry = head.is_some_and(|head| head.record.is_retried_by(&observed.stack));
    if !is_retry && head.is_some_and(|head| head.record.sources.contains(&source)) {
        return None;
    }

    let mut revision = revision_for(observed, source);
    let is = |other: Option<&Revision>| other.is_some_and(|other| other.id == revision.id);
    let (is_head, is_serving) = (is(head), is(history.serving()));
    revision.record.stand_for(source);
    revision.record.retry = retry.cloned();
    revision.record.sequence = head.map_or(0, |head| head.record.sequence) + 1;
    if is_head && !is_retry {
        return Some(Step { revision, milestone: Milestone::Respelled });
    }
    if is_serving && !is_head {
        // What its pods did while another attempt was open does not count against it now.
        revision.record.clocks_from = now;
        return Some(Step { revision, milestone: Milestone::Resumed });
    }

    let changed_config = observed.config_changed_alone(source);
    let (trigger, changed_by) = match changed_config.iter().max_by_key(|used| used.state.seen_at) {
        _ if is_head => (Trigger::Retry, None),
        Some(used) => (Trigger::Config, used.state.manager.clone()),
        None => (Trigger::Spec, annotations.get(keys::CHANGED_BY).cloned()),
    };
    let earlier = revision.record;
    revision.number = history.next_number();
    revision.record = Record {
        trigger,
        changed_by,
        opened_at: now,
        previous: if is_serving { earlier.previous } else { history.serving().map(|serving| serving.id) },
        // Retrying what is stable changes no pod, so it must not open the way back to an older revision.
        phase: if is_serving && earlier.phase == Phase::Stable { Phase::Stable } else { Phase::Rolling },
        clocks_from: now,
        ready_at: None,
        rolled_back_to: None,
        ..earlier
    };
    Some(Step { revision, milestone: Milestone::Started })
}

/// The stored revision that stands for the spec, or else the one that it renders as.
pub fn revision_for(observed: &Observed, source: Source) -> Revision {
    observed
        .history
        .revision_for(source, || Revision::render(&observed.stack, &observed.config_contents(), observed.namespace))
}
