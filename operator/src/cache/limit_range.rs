//! What the cache keeps of a LimitRange.

use appstack::render::NamespaceDefaults;
use kube::api::DynamicObject;

use super::Projection;

impl Projection for NamespaceDefaults {
    type Context = ();

    fn project(object: DynamicObject, (): &()) -> Self {
        Self::of_limit_range(&object.data)
    }

    fn stack_of(_: &DynamicObject) -> Option<&str> {
        None
    }
}
