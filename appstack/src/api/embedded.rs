//! Serialization of the Kubernetes types whose fields a spec takes as its own.

use serde::{Serialize, Serializer, ser::Error};
use serde_json::Value;

/// Leaves out the empty values of fields that Kubernetes requires and the renderer supplies.
pub fn without_placeholders<T: Serialize, S: Serializer>(embedded: &T, serializer: S) -> Result<S::Ok, S::Error> {
    let mut fields = serde_json::to_value(embedded).map_err(S::Error::custom)?;
    if let Value::Object(fields) = &mut fields {
        fields.retain(|name, value| name != "name" && !(name == "containers" && value[0].is_null()));
    }
    fields.serialize(serializer)
}
