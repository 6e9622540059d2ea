//! One pass over one stack: the only place that calls the other modules in order.

mod children;
mod housekeeping;
mod moves;

use std::{sync::Arc, time::Duration};

use appstack::{AppStack, keys};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use parking_lot::Mutex;
use tokio::sync::OnceCell;
use tracing::warn;

use crate::{
    api::{self, Api, Connection},
    cache::{Cache, Reader},
    checks::Checks,
    model::{Carried, KeptKind, Key, Outcome, Problem, TransitionKind, Vitals},
    notifier::Notifier,
    plan::keeping,
    queue::Next,
    release::decide,
    report::report,
    writer::{Events, Writer},
};

/// No watch reports that a stranger's object has gone, so it is read again this often.
const RECHECK_CONFLICT: Duration = Duration::from_secs(3);
/// Nor that a quota or a policy has changed. Asking is a write, so it is done less often.
const RECHECK_REFUSAL: Duration = Duration::from_secs(15);
/// A child that is itself wrong stays wrong.
const RECHECK_INVALID: Duration = Duration::from_mins(5);

/// What a pass tells the queue and the metrics.
pub struct Summary {
    pub next: Next,
    pub standing: Standing,
    /// Whether somebody else's change to a child was undone.
    pub repaired: bool,
    pub transition: Option<TransitionKind>,
    /// The resource versions that its writes made.
    pub written: Vec<u64>,
}

pub enum Standing {
    Gone,
    Judged(Vitals),
    Unknown,
}

impl Summary {
    pub const FAILED: Self =
        Self { next: Next::Retry, standing: Standing::Unknown, repaired: false, transition: None, written: Vec::new() };
}

/// What all passes share.
pub struct Services {
    pub connection: Connection,
    pub events: Events,
    pub checks: Checks,
    pub notifier: Arc<Notifier>,
}

struct Pass<'a> {
    reader: Reader<'a>,
    writer: Writer<'a>,
    checks: &'a Checks,
    notifier: &'a Notifier,
    now: Timestamp,
    is_current: OnceCell<bool>,
}

/// The pass rests on a stack that has changed since, or on a read that failed.
struct Outdated;

impl From<api::Error> for Outdated {
    fn from(error: api::Error) -> Self {
        warn!(%error, "cannot read what the pass needs; retrying");
        Self
    }
}

pub async fn reconcile(key: &Key, cache: &Cache, services: &Services, is_retry: bool) -> Summary {
    let Services { connection, events, checks, notifier } = services;
    let _turn = cache.turn(key).await;
    let api = Api { connection, namespace: &key.namespace };
    let pass = Pass {
        reader: Reader { api, cache, key },
        writer: Writer { api, cache, events, key, written: Mutex::default() },
        checks,
        notifier,
        // Pods keep their times in whole seconds, and ours are compared with theirs.
        now: Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default(),
        is_current: OnceCell::new(),
    };
    Box::pin(pass.run(is_retry)).await.unwrap_or(Summary::FAILED)
}

impl Pass<'_> {
    async fn run(&self, is_retry: bool) -> Result<Summary, Outdated> {
        let (Reader { cache, key, .. }, now) = (self.reader, self.now);
        if is_retry {
            self.reader.refresh_stack().await?;
        }
        self.reader.reread_unanswered().await?;
        let Some(mut observed) = self.reader.observe(now).await? else {
            cache.forget(key);
            self.checks.stop(key);
            self.notifier.offer(key, &[]);
            return Ok(Summary { next: Next::OnChange, standing: Standing::Gone, ..Summary::FAILED });
        };

        self.notifier.offer(key, observed.stack.status.as_ref().map_or(&[], |status| &status.notifications));
        (observed.readings, observed.audience) = (self.checks.readings(key, &observed), self.notifier.audience(key));
        let mut outcome = Outcome::default();
        let observed = Box::pin(self.advance_release(observed, &mut outcome)).await?;
        let plan = self.confirmed_plan(&observed, &mut outcome).await;
        if let Some(pod) = &plan.failed_pod {
            // A rollback matters more than a log.
            if let Err(error) = self.keep_failed_pod(&observed.stack, pod).await {
                warn!(pod, %error, "cannot keep a failed pod");
            }
        }
        self.mark_pods(&plan.marks, &mut outcome).await;
        let executed = self.write_children(&observed.stack, &plan, &mut outcome).await;
        let mut observed = observed.after(&outcome);
        observed.note_routing(now);
        let release = decide(&observed, now);
        let carried = Carried { stopwatch: release.stopwatch(), ..observed.carried.clone() };
        cache.carried.keep(key, &observed.stack, carried.clone());
        executed?;
        match release.assignment().filter(|assignment| !assignment.checks.is_empty()) {
            Some(assignment) => self.checks.assign(self.reader, &observed, assignment).await?,
            None => self.checks.stop(key),
        }

        let report = report(&observed, &release, &plan, &outcome, now);
        let (vitals, wake_at) = (report.vitals.clone(), report.wake_at);
        let outbox = report.status.as_ref().map(|status| status.notifications.clone());
        let published = self.writer.publish(&observed.stack, report).await;
        match &published {
            Ok(()) => {
                cache.carried.keep(key, &observed.stack, Carried { digests: None, ..carried });
                if let Some(stored) = outbox {
                    self.notifier.offer(key, &stored);
                }
            }
            Err(error) => warn!(%error, "cannot write the status"),
        }
        let house = self.keep_house(&observed, &plan.housekeeping).await;

        let timer = wake_at.map_or(Next::OnChange, |at| {
            Next::After(at.duration_since(Timestamp::now()).try_into().unwrap_or_default())
        });
        Ok(Summary {
            next: if published.is_ok() { next_after(&outcome).and(timer).and(house) } else { Next::Retry },
            standing: Standing::Judged(vitals),
            repaired: outcome.repaired(),
            transition: outcome.transition,
            written: self.writer.written.lock().clone(),
        })
    }

    /// Once a pass, before the first write that could do harm to a stack that has changed.
    async fn confirm(&self, stack: &AppStack) -> Result<(), Outdated> {
        let is_current = self.is_current.get_or_try_init(|| self.reader.is_current(stack)).await?;
        is_current.then_some(()).ok_or(Outdated)
    }

    async fn keep_failed_pod(&self, stack: &AppStack, name: &str) -> Result<(), api::Error> {
        let pod = self.reader.kept(KeptKind::Pod, name).await?;
        match pod.filter(|pod| pod.metadata.deletion_timestamp.is_none() && !pod.labels().contains_key(keys::FAILED_OF))
        {
            Some(pod) => self.writer.keep_pod(name, &keeping(&pod, stack)).await,
            None => Ok(()),
        }
    }
}

fn next_after(outcome: &Outcome) -> Next {
    let delays = outcome.all_problems().map(|problem| match problem {
        Problem::Transient(_) => None,
        Problem::Blocked(_) | Problem::KindMissing => Some(RECHECK_CONFLICT),
        Problem::Forbidden(_) => Some(RECHECK_REFUSAL),
        Problem::Invalid(_) => Some(RECHECK_INVALID),
    });
    delays.min().map_or(Next::OnChange, |delay| delay.map_or(Next::Retry, Next::After))
}
