//! Turns the schema that `schemars` derives into the structural one that a CRD needs.

use kube::api::ObjectMeta;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::{AppStackSpec, AppStackStatus, Override};

/// The `title` of every quantity, which nothing else tells apart from a port's number or name.
pub const QUANTITY_TITLE: &str = "Quantity";

/// The `title` of a process's `override`, whose fields the CRD has no room for.
pub const OVERRIDE_TITLE: &str = "Override";

/// Lists that server-side apply merges item by item. `env` is not among them: its order gives `$(NAME)` its meaning.
const LIST_KEYS: [(&str, &str); 6] = [
    ("Worker", "name"),
    ("CronJob", "name"),
    ("Container", "name"),
    ("Volume", "name"),
    ("VolumeMount", "mountPath"),
    ("VolumeDevice", "devicePath"),
];

/// How many of Kubernetes' types, one inside the other, keep their descriptions. All of them would make the CRD too
/// large for `kubectl apply`.
const DESCRIBED_DEPTH: usize = 1;

pub fn spec() -> Value {
    let mut spec = derive::<AppStackSpec>();
    // An embedded container asks for a name and not for an image. A stack is the other way round.
    remove(&mut spec["properties"], "name");
    spec["required"] = json!(["image"]);
    spec["properties"]["image"]["description"] = json!("The image to run, such as `registry.example/team/app:1.4.2`.");

    let pod = &mut spec["properties"]["pod"];
    remove(pod, "required");
    // No pod template may have these.
    remove(&mut pod["properties"], "ephemeralContainers");
    pod["properties"]["containers"]["description"] = json!("Sidecars, placed after the main container.");
    // The fields of the same names at the top describe what is inside these.
    for list in AppStackSpec::PROCESS_LISTS {
        let fields = spec["properties"][list]["items"]["properties"].as_object_mut();
        fields.into_iter().flat_map(Map::values_mut).for_each(undescribe_inside);
        // A check's command takes the check's name. Every other process has its own.
        spec["properties"][list]["items"]["required"] = json!(["name"]);
    }
    let job = &mut spec["properties"]["rollout"]["properties"]["canary"]["properties"]["checks"]["items"]["properties"]
        ["job"];
    remove(&mut job["properties"], "name");
    undescribe_inside(job);
    for only_for_jobs in ["activeDeadlineSeconds", "backoffLimit"] {
        remove(&mut spec["properties"]["workers"]["items"]["properties"], only_for_jobs);
    }
    spec
}

/// What is inside an `override`.
pub fn of_override() -> Value {
    let mut schema = derive::<Override>();
    remove(&mut schema, "required");
    for own_field in ["name", "image"] {
        remove(&mut schema["properties"], own_field);
    }
    let pod = &mut schema["properties"]["pod"];
    remove(pod, "required");
    for fixed in ["ephemeralContainers", "restartPolicy"] {
        remove(&mut pod["properties"], fixed);
    }
    schema
}

/// With every `override` spelled out.
pub fn whole_spec() -> Value {
    fn spell_out(schema: &mut Value, inside: &Value) {
        match schema {
            _ if schema["title"] == OVERRIDE_TITLE => schema.clone_from(inside),
            Value::Object(keywords) => keywords.values_mut().for_each(|inner| spell_out(inner, inside)),
            _ => {}
        }
    }
    let mut spec = spec();
    spell_out(&mut spec, &of_override());
    spec
}

fn undescribe_inside(schema: &mut Value) {
    if let Some(items) = schema.get_mut("items") {
        undescribe_inside(items);
    }
    for field in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut) {
        remove(field, "description");
        undescribe_inside(field);
    }
}

fn remove(object: &mut Value, key: &str) {
    object.as_object_mut().map(|object| object.remove(key));
}

/// All of a manifest but its spec and its status.
pub fn envelope() -> Value {
    let string = json!({"type": "string"});
    let properties = json!({"apiVersion": string, "kind": string, "metadata": derive::<ObjectMeta>()});
    json!({"type": "object", "required": ["metadata", "spec"], "properties": properties})
}

pub fn status() -> Value {
    derive::<AppStackStatus>()
}

fn derive<T: JsonSchema>() -> Value {
    let mut generator = SchemaSettings::draft2020_12().into_generator();
    let root = T::json_schema(&mut generator).to_value();
    inline(&root, generator.definitions(), 0)
}

/// `depth` counts the Kubernetes types that enclose `node`.
fn inline(node: &Value, definitions: &Map<String, Value>, depth: usize) -> Value {
    let (mut schema, type_name) = resolve(node, definitions);
    if type_name == OVERRIDE_TITLE {
        schema.retain(|keyword, _| keyword == "type" || keyword == "description");
        schema.extend([
            ("title".into(), json!(OVERRIDE_TITLE)),
            ("x-kubernetes-preserve-unknown-fields".into(), json!(true)),
        ]);
    }
    let inner_depth = depth
        + match type_name.rsplit_once('.') {
            // The main container's fields describe these too.
            Some((_, "Container")) => DESCRIBED_DEPTH + 1,
            Some(_) => 1,
            None => 0,
        };
    if type_name.ends_with(".ObjectMeta")
        && let Some(Value::Object(properties)) = schema.get_mut("properties")
    {
        // It occurs in templates only, which take nothing else.
        properties.retain(|name, _| name == "labels" || name == "annotations");
    }

    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(|property| *property = inline(property, definitions, inner_depth));
    }
    if let Some(items) = schema.get("items") {
        let (_, item_type) = resolve(items, definitions);
        if let Some((_, key)) = LIST_KEYS.iter().find(|(name, _)| item_type.rsplit('.').next() == Some(name)) {
            schema.insert("x-kubernetes-list-type".into(), json!("map"));
            schema.insert("x-kubernetes-list-map-keys".into(), json!([key]));
        }
    }
    for keyword in ["items", "additionalProperties"] {
        if let Some(element) = schema.get_mut(keyword) {
            *element = inline(element, definitions, inner_depth);
            remove(element, "description");
        }
    }

    if type_name.ends_with(".Quantity") {
        schema.insert("title".into(), json!(QUANTITY_TITLE));
    }
    // The API server would store a larger number, which no client could then read.
    if schema.get("format").is_some_and(|format| format == "int32") {
        schema.entry("minimum").or_insert(json!(i32::MIN));
        schema.entry("maximum").or_insert(json!(i32::MAX));
    }
    if let Some(Value::String(text)) = schema.remove("description")
        && depth <= DESCRIBED_DEPTH
    {
        schema.insert("description".into(), json!(shorten(&text, depth)));
    }
    Value::Object(schema)
}

/// The keywords of `node`, over those of the type that it refers to, and that type's name. Nothing stays nullable.
fn resolve<'a>(node: &'a Value, definitions: &Map<String, Value>) -> (Map<String, Value>, &'a str) {
    let reference = node["$ref"].as_str().or(node["anyOf"][0]["$ref"].as_str());
    let type_name = reference.and_then(|reference| reference.rsplit('/').next()).unwrap_or_default();
    let mut schema = definitions.get(type_name).and_then(Value::as_object).cloned().unwrap_or_default();
    schema.extend(node.as_object().cloned().unwrap_or_default());
    schema.retain(|keyword, _| !matches!(keyword.as_str(), "$ref" | "anyOf"));
    if let Some(type_) = schema.get_mut("type").filter(|type_| type_.is_array()) {
        *type_ = type_[0].take();
    }
    (schema, type_name)
}

/// The first paragraph on one line, without its links. Inside Kubernetes' types, the first sentence.
fn shorten(description: &str, depth: usize) -> String {
    let stops: &[&str] = if depth == 0 { &["\n\n", " More info:"] } else { &["\n\n", " More info:", ". "] };
    let end = stops.iter().filter_map(|stop| Some(description.find(stop)? + usize::from(*stop == ". "))).min();
    description[..end.unwrap_or(description.len())].replace('\n', " ")
}
