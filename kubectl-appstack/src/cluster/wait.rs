//! Follows a stack until it is ready, has failed, or the time is up.

use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use kube::runtime::{WatchStreamExt, watcher};

use super::Cluster;
use crate::duration::within;
use crate::error::{Error, Result};
use crate::stack::{Health, Stack};
use crate::{terminal, view};

impl Cluster {
    /// Tells each step on standard error, and succeeds when the present spec is ready.
    pub async fn wait_until_ready(&self, stack: &Stack, limit: Duration) -> Result<()> {
        let timed_out = Error::TimedOut { namespace: stack.namespace().into(), name: stack.name().into(), limit };
        within(limit, self.follow(stack)).await.unwrap_or(Err(timed_out))
    }

    async fn follow(&self, awaited: &Stack) -> Result<()> {
        let mut versions = pin!(watcher::watch_object(self.stack_api(), awaited.name()).default_backoff());
        let mut told = None;
        while let Some(version) = versions.next().await {
            let line = match version.map(|object| object.map(Stack::from)) {
                Ok(Some(stack)) if stack.uid() == awaited.uid() => {
                    let line = view::verdict::progress(&stack);
                    if let Some(outcome) = outcome(&stack) {
                        terminal::tell(line);
                        return outcome;
                    }
                    line
                }
                Ok(_) => break,
                Err(error) => {
                    self.check_resumable(error)?;
                    view::notice::warning("the watch was interrupted; resuming it")
                }
            };
            if told.as_ref() != Some(&line) {
                terminal::tell(line.clone());
                told = Some(line);
            }
        }
        Err(Error::Deleted(awaited.name().into()))
    }

    /// The watcher resumes after any error. Only those that waiting cannot cure end the wait.
    fn check_resumable(&self, error: watcher::Error) -> Result<()> {
        let (watcher::Error::InitialListFailed(cause)
        | watcher::Error::WatchStartFailed(cause)
        | watcher::Error::WatchFailed(cause)) = error
        else {
            return Ok(());
        };
        match self.explain(cause) {
            lasting @ (Error::Unauthorized { .. } | Error::Forbidden(_) | Error::NotInstalled { .. }) => Err(lasting),
            _ => Ok(()),
        }
    }
}

fn outcome(stack: &Stack) -> Option<Result<()>> {
    let (verdict, name) = (stack.verdict(), stack.name().to_owned());
    match verdict.health {
        Health::Ready => Some(Ok(())),
        Health::Stalled => {
            Some(Err(Error::Stalled { namespace: stack.namespace().into(), name, reason: verdict.reason }))
        }
        Health::Deleting => Some(Err(Error::Deleted(name))),
        Health::Progressing | Health::Degraded | Health::Unseen => None,
    }
}
