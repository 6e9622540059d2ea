//! The RBAC that the verbs need.

use std::fmt;

/// Verbs on resources, each list separated by spaces and spelled as `kubectl create role` takes it.
#[derive(Clone, Copy)]
pub struct Right {
    pub verbs: &'static str,
    pub resources: &'static str,
}

pub const fn may(verbs: &'static str, resources: &'static str) -> Right {
    Right { verbs, resources }
}

pub const STACKS: &str = "appstacks.apps.htunn.io";
pub const REVISIONS: &str = "controllerrevisions.apps";
pub const CHILDREN: &str = "deployments.apps services horizontalpodautoscalers.autoscaling \
    poddisruptionbudgets.policy ingresses.networking.k8s.io httproutes.gateway.networking.k8s.io cronjobs.batch";
pub const BUILT_IN_CHILDREN: &str = "deployments.apps services horizontalpodautoscalers.autoscaling \
    poddisruptionbudgets.policy ingresses.networking.k8s.io cronjobs.batch";
/// What `adopt` and `eject` also move, in a cluster that has these kinds.
pub const ROUTES_AND_SCALERS: &str =
    "httproutes.gateway.networking.k8s.io scaledobjects.keda.sh verticalpodautoscalers.autoscaling.k8s.io";

/// Whether another project adds this API group, on which Kubernetes' own roles then have no rights.
pub fn is_extension(group: &str) -> bool {
    ["gateway.networking.k8s.io", "keda.sh", "autoscaling.k8s.io"].contains(&group)
}

/// One verb on one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Permission {
    pub resource: &'static str,
    pub verb: &'static str,
}

impl Right {
    pub fn permissions(self) -> impl Iterator<Item = Permission> {
        self.resources
            .split(' ')
            .flat_map(move |resource| self.verbs.split(' ').map(move |verb| Permission { resource, verb }))
    }
}

impl Permission {
    /// The group, the resource and the subresource.
    pub fn parts(self) -> (&'static str, &'static str, Option<&'static str>) {
        let (resource, subresource) =
            self.resource.split_once('/').map_or((self.resource, None), |(main, sub)| (main, Some(sub)));
        let (resource, group) = resource.split_once('.').unwrap_or((resource, ""));
        (group, resource, subresource)
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, resource, subresource) = self.parts();
        write!(f, "{} {resource}", self.verb)?;
        subresource.map_or(Ok(()), |subresource| write!(f, "/{subresource}"))
    }
}
