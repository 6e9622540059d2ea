//! One pass over one stack.

use appstack::status::Reason;
use k8s_openapi::jiff::Timestamp;
use tracing::warn;

use crate::{
    cache::Cache,
    key::Key,
    plan::plan,
    queue::Next,
    report::report,
    writer::{Connection, Writer},
};

pub struct Pass {
    pub next: Next,
    pub standing: Standing,
    /// Whether somebody else's change to a child was undone.
    pub repaired: bool,
}

pub enum Standing {
    Gone,
    Judged(Reason),
    Unknown,
}

impl Pass {
    pub const FAILED: Self = Self { next: Next::Retry, standing: Standing::Unknown, repaired: false };
}

pub async fn reconcile(key: &Key, cache: &Cache, connection: &Connection) -> Pass {
    // Once deletion has begun, anything written would only get in the garbage collector's way.
    let Some(mut observed) = cache.observe(key).filter(|observed| !observed.is_deleting()) else {
        return Pass { next: Next::OnChange, standing: Standing::Gone, repaired: false };
    };
    let plan = plan(&observed);

    let writer = Writer::new(connection, cache, key, &observed.stack.metadata);
    let Ok(outcome) = writer.execute(&plan).await else { return Pass::FAILED };

    outcome.update(&mut observed.children);
    let report = report(&observed, &plan, &outcome, Timestamp::now());
    let standing = Standing::Judged(report.reason);
    match writer.publish(report).await {
        Ok(()) => Pass { next: outcome.next(), standing, repaired: outcome.repaired() },
        Err(error) => {
            warn!(%error, "cannot write the status");
            Pass::FAILED
        }
    }
}
