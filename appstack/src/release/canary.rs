//! What a record says of its attempt's canary.

use std::fmt;

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{History, Phase, Revision};
use crate::{AppStackSpec, CanaryStep, Digest, Role, Split, status::CheckStatus};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CanaryRecord {
    /// Counted from 1. It is 0 for the checks before traffic.
    pub step: usize,
    /// How many pods the step began with.
    pub pods: i32,
    /// How many main pods there were when the canary began. It is absent from a record of 0.2.0.
    pub beside: Option<i32>,
    /// From then on the main pods run the revision.
    pub passed_at: Option<Timestamp>,
    /// The steps that somebody ended.
    pub promoted: Vec<usize>,
    /// A step went without its traffic, since the Service could not reach both sides.
    pub skipped_traffic: bool,
    /// It has been taken out of traffic, since a check cannot see it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
    /// In a step of 100 percent it looks worse, so the serving pods have traffic again, to be compared with.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub compared: bool,
    /// How often it has looked worse in that step.
    pub doubts: Option<u8>,
    pub rejection: Option<Rejection>,
    /// Whether its pods have a readiness gate, for a Service that the stack does not own. It is absent from a record of
    /// 0.2.0, whose pods an upgrade must not replace.
    pub gated: Option<bool>,
    /// The results at the end of the last step, or at the failure.
    pub checks: Vec<CheckStatus>,
}

/// A Gateway has rejected the stack's route for leading to the canary. The same route is not tried twice, since a Gateway
/// may stop serving a route that it rejects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejection {
    /// The settings that the route was made from.
    pub of: Digest,
    pub words: String,
}

impl Rejection {
    pub fn new(spec: &AppStackSpec, words: String) -> Self {
        Self { of: Digest::of(&(&spec.http_route, &spec.rollout().canary)), words }
    }
}

impl CanaryRecord {
    /// It may be bad only under the full load, where nothing can be compared with it. A person must decide.
    pub fn keeps_looking_worse(&self) -> bool {
        self.doubts >= Some(3)
    }

    /// A canary that was running at the upgrade goes on as it began.
    pub fn split(&self, spec: &AppStackSpec) -> Split {
        let is_named = spec.rollout().canary.as_ref().is_some_and(|canary| canary.split.is_some());
        if self.beside.is_some() || is_named { spec.split() } else { Split::Pods }
    }

    /// Before traffic it is the first. If the spec has lost the step, the last one takes its place.
    pub fn step_in<'a>(&self, spec: &'a AppStackSpec) -> Option<&'a CanaryStep> {
        let steps = spec.canary_steps();
        steps.get(self.step.saturating_sub(1)).or(steps.last())
    }

    /// The Gateway's words, unless the settings have been edited since.
    pub fn rejection_of(&self, spec: &AppStackSpec) -> Option<&str> {
        let rejection = self.rejection.as_ref()?;
        (rejection.of == Rejection::new(spec, String::new()).of).then_some(&rejection.words)
    }
}

/// Why a release has no canary, though the spec asks for canaries. Each is stored as the words that history shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exemption {
    #[serde(rename = "it was the first release")]
    FirstRelease,
    #[serde(rename = "it had been stable before")]
    WasStable,
    #[serde(rename = "it left the main pods alone")]
    SameMainPods,
    #[serde(rename = "the stack had no replicas")]
    NoReplicas,
    #[serde(rename = "no serving pod was ready")]
    Outage,
    #[serde(rename = "the serving revision had been deleted")]
    ServingDeleted,
}

impl Exemption {
    /// Whether the release also goes without the approval that a step asks for.
    pub const fn spares_approval(self) -> bool {
        matches!(self, Self::FirstRelease | Self::WasStable)
    }
}

impl fmt::Display for Exemption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl History {
    /// Why a release of `revision` needs no canary, or can have none. The main Deployment asks for `desired` pods.
    pub fn canary_exemption(&self, revision: &Revision, desired: i32, ready: i32) -> Option<Exemption> {
        let was_stable = self
            .get(Some(revision.id))
            .is_some_and(|it| it.record.past.was_stable && it.record.progress.phase != Phase::Failed);
        match self.serving() {
            _ if was_stable => Some(Exemption::WasStable),
            None => Some(Exemption::FirstRelease),
            Some(serving) if serving.main_id() == revision.main_id() => Some(Exemption::SameMainPods),
            Some(_) if desired == 0 => Some(Exemption::NoReplicas),
            Some(_) if ready == 0 => Some(Exemption::Outage),
            Some(_) => None,
        }
    }

    /// The revision whose template a role's pods have at rest. For the canary, it is the one that is being tried.
    pub fn running_as(&self, role: &Role) -> Option<&Revision> {
        if *role != Role::Canary {
            return self.serving();
        }
        if let Some((_, earlier)) = self.way_back() {
            return Some(earlier);
        }
        self.head().filter(|head| {
            let record = &head.record;
            let is_over = head.unpassed_canary().is_none() && record.progress.phase != Phase::Rolling;
            record.progress.canary.is_some()
                && record.progress.no_canary.is_none()
                && record.progress.rolled_back_to.is_none()
                && !is_over
        })
    }
}

impl Revision {
    /// Its canary, until that has passed. A release that only waits for approval has one with no pods.
    pub fn unpassed_canary(&self) -> Option<&CanaryRecord> {
        self.record.progress.canary.as_deref().filter(|canary| canary.passed_at.is_none())
    }
}
