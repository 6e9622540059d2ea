//! Says so when an objection is to a default that AppStack derived, which the user would look for in vain.

use appstack::{
    AppStack, json, keys,
    render::{Child, ChildKind, Derived},
};

const ZERO_DOWNTIME: &str = "set your own, or spec.rollout.zeroDowntime: false";

struct DerivedField {
    /// Under a container, or under `spec.rollout`.
    field: &'static str,
    /// How a policy's message would name it, in lower case.
    words: &'static [&'static str],
    /// Its entry in the pods' annotation, if it is a part of the pods.
    listed_as: Option<Derived>,
    fix: &'static str,
}

const FIELDS: [DerivedField; 5] = [
    DerivedField {
        field: "readinessProbe",
        words: &["readiness", "tcpsocket"],
        listed_as: Some(Derived::ReadinessProbe),
        fix: ZERO_DOWNTIME,
    },
    DerivedField {
        field: "lifecycle.preStop",
        words: &["prestop", "lifecycle"],
        listed_as: Some(Derived::PreStop),
        fix: ZERO_DOWNTIME,
    },
    DerivedField {
        field: "resources.requests",
        words: &["cpu request", "requests.cpu"],
        listed_as: Some(Derived::CpuRequest),
        fix: "set a CPU request of your own",
    },
    DerivedField { field: "strategy", words: &["maxunavailable", "strategy"], listed_as: None, fix: ZERO_DOWNTIME },
    DerivedField { field: "minReadySeconds", words: &["minreadyseconds"], listed_as: None, fix: ZERO_DOWNTIME },
];

/// A note for a finding at `path`, if the user wrote nothing there.
pub fn at(stack: &AppStack, child: &Child, path: &str) -> Option<String> {
    in_effect(stack, child).find_map(|derived| {
        let (parent, _) = path.split_once(derived.field)?;
        let pointer = format!("{parent}{}", derived.field).replace(['.', '['], "/").replace(']', "");
        json::to_value(&stack.spec).pointer(pointer.strip_prefix("spec")?).is_none().then(|| derived.note())
    })
}

/// A note for a policy's message, which has no field.
pub fn named_in(stack: &AppStack, child: &Child, text: &str) -> Option<String> {
    let text = text.to_lowercase();
    in_effect(stack, child).find(|derived| derived.words.iter().any(|word| text.contains(word))).map(DerivedField::note)
}

fn in_effect(stack: &AppStack, child: &Child) -> impl Iterator<Item = &'static DerivedField> {
    let (rendered, rollout) = (&child.object["spec"], json::to_value(stack.spec.rollout()));
    let listed = rendered["template"]["metadata"]["annotations"][keys::DERIVED].as_str().unwrap_or_default();
    FIELDS.iter().filter(move |derived| match derived.listed_as {
        _ if child.kind != ChildKind::Deployment => false,
        Some(entry) => listed.split(',').any(|listed| listed == entry.as_str()),
        None => rollout[derived.field].is_null() && !rendered[derived.field].is_null(),
    })
}

impl DerivedField {
    fn note(&self) -> String {
        format!(" ({} is a default that AppStack derived; {})", self.field, self.fix)
    }
}
