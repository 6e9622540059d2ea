//! Which pods the operator may connect to. It asks on behalf of whoever writes a stack, so the answer is narrow.

use std::net::{IpAddr, SocketAddr};

use appstack::{child::controller_of, render};
use k8s_openapi::{
    api::core::v1::{ContainerPort, Pod},
    apimachinery::pkg::{apis::meta::v1::ObjectMeta, util::intstr::IntOrString},
};
use kube::{ResourceExt, api::DynamicObject};

use super::pod::typed;

#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: String,
    address: Result<IpAddr, &'static str>,
    ports: Vec<ContainerPort>,
    /// The most requests that the kubelet's probes send it in a minute.
    pub probes_a_minute: u32,
}

/// Where pods have their addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Network {
    Cluster,
    /// Those of a simulated node are on the loopback interface, or else made up.
    Simulated,
}

impl Target {
    pub const UNDECLARED: &str = "the pod does not declare the port";

    /// `controllers` are the stack's Deployments, and the ReplicaSets that have their pods' labels.
    pub fn of(pod: DynamicObject, stack_uid: &str, controllers: &[DynamicObject], network: Network) -> Self {
        let pod = typed(pod);
        let owner = |object: &ObjectMeta| {
            let uid = &controller_of(object)?.uid;
            controllers.iter().map(|it| &it.metadata).find(|it| it.uid.as_ref() == Some(uid))
        };
        let deployment = owner(&pod.metadata).and_then(owner);
        let is_ours = deployment.and_then(controller_of).is_some_and(|stack| stack.uid == stack_uid);

        let containers = pod.spec.iter().flat_map(|spec| &spec.containers);
        let probes = containers.flat_map(|it| [&it.readiness_probe, &it.liveness_probe]).flatten();
        let periods = probes.filter(|probe| probe.http_get.is_some()).map(|probe| probe.period_seconds.unwrap_or(10));
        Self {
            name: pod.name_any(),
            address: if is_ours {
                address(&pod, network)
            } else {
                Err("the stack's Deployments do not control the pod")
            },
            ports: pod.spec.iter().flat_map(render::tcp_ports).cloned().collect(),
            probes_a_minute: periods.map(|seconds| 60_u32.div_ceil(seconds.unsigned_abs().max(1))).sum(),
        }
    }

    #[cfg(test)]
    pub fn at(socket: SocketAddr) -> Self {
        let ports = vec![ContainerPort { container_port: socket.port().into(), ..ContainerPort::default() }];
        Self { name: format!("pod-{}", socket.port()), address: Ok(socket.ip()), ports, probes_a_minute: 0 }
    }

    #[cfg(test)]
    pub fn declare(&mut self, port: u16) {
        self.ports.push(ContainerPort { container_port: port.into(), ..ContainerPort::default() });
    }

    /// The port of that name or number, or else the first. Otherwise why it may not be asked.
    pub fn socket(&self, port: Option<&IntOrString>) -> Result<SocketAddr, &'static str> {
        Ok(SocketAddr::new(self.address?, render::find_declared(&self.ports, port).ok_or(Self::UNDECLARED)?))
    }
}

fn address(pod: &Pod, network: Network) -> Result<IpAddr, &'static str> {
    let address = pod.status.as_ref().and_then(|status| status.pod_ip.as_ref()?.parse::<IpAddr>().ok());
    let address = address.ok_or("the pod has no address")?.to_canonical();
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local() || address.is_broadcast(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    match network {
        _ if pod.spec.as_ref().is_none_or(|spec| spec.host_network == Some(true)) => {
            Err("the pod is on its node's network")
        }
        Network::Simulated if !address.is_loopback() => Err("the pod is simulated, and serves nothing"),
        Network::Cluster
            if address.is_loopback() || address.is_unspecified() || address.is_multicast() || is_link_local =>
        {
            Err("the pod's address is not one of a pod network")
        }
        _ => Ok(address),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn owned(uid: &str, owner: &str, rest: &Value) -> DynamicObject {
        let owner = json!({"apiVersion": "v1", "kind": "Any", "name": owner, "uid": owner, "controller": true});
        let mut object = json!({"metadata": {"name": uid, "uid": uid, "ownerReferences": [owner]}});
        json_patch::merge(&mut object, rest);
        serde_json::from_value(object).unwrap()
    }

    fn target(owner: &str, edit: &Value, network: Network) -> Target {
        let ports = json!([{"containerPort": 53, "protocol": "UDP"}, {"name": "http", "containerPort": 8080}]);
        let mut pod = json!({"spec": {"containers": [{"name": "a", "ports": ports}]}, "status": {"podIP": "10.0.0.7"}});
        json_patch::merge(&mut pod, edit);
        let chain =
            [("set", "deployment"), ("deployment", "stack"), ("foreign-set", "foreign"), ("foreign", "other-stack")];
        Target::of(
            owned("pod", owner, &pod),
            "stack",
            &chain.map(|(uid, owner)| owned(uid, owner, &json!({}))),
            network,
        )
    }

    #[test]
    fn only_a_declared_tcp_port_of_a_pod_of_the_stacks_own_deployments_is_asked() {
        let ours = target("set", &json!({}), Network::Cluster);
        for port in [None, Some(IntOrString::Int(8080)), Some(IntOrString::String("http".into()))] {
            assert_eq!(ours.socket(port.as_ref()), Ok("10.0.0.7:8080".parse().unwrap()));
        }
        assert!([53, 22].iter().all(|port| ours.socket(Some(&IntOrString::Int(*port))).is_err()));
        for owner in ["foreign-set", "deployment", "stack", "unknown"] {
            assert!(target(owner, &json!({}), Network::Cluster).socket(None).is_err(), "{owner}");
        }
    }

    #[test]
    fn no_address_of_the_node_or_of_the_operators_own_pod_is_asked() {
        let at = |address: &str, network| {
            target("set", &json!({"status": {"podIP": address}}), network).socket(None).is_ok()
        };
        for address in
            ["127.0.0.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "169.254.0.1", "fe80::1", "224.0.0.1", "a.example"]
        {
            assert!(!at(address, Network::Cluster), "{address}");
        }
        assert!(
            at("fd00::7", Network::Cluster)
                && at("127.1.2.3", Network::Simulated)
                && !at("10.0.0.7", Network::Simulated)
        );
        assert!(target("set", &json!({"spec": {"hostNetwork": true}}), Network::Cluster).socket(None).is_err());
    }
}
