//! One try at a write that every replica may be making.

use std::time::Duration;

use anyhow::{Context, Result};
use tokio::time::timeout;
use tracing::{debug, info, warn};

const TIMEOUT: Duration = Duration::from_secs(5);

/// Logs how the write went, and says whether it succeeded.
pub async fn attempt(action: String, write: impl Future<Output = Result<()>>) -> bool {
    let outcome = timeout(TIMEOUT, write).await.context("the API server did not answer").flatten();
    match &outcome {
        Ok(()) => info!(action, "wrote"),
        Err(error) if is_lost_race(error) => debug!(action, "someone else wrote first"),
        Err(error) => warn!(action, error = format!("{error:#}"), "cannot write"),
    }
    outcome.is_ok()
}

fn is_lost_race(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(kube::Error::Api(status)) if status.is_conflict() || status.is_already_exists())
}
