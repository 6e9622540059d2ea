//! Notices a canary that is ready only some of the time.

use appstack::diagnosis::PodHealth;
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::model::Readiness;

const MAX_LOSSES: u32 = 3;

/// A pod that has been ready for this long, and for a whole step, starts afresh.
const STEADY: SignedDuration = SignedDuration::from_mins(5);

impl Readiness {
    /// Takes in the pods as they are now, and says whether one of the canary's has lost readiness. An evicted pod is
    /// not among them any more.
    pub fn follow(
        &mut self,
        canary: &[&PodHealth],
        serving: &[&PodHealth],
        step: SignedDuration,
        now: Timestamp,
    ) -> bool {
        let lost_after = |pod: &PodHealth| {
            let since = self.ready_since.get(&pod.name).filter(|since| Some(**since) != pod.ready_since)?;
            Some(now.duration_since(*since))
        };
        let mut has_lost = false;
        for (pod, lasted) in canary.iter().filter_map(|pod| Some((pod, lost_after(pod)?))) {
            let losses = self.losses.entry(pod.name.clone()).or_default();
            *losses = if lasted > STEADY.max(step) { 1 } else { *losses + 1 };
            has_lost = true;
        }
        // Whatever makes the serving pods lose it too is not the canary's fault.
        let is_shared = serving.iter().any(|pod| lost_after(pod).is_some());
        self.losses.retain(|name, _| !is_shared && canary.iter().any(|pod| pod.name == *name));
        self.ready_since =
            canary.iter().chain(serving).filter_map(|pod| Some((pod.name.clone(), pod.ready_since?))).collect();
        has_lost
    }

    pub fn keeps_being_lost(&self) -> bool {
        self.losses.values().any(|losses| *losses >= MAX_LOSSES)
    }
}
