//! Reads the log of the pod that the operator has kept of a failed release, with the user's own rights.

use std::time::Duration;

use appstack::release::{FailedPod, Revision};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;

use super::{Cluster, Filter, within};
use crate::model::error::{Error, LastWords, Result};
use crate::progress::failing_container;

const MAX_TAIL_BYTES: i64 = 16 << 10;

/// A node that does not answer must not hold up a verdict.
const PATIENCE: Duration = Duration::from_secs(4);

type Lines = BoxStream<'static, Result<String>>;

pub struct FailedLog {
    pub pod: String,
    pub container: String,
    pub lines: Lines,
}

impl Cluster {
    /// All of it, or its last lines. `None` if no pod was kept.
    pub async fn failed_log(&self, failed: &Revision, tail: Option<i64>) -> Result<Option<FailedLog>> {
        let (Some(FailedPod { name, container }), Some(failure)) =
            (&failed.record.past.failed_pod, &failed.record.past.failure)
        else {
            return Ok(None);
        };
        let pod = self.list(self.typed::<Pod>(), Filter::fields(&format!("metadata.name={name}"))).await?.pop();
        let gone =
            || format!("its pod {name} is gone; one is kept until a later release is stable, or its node is removed");
        let pod = pod.ok_or_else(|| Error::Refused(gone()))?;

        let (container, previous) = failing_container::in_kept(&pod, container.as_deref(), failure.time.0);
        let lines = match self.run_log(name, &container, previous, tail).await {
            // The kubelet keeps only the last run of a container that has stopped.
            Err(error) if previous && error.may_pass() => self.run_log(name, &container, false, tail).await?,
            lines => lines?,
        };
        Ok(Some(FailedLog { pod: name.clone(), container, lines }))
    }

    /// The same for a report, which goes on without them.
    pub async fn last_words(&self, failed: &Revision, tail: i64) -> Option<LastWords> {
        let read = patiently(Box::pin(async {
            let Some(FailedLog { pod, container, lines }) = self.failed_log(failed, Some(tail)).await? else {
                return Ok(None);
            };
            Ok(Some(LastWords::Read { pod, container, lines: lines.try_collect().await? }))
        }));
        read.await.unwrap_or_else(|error| Some(LastWords::Unread(error.to_string())))
    }

    /// The end of any container's log.
    pub async fn tail(&self, pod: &str, container: &str, previous: bool, tail: i64) -> Result<Vec<String>> {
        patiently(async { self.run_log(pod, container, previous, Some(tail)).await?.try_collect().await }).await
    }

    async fn run_log(&self, pod: &str, container: &str, previous: bool, tail_lines: Option<i64>) -> Result<Lines> {
        let (container, limit_bytes) = (Some(container.into()), tail_lines.map(|_| MAX_TAIL_BYTES));
        let mut lines =
            self.log(pod, &LogParams { container, previous, tail_lines, limit_bytes, ..LogParams::default() }).await?;
        match lines.try_next().await? {
            // The kubelet says this with a success code, for a container that has been removed.
            Some(first) if first.starts_with("unable to retrieve container logs") => Err(Error::Refused(first)),
            Some(first) => Ok(stream::iter([Ok(first)]).chain(lines).boxed()),
            None => Ok(stream::empty().boxed()),
        }
    }
}

async fn patiently<T>(read: impl Future<Output = Result<T>>) -> Result<T> {
    within(PATIENCE, read).await.ok_or_else(|| Error::Refused("its node does not answer".into()))?
}
