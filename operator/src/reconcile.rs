//! One pass over one stack.

use appstack::status::Reason;
use k8s_openapi::jiff::Timestamp;
use tracing::warn;

use crate::{
    cache::Cache,
    key::Key,
    observed::Observed,
    outcome::{Outcome, Problem},
    plan::{Plan, plan},
    queue::Next,
    release::{Milestone, Release, decide},
    report::report,
    writer::{Connection, Outdated, Setback, Writer},
};

const MAX_WRITES_IN_A_ROW: usize = 4;

pub struct Pass {
    pub next: Next,
    pub standing: Standing,
    /// Whether somebody else's change to a child was undone.
    pub repaired: bool,
    pub milestone: Option<Milestone>,
}

pub enum Standing {
    Gone,
    Judged(Reason),
    Unknown,
}

impl Pass {
    pub const FAILED: Self = Self { next: Next::Retry, standing: Standing::Unknown, repaired: false, milestone: None };
}

pub async fn reconcile(key: &Key, cache: &Cache, connection: &Connection, is_retry: bool) -> Pass {
    if is_retry && Writer::reread_stack(connection, cache, key).await.is_err() {
        return Pass::FAILED;
    }
    // Pods keep their times in whole seconds, and ours are compared with theirs.
    let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
    // Once deletion has begun, anything written would only get in the garbage collector's way.
    let Some(mut observed) = cache.observe(key, now).filter(|observed| !observed.is_deleting()) else {
        cache.forget(key);
        return Pass { next: Next::OnChange, standing: Standing::Gone, ..Pass::FAILED };
    };

    observed.select_profile(now);
    let writer = Writer::new(connection, cache, key, &observed.stack);
    let Ok((plan, outcome)) = act(&writer, &mut observed, now).await else { return Pass::FAILED };

    let report = report(&observed, &plan, &outcome, now);
    let mut pass = Pass {
        next: outcome
            .next()
            .or_sooner(report.wake_at.map(|at| at.duration_since(Timestamp::now()).try_into().unwrap_or_default())),
        standing: Standing::Judged(report.reason),
        repaired: outcome.repaired(),
        milestone: outcome.milestone,
    };
    let records = report.status.as_ref().map(|status| status.children.clone());
    match writer.publish(report).await {
        Ok(()) => cache.unstored.forget(key),
        Err(error) => {
            warn!(%error, "cannot write the status");
            if let Some(records) = records {
                cache.unstored.keep(key, &observed.stack, records);
            }
            pass.next = Next::Retry;
        }
    }
    if !writer.do_chores(&plan.chores).await {
        pass.next = Next::Retry;
    }
    pass
}

/// Takes the release one step further, then brings the children into line with it.
async fn act(writer: &Writer<'_>, observed: &mut Observed, now: Timestamp) -> Result<(Plan, Outcome), Outdated> {
    let mut outcome = Outcome::default();
    if !observed.invalid.is_empty() {
        return Ok((Plan::default(), outcome));
    }
    observed.config = writer.read_config(&observed.stack, now).await?;
    writer.read_unlabelled(observed).await?;
    let mut release = decide(observed, now);
    if observed.stack.spec.is_suspended() {
        return Ok((plan(observed, Release { wake_at: None, ..release }), outcome));
    }
    // Each write can make the next one due: a step's success the next step, and the last one's the attempt.
    for _ in 0..MAX_WRITES_IN_A_ROW {
        let unconfirmed = confirm_verdicts(writer, observed, &mut release, now).await;
        outcome.setback = writer.advance(observed, &release).await?.or(unconfirmed);
        let stored = release.step.as_ref().filter(|step| observed.history.head() == Some(&step.revision));
        let has_advanced = stored.is_some() || (release.task.is_some() && outcome.setback.is_none());
        outcome.milestone = stored.map(|step| step.milestone);
        if has_advanced {
            release = decide(observed, now);
        }
        // The children follow each step of an attempt before it takes another.
        if !has_advanced || outcome.milestone.is_some() || outcome.setback.is_some() {
            break;
        }
    }

    let plan = plan(observed, release);
    writer.execute(&plan, &mut outcome).await?;
    outcome.update(&mut observed.children);
    Ok((plan, outcome))
}

/// Decides again on fresh reads. A verdict that they cannot confirm is put off, and the rest of the pass goes on.
async fn confirm_verdicts(
    writer: &Writer<'_>,
    observed: &mut Observed,
    release: &mut Release,
    now: Timestamp,
) -> Option<Setback> {
    let (of_attempt, of_step) = (release.judges_attempt(), release.condemns_step(&observed.ledger));
    if !(of_attempt || of_step) {
        return None;
    }
    let rollout = if of_attempt { writer.reread_rollout(observed, now).await } else { Ok(()) };
    let steps = if of_step { writer.reread_steps(observed, now).await } else { Ok(()) };
    *release = decide(observed, now);
    release.step.take_if(|_| rollout.is_err());
    release.task.take_if(|_| steps.is_err());
    rollout
        .and(steps)
        .err()
        .map(|error| ("the verdict on the release".to_owned(), Problem::Transient(error.to_string())))
}
