//! The main loop: starts the watches, and runs the passes that they call for.

use std::{panic::AssertUnwindSafe, sync::Arc};

use anyhow::bail;
use futures::FutureExt;
use kube::Client;
use tokio::{
    sync::mpsc,
    task::JoinSet,
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, info, info_span};

use crate::{
    cache::{Caches, Signal},
    key::Key,
    queue::{Next, Queue},
    reconcile::reconcile,
};

/// Enough to keep an API server busy. More only lengthens its queues.
const CONCURRENT_PASSES: usize = 16;

/// Runs until `shutdown`, then lets the passes under way finish.
pub async fn run(client: Client, namespaces: &[String], shutdown: CancellationToken) -> anyhow::Result<()> {
    let (sender, mut signals) = mpsc::unbounded_channel();
    let (caches, mut watches) = Caches::start(&client, namespaces, &sender);
    let caches = Arc::new(caches);
    let mut unsynced = watches.len();
    let mut queue = Queue::default();
    let mut passes = JoinSet::new();

    loop {
        // A cache that is still filling would make every child look missing.
        while unsynced == 0
            && passes.len() < CONCURRENT_PASSES
            && let Some(key) = queue.start()
        {
            passes.spawn(pass(key, Arc::clone(&caches), client.clone()));
        }
        let timer = queue.next_timer();
        tokio::select! {
            () = shutdown.cancelled() => break,
            Some(signal) = signals.recv() => match signal {
                Signal::Stack(key) => queue.wake(key),
                Signal::Namespace(namespace) => caches.of(&namespace).stacks.keys_in(&namespace).into_iter().for_each(|key| queue.wake(key)),
                Signal::Synced => {
                    unsynced -= 1;
                    if unsynced == 0 {
                        info!(?namespaces, "caches are in sync");
                    }
                }
            },
            Some(finished) = passes.join_next() => {
                let (key, next) = finished?;
                queue.finish(key, next, Instant::now());
            }
            () = sleep_until(timer.unwrap_or_else(Instant::now)), if timer.is_some() => queue.wake_timers(Instant::now()),
            Some(ended) = watches.join_next() => bail!("a watch ended, so its cache would go stale: {ended:?}"),
        }
    }
    passes.join_all().await;
    Ok(())
}

/// A panic on one stack is retried like an error, so that it cannot take the others down.
async fn pass(key: Key, caches: Arc<Caches>, client: Client) -> (Key, Next) {
    let span = info_span!("reconcile", namespace = &*key.namespace, stack = &*key.name);
    let pass = reconcile(&key, caches.of(&key.namespace), client).instrument(span);
    let next = AssertUnwindSafe(pass).catch_unwind().await.unwrap_or(Next::Retry);
    (key, next)
}
