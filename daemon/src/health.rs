//! Named checks. A probe passes only when every one of its checks does.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;

#[derive(Clone, Default)]
pub struct Health {
    pub(crate) readiness: Probe,
    pub(crate) liveness: Probe,
}

impl Health {
    /// A reason to send the server no traffic. It fails until it is first passed.
    pub fn readiness(&self, name: &'static str) -> Check {
        let check = Check { probe: self.readiness.clone(), name };
        check.fail("starting");
        check
    }

    /// A reason to restart the server. It passes until it is first failed.
    pub fn liveness(&self, name: &'static str) -> Check {
        Check { probe: self.liveness.clone(), name }
    }
}

/// The failing checks, and why they fail.
#[derive(Clone, Default)]
pub(crate) struct Probe(Arc<Mutex<BTreeMap<&'static str, String>>>);

impl Probe {
    /// A line for each failing check.
    pub fn failures(&self) -> Vec<String> {
        self.0.lock().iter().map(|(name, why)| format!("{name}: {why}\n")).collect()
    }
}

#[derive(Clone)]
pub struct Check {
    probe: Probe,
    name: &'static str,
}

impl Check {
    pub fn pass(&self) {
        self.probe.0.lock().remove(self.name);
    }

    pub fn fail(&self, why: impl Into<String>) {
        self.probe.0.lock().insert(self.name, why.into());
    }
}
