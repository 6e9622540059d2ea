//! Which steps have run, and which have succeeded. It outlasts Jobs, revisions and status, so it is an object of its own.

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{
    Difference, History, Revision, Source,
    log::LogEntry,
    stored::{Unreadable, read_annotation},
};
use crate::{
    AppStack, AppStackSpec, Digest, Metadata, Process, Stage, StringMap, image::ImageDigest, json, keys, render,
    status::Failure,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Ledger {
    /// A digest of each step's definition and of the main pods that it ran for, the newest last.
    pub succeeded: Vec<Digest>,
    /// The last `preDeploy` step to fail, or to be aborted.
    pub failed: Option<StepFailure>,
    /// For history: each of those, the newest last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<LogEntry>,
    /// A `postDeploy` step that has failed, until one succeeds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failed_after: Option<StepFailure>,
    /// The newest last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<StepRun>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub afresh: Option<Afresh>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepFailure {
    pub job: String,
    pub failure: Failure,
    /// For an abort: the stack's retry annotation at that time, and what the release was to change.
    pub retry: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aborted: Vec<Difference>,
}

/// One Job of a step. It is noted before the Job is made.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StepRun {
    pub step: String,
    pub stage: Stage,
    pub job: String,
    pub key: Digest,
    pub at: Timestamp,
    /// What it ran for: the spec, the main pods' template and their image.
    pub source: Source,
    pub main: Digest,
    pub image: String,
    /// Once it has succeeded.
    pub digest: Option<ImageDigest>,
    /// Of the attempt that waited for it, if one did.
    pub number: Option<i64>,
    pub changed_by: Option<String>,
    /// The values that these annotations of the stack had before it began.
    pub retry: Option<String>,
    pub abort: Option<String>,
}

/// A `retry` that is to release a spec's tag afresh, until that attempt has opened.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Afresh {
    pub source: Source,
    pub epoch: Digest,
}

impl Ledger {
    /// It follows the stack's name in that of the ConfigMap.
    pub const SUFFIX: &str = "-pre-deploy-ledger";
    const MAX_SUCCEEDED: usize = 500;
    const MAX_RUNS: usize = 60;

    /// The steps of `spec` that have yet to succeed for `revision`, in order, each with the digest that it will be known by.
    pub fn pending<'a>(
        &self,
        stage: Stage,
        spec: &'a AppStackSpec,
        revision: &Revision,
        history: &History,
    ) -> Vec<(&'a Process, Digest)> {
        // 0.2.0 ran a step once for each image, and that stands for the revisions that it released.
        let is_released = history.with_template(Some(revision.main_id())).is_some();
        let is_done = |(step, key): &(&Process, Digest)| {
            self.succeeded.contains(key) || (is_released && self.succeeded.contains(&Self::key_by_image(step, spec)))
        };
        let steps = spec.steps(stage).iter();
        let steps = steps.map(|step| (step, Digest::of(&(json::to_value(step), stage, revision.main_id()))));
        steps.filter(|step| !is_done(step)).collect()
    }

    /// It is also part of the name of the step's Job.
    pub fn key_by_image(step: &Process, spec: &AppStackSpec) -> Digest {
        Digest::of(&(json::to_value(step), spec.image()))
    }

    /// The code that the steps for these main pods have run.
    pub fn digest_for(&self, main: Digest) -> Option<ImageDigest> {
        self.runs.iter().filter(|run| run.main == main).find_map(|run| run.digest)
    }

    /// Pins a revision to that code, unless it is pinned already.
    pub fn pin(&self, revision: &mut Revision) {
        revision.record.past.image_digest = revision.record.past.image_digest.or(self.digest_for(revision.main_id()));
    }

    /// The steps that later revisions have started since `revision` was released, the oldest first.
    pub fn runs_since<'a>(&'a self, revision: &'a Revision) -> impl Iterator<Item = &'a StepRun> {
        self.runs.iter().filter(|run| run.main != revision.main_id() && run.at >= revision.record.origin.opened_at)
    }

    pub fn failure(&self, stage: Stage) -> Option<&StepFailure> {
        if stage == Stage::PreDeploy { &self.failed } else { &self.failed_after }.as_ref()
    }

    pub fn read(annotations: &StringMap) -> Result<Self, Unreadable> {
        read_annotation(annotations, keys::LEDGER, "succeeded")
    }

    pub fn note_run(&mut self, run: StepRun) {
        if self.runs.iter().all(|known| known.job != run.job) {
            self.runs.push(run);
            self.runs.drain(..self.runs.len().saturating_sub(Self::MAX_RUNS));
        }
    }

    /// `digest` is that of the stack's image, if the step ran it.
    pub fn note_success(&mut self, key: Digest, digest: Option<ImageDigest>) {
        if self.succeeded.contains(&key) {
            return;
        }
        self.succeeded.push(key);
        self.succeeded.drain(..self.succeeded.len().saturating_sub(Self::MAX_SUCCEEDED));
        if let Some(run) = self.runs.iter_mut().rfind(|run| run.key == key) {
            run.digest = digest;
            self.failed_after.take_if(|_| run.stage == Stage::PostDeploy);
        }
    }

    pub fn name(stack: &AppStack) -> String {
        stack.name_any() + Self::SUFFIX
    }

    /// A ConfigMap with no data, since those are watched by their metadata.
    pub fn to_object(&self, stack: &AppStack) -> Value {
        let metadata = render::owned(stack, Self::name(stack), Metadata::default());
        let mut object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
        json_patch::merge(&mut object, &self.to_patch());
        crate::child::list_managed_keys(&mut object);
        object
    }

    pub fn to_patch(&self) -> Value {
        json!({"metadata": {"annotations": {keys::LEDGER: json::to_string(self)}}})
    }
}
