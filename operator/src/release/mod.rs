//! Decides the next move of a stack's release.
//!
//! [`State::of`] names where the release of the spec stands, and [`ladder`] says what follows from each state. An
//! earlier attempt that can still fail has a state too, and climbs the same ladder.
//!
//! Each move is one write. The children are planned only from what is stored, so a crash between two writes changes
//! no outcome.

mod adopt;
mod attempt;
mod canary;
mod config;
mod dependencies;
mod moves;
mod open;
mod part;
mod restarts;
mod restore;
mod runs;
mod state;
mod steps;
#[cfg(test)]
mod tests;

use appstack::release::Phase;
use k8s_openapi::jiff::Timestamp;

use self::{attempt::Attempt, moves::Prospect};
pub use self::{
    canary::{Stage, Trial, step},
    config::ConfigWait,
    dependencies::Blocker,
    moves::{Move, Transition},
    state::{Damage, State},
    steps::StepState,
};
use crate::model::Observed;

pub struct Release<'a> {
    pub state: State<'a>,
    /// The canary that is being judged. One that a newer spec is waiting to replace is not.
    pub trial: Option<Trial<'a>>,
    /// What to write now, in order. If one fails, the rest are left out.
    pub moves: Vec<Move>,
    /// When to decide again, if nothing changes before then.
    pub wake_at: Option<Timestamp>,
}

pub fn decide(observed: &Observed, now: Timestamp) -> Release<'_> {
    let state = State::of(observed, now);
    if state.halts_everything() || observed.stack.spec.is_suspended() {
        return Release { wake_at: state.ends_at(), state, trial: None, moves: Vec::new() };
    }

    let earlier = Attempt::all_open(observed, now).filter(|attempt| state.attempt() != Some(attempt.revision.id));
    let verdicts = earlier.flat_map(|attempt| ladder(&State::of_attempt(attempt), observed, now));
    let is_waiting = matches!(state, State::WaitingForConfig(_) | State::WaitingForDependency(_) | State::PreDeploy(_));
    let verdicts = verdicts.filter(|it| !(is_waiting && it.then.advances_canary()));
    let head = observed.history.head().filter(|head| head.record.phase == Phase::Rolling && !is_waiting);
    let trial = head.and_then(|head| Attempt::of(observed, head, now).trial());
    let jobs = trial.iter().flat_map(Trial::due_jobs).map(|then| Prospect { at: now, then });
    // What is about to be replaced is given no more pods and no more Jobs.
    let is_replaced = matches!(state, State::Opening(_));
    let prospects = (verdicts.filter(|it| it.then.is_verdict() && !(is_replaced && it.then.starts_pods())))
        .chain(jobs.filter(|_| !is_replaced))
        .chain(steps::follow_jobs(observed, now))
        .chain(ladder(&state, observed, now))
        .chain(runs::endings(observed));
    let (due, later): (Vec<_>, Vec<_>) = prospects.partition(|prospect| prospect.at <= now);
    let wake_at = later
        .iter()
        .map(|prospect| prospect.at)
        .chain(state.ends_at())
        .chain(trial.as_ref().and_then(Trial::next_look))
        .min();

    // A verdict is about what has already happened, so it comes first, and everything else is decided again after it.
    let mut moves: Vec<_> = due.into_iter().map(|prospect| prospect.then).collect();
    let is_held = matches!(state, State::PreDeploy(_) | State::WaitingForDependency(_));
    match moves.iter().position(Move::is_verdict) {
        Some(verdict) => moves = vec![moves.swap_remove(verdict)],
        None if is_replaced => {}
        None => {
            moves.extend(open::amendment(observed, is_held).or_else(|| restarts::due(observed, now)).map(Move::Store));
        }
    }
    Release { state, trial, moves, wake_at }
}

/// What follows from a state, and when, if nothing changes. Of two verdicts that are due, the first is given.
fn ladder(state: &State, observed: &Observed, now: Timestamp) -> Vec<Prospect> {
    let at_once = |then: Move| Prospect { at: now, then };
    let snapshots = || config::missing_snapshots(observed).map(at_once);
    let verdicts = |verdicts: &[Option<Prospect>]| verdicts.iter().flatten().cloned().chain(snapshots()).collect();
    match state {
        State::InvalidSpec
        | State::Unreadable(_)
        | State::WaitingForRestore { .. }
        | State::WaitingForConfig(_)
        | State::WaitingForDependency(_)
        | State::PreDeploy(StepState::Failed(_) | StepState::Outdated(_) | StepState::PodLeft(_)) => Vec::new(),
        State::PreDeploy(StepState::Due(step)) => snapshots().chain([at_once(step.start(observed))]).collect(),
        State::PreDeploy(StepState::Running(_)) => snapshots().collect(),
        State::Opening(transition) => snapshots().chain([at_once(Move::Store(transition.clone()))]).collect(),
        State::Canary(trial) => verdicts(&[
            trial.attempt.abortion(),
            trial.attempt.rollback_of_serving(),
            trial.promotion(),
            trial.attempt.pod_failure(),
            trial.check_failure(),
            trial.unsteadiness(),
            trial.change_of_traffic(),
            trial.next_step(),
            trial.deadline(),
        ]),
        State::Rolling(it) => {
            verdicts(&[it.abortion(), it.pod_failure(), it.completion(), it.workers_turn(), it.deadline()])
        }
        State::Untried(it) => verdicts(&[it.abortion(), it.first_pods()]),
        State::Stabilizing(it) => {
            verdicts(&[it.abortion(), it.first_main_pods(), it.pod_failure(), it.stability(), it.lasting_loss()])
        }
        State::Stable(it) => verdicts(&[it.abortion(), it.first_main_pods()]),
        State::Failed(attempt) => verdicts(&[attempt.recovery(), attempt.rollback()]),
        State::RolledBack(attempt) => verdicts(&[attempt.further_rollback()]),
    }
}
