//! Keeps a store filled from the API server.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use futures::StreamExt;
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject},
    runtime::watcher::{self, Event, watcher},
};
use tokio::{
    sync::{Notify, mpsc::UnboundedSender},
    task::JoinSet,
    time::sleep,
};
use tracing::warn;

use super::{Projection, Store};
use crate::{backoff, key::Key};

/// A page is held whole while it is projected, so this bounds the memory of a list.
const PAGE_SIZE: u32 = 100;

/// However many stacks ask for a missing kind.
const LOOK_AGAIN_AFTER: std::time::Duration = std::time::Duration::from_secs(1);

#[derive(Debug, PartialEq, Eq)]
pub enum Signal {
    /// Something changed that this stack's plan reads.
    Stack(Key),
    /// The same, for every stack of a namespace.
    Namespace(Arc<str>),
    /// One watch, on this namespace or on all, has finished its first list.
    Synced(Option<String>),
}

/// Whether an optional kind is missing from the cluster.
#[derive(Default)]
pub struct Presence {
    is_missing: AtomicBool,
    asked: Notify,
}

impl Presence {
    pub fn ask(&self) -> bool {
        self.asked.notify_waiters();
        self.is_missing.load(Ordering::Relaxed)
    }
}

/// Starts watches on one namespace, or on all.
pub struct Watches<'a> {
    pub client: &'a Client,
    pub namespace: Option<&'a str>,
    pub signals: &'a UnboundedSender<Signal>,
    pub tasks: &'a mut JoinSet<()>,
}

impl Watches<'_> {
    pub fn start<P: Projection>(
        &mut self,
        resource: ApiResource,
        labels: Option<&str>,
        context: P::Context,
    ) -> Arc<Store<P>> {
        let api = match self.namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &resource),
            None => Api::all_with(self.client.clone(), &resource),
        };
        let config =
            watcher::Config { label_selector: labels.map(str::to_owned), ..Default::default() }.page_size(PAGE_SIZE);
        let store = Arc::new(Store::new(context));
        let synced = Signal::Synced(self.namespace.map(str::to_owned));
        self.tasks.spawn(fill(Arc::clone(&store), api, config, resource.kind, self.signals.clone(), synced));
        store
    }
}

async fn fill<P: Projection>(
    store: Arc<Store<P>>,
    api: Api<DynamicObject>,
    config: watcher::Config,
    kind: String,
    signals: UnboundedSender<Signal>,
    synced: Signal,
) {
    let list_and_watch = || watcher(api.clone(), config.clone()).boxed();
    let mut first_sync = Some(synced);
    let mut take_in = |event: Event<DynamicObject>| {
        let synced = first_sync.take_if(|_| matches!(event, Event::InitDone));
        // Sending fails only once the controller has stopped.
        store.apply(event).into_iter().chain(synced).for_each(|signal| drop(signals.send(signal)));
    };
    let (mut events, mut failures) = (list_and_watch(), 0);
    while let Some(event) = events.next().await {
        match event {
            Ok(Event::Init) => take_in(Event::Init),
            Ok(event) => {
                failures = 0;
                store.presence.is_missing.store(false, Ordering::Relaxed);
                take_in(event);
            }
            Err(error) if status_code(&error) == Some(404) && P::is_optional(&store.context) => {
                store.presence.is_missing.store(true, Ordering::Relaxed);
                take_in(Event::Init);
                take_in(Event::InitDone);
                sleep(LOOK_AGAIN_AFTER).await;
                store.presence.asked.notified().await;
                events = list_and_watch();
            }
            Err(error) => {
                warn!(kind, %error, fix = fix_for(&error), "cannot watch; retrying");
                sleep(backoff::delay(failures)).await;
                failures += 1;
            }
        }
    }
}

fn status_code(error: &watcher::Error) -> Option<u16> {
    use watcher::Error::{InitialListFailed, WatchError, WatchFailed, WatchStartFailed};
    match error {
        InitialListFailed(kube::Error::Api(status))
        | WatchStartFailed(kube::Error::Api(status))
        | WatchFailed(kube::Error::Api(status))
        | WatchError(status) => Some(status.code),
        _ => None,
    }
}

fn fix_for(error: &watcher::Error) -> Option<&'static str> {
    match status_code(error)? {
        403 => Some("grant the operator list and watch on this kind, or limit it with --namespace"),
        404 => Some("install the CRD: kubectl apply -f deploy/crd.yaml"),
        _ => None,
    }
}
