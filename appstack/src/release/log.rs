//! What a record keeps of the past: earlier attempts at its revision, and restarts.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{CanaryRecord, Exemption, History, Phase, Record, Revision, Trigger};
use crate::{AppStack, Digest, Role, image::ImageDigest, keys, status::Failure};

/// Of each kind, whatever `revisionHistoryLimit` says. They share one annotation.
const MAX_ENTRIES: usize = 20;
const MAX_NUMBERS: usize = 1000;
const MAX_CAUSE_CHARS: usize = 300;

/// One attempt, as history shows it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct LogEntry {
    pub number: i64,
    pub trigger: Trigger,
    pub changed_by: Option<String>,
    pub change_cause: Option<String>,
    pub opened_at: Timestamp,
    pub previous: Option<Digest>,
    /// Where it had got to when the next one began.
    pub phase: Phase,
    pub failure: Option<Failure>,
    pub canary: Option<CanaryRecord>,
    pub no_canary: Option<Exemption>,
    pub image_digest: Option<ImageDigest>,
}

/// Each new head takes this over from the last, since a restart is of whatever runs.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Restarts {
    /// The value of the stack's restart annotation that has been acted on.
    pub request: Option<String>,
    /// For each followed Secret, a digest of its contents and its UID. Only those who may read the Secret know that
    /// UID, so nobody else can test a guess against the digest.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: BTreeMap<String, Digest>,
    /// The UID of the stack that saw them. A restore from backup gives every object a new one.
    pub seen_by: Option<String>,
    /// The newest last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<Restart>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Restart {
    pub at: Timestamp,
    /// Whether it is of the main pods.
    pub main: bool,
    pub workers: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub canary: bool,
    /// The Secrets whose change called for it.
    pub secrets: Vec<String>,
    /// Somebody made it on the Deployments themselves, so it is only logged.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub direct: bool,
}

impl Restarts {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl Record {
    /// The latest restart of a role's pods that is the operator's to make. A canary also follows one that somebody made
    /// on the main Deployment while the canary ran.
    pub fn last_restart(&self, role: &Role) -> Option<&Restart> {
        // An upgrade must not replace the pods of a canary that 0.2.0 began.
        let follows_main = self.progress.canary.as_deref().is_some_and(|canary| canary.gated.is_some());
        self.past.restarts.log.iter().rfind(|restart| match role {
            Role::Main => !restart.direct && restart.main,
            Role::Canary if restart.direct => follows_main && restart.main && restart.at > self.origin.opened_at,
            Role::Canary => restart.main || restart.canary,
            Role::Worker(name) => !restart.direct && restart.workers.iter().any(|worker| **worker == **name),
            Role::CronJob(_) => false,
        })
    }
}

impl Revision {
    /// Its attempts that are still known, the latest last.
    pub fn attempts(&self) -> impl Iterator<Item = LogEntry> {
        let record = self.record.clone();
        record.past.earlier.into_iter().chain([LogEntry {
            number: self.number,
            trigger: record.origin.trigger,
            changed_by: record.origin.changed_by,
            change_cause: record.origin.change_cause,
            opened_at: record.origin.opened_at,
            previous: record.origin.previous,
            phase: record.progress.phase,
            failure: record.past.failure.filter(|failure| failure.revision == self.number).map(|it| *it),
            canary: record.progress.canary.map(|it| *it),
            no_canary: record.progress.no_canary,
            image_digest: record.past.image_digest,
        }])
    }

    /// Every number that it has had, the latest last.
    pub fn numbers(&self) -> impl Iterator<Item = i64> {
        self.record.past.earlier_numbers.iter().copied().chain([self.number])
    }

    /// Moves its latest attempt, if it has had one, into the log. Call it before the next one opens.
    pub fn close_attempt(&mut self, stack: &AppStack) {
        if self.number > 0 {
            (self.record.past.earlier, self.record.past.earlier_numbers) =
                (self.attempts().collect(), self.numbers().collect());
            keep_latest(&mut self.record.past.earlier, stack);
            self.record
                .past
                .earlier_numbers
                .drain(..self.record.past.earlier_numbers.len().saturating_sub(MAX_NUMBERS));
        }
    }
}

impl History {
    /// The revisions that have rolled out and have not failed or been undone since, the latest last. Returning to a
    /// revision undoes every one that came after it.
    pub fn lineage(&self) -> Vec<&Revision> {
        let mut releases = Vec::new();
        for revision in self.revisions() {
            let unfinished = revision.attempts().filter(|it| matches!(it.phase, Phase::Rolling | Phase::Failed));
            let unfinished: Vec<_> = unfinished.map(|attempt| attempt.number).collect();
            releases.extend(revision.numbers().filter(|it| !unfinished.contains(it)).map(|number| (number, revision)));
        }
        releases.sort_by_key(|(number, _)| *number);

        let mut lineage: Vec<&Revision> = Vec::new();
        for (_, revision) in releases {
            lineage.truncate(lineage.iter().position(|earlier| earlier.id == revision.id).unwrap_or(usize::MAX));
            lineage.push(revision);
        }
        lineage.retain(|revision| revision.record.progress.phase != Phase::Failed);
        lineage
    }
}

/// Cuts a log, whose newest entry is last, to the stack's limit.
pub fn keep_latest<T>(log: &mut Vec<T>, stack: &AppStack) {
    log.drain(..log.len().saturating_sub(stack.spec.rollout().revision_history_limit().clamp(1, MAX_ENTRIES)));
}

/// The stack's annotation, unless it is still that of an earlier change.
pub fn change_cause(stack: &AppStack, history: &History) -> Option<String> {
    let cause = format!("{:.MAX_CAUSE_CHARS$}", stack.metadata.annotations.as_ref()?.get(keys::CHANGE_CAUSE)?);
    let attempts = history.revisions().iter().flat_map(Revision::attempts);
    let last = attempts.filter_map(|attempt| Some((attempt.number, attempt.change_cause?))).max();
    last.is_none_or(|(_, last)| last != cause).then_some(cause)
}
