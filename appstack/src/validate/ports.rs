//! Rules for ports.

use crate::{
    AppStackSpec, Findings,
    path::{Path, SPEC},
};

pub fn check(spec: &AppStackSpec, findings: &mut Findings) {
    let ports = spec.container.ports.as_deref().unwrap_or_default();
    if let Some(port) = spec.port {
        check_number(port, &SPEC.field("port"), findings);
        if !ports.is_empty() {
            findings.forbidden(SPEC.field("port"), "set either port or ports; move this one into ports, named http");
        }
    }
    for (index, port) in ports.iter().enumerate() {
        check_number(port.container_port, &SPEC.field("ports").index(index).field("containerPort"), findings);
    }
}

fn check_number(port: i32, path: &Path, findings: &mut Findings) {
    if !(1..=65535).contains(&port) {
        findings.invalid(path, &port, "must be between 1 and 65535");
    }
}
