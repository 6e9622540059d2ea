//! Turns a file's bytes into objects, with the meaning that kubectl gives them.

use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{DuplicateKeyPolicy, Spanned};

use super::Manifest;

const MAX_DEPTH: usize = 64;
/// The scanner runs up to 1,024 characters ahead, and would meet a lower limit before the parser meets the depth.
const MAX_FLOW_NESTING: usize = 2048;
const MAX_ALIASED_VALUES: usize = 250_000;

pub struct Parsed {
    pub manifests: Vec<Manifest>,
    pub warning: Option<String>,
}

/// Each with its line.
type Documents = Vec<(u64, Value)>;

pub fn parse(file: &str, bytes: &[u8]) -> Result<Parsed, String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        return Err("it is not UTF-8 text; save it as UTF-8".into());
    }
    let (documents, warning) = match json(&text) {
        Some(documents) => (documents, None),
        None => yaml(&text)?,
    };
    let mut manifests = Vec::new();
    for (line, mut document) in documents {
        make_whole_numbers(&mut document);
        unpack(document, &mut |object| manifests.push(Manifest { file: file.into(), line, object }))
            .map_err(|mistake| format!("the document at line {line} {mistake}"))?;
    }
    Ok(Parsed { manifests, warning })
}

/// JSON objects may follow each other with nothing between them, which YAML does not allow.
fn json(text: &str) -> Option<Documents> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let (mut documents, mut line, mut counted) = (Vec::new(), 1, 0);
    while let Some(start) = text[values.byte_offset()..].find(|char: char| !char.is_whitespace()) {
        let start = values.byte_offset() + start;
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count() as u64;
        documents.push((line, values.next()?.ok().filter(|value| value.is_object() && depth(value) <= MAX_DEPTH)?));
    }
    Some(documents)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Of two equal keys kubectl takes the last, and says nothing. That is seldom what was meant.
fn yaml(text: &str) -> Result<(Documents, Option<String>), String> {
    let strict = yaml_with(text, DuplicateKeyPolicy::Error);
    let read = match strict.as_ref().map_err(|error| &**error) {
        Err(serde_saphyr::Error::DuplicateMappingKey { key, location }) => {
            let warning = format!(
                "line {} sets {:?} again; the last value counts",
                location.line(),
                key.as_deref().unwrap_or_default()
            );
            yaml_with(text, DuplicateKeyPolicy::LastWins).map(|documents| (documents, Some(warning)))
        }
        _ => strict.map(|documents| (documents, None)),
    };
    read.map_err(|error| {
        match text
            .lines()
            .position(|line| line.contains(":\u{a0}") || line.trim_start_matches(' ').starts_with('\u{a0}'))
        {
            // It comes with text copied from a web page, looks like a space, and sends the parser astray.
            Some(index) => {
                format!("{}; line {} has a no-break space where YAML needs a plain one", explain(&error), index + 1)
            }
            None => explain(&error),
        }
    })
}

fn yaml_with(text: &str, duplicate_keys: DuplicateKeyPolicy) -> Result<Documents, Box<serde_saphyr::Error>> {
    // The limit on bytes already bounds the counts that are lifted here.
    let options = serde_saphyr::options! {
        legacy_octal_numbers: true,
        duplicate_keys: duplicate_keys,
        with_snippet: false,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_VALUES },
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            flow_nesting_limit: MAX_FLOW_NESTING,
            max_documents: usize::MAX,
            max_events: usize::MAX,
            max_nodes: usize::MAX,
            max_merge_keys: usize::MAX,
            max_aliases: usize::MAX,
            max_anchors: usize::MAX,
            enforce_alias_anchor_ratio: false,
        },
    };
    let documents: Vec<Spanned<Value>> = serde_saphyr::from_str_multiple_with_options(text, options)?;
    Ok(documents.into_iter().map(|document| (document.referenced.line(), document.value)).collect())
}

fn explain(error: &serde_saphyr::Error) -> String {
    use serde_saphyr::Error::{AliasError, AliasReplayLimitExceeded, Budget};
    match error {
        AliasError { error, .. } => explain(error),
        Budget { breach: BudgetBreach::Depth { .. }, location } => {
            format!("line {} is nested deeper than the limit of {MAX_DEPTH} levels", location.line())
        }
        AliasReplayLimitExceeded { .. } | Budget { .. } => {
            format!("its aliases expand past the limit of {MAX_ALIASED_VALUES} values or 64 MiB; repeat less")
        }
        other => format!("it is not valid YAML: {}", other.render_with_formatter(&serde_saphyr::UserMessageFormatter)),
    }
}

/// kubectl sends `3.0` as `3`.
fn make_whole_numbers(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().and_then(|float| float.to_string().parse::<i64>().ok()) {
                *number = whole.into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(make_whole_numbers),
        Value::Object(fields) => fields.values_mut().for_each(make_whole_numbers),
        _ => {}
    }
}

/// Gives `found` the object, or the items of a list.
fn unpack(mut document: Value, found: &mut impl FnMut(Value)) -> Result<(), String> {
    if document.is_null() {
        return Ok(());
    }
    if !document.is_object() {
        return Err("is not a Kubernetes object, which starts with apiVersion and kind".into());
    }
    let [version, kind] = ["apiVersion", "kind"].map(|field| {
        let text = document[field].as_str().filter(|text| !text.is_empty());
        text.map(str::to_owned).ok_or(format!("has no {field}; check its spelling and indentation"))
    });
    let (version, kind) = (version?, kind?);
    let Some(item_kind) = kind.strip_suffix("List").filter(|_| document.get("items").is_some()) else {
        found(document);
        return Ok(());
    };
    for mut item in document["items"].as_array_mut().map(std::mem::take).unwrap_or_default() {
        // The API server leaves these out of the items of its own lists.
        if item.is_object() && item["kind"].is_null() && item["apiVersion"].is_null() {
            (item["apiVersion"], item["kind"]) = (version.clone().into(), item_kind.into());
        }
        unpack(item, found).map_err(|mistake| format!("has an item that {mistake}"))?;
    }
    Ok(())
}
