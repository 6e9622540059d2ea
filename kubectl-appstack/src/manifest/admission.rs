//! What the API server and the webhook would say to a stack, without either.

use appstack::{AppStack, Finding, FindingKind, Findings, defaults, profile, schema};
use kube::Resource;
use serde_json::Value;

use super::Manifest;
use crate::error::{Error, Result};
use crate::{terminal, view};

impl Manifest {
    /// Also one with a mistake in its kind or its version, which must not pass for another kind.
    pub fn is_stack(&self) -> bool {
        let group = self.object["apiVersion"].as_str().and_then(|version| version.split('/').next());
        self.kind().eq_ignore_ascii_case(&AppStack::kind(&())) || group == Some(&AppStack::group(&()))
    }

    /// Tells the warnings.
    pub fn admit(&self) -> Result<AppStack> {
        admit(&self.object, None, &self.place())
    }

    fn place(&self) -> String {
        format!("{}: ", self.origin())
    }
}

/// The stack with its defaults, unless it has errors.
pub fn review(object: &Value, old: Option<&AppStack>) -> (Option<AppStack>, Findings) {
    let refused = |errors| (None, Findings { errors, warnings: Vec::new() });
    let mut errors = schema::check_object(object);
    for (path, expected) in [("apiVersion", AppStack::api_version(&())), ("kind", AppStack::kind(&()))] {
        if object[path] != *expected {
            let message = format!("{}: did you mean {expected:?}?", object[path]);
            errors.push(Finding { path: path.into(), kind: FindingKind::Invalid, message });
        }
    }
    if !errors.is_empty() {
        return refused(errors);
    }

    let mut object = object.clone();
    // The API server drops it too.
    object["status"].take();
    defaults::apply(&mut object);
    let stack = match appstack::decode(&object) {
        Ok(stack) => stack,
        Err(errors) => return refused(errors),
    };
    let mut findings = old.map_or_else(|| appstack::validate(&stack), |old| appstack::validate_update(old, &stack));
    let selection = profile::check(old, &stack);
    findings.errors.extend(selection.errors);
    findings.warnings.extend(selection.warnings);
    (findings.errors.is_empty().then_some(stack), findings)
}

/// Tells the warnings, each after `place`.
pub fn admit(object: &Value, old: Option<&AppStack>, place: &str) -> Result<AppStack> {
    let (stack, findings) = review(object, old);
    for warning in &findings.warnings {
        terminal::tell(view::notice::warning(&format!("{place}{warning}")));
    }
    stack.ok_or_else(|| invalid(object, place, &findings))
}

/// For a manifest that a cluster is about to see, and to give the same warnings for.
pub fn refuse_errors(manifest: &Manifest) -> Result<()> {
    let (stack, findings) = review(&manifest.object, None);
    stack.map(drop).ok_or_else(|| invalid(&manifest.object, &manifest.place(), &findings))
}

fn invalid(object: &Value, place: &str, findings: &Findings) -> Error {
    Error::Invalid {
        place: place.into(),
        name: object["metadata"]["name"].as_str().unwrap_or_default().into(),
        findings: findings.errors.iter().map(ToString::to_string).collect(),
    }
}
