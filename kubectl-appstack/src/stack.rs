//! A stack as the server stores it, and the verdict on it.

use appstack::AppStackStatus;
use appstack::render::ChildKind;
use appstack::status::ConditionType;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::api::DynamicObject;
use serde::Deserialize;
use serde_json::Value;

/// The spec stays raw: one that does not decode, or has fields newer than this plugin, is still shown whole.
pub struct Stack {
    pub object: DynamicObject,
    pub status: AppStackStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Ready,
    Progressing,
    Degraded,
    Stalled,
    /// The status describes an earlier spec, or there is none yet.
    Unseen,
    Deleting,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub health: Health,
    pub reason: String,
    pub message: String,
}

impl From<DynamicObject> for Stack {
    fn from(mut object: DynamicObject) -> Self {
        // kubectl hides these too.
        object.metadata.managed_fields = None;
        let status = AppStackStatus::deserialize(&object.data["status"]).unwrap_or_default();
        Self { object, status }
    }
}

impl Stack {
    pub fn name(&self) -> &str {
        self.object.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.object.metadata.namespace.as_deref().unwrap_or_default()
    }

    pub fn uid(&self) -> Option<&str> {
        self.object.metadata.uid.as_deref()
    }

    pub fn spec(&self) -> &Value {
        &self.object.data["spec"]
    }

    pub fn image(&self) -> &str {
        self.spec()["image"].as_str().unwrap_or_default()
    }

    /// Whether the spec has a section for this kind of child, or the status still records one.
    pub fn mentions(&self, kind: ChildKind) -> bool {
        !self.spec()[kind.section()].is_null() || self.status.children.iter().any(|child| child.kind == kind.as_str())
    }

    /// The spec's `autoscaling`, while it is enabled.
    pub fn autoscaling(&self) -> Option<&Value> {
        Some(&self.spec()["autoscaling"]).filter(|autoscaling| autoscaling["enabled"] == true)
    }

    /// `spec.replicas` is unused under an autoscaler, whose choice shows in the status.
    pub fn wanted_replicas(&self) -> i64 {
        let running = i64::from(self.status.replicas);
        match self.autoscaling() {
            Some(autoscaling) => running.max(autoscaling["minReplicas"].as_i64().unwrap_or(1)),
            None => self.spec()["replicas"].as_i64().unwrap_or(running),
        }
    }

    pub fn verdict(&self) -> Verdict {
        let verdict =
            |health, reason: &str, message: &str| Verdict { health, reason: reason.into(), message: message.into() };
        if self.object.metadata.deletion_timestamp.is_some() {
            return verdict(Health::Deleting, "Deleting", "The stack is being deleted.");
        }
        let Some(ready) = self.current(ConditionType::Ready) else {
            let generation = self.object.metadata.generation.unwrap_or_default();
            let message = format!("The operator has not yet seen generation {generation} of this stack.");
            return verdict(Health::Unseen, "Pending", &message);
        };
        let holding = |type_| self.current(type_).filter(|condition| condition.status == "True");
        let (health, cause) = if let Some(stalled) = holding(ConditionType::Stalled) {
            (Health::Stalled, stalled)
        } else if ready.status == "True" {
            (Health::Ready, ready)
        } else if let Some(degraded) = holding(ConditionType::Degraded) {
            (Health::Degraded, degraded)
        } else {
            (Health::Progressing, ready)
        };
        verdict(health, &ready.reason, &cause.message)
    }

    /// The condition, if it describes the present spec.
    pub fn current(&self, type_: ConditionType) -> Option<&Condition> {
        let condition = self.status.condition(type_)?;
        (condition.observed_generation == self.object.metadata.generation).then_some(condition)
    }
}
