//! The pods that a stack's checks compare, as the last pass saw them.

use std::{collections::HashMap, time::Duration};

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use tokio::time::Instant;

use crate::model::{Circumstances, Target};

#[derive(Clone, Default)]
pub struct Sides {
    pub canary: Side,
    pub serving: Side,
    pub circumstances: Circumstances,
}

#[derive(Clone, Default)]
pub struct Side {
    /// Of all its ready pods.
    pub names: Vec<String>,
    pub targets: Vec<Target>,
    /// The first of its template. In the pod, a mesh's proxy may come before it.
    pub first_port: Option<IntOrString>,
}

/// When each of the canary's pods was first asked.
#[derive(Default)]
pub struct Warmup(HashMap<String, Instant>);

impl Warmup {
    /// How long ago the pod's warm-up ended, if it has.
    pub fn warm_for(&mut self, pod: &str, sides: &Sides) -> Option<Duration> {
        self.0.retain(|known, _| sides.canary.names.contains(known));
        self.0.entry(pod.to_owned()).or_insert_with(Instant::now).elapsed().checked_sub(sides.circumstances.warmup)
    }
}
