//! Each state of a release, in words.

use appstack::{
    diagnosis::{Diagnosis, diagnose},
    release::Revision,
    status::Reason,
};
use k8s_openapi::jiff::Timestamp;

use super::{
    pods::verdict as of_pods,
    verdict::{
        Severity::{Progressing, Stalled},
        Verdict,
    },
};
use crate::{
    model::{Observed, Outcome, Role},
    release::{Blocker, ConfigWait, Damage, State, StepState, Veto},
};

pub fn verdict(observed: &Observed, state: &State, outcome: &Outcome, now: Timestamp) -> Verdict {
    let quoted = |names: &[String]| names.iter().map(|name| format!("{name:?}")).collect::<Vec<_>>().join(", ");
    match state {
        State::InvalidSpec => {
            let findings: Vec<_> = observed.invalid.iter().map(ToString::to_string).collect();
            Stalled.because(Reason::InvalidSpec, findings.join("; "))
        }
        State::Unreadable(damage) => Stalled.because(Reason::HistoryUnreadable, of_damage(observed, damage)),
        State::WaitingForRestore { until } => Progressing.because(
            Reason::WaitingForRestore,
            format!(
                "an earlier stack of this name has left objects, as a restore from backup does. Waiting until \
                 {until:.0} for its revisions and its Deployment; to go on sooner, lower rollout.progressDeadlineSeconds"
            ),
        ),
        State::WaitingForConfig(ConfigWait::Missing(names)) => {
            Progressing.because(Reason::WaitingForConfig, format!("waiting for ConfigMap {} to exist", quoted(names)))
        }
        State::WaitingForConfig(ConfigWait::Settling { names, .. }) => Progressing
            .because(Reason::RollingOut, format!("ConfigMap {} changed; its release is about to start", quoted(names))),
        State::WaitingForDependency(Blocker::Stack { name, why }) => {
            Progressing.because(Reason::WaitingForDependency, format!("waiting for stack {name:?}, which {why}"))
        }
        State::WaitingForDependency(Blocker::Cycle(cycle)) => {
            Stalled.because(Reason::WaitingForDependency, format!("dependency cycle: {cycle}"))
        }
        State::WaitingForDependency(Blocker::Settling { .. }) => {
            Progressing.because(Reason::RollingOut, "its release is about to start, unless a dependency changes too")
        }
        State::Vetoed(veto) => Stalled.because(Reason::Aborted, of_veto(veto)),
        State::PreDeploy(step) => of_step(step),
        State::WayBack(tried) => super::watch::verdict(tried),
        State::Opening(_) => Progressing.because(Reason::RollingOut, "the spec's release has not started"),
        State::Suspended(otherwise) => verdict(observed, otherwise, outcome, now),
        State::Canary(trial) => super::canary::verdict(trial),
        State::Unapproved(attempt) | State::Paused(attempt) => super::canary::waiting(attempt.revision),
        State::Rolling(attempt) => of_pods(observed, attempt.revision, false, outcome, now),
        State::Untried(attempt) => {
            let verdict = of_pods(observed, attempt.revision, true, outcome, now);
            Verdict { message: format!("{}; the revision is judged once it has pods", verdict.message), ..verdict }
        }
        State::Stabilizing(attempt) | State::Stable(attempt) => of_pods(observed, attempt.revision, true, outcome, now),
        State::Failed(attempt) => {
            let is_on = observed.stack.spec.rollout().auto_rollback();
            let why = if is_on { "There is no revision to go back to" } else { "autoRollback is off" };
            Stalled.because(Reason::RolloutFailed, format!("{}. {why}", failure_of(attempt.revision)))
        }
        State::RolledBack(attempt) => Stalled.because(Reason::RolledBack, of_rollback(observed, attempt.revision, now)),
    }
}

fn of_damage(observed: &Observed, damage: &Damage) -> String {
    const STOPPED: &str = "Nothing is released until it is restored from a backup, or deleted";
    match damage {
        Damage::Revision { name, why } => format!(
            "ControllerRevision {name:?} cannot be used: {why}. {STOPPED}; if its release had failed, deleting it \
             lets that start again"
        ),
        Damage::Ledger { name, why } => format!(
            "ConfigMap {name:?}, which lists the finished steps, cannot be used: {why}. {STOPPED}; deleting \
             it runs the steps again"
        ),
        Damage::MissingTarget => format!(
            "the revision that should serve has been deleted, so the children are left as they are. Restore it, \
             or apply the earlier spec or a fix. {}",
            observed
                .history
                .head()
                .filter(|head| head.record.past.failure.is_some())
                .map(failure_of)
                .unwrap_or_default()
        ),
    }
}

fn of_veto(Veto { abort, left }: &Veto) -> String {
    let other = if left.is_image() { "set another image" } else { "take that change back" };
    format!(
        "nothing is released while the spec has {left} of revision {}, because {}. To go on, {other} or run kubectl \
         appstack undo. To release it after all, run kubectl appstack retry",
        abort.revision, abort.message
    )
}

fn of_step(state: &StepState) -> Verdict {
    let awaited = match state {
        StepState::Failed(failure) => return Stalled.because(Reason::PreDeployFailed, &failure.message),
        StepState::Due(next) => format!("step {:?} (Job {})", next.step.name, next.job),
        StepState::Running(job) => format!("step {:?} (Job {})", job.step, job.name),
        StepState::Outdated(job) => format!("step {:?} of an earlier spec (Job {})", job.step, job.name),
        StepState::PodLeft(pod) => format!("Pod {pod:?} of an earlier step to end"),
    };
    Progressing.because(Reason::PreDeployRunning, format!("waiting for {awaited}"))
}

fn failure_of(revision: &Revision) -> String {
    format!("{revision} failed: {}", revision.record.past.failure.as_deref().map_or("", |failure| &failure.message))
}

fn of_rollback(observed: &Observed, failed: &Revision, now: Timestamp) -> String {
    let (target, failure) = (observed.history.target().unwrap_or(failed), failure_of(failed));
    match trouble_of(observed, target, now) {
        Some(trouble) => {
            format!("rolled back to {target}, which cannot start either: {}. Before that, {failure}", trouble.message)
        }
        None => format!("rolled back to {target}, because {failure}"),
    }
}

/// What keeps the pods of a rollback's target from starting.
pub fn trouble_of(observed: &Observed, target: &Revision, now: Timestamp) -> Option<Diagnosis> {
    let progress = observed.progress(&Role::Main).filter(|it| it.is_observed && it.revision == Some(target.main_id()));
    diagnose(observed.pods_of(target), progress.and_then(|it| it.refusal.as_deref()), None, now)
}
