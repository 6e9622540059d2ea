//! Stores a release's next step, after what that depends on.

use tracing::info;

use super::{Outdated, Writer};
use crate::{
    cache::KeptKind,
    observed::Observed,
    outcome::Problem,
    release::{Release, Task},
};

/// What could not be written, and why.
pub type Setback = (String, Problem);

impl Writer<'_> {
    /// Stores the snapshots that the spec needs, then the step, and brings `observed` up to date.
    pub async fn advance(&self, observed: &mut Observed, release: &Release) -> Result<Option<Setback>, Outdated> {
        let snapshots = if release.needs_snapshots() { observed.missing_snapshots() } else { Vec::new() };
        // A stack that has had children may be losing them to its own deletion.
        if (!snapshots.is_empty() || release.step.is_some() || release.task.is_some()) && !observed.records().is_empty()
        {
            self.confirm().await?;
        }
        let mut setback = None;
        for used in snapshots {
            match self.snapshot(&observed.stack, &used).await {
                Ok(kept) => observed.keep_all([kept]),
                Err(problem) => {
                    setback = setback.or(Some((format!("a snapshot of ConfigMap {:?}", used.name), problem)));
                }
            }
        }
        if let Some(task) = release.task.as_ref().filter(|task| setback.is_none() || !matches!(task, Task::Start(_))) {
            match self.perform(observed, task).await {
                Ok(kept) => observed.keep_all([kept]),
                Err(failure) => setback = setback.or(Some(failure)),
            }
        }
        // A rollback goes ahead even then: it needs none of them.
        let Some(step) = release.step.as_ref().filter(|step| setback.is_none() || !step.milestone.follows_the_spec())
        else {
            return Ok(setback);
        };
        let (revision, name) = (&step.revision, step.revision.name(&observed.stack));
        let object = || revision.to_object(&observed.stack);
        let stored = self.store_kept(observed, KeptKind::Revision, &name, revision.to_patch(), object).await;
        match stored {
            Ok(kept) => {
                info!(revision = revision.number, image = revision.image, step = ?step.milestone, "release");
                observed.keep_all([kept]);
                Ok(setback)
            }
            Err(problem) => Ok(Some((revision.to_string(), problem))),
        }
    }
}
