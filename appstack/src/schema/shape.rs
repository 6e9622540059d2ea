//! Walks a raw spec beside its schema. Serde cannot say where a mistake is inside an embedded type; this can.

use std::{collections::BTreeMap, fmt, sync::LazyLock};

use serde_json::Value;

use super::structural;
use crate::{
    AppStackSpec, Finding, Findings,
    path::{Path, SPEC},
};

static SPEC_SHAPE: LazyLock<Shape> = LazyLock::new(|| Shape::of(&structural::spec()));
static OVERRIDE_SHAPE: LazyLock<Shape> = LazyLock::new(|| Shape::of(&structural::of_override()));

enum Shape {
    Struct {
        fields: BTreeMap<String, Shape>,
        required: Vec<String>,
    },
    Map(Box<Shape>),
    List(Box<Shape>),
    Integer {
        min: i64,
        max: i64,
    },
    Number,
    IntOrString,
    Quantity,
    Boolean,
    String,
    /// It has one shape for all processes.
    Override,
    /// Whatever is there, it is not the user's to get right.
    Unchecked,
}

impl Shape {
    fn of(schema: &Value) -> Self {
        match schema["type"].as_str() {
            _ if schema["title"] == structural::OVERRIDE_TITLE => Self::Override,
            Some("object") if schema["additionalProperties"].is_object() => {
                Self::Map(Box::new(Self::of(&schema["additionalProperties"])))
            }
            Some("object") if schema["properties"].is_null() => Self::Unchecked,
            Some("object") => {
                let fields = schema["properties"].as_object().into_iter().flatten();
                let required = schema["required"].as_array().into_iter().flatten();
                Self::Struct {
                    fields: fields.map(|(name, field)| (name.clone(), Self::of(field))).collect(),
                    required: required.filter_map(Value::as_str).map(str::to_owned).collect(),
                }
            }
            Some("array") => Self::List(Box::new(Self::of(&schema["items"]))),
            Some("integer") => Self::Integer {
                min: schema["minimum"].as_i64().unwrap_or(i64::MIN),
                max: schema["maximum"].as_i64().unwrap_or(i64::MAX),
            },
            Some("number") => Self::Number,
            Some("boolean") => Self::Boolean,
            Some(_) => Self::String,
            None if schema["title"] == structural::QUANTITY_TITLE => Self::Quantity,
            None => Self::IntOrString,
        }
    }

    /// Visits `value` and everything under it that the schema knows. A null field is absent, as for the API server.
    fn walk(&self, value: &Value, path: &Path, visit: &mut impl FnMut(&Self, &Value, &Path)) {
        visit(self, value, path);
        match (self, value) {
            (Self::Override, _) => OVERRIDE_SHAPE.walk(value, path, visit),
            (Self::Struct { fields, .. }, Value::Object(object)) => {
                for (name, value) in object.iter().filter(|(_, value)| !value.is_null()) {
                    if let Some(field) = fields.get(name) {
                        field.walk(value, &path.field(name), visit);
                    }
                }
            }
            (Self::Map(element), Value::Object(object)) => {
                object.iter().for_each(|(key, value)| element.walk(value, &path.field(key), visit));
            }
            (Self::List(element), Value::Array(items)) => {
                items.iter().enumerate().for_each(|(index, item)| element.walk(item, &path.index(index), visit));
            }
            _ => {}
        }
    }

    /// What `value` should have been, if it does not have this shape.
    fn mismatch(&self, value: &Value) -> Option<String> {
        let within = |min: i64, max: i64| value.as_i64().is_some_and(|number| (min..=max).contains(&number));
        let (fits, expected) = match self {
            Self::Integer { .. } if value.as_str().is_some_and(|text| text.parse::<i64>().is_ok()) => {
                (false, "must be a number; remove the quotes")
            }
            // The type's range would mislead: most fields have a narrower one, which the validator names.
            Self::Integer { .. } if !value.is_i64() && !value.is_u64() => (false, "must be a whole number"),
            Self::Integer { min, max } => {
                return (!within(*min, *max)).then(|| format!("must be a whole number from {min} to {max}"));
            }
            Self::Struct { .. } | Self::Map(_) => (value.is_object(), "must be a mapping of names to values"),
            Self::Number => (value.is_number(), "must be a number, without quotes"),
            Self::List(_) => (value.is_array(), "must be a list"),
            Self::IntOrString => (
                value.is_string() || within(i32::MIN.into(), i32::MAX.into()),
                "must be a string, or a whole number up to 2147483647",
            ),
            Self::Quantity => (value.is_string() || value.is_number(), "must be a quantity, such as 250m or 512Mi"),
            Self::Override | Self::Unchecked => return None,
            Self::Boolean => (value.is_boolean(), "must be true or false, without quotes"),
            Self::String => (value.is_string(), "must be a string; put it in quotes"),
        };
        (!fits).then(|| expected.to_owned())
    }
}

/// What the API server's schema would refuse in a raw spec: wrong types, and missing and unknown fields.
pub fn check(spec: &Value) -> Vec<Finding> {
    findings_of(&SPEC_SHAPE, spec, &SPEC)
}

/// The same for what the API server leaves unchecked: the `override` of each process.
pub fn check_overrides(spec: &Value) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut check = |process: &Value, path: &Path| {
        if !process["override"].is_null() {
            findings.extend(findings_of(&OVERRIDE_SHAPE, &process["override"], &path.field("override")));
        }
    };
    for list in AppStackSpec::PROCESS_LISTS {
        for (index, process) in spec[list].as_array().into_iter().flatten().enumerate() {
            check(process, &SPEC.field(list).index(index));
        }
    }
    for (index, it) in spec["rollout"]["canary"]["checks"].as_array().into_iter().flatten().enumerate() {
        check(&it["job"], &SPEC.field("rollout").field("canary").field("checks").index(index).field("job"));
    }
    findings
}

/// The same for a whole manifest.
pub fn check_object(object: &Value) -> Vec<Finding> {
    static ENVELOPE: LazyLock<Shape> = LazyLock::new(|| {
        let mut envelope = Shape::of(&structural::envelope());
        if let Shape::Struct { fields, .. } = &mut envelope {
            fields.extend(["spec", "status"].map(|name| (name.to_owned(), Shape::Unchecked)));
        }
        envelope
    });
    let mut findings = findings_of(&ENVELOPE, object, &Path::Root);
    if !object["spec"].is_null() {
        findings.extend(check(&object["spec"]));
    }
    findings
}

fn findings_of(root: &Shape, value: &Value, path: &Path) -> Vec<Finding> {
    let mut findings = Findings::default();
    root.walk(value, path, &mut |shape, value, path| {
        if let Some(expected) = shape.mismatch(value) {
            findings.invalid(path, value, expected);
        }
        if let (Shape::Struct { fields, required }, Value::Object(object)) = (shape, value) {
            for name in required.iter().filter(|name| value[name].is_null()) {
                findings.required(path.field(name), "add this field");
            }
            for name in object.keys().filter(|name| !fields.contains_key(*name)) {
                findings.forbidden(path.field(name), fmt::from_fn(|f| advise(name, fields, path, f)));
            }
        }
    });
    findings.errors
}

/// Names the field that was probably meant: one spelled nearly alike, or else the same one level further in.
fn advise(unknown: &str, fields: &BTreeMap<String, Shape>, path: &Path, f: &mut fmt::Formatter) -> fmt::Result {
    let typed = format!("{unknown:.64}").to_lowercase();
    let distances = fields.keys().map(|name| (strsim::damerau_levenshtein(&typed, &name.to_lowercase()), name));
    let alike = distances.min().filter(|(distance, _)| *distance <= typed.len().div_ceil(4));
    let holds_it = |shape: &Shape| matches!(shape, Shape::Struct { fields, .. } if fields.contains_key(unknown));
    let sections: Vec<_> = fields.iter().filter(|(_, shape)| holds_it(shape)).collect();
    // A field that many sections have, such as `name`, points to none of them.
    match (alike, sections.first().filter(|_| sections.len() == 1)) {
        (Some((..=1, name)), _) | (Some((_, name)), None) => write!(f, "no such field; did you mean {name:?}?"),
        (_, Some((section, _))) => write!(f, "no such field; did you mean {}?", path.field(section).field(unknown)),
        (None, None) => f.write_str("no such field; check its spelling and indentation"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn mistakes_inside_embedded_types_have_their_paths() {
        let spec = json!({
            "name": "api",
            "env": [{"name": "PORT", "value": 8080}, {"value": null}],
            "readinessProbe": {"tcpSocket": {"port": 3_000_000_000_u32}},
            "replicas": -1,
            "livenessProbe": {"timeoutSeconds": 0.2},
        });
        let findings: Vec<_> = check(&spec).iter().map(ToString::to_string).collect();
        assert_eq!(
            findings,
            [
                "spec.image: Required value: add this field",
                "spec.name: Forbidden: no such field; check its spelling and indentation",
                "spec.env[0].value: Invalid value: 8080: must be a string; put it in quotes",
                "spec.env[1].name: Required value: add this field",
                "spec.livenessProbe.timeoutSeconds: Invalid value: 0.2: must be a whole number",
                "spec.readinessProbe.tcpSocket.port: Invalid value: 3000000000: \
                 must be a string, or a whole number up to 2147483647",
                "spec.replicas: Invalid value: -1: must be a whole number from 0 to 2147483647",
            ]
        );
    }
}
