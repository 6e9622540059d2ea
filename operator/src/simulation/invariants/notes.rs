//! What the witness has seen of one revision and its latest attempt.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use appstack::{
    Digest,
    release::{Phase, Revision},
};

use super::super::{cluster::Cluster, event::STEP, pod::Pod};
use crate::model::{Role, TransitionKind};

#[derive(Default)]
pub struct Notes {
    pub templates: BTreeMap<Role, Digest>,
    pub number: i64,
    pub phase: Phase,
    pub is_undone: bool,
    /// The step of a canary that has not passed, and when that began.
    pub trial: Option<(usize, i64)>,
    pub has_had_a_step: bool,
    /// For how long users have reached the canary in this step.
    pub seconds_with_users: i64,
    /// It is a first release, or its main pods have all been its own.
    pub may_have_workers: bool,
    /// Those of all its attempts.
    pub kinds: Vec<TransitionKind>,
    pub requests_when_opened: usize,
    pub rolled_out_at: i64,
    pub rolled_out_to: BTreeMap<Role, usize>,
    pub asked: Asked,
}

/// What the spec and the user have asked of an attempt since it began.
#[derive(Default)]
pub struct Asked {
    pub approval: bool,
    /// The steps that have been promoted. `None` stands for all.
    pub promotions: BTreeSet<Option<usize>>,
    pub abort: bool,
    /// The user's own Service has been there since before the attempt.
    pub other_service: bool,
}

impl Notes {
    pub fn has_been(&self, kind: TransitionKind) -> bool {
        self.kinds.contains(&kind)
    }

    /// Only the second step asks for approval. With no canary, there is only step 0 to promote.
    pub fn lacks_approval(&self) -> bool {
        let last_step = Some(if self.has_had_a_step { 2 } else { 0 });
        self.asked.approval && [None, last_step].iter().all(|step| !self.asked.promotions.contains(step))
    }

    /// Unless somebody has promoted it, a canary goes on only with good answers, and once its step has been watched.
    pub fn check_advance(&self, revision: &Revision, cluster: &Cluster) -> Result<()> {
        let (step, began) = self.trial.context("there is no canary to advance")?;
        let is_promoted = [None, Some(step)].iter().any(|step| self.asked.promotions.contains(step));
        let canary = revision.record.progress.canary.as_deref().context("it has no canary")?;
        let steps = cluster.stack.spec.canary_steps();
        if revision.record.progress.no_canary.is_some() || is_promoted || steps.is_empty() {
            return Ok(());
        }
        if canary.step == step && canary.passed_at.is_none() {
            return Ok(());
        }
        let is_good = |pod: &Pod| {
            pod.role() == Role::Canary && pod.revision() == Some(revision.main_id()) && !cluster.answers_wrongly(pod)
        };
        ensure!(cluster.ready_pods().any(is_good), "the canary of {revision} goes on with no good pod");
        ensure!(step == 0 || began + STEP <= cluster.now, "step {step} of {revision} ends early");
        let needs_users = step == 2 && !canary.skipped_traffic;
        ensure!(!needs_users || self.seconds_with_users >= STEP, "step {step} of {revision} ran without its traffic");
        Ok(())
    }

    /// For the main pods and each worker: how many are ready, and how many its Deployment asks for.
    pub fn counts<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = (&'a Role, usize, usize)> {
        self.templates.iter().filter(|(role, _)| !matches!(role, Role::CronJob(_))).map(|(role, template)| {
            let ready =
                cluster.ready_pods().filter(|pod| pod.role() == *role && pod.revision() == Some(*template)).count();
            (role, ready, cluster.deployed(role).map_or(0, |(_, desired)| desired))
        })
    }
}
