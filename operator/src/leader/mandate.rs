//! The right to write, which runs out by itself.

use std::{future::poll_fn, pin::pin, sync::Arc, task::Poll};

use parking_lot::Mutex;
use tokio::time::Instant;

/// Checked before each step of each request, since a process that was frozen wakes up still believing that it leads.
#[derive(Clone, Default)]
pub struct Mandate(Arc<Mutex<Option<Instant>>>);

impl Mandate {
    /// Without an election nobody sets an end.
    pub fn holds(&self) -> bool {
        self.0.lock().is_none_or(|end| Instant::now() < end)
    }

    /// Drives `work` for as long as the mandate holds, and not one step further.
    pub async fn guard<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        poll_fn(|context| if self.holds() { work.as_mut().poll(context).map(Some) } else { Poll::Ready(None) }).await
    }

    pub(super) fn end_at(&self, end: Instant) {
        *self.0.lock() = Some(end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_under_way_takes_no_step_after_the_mandate_ends() {
        let (mandate, mut steps) = (Mandate::default(), Vec::new());
        let work = async {
            steps.push("connect");
            mandate.end_at(Instant::now());
            tokio::task::yield_now().await;
            steps.push("send");
        };
        assert_eq!(mandate.guard(work).await, None);
        assert_eq!(steps, ["connect"]);
    }
}
