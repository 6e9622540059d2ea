//! What somebody has aborted is not released again until they ask for it.

use appstack::{
    keys,
    release::{Difference, Ledger, Phase, Revision},
    status::{Failure, Reason},
};
use kube::ResourceExt;

use super::moves::Transition;
use crate::model::{Observed, TransitionKind};

/// Why the spec's release does not begin.
pub struct Veto {
    pub abort: Failure,
    /// What the spec still has of that release.
    pub left: Difference,
}

pub enum Hold {
    Veto(Box<Veto>),
    /// A `retry` ends it. That is stored first, since the steps of the new attempt may use up the retry.
    Lifted(Box<Transition>),
}

/// `wanted` is about to get a new attempt.
pub fn hold(observed: &Observed, ledger: &Ledger, wanted: &Revision) -> Option<Hold> {
    let (history, retry) = (&observed.history, observed.stack.annotations().get(keys::RETRY));
    let veto = |abort: &Failure, aborted: &[Difference], base: Option<&Revision>| {
        // An image is a piece of code for good. Other values come and go, and are held only until the next release.
        let is_latest = abort.revision + 1 >= history.next_number();
        let (own, serving) = (wanted.differences_from(base), history.serving().map(|it| it.differences_from(base)));
        let is_left = |it: &&Difference| {
            (is_latest || it.is_image()) && own.contains(it) && serving.as_ref().is_none_or(|all| !all.contains(it))
        };
        Some(Box::new(Veto { abort: abort.clone(), left: aborted.iter().find(is_left)?.clone() }))
    };
    let of_revision = |revision: &Revision| {
        let (progress, abort) = (&revision.record.progress, revision.record.past.failure.as_deref()?);
        if progress.phase != Phase::Failed || abort.reason != Reason::Aborted.as_str() || progress.abort_lifted {
            return None;
        }
        let base = history.get(progress.rolled_back_to).or(history.serving());
        let veto = veto(abort, &revision.aborted_with(base), base)?;
        if !history.head()?.record.is_retried_by(&observed.stack) {
            return Some(Hold::Veto(veto));
        }
        let mut revision = revision.clone();
        revision.record.progress.abort_lifted = true;
        Some(Hold::Lifted(Transition { revision, kind: TransitionKind::Amended }.into()))
    };
    let step = ledger.failed.as_ref().filter(|step| !step.aborted.is_empty() && step.retry.as_ref() == retry);
    let of_step = step.and_then(|step| veto(&step.failure, &step.aborted, history.serving()));
    of_step.map(Hold::Veto).or_else(|| history.revisions().iter().find_map(of_revision))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        fixtures::{Bench, at},
        release::{State, decide},
    };

    fn env(names: &[&str]) -> Value {
        json!({"env": names.iter().map(|name| json!({"name": name, "value": "on"})).collect::<Value>()})
    }

    #[test]
    fn a_later_edit_waits_while_the_spec_has_what_was_aborted_and_until_a_retry() {
        let (second, cron_job) =
            (json!({"image": "api:2"}), json!({"cronJobs": [{"name": "mail", "schedule": "@daily"}]}));
        for (aborted, edit, left) in [
            (&second, env(&["B"]), Some("the image api:2")),
            (&second, cron_job.clone(), Some("the image api:2")),
            (
                &second,
                json!({"image": "api:1", "workers": [{"name": "mail", "image": "api:2"}]}),
                Some("the image api:2"),
            ),
            (&second, json!({"image": "api:3"}), None),
            (&second, json!({"image": "api:1", "args": ["-v"]}), None),
            (&json!({"image": "api:2", "args": ["-v"]}), json!({"image": "api:3"}), None),
            (&env(&["A"]), env(&["A", "B"]), Some("the change to pod.spec.containers[api].env[A]")),
            (&env(&["A"]), second.clone(), Some("the change to pod.spec.containers[api].env[A]")),
            (&env(&["A"]), env(&["B"]), None),
        ] {
            let mut bench = Bench::stable(&json!({}));
            bench.edit(aborted);
            bench.pass(0, None);
            bench.ask(keys::ABORT, None);
            assert_eq!(bench.pass(5, None), Some(TransitionKind::RolledBack));

            bench.edit(&edit);

            let veto = |bench: &Bench| match decide(&bench.observed, at(10)).state {
                State::Vetoed(veto) => Some(veto.left.to_string()),
                _ => None,
            };
            assert_eq!(veto(&bench).as_deref(), left, "{aborted} {edit}");
            bench.observed.stack.annotations_mut().insert(keys::RETRY.to_owned(), "1".to_owned());
            assert!(
                [10, 11].map(|second| bench.pass(second, None)).contains(&Some(TransitionKind::Started)),
                "{aborted} {edit}"
            );
        }
    }
}
