//! The `pod` section.

use k8s_openapi::api::core::v1::PodSpec;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{embedded::without_placeholders, metadata::Metadata};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PodSection {
    #[serde(flatten)]
    pub metadata: Metadata,

    #[serde(flatten, serialize_with = "without_placeholders")]
    pub spec: PodSpec,
}
