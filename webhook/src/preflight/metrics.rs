//! Counts and times preflights.

use std::time::Duration;

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Registry, Unit},
};

use super::explain::Explanation;

#[derive(Clone)]
pub struct Preflights {
    passed: Counter,
    refused: Counter,
    not_checked: Counter,
    duration: Histogram,
}

impl Preflights {
    pub fn register(registry: &mut Registry) -> Self {
        let results = Family::<[(&str, &str); 1], Counter>::default();
        let [passed, refused, not_checked] =
            ["passed", "refused", "not_checked"].map(|result| results.get_or_create_owned(&[("result", result)]));
        // From 5 ms to 5.1 s.
        let duration = Histogram::new(exponential_buckets(0.005, 4.0, 6));
        registry.register("preflights", "Changes whose children were dry-run, by result", results);
        let help = "Time for all the dry-runs of one change";
        registry.register_with_unit("preflight_duration", help, Unit::Seconds, duration.clone());
        Self { passed, refused, not_checked, duration }
    }

    pub fn record(&self, explanation: &Explanation, took: Duration) {
        match (explanation.findings.errors.is_empty(), explanation.has_unchecked) {
            (false, _) => self.refused.inc(),
            (true, true) => self.not_checked.inc(),
            (true, false) => self.passed.inc(),
        };
        self.duration.observe(took.as_secs_f64());
    }
}
