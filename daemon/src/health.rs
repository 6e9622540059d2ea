//! Named checks. A server is ready only when every one of them passes.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;

/// The failing checks, and why they fail.
#[derive(Clone, Default)]
pub struct Health(Arc<Mutex<BTreeMap<&'static str, String>>>);

impl Health {
    /// A reason to send the server no traffic. It fails until it is first passed.
    pub fn readiness(&self, name: &'static str) -> Check {
        let check = Check { health: self.clone(), name };
        check.fail("starting");
        check
    }

    /// A line for each failing check.
    pub(crate) fn failures(&self) -> Vec<String> {
        self.0.lock().iter().map(|(name, why)| format!("{name}: {why}\n")).collect()
    }
}

#[derive(Clone)]
pub struct Check {
    health: Health,
    name: &'static str,
}

impl Check {
    pub fn pass(&self) {
        self.health.0.lock().remove(self.name);
    }

    pub fn fail(&self, why: impl Into<String>) {
        self.health.0.lock().insert(self.name, why.into());
    }
}
