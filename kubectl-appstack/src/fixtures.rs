//! Stacks and revisions for this crate's tests.

use appstack::release::{Origin, Phase, Revision};
use appstack::render::NamespaceDefaults;
use appstack::{AppStack, Digest};
use k8s_openapi::jiff::Timestamp;
use kube::api::DynamicObject;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::model::revisions::Revisions;
use crate::model::stack::Stack;

pub const DAYS_AGO: &str = "2026-03-01T12:00:00Z";
pub const MINUTES_AGO: &str = "2026-03-03T11:56:00Z";
const CRASH: &str = r#"container "api" exited with code 1 (2 restarts)"#;

pub fn now() -> Timestamp {
    "2026-03-03T12:00:00Z".parse().unwrap()
}

pub fn object<K: DeserializeOwned>(value: Value) -> K {
    serde_json::from_value(value).unwrap()
}

/// A stack at generation 2. Each condition is its type, status, reason and message.
pub fn stack(name: &str, conditions: &[[&str; 4]]) -> Stack {
    let conditions = conditions.iter().map(|[type_, status, reason, message]| {
        json!({
            "type": type_, "status": status, "reason": reason, "message": message,
            "observedGeneration": 2, "lastTransitionTime": MINUTES_AGO,
        })
    });
    Stack::from(object::<DynamicObject>(json!({
        "metadata": { "name": name, "namespace": "shop", "generation": 2, "creationTimestamp": DAYS_AGO },
        "spec": { "image": format!("{name}:1.4.2"), "replicas": 2 },
        "status": {
            "observedGeneration": 2, "replicas": 2, "readyReplicas": 2, "endpoint": format!("{name}.shop.svc:8080"),
            "conditions": conditions.collect::<Vec<_>>(),
            "revision": { "number": 6, "image": format!("{name}:1.4.2") },
        },
    })))
}

pub fn ready() -> Stack {
    stack("api", &[["Ready", "True", "RolloutComplete", "All pods are up to date."]])
}

fn failure() -> Value {
    json!({
        "revision": 7,
        "image": "api:1.5.0",
        "changedBy": "ci",
        "reason": "ContainerCrashed",
        "message": CRASH,
        "time": MINUTES_AGO,
    })
}

pub fn rolled_back() -> Stack {
    let message = format!("rolled back to revision 6 (api:1.4.2), because revision 7 (api:1.5.0) failed: {CRASH}");
    let mut stack =
        stack("api", &[["Ready", "False", "RolledBack", &message], ["Stalled", "True", "RolledBack", &message]]);
    stack.status.revision = Some(object(json!({"number": 6, "image": "api:1.4.2"})));
    stack.status.last_failure = Some(object(failure()));
    stack
}

/// Those of [`rolled_back`]: 5 was replaced by a change of config, 6 serves, and 7 failed.
pub fn revisions() -> Revisions {
    let env = |level: &str| json!([{"name": "LOG_LEVEL", "value": level}]);
    let attempts = [(5, "api:1.4.2", "info", "old"), (6, "api:1.4.2", "info", "new"), (7, "api:1.5.0", "debug", "new")];
    let mut previous = None;
    let stored = attempts.map(|(number, image, level, config)| {
        let spec = json!({"image": image, "env": env(level), "envFrom": [{"configMapRef": {"name": "settings"}}]});
        let stack: AppStack = object(json!({"metadata": {"name": "api"}, "spec": spec}));
        let mut revision = Revision::render(
            &stack,
            &[("settings".into(), Some(Digest::of(&config)))].into(),
            NamespaceDefaults::default(),
        );
        let record = &mut revision.record;
        let opened_at = DAYS_AGO.parse().unwrap();
        record.origin = Origin { previous, changed_by: Some("ci".into()), opened_at, ..Origin::default() };
        (record.wanted.sequence, record.progress.phase) = (number, Phase::Stable);
        if number == 7 {
            (record.progress.phase, record.progress.rolled_back_to) = (Phase::Failed, previous);
            record.past.failure = object(failure());
        }
        (revision.number, previous) = (number, Some(revision.id));
        object(revision.to_object(&stack))
    });
    stored.into_iter().collect()
}
