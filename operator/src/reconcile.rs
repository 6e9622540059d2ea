//! One pass over one stack.

use k8s_openapi::jiff::Timestamp;
use kube::Client;
use tracing::warn;

use crate::{cache::Cache, key::Key, plan::plan, queue::Next, report::report, writer::Writer};

pub async fn reconcile(key: &Key, cache: &Cache, client: Client) -> Next {
    // Once deletion has begun, anything written would only get in the garbage collector's way.
    let Some(mut observed) = cache.observe(key).filter(|observed| !observed.is_deleting()) else {
        return Next::OnChange;
    };
    let plan = plan(&observed);

    let writer = Writer::new(client, cache, key, &observed.stack.metadata);
    let Ok(outcome) = writer.execute(&plan).await else { return Next::Retry };

    observed.children = cache.children_of(key);
    match writer.publish(report(&observed, &plan, &outcome, Timestamp::now())).await {
        Ok(()) => outcome.next(),
        Err(error) => {
            warn!(%error, "cannot write the status");
            Next::Retry
        }
    }
}
