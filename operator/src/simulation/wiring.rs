//! What ties the Service to the pods.

use fastrand::Rng;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug)]
pub struct Wiring {
    version: u8,
    port: u16,
    is_port_named: bool,
    service_port: u16,
}

impl Wiring {
    pub const FIRST: Self = Self { version: 1, port: 8080, is_port_named: true, service_port: 80 };

    pub fn any(rng: &mut Rng) -> Self {
        let (port, service_port) = (8080 + rng.u16(..2), 80 + rng.u16(..2));
        Self { version: rng.u8(1..=2), port, is_port_named: rng.bool(), service_port }
    }

    pub fn spec(self, image: &str) -> Value {
        let labels = json!({"version": self.version.to_string()});
        let mut port = json!({"containerPort": self.port});
        if self.is_port_named {
            port["name"] = json!("http");
        }
        json!({
            "image": image, "ports": [port], "pod": {"labels": labels},
            "service": {"selector": labels, "ports": [{"port": self.service_port, "targetPort": self.port}]},
        })
    }
}
