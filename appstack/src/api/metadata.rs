//! Names, labels and annotations that a user gives to children.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub type StringMap = BTreeMap<String, String>;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Metadata {
    /// Labels to set.
    pub labels: Option<StringMap>,

    /// Annotations to set.
    pub annotations: Option<StringMap>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamedMetadata {
    /// The object's name. Defaults to the stack's.
    pub name: Option<String>,

    #[serde(flatten)]
    pub metadata: Metadata,
}
