//! The derived readiness probe, and the port that it asks.

use k8s_openapi::{
    api::core::v1::{Container, ContainerPort, PodSpec, Probe, TCPSocketAction},
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{Derived, PortTarget, as_written, is_native_sidecar, port_targets, serving_containers, tcp_ports};
use crate::AppStack;

/// At Kubernetes' 10, each step of a release would wait that long for a pod that missed its first probe.
const PERIOD_SECONDS: i32 = 2;

/// The port that the Service leads to, if it needs a probe and is not the main container's first TCP port.
pub fn probed_target(stack: &AppStack) -> Option<i32> {
    let service = stack.spec.service.as_ref().filter(|service| service.lists_ports() && !service.is_external_name())?;
    Derived::wanted_by(&stack.spec).find(|derived| *derived == Derived::ReadinessProbe)?;
    let mut pod = as_written(stack).spec?;
    let (target, first) = (first_tcp_target(&port_targets(stack), &pod)?, first_tcp_port(pod.containers.first()?));
    // Clients of a headless Service choose the port themselves, so the one that it lists may be a placeholder.
    let is_placeholder =
        service.is_headless() && first.is_some() && tcp_ports(&pod).all(|port| port.container_port != target);
    let is_unprobed = listener(&mut pod, target)?.readiness_probe.is_none();
    (is_unprobed && !is_placeholder && first != Some(target)).then_some(target)
}

/// The number of the pod's port that the first TCP port of a Service leads to.
pub fn first_tcp_target(targets: &[PortTarget], pod: &PodSpec) -> Option<i32> {
    let target = targets.iter().find_map(PortTarget::tcp_target)?;
    let named = || tcp_ports(pod).find(|port| port.name.as_deref() == Some(target));
    target.parse().ok().or_else(|| Some(named()?.container_port))
}

/// Says whether it added any. Behind a sidecar that takes the traffic, the main container is still asked too.
pub fn add(pod: &mut PodSpec, target: Option<i32>) -> bool {
    let has_target = target.is_some_and(|port| listener(pod, port).is_some_and(|container| ask(container, port)));
    let has_first =
        pod.containers.first_mut().is_some_and(|main| first_tcp_port(main).is_some_and(|port| ask(main, port)));
    has_target || has_first
}

fn ask(container: &mut Container, port: i32) -> bool {
    let was_unprobed = container.readiness_probe.is_none();
    container.readiness_probe.get_or_insert_with(|| Probe {
        tcp_socket: Some(TCPSocketAction { port: IntOrString::Int(port), host: None }),
        period_seconds: Some(PERIOD_SECONDS),
        ..Probe::default()
    });
    was_unprobed
}

/// The container that declares the port, or else the main one.
fn listener(pod: &mut PodSpec, port: i32) -> Option<&mut Container> {
    let declares = |container: &Container| own_tcp_ports(container).any(|declared| declared.container_port == port);
    let index = serving_containers(pod).position(declares).unwrap_or(0);
    let native = pod.init_containers.iter_mut().flatten().filter(|container| is_native_sidecar(container));
    pod.containers.iter_mut().chain(native).nth(index)
}

fn first_tcp_port(container: &Container) -> Option<i32> {
    own_tcp_ports(container).next().map(|port| port.container_port)
}

fn own_tcp_ports(container: &Container) -> impl Iterator<Item = &ContainerPort> {
    container.ports.iter().flatten().filter(|port| port.protocol.as_deref().is_none_or(|protocol| protocol == "TCP"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{
        fixtures::stack,
        render::{NamespaceDefaults, pod_template, serving_containers},
    };

    /// The TCP probe's port in each container.
    fn probed(spec: &Value) -> Value {
        let pod = pod_template(&stack(spec), NamespaceDefaults::default()).spec.unwrap();
        serving_containers(&pod).map(|it| json!(it.readiness_probe)["tcpSocket"]["port"].clone()).collect()
    }

    #[test]
    fn the_probe_asks_the_port_that_the_service_leads_to() {
        let to = |target: Value| json!({"ports": [{"port": 80, "targetPort": target}]});
        let two = json!([{"name": "metrics", "containerPort": 9090}, {"name": "web", "containerPort": 8080}]);
        let proxy = json!({"name": "proxy", "image": "proxy:1", "ports": [{"name": "edge", "containerPort": 4180}]});
        let (mut native, mut probing) = (proxy.clone(), proxy.clone());
        let own = json!({"exec": {"command": ["true"]}});
        (native["restartPolicy"], probing["readinessProbe"]) = (json!("Always"), own.clone());
        let udp = json!({"name": "dns", "port": 53, "protocol": "UDP"});
        let headless = json!({"clusterIP": "None", "ports": [{"port": 80}]});
        let alias = json!({"type": "ExternalName", "externalName": "a.example", "ports": [{"port": 80}]});

        for (spec, ports) in [
            (json!({"service": {"ports": [{"port": 80}]}}), json!([80])),
            (json!({"service": to(json!(8080))}), json!([8080])),
            (json!({"port": 3000, "service": to(json!(8080))}), json!([8080])),
            (json!({"ports": two}), json!([9090])),
            (json!({"ports": two, "service": to(json!("web"))}), json!([8080])),
            (json!({"pod": {"containers": [proxy]}, "service": to(json!("edge"))}), json!([null, 4180])),
            (json!({"port": 3000, "pod": {"containers": [proxy]}, "service": to(json!(4180))}), json!([3000, 4180])),
            (json!({"pod": {"initContainers": [native]}, "service": to(json!("edge"))}), json!([null, 4180])),
            (json!({"pod": {"containers": [probing]}, "service": to(json!("edge"))}), json!([null, null])),
            (json!({"service": {"ports": [udp]}}), json!([null])),
            (json!({"port": 3000, "service": {"ports": [udp]}}), json!([3000])),
            (json!({"service": {"ports": [udp, {"name": "web", "port": 80}]}}), json!([80])),
            (json!({"service": headless}), json!([80])),
            (json!({"port": 3000, "service": headless}), json!([3000])),
            (json!({"service": alias}), json!([null])),
            (json!({"readinessProbe": own, "service": to(json!(8080))}), json!([null])),
            (json!({"rollout": {"zeroDowntime": false}, "service": to(json!(8080))}), json!([null])),
        ] {
            assert_eq!(probed(&spec), ports, "{spec}");
        }
    }
}
