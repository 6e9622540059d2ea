//! Serialization of the Kubernetes types whose fields a spec takes as its own.

use serde::{Serialize, Serializer, ser::Error};
use serde_json::Value;

/// Leaves out the fields that Kubernetes requires and the renderer supplies, such as a container's `name`.
pub fn without_placeholders<T: Serialize, S: Serializer>(embedded: &T, serializer: S) -> Result<S::Ok, S::Error> {
    let mut fields = serde_json::to_value(embedded).map_err(S::Error::custom)?;
    if let Value::Object(fields) = &mut fields {
        fields.remove("name");
    }
    fields.serialize(serializer)
}
