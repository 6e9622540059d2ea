//! The metrics that name a stack. They are written out at each scrape, so no series outlives its stack or its state.

use std::{collections::HashMap, fmt, sync::Arc};

use parking_lot::Mutex;
use prometheus_client::{collector::Collector, encoding::DescriptorEncoder, metrics::MetricType};

use crate::model::{Key, Vitals};

#[derive(Clone, Debug, Default)]
pub struct Stacks(Arc<Mutex<HashMap<Key, Vitals>>>);

/// A metric's name, its help, the label that it adds, and for one stack each value of that label and of the metric.
type Gauge = (&'static str, &'static str, Option<&'static str>, fn(&Vitals) -> Vec<(&str, i64)>);

const GAUGES: [Gauge; 8] = [
    ("stack_available", "1 if enough of its pods serve", None, |it| vec![("", it.is_available.into())]),
    ("stack_ready_replicas", "Its main pods that are ready", None, |it| vec![("", it.ready_replicas.into())]),
    ("stack_desired_replicas", "The main pods that it should have", None, |it| vec![("", it.desired_replicas.into())]),
    ("stack_state", "The reason of its Ready condition", Some("state"), |it| vec![(it.state.as_str(), 1)]),
    ("stack_degraded", "What is wrong with it", Some("reason"), |it| {
        it.degraded_by.iter().map(|it| (it.as_str(), 1)).collect()
    }),
    ("stack_serving", "The image that serves", Some("image"), |it| it.image.iter().map(|it| (&**it, 1)).collect()),
    ("stack_last_release_timestamp_seconds", "When its last release got where it is", Some("outcome"), |it| {
        Vec::from_iter(it.last_release)
    }),
    ("stack_cron_job_failing", "A cron job whose last run failed", Some("cron_job"), |it| {
        it.failing_cron_jobs.iter().map(|it| (&**it, 1)).collect()
    }),
];

impl Stacks {
    pub fn clear(&self) {
        self.0.lock().clear();
    }

    pub fn replace(&self, stack: &Key, vitals: Option<Vitals>) -> Option<Vitals> {
        let mut all = self.0.lock();
        match vitals {
            Some(vitals) => all.insert(stack.clone(), vitals),
            None => all.remove(stack),
        }
    }
}

impl Collector for Stacks {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let all = self.0.lock();
        for (name, help, label, series) in GAUGES {
            let mut metric = encoder.encode_descriptor(name, help, None, MetricType::Gauge)?;
            for (key, vitals) in all.iter() {
                for (text, value) in series(vitals) {
                    // The encoder escapes nothing, and an adopted image can be any text.
                    let text = text.replace(['"', '\\', '\n'], "");
                    let labels = [("namespace", &*key.namespace), ("stack", &*key.name)];
                    let labels: Vec<_> = labels.into_iter().chain(label.map(|label| (label, &*text))).collect();
                    metric.encode_family(&labels)?.encode_gauge(&value)?;
                }
            }
        }
        Ok(())
    }
}
