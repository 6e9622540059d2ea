//! Watches one object in the background. kube's watcher is not used, since it reopens a closed watch with no pause.

use std::{fmt::Debug, pin::pin, time::Duration};

use futures::TryStreamExt;
use kube::{
    Api, Resource,
    api::{ListParams, WatchEvent, WatchParams},
};
use serde::de::DeserializeOwned;
use tokio::{
    sync::watch,
    time::{Instant, sleep_until, timeout},
};
use tracing::warn;

/// From the start of one watch to the next. It does not grow: after an outage, an expired certificate refuses every
/// write until the watch is back.
const REOPEN_AFTER: Duration = Duration::from_secs(2);

/// The API server is asked to end each watch a little sooner.
const LONGEST_WATCH: Duration = Duration::from_mins(5);

/// Folds each version of the object, or its absence, into the value that the receiver sees.
pub fn follow<K, T>(
    api: Api<K>,
    name: &str,
    fold: impl Fn(Option<T>, Option<K>) -> Option<T> + Send + Sync + 'static,
) -> watch::Receiver<Option<T>>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
    T: Send + Sync + 'static,
{
    let (sender, receiver) = watch::channel(None);
    let (path, selector) = (format!("{}/{name}", api.resource_url()), format!("metadata.name={name}"));
    tokio::spawn(async move {
        let publish = |object| sender.send_modify(|seen| *seen = fold(seen.take(), object));
        loop {
            let next = Instant::now() + REOPEN_AFTER;
            if let Ok(Err(error)) = timeout(LONGEST_WATCH, list_and_watch(&api, &selector, publish)).await {
                warn!(path, %error, "cannot watch");
            }
            sleep_until(next).await;
        }
    });
    receiver
}

/// Until the API server ends the watch.
async fn list_and_watch<K>(api: &Api<K>, selector: &str, publish: impl Fn(Option<K>)) -> kube::Result<()>
where
    K: Resource + Clone + Debug + DeserializeOwned,
{
    let mut list = api.list(&ListParams::default().fields(selector)).await?;
    publish(list.items.pop());
    let version = list.metadata.resource_version.unwrap_or_default();
    let mut events = pin!(api.watch(&WatchParams::default().fields(selector), &version).await?);
    while let Some(event) = events.try_next().await? {
        match event {
            WatchEvent::Added(object) | WatchEvent::Modified(object) => publish(Some(object)),
            WatchEvent::Deleted(_) => publish(None),
            WatchEvent::Bookmark(_) => {}
            WatchEvent::Error(status) => return Err(kube::Error::Api(status)),
        }
    }
    Ok(())
}
