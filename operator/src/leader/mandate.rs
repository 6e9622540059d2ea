//! The right to write, which runs out by itself.

use std::sync::Arc;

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

    pub(super) fn end_at(&self, end: Instant) {
        *self.0.lock() = Some(end);
    }
}
