//! Keeps a store filled from the API server.

use std::{pin::pin, sync::Arc};

use futures::StreamExt;
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject},
    runtime::watcher::{self, Event, watcher},
};
use tokio::{sync::mpsc::UnboundedSender, task::JoinSet, time::sleep};
use tracing::warn;

use super::{Projection, Store};
use crate::{backoff, key::Key};

/// A page is held whole while it is projected, so this bounds the memory of a list.
const PAGE_SIZE: u32 = 100;

#[derive(Debug, PartialEq, Eq)]
pub enum Signal {
    /// Something changed that this stack's plan reads.
    Stack(Key),
    /// The same, for every stack of a namespace.
    Namespace(Arc<str>),
    /// One watch, on this namespace or on all, has finished its first list.
    Synced(Option<String>),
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
    let mut events = pin!(watcher(api, config));
    let mut first_sync = Some(synced);
    let mut failures = 0;
    while let Some(event) = events.next().await {
        match event {
            Ok(event) => {
                if !matches!(event, Event::Init) {
                    failures = 0;
                }
                let synced = first_sync.take_if(|_| matches!(event, Event::InitDone));
                if store.apply(event).into_iter().chain(synced).any(|signal| signals.send(signal).is_err()) {
                    return;
                }
            }
            Err(error) => {
                warn!(kind, %error, fix = fix_for(&error), "cannot watch; retrying");
                sleep(backoff::delay(failures)).await;
                failures += 1;
            }
        }
    }
}

fn fix_for(error: &watcher::Error) -> Option<&'static str> {
    match error {
        watcher::Error::InitialListFailed(kube::Error::Api(status)) => match status.code {
            403 => Some("grant the operator list and watch on this kind, or limit it with --namespace"),
            404 => Some("install the CRD: kubectl apply -f deploy/crd.yaml"),
            _ => None,
        },
        _ => None,
    }
}
