//! Keeps a store filled from the API server. kube's watcher is not used, since it holds each page of a list whole.

use std::{pin::pin, sync::Arc, time::Duration};

use futures::TryStreamExt;
use kube::{
    Client, Resource,
    api::{ApiResource, DynamicObject, ListParams, WatchEvent, WatchParams},
    core::Request,
    runtime::watcher::Event,
};
use tokio::{
    sync::{Notify, mpsc::UnboundedSender, watch},
    task::JoinSet,
    time::{Instant, sleep, timeout},
};
use tracing::{debug, warn};

use crate::{
    api::{Collection, Error, Wire},
    backoff,
    model::Key,
};

/// However many stacks ask for a missing kind.
const LOOK_AGAIN_AFTER: Duration = Duration::from_secs(1);

/// Longer than a stack waits before it asks again.
const LOOK_LASTS: Duration = Duration::from_secs(5);

/// The API server is asked to end each watch a little sooner.
const LONGEST_WATCH: Duration = Duration::from_mins(5);

/// A watch that ends sooner has failed, though with no error: a proxy may close every one at once.
const SHORTEST_WATCH: Duration = Duration::from_secs(1);

/// With no error for this long, the back-off starts again from its shortest.
const RECOVERED_AFTER: Duration = Duration::from_secs(30);

/// kube takes an event that it cannot parse for a `Status`, with every field empty.
const UNREADABLE_EVENT: u16 = 0;

#[derive(Debug, PartialEq, Eq)]
pub enum Signal {
    /// Something changed that this stack's plan reads.
    Stack(Key),
    /// The same, by an object that now has this resource version. It may be the echo of a write of the pass under way.
    Version(Key, u64),
    /// The same, for every stack of a namespace.
    Namespace(Arc<str>),
    /// One watch, on this namespace or on all, has finished its first list.
    Synced(Option<String>),
}

/// Whether an optional kind is missing from the cluster.
#[derive(Default)]
pub struct Presence {
    /// When it was last looked for in vain.
    missed_at: watch::Sender<Option<Instant>>,
    asked: Notify,
}

impl Presence {
    /// Nothing looks while nobody asks, so the first to ask after a while waits for the look that it causes.
    pub async fn is_missing(&self) -> bool {
        let mut looks = self.missed_at.subscribe();
        self.asked.notify_waiters();
        let is_recent = |missed_at: &Option<Instant>| missed_at.is_none_or(|at| at.elapsed() < LOOK_LASTS);
        timeout(LOOK_LASTS, looks.wait_for(is_recent)).await.ok();
        looks.borrow().is_some()
    }
}

/// Starts watches on one namespace, or on all.
pub struct Watches<'a> {
    pub client: &'a Client,
    pub namespace: Option<&'a str>,
    pub signals: &'a UnboundedSender<Signal>,
    pub tasks: &'a mut JoinSet<()>,
}

/// Takes in a watch's events.
pub trait Sink: Send + Sync + 'static {
    /// Says whom the event concerns.
    fn apply(&self, event: Event<Wire>) -> Vec<Signal>;

    /// For a kind that the operator can do without.
    fn presence(&self) -> Option<&Presence> {
        None
    }
}

/// Which objects of a kind to watch.
#[derive(Clone, Copy)]
pub enum Filter<'a> {
    All,
    Labels(&'a str),
    Fields(&'a str),
}

impl Watches<'_> {
    pub fn objects<S: Sink>(&mut self, resource: &ApiResource, filter: Filter, sink: S) -> Arc<S> {
        self.start(resource, filter, false, sink)
    }

    /// Has the API server send nothing but metadata.
    pub fn metadata<S: Sink>(&mut self, resource: &ApiResource, filter: Filter, sink: S) -> Arc<S> {
        self.start(resource, filter, true, sink)
    }

    fn start<S: Sink>(&mut self, resource: &ApiResource, filter: Filter, metadata_only: bool, sink: S) -> Arc<S> {
        let (request, sink) = (Request::new(DynamicObject::url_path(resource, self.namespace)), Arc::new(sink));
        let params = match filter {
            Filter::All => ListParams::default(),
            Filter::Labels(selector) => ListParams::default().labels(selector),
            Filter::Fields(selector) => ListParams::default().fields(selector),
        };
        let outlet = Outlet {
            store: sink.clone(),
            signals: self.signals.clone(),
            first_sync: Some(Signal::Synced(self.namespace.map(str::to_owned))),
        };
        let collection = Collection { request, params, metadata_only };
        self.tasks
            .spawn(Watch { client: self.client.clone(), collection, outlet, reached: None }.run(resource.kind.clone()));
        sink
    }
}

struct Outlet {
    store: Arc<dyn Sink>,
    signals: UnboundedSender<Signal>,
    first_sync: Option<Signal>,
}

impl Outlet {
    fn take_in(&mut self, event: Event<Wire>) {
        let synced = self.first_sync.take_if(|_| matches!(event, Event::InitDone));
        // Sending fails only once the controller has stopped.
        self.store.apply(event).into_iter().chain(synced).for_each(|signal| drop(self.signals.send(signal)));
    }

    fn note_presence(&self) {
        self.store.presence().inspect(|presence| _ = presence.missed_at.send_replace(None));
    }
}

struct Watch {
    client: Client,
    collection: Collection,
    outlet: Outlet,
    /// The resource version to go on from. Without one, a list comes first.
    reached: Option<String>,
}

impl Watch {
    async fn run(mut self, kind: String) {
        let (store, mut retries) = (Arc::clone(&self.outlet.store), Retries { failures: 0, last: Instant::now() });
        loop {
            let (began, is_watch) = (Instant::now(), self.reached.is_some());
            let outcome = match self.reached.clone() {
                Some(version) => timeout(LONGEST_WATCH, self.follow(&version)).await.unwrap_or(Ok(())),
                None => self.list().await,
            };
            let error = match outcome {
                Ok(()) if is_watch && began.elapsed() < SHORTEST_WATCH => {
                    debug!(kind, "a watch ended at once");
                    retries.pause(Duration::ZERO).await;
                    continue;
                }
                Ok(()) => continue,
                Err(error) => error,
            };
            if cannot_resume(&error) {
                self.reached = None;
            }
            if let (Some(404), Some(presence)) = (error.code(), store.presence()) {
                presence.missed_at.send_replace(Some(Instant::now()));
                self.outlet.take_in(Event::Init);
                self.outlet.take_in(Event::InitDone);
                sleep(LOOK_AGAIN_AFTER).await;
                presence.asked.notified().await;
                continue;
            }
            // A resource version expires in the ordinary course of things.
            if error.code() != Some(410) {
                warn!(kind, %error, fix = fix_for(&error), "cannot watch; retrying");
            }
            retries.pause(if error.code() == Some(429) { backoff::WHEN_THROTTLED } else { Duration::ZERO }).await;
        }
    }

    async fn list(&mut self) -> Result<(), Error> {
        let outlet = &mut self.outlet;
        outlet.take_in(Event::Init);
        self.reached =
            Some(self.collection.list(&self.client, |object| outlet.take_in(Event::InitApply(object))).await?);
        outlet.note_presence();
        outlet.take_in(Event::InitDone);
        Ok(())
    }

    /// Until the API server ends the watch.
    async fn follow(&mut self, version: &str) -> Result<(), Error> {
        let Collection { request, params, metadata_only } = &self.collection;
        let (label_selector, field_selector) = (params.label_selector.clone(), params.field_selector.clone());
        let params = WatchParams { label_selector, field_selector, ..WatchParams::default() };
        let request =
            if *metadata_only { request.watch_metadata(&params, version) } else { request.watch(&params, version) };
        let mut events = pin!(self.client.request_events::<Wire>(request.map_err(kube::Error::BuildRequest)?).await?);
        while let Some(event) = events.try_next().await? {
            let (version, event) = match event {
                WatchEvent::Added(it) | WatchEvent::Modified(it) => (it.version().to_string(), Some(Event::Apply(it))),
                WatchEvent::Deleted(it) => (it.version().to_string(), Some(Event::Delete(it))),
                WatchEvent::Bookmark(mark) => (mark.metadata.resource_version, None),
                WatchEvent::Error(status) => return Err(Error::Refused(status)),
            };
            self.reached = Some(version);
            if let Some(event) = event {
                self.outlet.take_in(event);
            }
        }
        Ok(())
    }
}

struct Retries {
    failures: u32,
    last: Instant,
}

impl Retries {
    async fn pause(&mut self, least: Duration) {
        // A list that works, between two watches that do not, is no recovery.
        if self.last.elapsed() > RECOVERED_AFTER {
            self.failures = 0;
        }
        sleep(backoff::delay(self.failures).max(least)).await;
        (self.failures, self.last) = (self.failures + 1, Instant::now());
    }
}

/// After these, the same watch would fail in the same way for ever.
fn cannot_resume(error: &Error) -> bool {
    matches!(error.code(), Some(UNREADABLE_EVENT | 404 | 410 | 504))
        || matches!(error, Error::Transport(kube::Error::SerdeError(_)))
}

fn fix_for(error: &Error) -> Option<&'static str> {
    match error.code()? {
        UNREADABLE_EVENT => Some("an event cannot be read, as when its resourceVersion is not a number; listing again"),
        403 => Some("grant the operator list and watch on this kind, or limit it with --namespace"),
        404 => Some("install the CRD: kubectl apply -f deploy/crd.yaml"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_kind_that_was_missed_long_ago_is_looked_for_before_it_is_called_missing() {
        for (missed_at, is_missing) in [(None, false), (Some(Instant::now()), true)] {
            let presence = Presence::default();
            presence.missed_at.send_replace(Some(Instant::now() - 2 * LOOK_LASTS));
            let look = async {
                presence.asked.notified().await;
                presence.missed_at.send_replace(missed_at);
            };
            assert_eq!(futures::join!(look, presence.is_missing()).1, is_missing);
        }
    }
}
