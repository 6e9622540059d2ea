//! What a LimitRange means for rendering.

use kube::api::DynamicObject;

use super::Projection;

#[derive(Clone, PartialEq)]
pub struct CachedLimitRange {
    pub supplies_cpu_request: bool,
}

impl Projection for CachedLimitRange {
    type Context = ();

    /// The API server derives `defaultRequest` from `default`, `max` or `min`, so it alone needs reading.
    fn project(object: DynamicObject, (): &()) -> Self {
        let mut limits = object.data["spec"]["limits"].as_array().into_iter().flatten();
        Self {
            supplies_cpu_request: limits
                .any(|limit| limit["type"] == "Container" && !limit["defaultRequest"]["cpu"].is_null()),
        }
    }

    fn stack_of(_: &DynamicObject) -> Option<&str> {
        None
    }
}
