//! Finds the changes to a CRD that would refuse, prune or reread an object that is already stored.

use serde_json::{Value, json};

/// Any other keyword is taken to constrain, so that one nobody thought of fails the check too.
const HARMLESS: [&str; 2] = ["description", "title"];

pub fn breaking_changes(earlier: &Value, later: &Value) -> Vec<String> {
    let mut breaks = Vec::new();
    for field in ["/group", "/scope", "/names/kind", "/names/plural", "/versions/0/subresources"]
        .into_iter()
        .filter(|field| earlier["spec"].pointer(field) != later["spec"].pointer(field))
    {
        breaks.push(format!("{field} changed"));
    }
    for version in earlier["spec"]["versions"].as_array().into_iter().flatten() {
        let mut served =
            later["spec"]["versions"].as_array().into_iter().flatten().filter(|later| later["served"] == true);
        match served.find(|later| later["name"] == version["name"]) {
            Some(later) => {
                compare(&version["schema"]["openAPIV3Schema"], &later["schema"]["openAPIV3Schema"], "", &mut breaks);
            }
            None => breaks.push(format!("version {} is not served", version["name"])),
        }
    }
    breaks
}

/// Without what [`breaking_changes`] ignores.
pub fn without_prose(schema: &mut Value) {
    match schema {
        Value::Object(keywords) => {
            keywords.retain(|keyword, value| !(value.is_string() && HARMLESS.contains(&keyword.as_str())));
            keywords.values_mut().for_each(without_prose);
        }
        Value::Array(items) => items.iter_mut().for_each(without_prose),
        _ => {}
    }
}

fn compare(earlier: &Value, later: &Value, path: &str, breaks: &mut Vec<String>) {
    let Some(keywords) = later.as_object() else { return breaks.push(format!("{path} is gone")) };
    for (name, field) in earlier["properties"].as_object().into_iter().flatten() {
        compare(field, &later["properties"][name], &format!("{path}.{name}"), breaks);
    }
    for element in ["items", "additionalProperties"].into_iter().filter(|element| !earlier[element].is_null()) {
        compare(&earlier[element], &later[element], &format!("{path}[]"), breaks);
    }
    for (name, _) in later["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, field)| earlier["properties"][name].is_null() && !field["default"].is_null())
    {
        breaks.push(format!("{path}.{name} is new, and its default would change stored objects"));
    }
    let of_earlier = earlier.as_object().into_iter().flatten().filter(|(keyword, _)| !keywords.contains_key(*keyword));
    for keyword in keywords.keys().chain(of_earlier.map(|(keyword, _)| keyword)) {
        let (was, is) = (&earlier[keyword], &later[keyword]);
        let within = |inner: &Value, outer: &Value| {
            inner
                .as_array()
                .into_iter()
                .flatten()
                .all(|item| outer.as_array().is_some_and(|outer| outer.contains(item)))
        };
        let is_safe = match keyword.as_str() {
            _ if was == is || HARMLESS.contains(&keyword.as_str()) => true,
            "properties" | "items" | "additionalProperties" => true,
            "required" => within(is, was),
            "enum" => is.is_null() || (!was.is_null() && within(was, is)),
            "minimum" | "minLength" | "minItems" => is.as_i64() <= was.as_i64(),
            "maximum" | "maxLength" | "maxItems" => is.is_null() || (!was.is_null() && is.as_i64() >= was.as_i64()),
            _ => false,
        };
        if !is_safe {
            breaks.push(format!("{path}: {keyword} went from {was} to {}", json!(is)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_narrows_the_schema_is_found_and_what_widens_it_is_not() {
        let breaks = |edit: Value| {
            let mut later = appstack::schema::crd();
            json_patch::merge(
                &mut later["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"],
                &edit,
            );
            breaking_changes(&appstack::schema::crd(), &later).len()
        };
        let field = |name: &str, edit: Value| json!({"properties": {name: edit}});
        let narrowing = [
            field("port", Value::Null),
            field("port", json!({"type": "string"})),
            field("port", json!({"maximum": 65535})),
            field("image", json!({"pattern": "^a"})),
            field("replicas", json!({"default": 2})),
            field("env", json!({"x-kubernetes-list-type": "map"})),
            field("env", json!({"items": field("value", Value::Null)})),
            field("new", json!({"type": "string", "default": "a"})),
            json!({"required": ["image", "port"]}),
        ];
        let widening = [
            field("new", json!({"type": "string"})),
            field("replicas", json!({"minimum": -1, "description": "a"})),
            json!({"required": null}),
        ];

        assert_eq!((narrowing.map(breaks), widening.map(breaks)), ([1; 9], [0; 3]));
    }
}
