//! Counts and times admission reviews.

use std::time::Duration;

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        histogram::{Histogram, exponential_buckets},
    },
    registry::{Registry, Unit},
};

type Label = (&'static str, &'static str);

pub struct Admissions {
    verdicts: Family<[Label; 2], Counter>,
    durations: Family<[Label; 1], Histogram>,
}

impl Admissions {
    pub fn register(registry: &mut Registry) -> Self {
        let admissions = Self {
            verdicts: Family::default(),
            // From 100 µs to 6.6 s.
            durations: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.0001, 4.0, 9))),
        };
        registry.register(
            "admissions",
            "Reviews by verdict; `error` is an unreadable one",
            admissions.verdicts.clone(),
        );
        let help = "Time from a review's headers to its answer";
        registry.register_with_unit("admission_duration", help, Unit::Seconds, admissions.durations.clone());
        admissions
    }

    /// Creates the series at zero, so that `rate` sees the first increase too.
    pub fn of(&self, webhook: &'static str) -> Meter {
        let count = |verdict| self.verdicts.get_or_create_owned(&[("webhook", webhook), ("verdict", verdict)]);
        let duration = self.durations.get_or_create_owned(&[("webhook", webhook)]);
        Meter { allowed: count("allowed"), denied: count("denied"), error: count("error"), duration }
    }
}

/// One webhook's series.
#[derive(Clone)]
pub struct Meter {
    allowed: Counter,
    denied: Counter,
    error: Counter,
    duration: Histogram,
}

impl Meter {
    /// `allowed` is `None` if the review could not be read.
    pub fn record(&self, allowed: Option<bool>, took: Duration) {
        match allowed {
            Some(true) => self.allowed.inc(),
            Some(false) => self.denied.inc(),
            None => self.error.inc(),
        };
        self.duration.observe(took.as_secs_f64());
    }
}
