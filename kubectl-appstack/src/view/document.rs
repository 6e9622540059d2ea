//! Output for programs: `-o json`, `-o yaml` and `-o name`.

use std::io;

use appstack::AppStack;
use kube::Resource;
use serde::Serialize;
use serde_json::{Value, json};

use super::text::{Line, Text};
use crate::error::{Error, Result};
use crate::stack::Stack;

pub fn name(stack: &Stack) -> Line {
    format!("{}.{}/{}", AppStack::kind(&()).to_lowercase(), AppStack::group(&()), stack.name()).into()
}

/// The `List` that `kubectl get` prints and `kubectl apply` takes.
pub fn list(stacks: &[Stack]) -> Value {
    json!({ "apiVersion": "v1", "kind": "List", "items": stacks.iter().map(|stack| &stack.object).collect::<Vec<_>>() })
}

pub fn json(object: &impl Serialize) -> Result<Text> {
    verbatim(serde_json::to_string_pretty(object))
}

/// Quotes every string that kubectl's YAML 1.1 reader would take for something else.
pub fn yaml(object: &impl Serialize) -> Result<Text> {
    // A block scalar cannot hold an escape.
    verbatim(serde_saphyr::to_string_with_options(object, serde_saphyr::ser_options! { prefer_block_scalars: false }))
}

fn verbatim(document: Result<String, impl std::error::Error + Send + Sync + 'static>) -> Result<Text> {
    document.map(|document| Text::verbatim(&document)).map_err(|cause| Error::Output(io::Error::other(cause)))
}
