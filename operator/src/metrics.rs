//! The operator's metrics. No label names a stack or a namespace, so their number does not grow with the cluster.

use std::{collections::HashMap, time::Duration};

use appstack::status::Reason;
use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Registry, Unit},
};

use crate::key::Key;

type By<M> = Family<[(&'static str, &'static str); 1], M>;

pub struct Metrics {
    pub leader: Gauge,
    pub queue_depth: Gauge,
    reconciles: By<Counter>,
    errors: Counter,
    durations: Histogram,
    stacks: By<Gauge>,
    states: HashMap<Key, Reason>,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let this = Self {
            leader: Gauge::default(),
            queue_depth: Gauge::default(),
            reconciles: By::default(),
            errors: Counter::default(),
            durations: Histogram::new(exponential_buckets(0.001, 4.0, 8)),
            stacks: By::default(),
            states: HashMap::new(),
        };
        registry.register("leader", "1 on the replica that writes", this.leader.clone());
        registry.register("queue_depth", "Stacks waiting for a pass", this.queue_depth.clone());
        registry.register("reconciles", "Passes over a stack", this.reconciles.clone());
        registry.register("reconcile_errors", "Passes that failed and will be retried", this.errors.clone());
        registry.register_with_unit(
            "reconcile_duration",
            "How long a pass took",
            Unit::Seconds,
            this.durations.clone(),
        );
        registry.register("stacks", "Stacks by the reason of their Ready condition", this.stacks.clone());
        this
    }

    pub fn count_pass(&self, failed: bool, took: Duration) {
        self.reconciles.get_or_create(&[("result", if failed { "error" } else { "ok" })]).inc();
        self.errors.inc_by(failed.into());
        self.durations.observe(took.as_secs_f64());
    }

    /// `None` stops counting the stack.
    pub fn set_state(&mut self, stack: &Key, state: Option<Reason>) {
        let before = match state {
            Some(state) => self.states.insert(stack.clone(), state),
            None => self.states.remove(stack),
        };
        for (state, change) in [(before, -1), (state, 1)] {
            if let Some(state) = state {
                self.stacks.get_or_create(&[("state", state.as_str())]).inc_by(change);
            }
        }
    }
}
