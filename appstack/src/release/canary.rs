//! What a record says of its attempt's canary.

use k8s_openapi::jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{History, Phase, Revision};
use crate::status::CheckStatus;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CanaryRecord {
    /// Counted from 1. It is 0 for the checks before traffic.
    pub step: usize,
    /// Fixed when the step begins.
    pub pods: i32,
    /// From then on the main pods run the revision.
    pub passed_at: Option<Timestamp>,
    /// The steps that somebody ended.
    pub promoted: Vec<usize>,
    /// Steps with traffic were left out, since the Service could not reach both sides.
    pub skipped_traffic: bool,
    /// It has been taken out of traffic, since a check cannot see it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
    /// The results at the end of the last step, or at the failure.
    pub checks: Vec<CheckStatus>,
}

impl History {
    /// Why a release that began in an outage had no canary.
    pub const OUTAGE: &str = "no serving pod was ready";

    /// Why a release of `revision` needs no canary, or can have none. `pods` are those that the main Deployment asks
    /// for, and those that are ready.
    pub fn canary_exemption(&self, revision: &Revision, [desired, ready]: [i32; 2]) -> Option<&'static str> {
        let was_stable =
            self.get(Some(revision.id)).is_some_and(|it| it.record.was_stable && it.record.phase != Phase::Failed);
        match self.serving() {
            None => Some("it was the first release"),
            Some(serving) if serving.main_id() == revision.main_id() => Some("it left the main pods alone"),
            Some(_) if was_stable => Some("it had been stable before"),
            Some(_) if desired == 0 => Some("the stack had no replicas"),
            Some(_) if ready == 0 => Some(Self::OUTAGE),
            Some(_) => None,
        }
    }
}

impl Revision {
    /// How `promote` and `abort` name its latest attempt, and no other.
    pub fn attempt_name(&self) -> String {
        format!("{}-{}", self.number, self.id)
    }

    /// Its canary, until that has passed.
    pub fn unpassed_canary(&self) -> Option<&CanaryRecord> {
        self.record.canary.as_ref().filter(|canary| canary.passed_at.is_none())
    }
}
