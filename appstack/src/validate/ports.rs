//! Rules for ports.

use std::collections::HashSet;

use crate::{
    AppStackSpec, Findings,
    path::{Path, SPEC},
};

const PORTS: Path = SPEC.field("ports");

pub fn check(spec: &AppStackSpec, findings: &mut Findings) {
    let ports = spec.container.ports.as_deref().unwrap_or_default();
    if let Some(port) = spec.port {
        check_number(port, &SPEC.field("port"), findings);
        if !ports.is_empty() {
            findings.forbidden(SPEC.field("port"), "set either port or ports; move this one into ports, named http");
        }
    }
    let (mut numbers, mut names) = (HashSet::new(), HashSet::new());
    for (index, port) in ports.iter().enumerate() {
        let path = PORTS.index(index);
        check_number(port.container_port, &path.field("containerPort"), findings);
        if !numbers.insert((port.container_port, port.protocol.as_deref().unwrap_or("TCP"))) {
            findings.duplicate(path.field("containerPort"), &port.container_port, "list each port once");
        }
        if let Some(name) = port.name.as_deref().filter(|name| !name.is_empty() && !names.insert(*name)) {
            findings.duplicate(path.field("name"), name, "give each port its own name");
        }
    }
}

fn check_number(port: i32, path: &Path, findings: &mut Findings) {
    if !(1..=65535).contains(&port) {
        findings.invalid(path, &port, "must be between 1 and 65535");
    }
}
