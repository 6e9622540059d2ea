//! How users' requests arrive at the pods, for a check to ask in the same way.

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::{final_service, http_route, ingress, service::find_port};
use crate::{AppStack, RoutedPath};

#[derive(Clone, Debug, PartialEq)]
pub struct Front {
    pub host: String,
    pub is_https: bool,
    /// The pods' ports that it leads to.
    pub ports: Vec<IntOrString>,
}

/// Of the Ingress, or else of the route. `None` if neither has a host.
pub fn front(stack: &AppStack) -> Option<Front> {
    let of_ingress = stack.spec.ingress.as_ref().and_then(|it| Some((ingress::urls(it).next()?, &it.paths)));
    let of_route = || stack.spec.http_route.as_ref().and_then(|it| Some((http_route::urls(it).next()?, &it.paths)));
    let (url, paths) = of_ingress.or_else(of_route)?;
    let (service, (scheme, rest)) = (final_service(stack)?, url.split_once("://")?);
    let target = |path: &RoutedPath| {
        let port = find_port(&service, path.port.as_ref())?;
        Some(port.target_port.clone().unwrap_or(IntOrString::Int(port.port)))
    };
    Some(Front {
        // A wildcard is no host that a request can have.
        host: rest.split('/').next()?.replace('*', "www"),
        is_https: scheme == "https",
        ports: RoutedPath::or_root(paths.as_deref()).iter().filter_map(target).collect(),
    })
}
