//! The main loop: starts the watches, and runs the passes that they call for.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use anyhow::bail;
use appstack_daemon::health::Check;
use futures::FutureExt;
use kube::Client;
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, info, info_span};

use crate::{
    cache::{Caches, Signal},
    key::Key,
    leader::Mandate,
    metrics::Metrics,
    queue::{Next, Queue},
    reconcile::{Pass, Standing, reconcile},
    writer::Connection,
};

/// Enough to keep an API server busy. More only lengthens its queues.
const CONCURRENT_PASSES: usize = 16;
/// A pass is safe to abandon at any point, and the standby waits for as long as this takes.
const DRAIN_DEADLINE: Duration = Duration::from_secs(2);

pub struct Controller {
    pub client: Client,
    pub namespaces: Vec<String>,
    pub metrics: Metrics,
    pub ready: Check,
}

impl Controller {
    /// Runs until `shutdown`, then lets the passes under way finish.
    pub async fn run(mut self, mandate: Mandate, shutdown: &CancellationToken) -> anyhow::Result<()> {
        self.metrics.leader.set(1);
        self.ready.fail("the caches are filling");
        let (sender, mut signals) = mpsc::unbounded_channel();
        let (caches, mut watches) = Caches::start(&self.client, &self.namespaces, &sender);
        let (caches, connection) = (Arc::new(caches), Connection { client: self.client, mandate });
        let mut unsynced = watches.len();
        let mut queue = Queue::default();
        let mut passes = JoinSet::new();

        loop {
            // A cache that is still filling would make every child look missing.
            while unsynced == 0
                && passes.len() < CONCURRENT_PASSES
                && let Some(key) = queue.start()
            {
                passes.spawn(pass(key, Arc::clone(&caches), connection.clone()));
            }
            self.metrics.queue_depth.set(queue.depth().try_into()?);
            let timer = queue.next_timer();
            tokio::select! {
                           () = shutdown.cancelled() => break,
                           Some(signal) = signals.recv() => match signal {
                               Signal::Stack(key) => queue.wake(key, Instant::now()),
                               Signal::Namespace(namespace) => {
                                   caches.of(&namespace).stacks.keys_in(&namespace).into_iter().for_each(|key| queue.wake(key, Instant::now()));
                               }
                               Signal::Synced => {
                                   unsynced -= 1;
                                   if unsynced == 0 {
                                       self.ready.pass();
                                       info!(namespaces = ?self.namespaces, "caches are in sync");
                                   }
                               }
                           },
                           Some(finished) = passes.join_next() => {
                               let (key, pass, took) = finished?;
                               self.metrics.count_pass(pass.next == Next::Retry, took);
                               match pass.standing {
                                   Standing::Gone => self.metrics.set_state(&key, None),
                                   Standing::Judged(reason) => self.metrics.set_state(&key, Some(reason)),
                                   Standing::Unknown => {}
                               }
                               if pass.repaired {
            queue.count_repair(&key, Instant::now());
            }
            queue.finish(key, pass.next, Instant::now());
                           }
                           () = sleep_until(timer.unwrap_or_else(Instant::now)), if timer.is_some() => {
                               queue.wake_timers(Instant::now());
                           }
                           Some(ended) = watches.join_next() => bail!("a watch ended, so its cache would go stale: {ended:?}"),
                       }
        }
        self.ready.fail("shutting down");
        timeout(DRAIN_DEADLINE, async { while passes.join_next().await.is_some() {} }).await.ok();
        passes.shutdown().await;
        Ok(())
    }
}

/// A panic on one stack is retried like an error, so that it cannot take the others down.
async fn pass(key: Key, caches: Arc<Caches>, connection: Connection) -> (Key, Pass, Duration) {
    let started = Instant::now();
    let span = info_span!("reconcile", namespace = &*key.namespace, stack = &*key.name);
    let pass = reconcile(&key, caches.of(&key.namespace), &connection).instrument(span);
    let pass = AssertUnwindSafe(pass).catch_unwind().await.unwrap_or(Pass::FAILED);
    (key, pass, started.elapsed())
}
