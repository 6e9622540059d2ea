//! Which `preDeploy` steps have succeeded. It outlasts Jobs, revisions and status, so it is an object of its own.

use kube::ResourceExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    log::LogEntry,
    stored::{Unreadable, read_annotation},
};
use crate::{AppStack, AppStackSpec, Digest, Metadata, Process, StringMap, json, keys, render, status::Failure};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// A digest of each step's definition and image, the newest last.
    pub succeeded: Vec<Digest>,
    pub failed: Option<StepFailure>,
    /// For history: each failure, the newest last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<LogEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepFailure {
    pub job: String,
    pub failure: Failure,
}

impl Ledger {
    /// It follows the stack's name in that of the ConfigMap.
    pub const SUFFIX: &str = "-pre-deploy-ledger";
    const MAX_SUCCEEDED: usize = 500;

    /// The steps of `spec` that have yet to succeed, in order, each with the digest that it will be known by.
    pub fn pending<'a>(&self, spec: &'a AppStackSpec) -> impl Iterator<Item = (&'a Process, Digest)> {
        let steps = spec.steps().iter().map(|step| (step, Digest::of(&(json::to_value(step), spec.image()))));
        steps.filter(|(_, key)| !self.succeeded.contains(key))
    }

    pub fn read(annotations: &StringMap) -> Result<Self, Unreadable> {
        read_annotation(annotations, keys::LEDGER, "succeeded")
    }

    pub fn note_success(&mut self, step: Digest) {
        self.succeeded.push(step);
        self.succeeded.drain(..self.succeeded.len().saturating_sub(Self::MAX_SUCCEEDED));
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
