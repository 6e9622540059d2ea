//! Watches one object in the background.

use std::{fmt::Debug, pin::pin, time::Duration};

use futures::StreamExt;
use kube::{Api, Resource, runtime::watcher::watch_object};
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tracing::warn;

/// It does not grow: after an outage, an expired certificate refuses every write until the watch is back.
const RETRY: Duration = Duration::from_secs(2);

/// Folds each version of the object, or its absence, into the value that the receiver sees.
pub fn follow<K, T>(
    api: Api<K>,
    name: &str,
    fold: impl Fn(Option<T>, Option<K>) -> Option<T> + Send + 'static,
) -> watch::Receiver<Option<T>>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
    T: Send + Sync + 'static,
{
    let (sender, receiver) = watch::channel(None);
    let path = format!("{}/{name}", api.resource_url());
    let versions = watch_object(api, name);
    tokio::spawn(async move {
        let mut versions = pin!(versions);
        while let Some(version) = versions.next().await {
            match version {
                Ok(object) => sender.send_modify(|seen| *seen = fold(seen.take(), object)),
                Err(error) => {
                    warn!(path, %error, "cannot watch");
                    tokio::time::sleep(RETRY).await;
                }
            }
        }
    });
    receiver
}
