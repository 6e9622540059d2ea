//! What is known of the revision that `abort` or `undo` would return to.

use super::{History, Ledger, Phase, Revision};
use crate::status::{AppStackStatus, CheckResult, CheckStatus, Measure};

/// A check that the target fails, and that the present revision passes.
pub struct Objection {
    pub check: String,
    pub target: Measure,
    pub present: Measure,
}

pub fn objection(status: &AppStackStatus, history: &History, target: &Revision) -> Option<Objection> {
    let is_target = |revision: Option<&Revision>| revision.is_some_and(|it| it.main_id() == target.main_id());
    let objection = |check: &CheckStatus, target: &Option<Measure>, present: &Option<Measure>| {
        Some(Objection { check: check.name.clone(), target: target.clone()?, present: present.clone()? })
    };
    let as_serving = |check: &CheckStatus| {
        let is_good = matches!(CheckResult::parse(&check.result), Some(CheckResult::Passing | CheckResult::NoData));
        let has_answered = check.canary.as_ref().is_some_and(|it| it.requests != Some(0));
        objection(check, &check.serving, &check.canary).filter(|_| check.serving_fails && is_good && has_answered)
    };
    let as_way_back = |check: &CheckStatus| {
        objection(check, &check.canary, &check.serving)
            .filter(|_| check.result == CheckResult::Failing.as_str() && !check.serving_fails)
    };
    if let Some(canary) = status.canary.as_ref().filter(|it| !it.way_back && is_target(history.target())) {
        return canary.checks.iter().find_map(as_serving);
    }
    let present = history.target().filter(|present| !is_target(Some(present)))?;
    let watch = present.record.progress.watch.as_ref();
    let tried = watch.and_then(|it| it.way_back.as_ref()).filter(|tried| is_target(history.get(Some(tried.to))));
    let is_successor = |it: &&Revision| {
        it.number > target.number
            && it.record.progress.phase != Phase::Failed
            && is_target(history.get(it.record.origin.previous))
    };
    let successor = history.revisions().iter().find(is_successor).and_then(|it| it.record.progress.canary.as_deref());
    let is_passed_now =
        |it: &Objection| watch.iter().flat_map(|watch| &watch.doubts).all(|doubt| doubt.name != it.check);
    let of_way_back = tried.iter().flat_map(|tried| &tried.canary.checks).filter_map(as_way_back);
    of_way_back.chain(successor.iter().flat_map(|it| &it.checks).filter_map(as_serving)).find(is_passed_now)
}

/// The steps that have ended since the target was released, as `"migrate" (api:2)`.
pub fn steps_since(status: &AppStackStatus, ledger: &Ledger, target: &Revision) -> Vec<String> {
    let ended =
        ledger.runs_since(target).filter(|run| status.step.as_ref().is_none_or(|running| running.job != run.job));
    let mut steps: Vec<_> = ended
        .map(|run| {
            let outcome = if ledger.succeeded.contains(&run.key) { "" } else { ", which did not succeed" };
            format!("{:?} ({}{outcome})", run.step, run.image)
        })
        .collect();
    steps.dedup();
    steps
}
