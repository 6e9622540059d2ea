//! What a release waits for: the `preDeploy` steps and the `dependsOn` stacks.

use k8s_openapi::api::core::v1::{EnvVar, ResourceRequirements};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::metadata::Metadata;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PreDeployStep {
    /// Names the step and its container, and is part of its Job's name.
    pub name: String,

    /// The image to run. Defaults to the main container's.
    pub image: Option<String>,

    /// Replaces the main container's command, and its arguments too.
    pub command: Option<Vec<String>>,

    /// Replaces the main container's arguments.
    pub args: Option<Vec<String>>,

    /// Added to the main container's variables. One of the same name is replaced.
    pub env: Option<Vec<EnvVar>>,

    /// Replaces the main container's resources.
    pub resources: Option<ResourceRequirements>,

    #[serde(flatten)]
    pub metadata: Metadata,

    /// Replaces the pods' service account.
    pub service_account_name: Option<String>,

    /// How long the step may take in all. Defaults to 1800.
    pub active_deadline_seconds: Option<i64>,

    /// How many times a failed step is tried again. Defaults to 0.
    pub backoff_limit: Option<i32>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Dependency {
    /// A stack in the same namespace, which must be Ready at its present generation.
    pub name: String,

    /// It must also have the same image as this stack.
    pub same_image: Option<bool>,

    /// A label that must also have the same value on both stacks.
    pub match_label: Option<String>,
}
