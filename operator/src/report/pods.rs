//! How far the pods of a revision have got, in words.

use appstack::{
    diagnosis::diagnose,
    release::Revision,
    render::Size,
    status::{ConditionType, Reason},
};
use k8s_openapi::jiff::Timestamp;

use super::verdict::{
    Severity::{Impaired, Progressing, Ready, Stalled},
    Verdict,
};
use crate::model::{Deadline, Observed, Outcome, Progress, Role, Slot, has_outside_scaler, pods_counted_on};

const SKIPPED: &str = "; its canary had no traffic, since the release changes what the Service selects or targets";

/// Ready is said only once the record says that the revision `has_rolled`, since the Service's ports switch then.
pub fn verdict(
    observed: &Observed,
    revision: &Revision,
    has_rolled: bool,
    outcome: &Outcome,
    now: Timestamp,
) -> Verdict {
    let pods = Pods { observed, revision, has_rolled, outcome, now };
    // Of two that are equally far behind, the earlier one holds up the later.
    let worse = |earlier: Verdict, later: Verdict| if later.severity > earlier.severity { later } else { earlier };
    let verdict = revision.workers().map(|role| pods.of(role)).fold(pods.of(&Role::Main), worse);
    match verdict.severity {
        Ready if has_rolled => verdict,
        Ready | Progressing => {
            let skipped =
                revision.record.progress.canary.as_deref().filter(|canary| canary.skipped_traffic).map(|_| SKIPPED);
            let left = observed.live_canary_pods().next().filter(|_| verdict.severity == Ready);
            let left =
                left.map(|pod| format!("; waiting for the canary's Pod {:?} to go", pod.name)).unwrap_or_default();
            let message = format!("{revision}: {}{left}{}", verdict.message, skipped.unwrap_or_default());
            Progressing.because(Reason::RollingOut, message)
        }
        _ => verdict,
    }
}

/// During a surge there are more pods than are wanted, and a pod that is ready may not count as available yet.
pub fn availability(&Progress { desired, ready, available, .. }: &Progress) -> String {
    match (ready.min(desired), available.min(desired)) {
        (ready, available) if ready > available => {
            format!("{ready} of {desired} pods are ready, and must stay so for minReadySeconds")
        }
        (_, available) => format!("{available} of {desired} pods are available"),
    }
}

struct Pods<'a> {
    observed: &'a Observed,
    revision: &'a Revision,
    has_rolled: bool,
    outcome: &'a Outcome,
    now: Timestamp,
}

impl Pods<'_> {
    fn of(&self, role: &Role) -> Verdict {
        let rolling = |progress: String| Progressing.because(Reason::RollingOut, role.says(progress));
        let progress = self.observed.healthy_progress(role).filter(|it| it.revision == self.revision.template_id(role));
        let Some(progress) = &progress else { return rolling("waiting for the Deployment".into()) };
        let &Progress { desired, total, updated, .. } = progress;
        let is_scaled = *role == Role::Main && has_outside_scaler(&self.observed.stack);
        let size = if is_scaled { Size::LeftToOthers } else { self.observed.size(role) };
        let availability = availability(progress);

        let is_scaled_to_none = total == 0 && size != Size::LeftToOthers;
        if self.was_complete(role) && updated == total && !is_scaled_to_none && desired >= size.min() {
            return if self.has_enough(role, progress, size) {
                Ready.because(Reason::RolloutComplete, availability)
            } else {
                Impaired.because(Reason::PodsUnavailable, role.says(availability))
            };
        }

        if !progress.is_observed {
            rolling("starting".into())
        } else if desired < size.min() {
            rolling(format!("waiting for the autoscaler to add to the {desired} pods"))
        } else if progress.is_complete(size.min()) {
            Ready.because(Reason::RolloutComplete, availability)
        } else if self.has_rolled && progress.deadline == Deadline::Passed {
            let message = format!("the rollout passed its progress deadline; {availability}");
            Stalled.because(Reason::RolloutFailed, role.says(message))
        } else if updated < desired {
            rolling(format!("{updated} of {desired} pods are updated"))
        } else if total > desired && total == updated {
            rolling(format!("scaling down from {total} to {desired} pods"))
        } else if total > updated {
            rolling(format!("{updated} of {desired} pods are updated; old pods left: {}", total - updated))
        } else {
            rolling(availability)
        }
    }

    /// Once a release is complete, a scaler's moves are not a new one, and a lost pod is not one either. An outside
    /// scaler makes its moves in the spec, so there the verdict on an earlier generation counts too.
    fn was_complete(&self, role: &Role) -> bool {
        let stack = &self.observed.stack;
        let is_same_spec =
            stack.current_condition(ConditionType::Ready).is_some() && !self.outcome.changed(&Slot::workload(role));
        let ready = stack.condition(ConditionType::Ready).filter(|_| is_same_spec || has_outside_scaler(stack));
        self.has_rolled && ready.is_some_and(|it| it.status == "True" || it.reason == Reason::PodsUnavailable.as_str())
    }

    fn has_enough(&self, role: &Role, progress: &Progress, size: Size) -> bool {
        match size {
            Size::Fixed(_) | Size::Autoscaled { .. } if *role == Role::Main => {
                progress.available >= pods_counted_on(&self.observed.stack, progress.desired)
            }
            Size::Fixed(min) | Size::Autoscaled { min, .. } => progress.available >= min,
            // Its scaler may wake it from 0, and a first pod that is only starting is no trouble.
            Size::LeftToOthers => {
                let pods = progress.revision.into_iter().flat_map(|template| self.observed.pods_with(template));
                progress.available > 0 || diagnose(pods, progress.refusal.as_deref(), None, self.now).is_none()
            }
        }
    }
}
