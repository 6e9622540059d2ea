//! What is kept of a Job that a cron job, a check or a user has started.

use appstack::{
    Digest,
    child::{controller_of, is_managed},
    keys,
};
use k8s_openapi::jiff::Timestamp;
use kube::{ResourceExt, api::DynamicObject};

use super::JobState;

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub name: String,
    /// The name of the CronJob that controls it.
    pub cron_job: Option<String>,
    pub is_check: bool,
    /// The template that it runs, or that it was made from.
    pub template: Digest,
    pub created: Timestamp,
    pub deadline_seconds: Option<i64>,
    pub state: JobState,
    /// Of its command, if it had to be stopped after that had failed.
    pub exit_code: Option<i32>,
}

impl Run {
    pub fn read(object: &DynamicObject) -> Option<Self> {
        let owner = controller_of(&object.metadata).filter(|owner| owner.kind == "CronJob");
        Some(Self {
            name: object.name_any(),
            cron_job: owner.map(|owner| owner.name.clone()),
            is_check: object.annotations().contains_key(keys::CHECK) && is_managed(&object.metadata),
            template: object.annotations().get(keys::REVISION)?.parse().ok()?,
            created: object.metadata.creation_timestamp.as_ref()?.0,
            deadline_seconds: object.data["spec"]["activeDeadlineSeconds"].as_i64(),
            state: JobState::of(object),
            exit_code: object.annotations().get(keys::EXIT_CODE).and_then(|code| code.parse().ok()),
        })
    }
}
