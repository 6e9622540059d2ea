//! The story of a revision's latest attempt. It is one annotation, so that each transition of a release is one write.

use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{
    Baseline, CanaryRecord, Exemption, Source, WatchRecord,
    log::{LogEntry, Restarts},
    stored::{Unreadable, read_annotation},
};
use crate::{
    AppStack, AppStackSpec, Digest, Stage, StringMap, image::ImageDigest, json, keys, render::PortTarget,
    status::Failure,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Rolling,
    /// Fully rolled out, and it can still fail.
    Ready,
    /// It has outlasted the stabilization window, and cannot.
    Stable,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trigger {
    #[default]
    Spec,
    Config,
    Retry,
    Adoption,
}

/// Its parts are stored as one flat object. What few records have is boxed, since the operator holds them all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub wanted: Wanted,
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub past: Past,
}

/// What the spec said when it last described the revision.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Wanted {
    /// The highest marks the revision that was wanted last. Going back to the serving one raises this, but not
    /// its number.
    pub sequence: i64,
    /// The latest specs that render as this revision, the newest last.
    pub sources: Vec<Source>,
    /// For an adopted template: the template that a spec of the same pods renders as, whose place it takes.
    pub renders_as: Option<Digest>,
    /// Tells it from the revisions of the same spec whose tag stood for other code.
    pub epoch: Option<Digest>,
    /// The value of the stack's retry annotation that has been acted on.
    pub retry: Option<String>,
    /// Where the Service's ports led when the spec last described this revision.
    pub targets: Option<Vec<PortTarget>>,
    /// Each member's count, schedule and the like at that time. A rollback needs them for one that has left the spec.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, Value>,
}

/// How the latest attempt began.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Origin {
    pub trigger: Trigger,
    pub changed_by: Option<String>,
    pub change_cause: Option<String>,
    pub opened_at: Timestamp,
    /// A digest of the UID of the stack that opened it. An attempt that was restored, adopted or opened by 0.2.0 is not
    /// announced as new.
    pub opened_in: Option<Digest>,
    /// The revision that served before.
    pub previous: Option<Digest>,
}

/// How far it has got.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Progress {
    pub phase: Phase,
    /// Nothing that pods did before this counts against the attempt.
    pub clocks_from: Timestamp,
    pub canary: Option<Box<CanaryRecord>>,
    /// Why it has none, though the spec asks for canaries.
    pub no_canary: Option<Exemption>,
    /// The value of the stack's abort annotation that has been acted on, or that came too early.
    pub abort: Option<String>,
    /// It was aborted, and a `retry` has let what it changed be released again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub abort_lifted: bool,
    /// The values of the promote annotation that have been acted on, or that came too early.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spent_promotions: Vec<String>,
    /// The generation of the suspended stack in which it was aborted. That rollback is made all the same.
    pub aborted_in: Option<i64>,
    /// When the workers were let go to this revision.
    pub workers_from: Option<Timestamp>,
    /// Where they wait until then, if an unfinished attempt had already moved them.
    pub workers_on: Option<Digest>,
    pub ready_at: Option<Timestamp>,
    /// How many pods it had then. With none, the attempt is judged once it gets some.
    pub ready_pods: Option<i32>,
    /// The same for each worker that had a Deployment then, also one that this revision removes.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub worker_pods: BTreeMap<String, i32>,
    /// It is an `undo` to code that the tag no longer stands for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_digest: bool,
    pub watch: Option<Box<WatchRecord>>,
    pub rolled_back_to: Option<Digest>,
}

/// What outlasts the attempt that set it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Past {
    pub was_stable: bool,
    /// A digest of each `postDeploy` step that was released with its main pods. No other was written for them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps_after: Vec<Digest>,
    /// The code that its tag stood for.
    pub image_digest: Option<ImageDigest>,
    /// From when its canary has passed until it is stable: one for each check that could see the canary.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub baselines: BTreeMap<String, Baseline>,
    /// For the same time: the checks that somebody has promoted it past.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waived_checks: Vec<String>,
    /// How long its slowest pod took to turn ready.
    pub startup_seconds: Option<i64>,
    pub failure: Option<Box<Failure>>,
    /// The pod whose log explains the failure. It may be gone.
    pub failed_pod: Option<FailedPod>,
    /// A container's output, which 0.2.0 stored. It can hold a secret, so the next write of the record drops it.
    #[serde(skip_serializing)]
    pub last_lines: Option<Value>,
    /// The pods that served were failing too, so the failure may not have been its own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shared_trouble: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<LogEntry>,
    /// They stay when their entries have been dropped.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_numbers: Vec<i64>,
    #[serde(skip_serializing_if = "Restarts::is_empty")]
    pub restarts: Restarts,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedPod {
    pub name: String,
    /// The container that crashed, if one did.
    pub container: Option<String>,
}

impl Record {
    /// Older ones are found again by rendering them.
    const MAX_SOURCES: usize = 8;

    pub fn read(annotations: &StringMap) -> Result<Self, Unreadable> {
        read_annotation(annotations, keys::RELEASE, "phase")
    }

    /// Whether its pods have served users, in this attempt or an earlier one, and it has not failed since.
    pub fn has_served(&self) -> bool {
        let has_had_pods = self.progress.ready_pods.map_or(self.past.startup_seconds.is_some(), |pods| pods > 0);
        self.progress.phase != Phase::Failed
            && (self.past.was_stable || (self.progress.phase == Phase::Ready && has_had_pods))
    }

    /// Whether the stack's retry annotation has a value that this attempt has not acted on.
    pub fn is_retried_by(&self, stack: &AppStack) -> bool {
        stack.annotations().get(keys::RETRY).is_some_and(|retry| self.wanted.retry.as_ref() != Some(retry))
    }

    pub fn settings_of(spec: &AppStackSpec) -> BTreeMap<String, Value> {
        spec.members().map(|member| (member.role().key(), member.settings())).collect()
    }

    pub fn steps_after(spec: &AppStackSpec) -> Vec<Digest> {
        spec.steps(Stage::PostDeploy).iter().map(|step| Digest::of(&json::to_value(step))).collect()
    }

    pub fn stand_for(&mut self, source: Source) {
        self.wanted.sources.retain(|known| *known != source);
        self.wanted.sources.push(source);
        self.wanted.sources.drain(..self.wanted.sources.len().saturating_sub(Self::MAX_SOURCES));
    }
}
