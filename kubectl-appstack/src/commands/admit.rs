//! Refuses a stack that admission would refuse, before any cluster sees it.

use appstack::admission::Review;
use appstack::{AppStack, Findings};
use serde_json::Value;

use crate::local::terminal;
use crate::manifest::{Manifest, admission};
use crate::model::error::{Error, Result};
use crate::view;

/// For a stack that the plugin has made or edited. Tells the warnings.
pub fn object(object: &Value, old: Option<&Value>) -> Result<()> {
    let findings = admission::review(object, old).findings;
    warn("", &findings);
    if findings.errors.is_empty() { Ok(()) } else { Err(invalid(object, "", &findings)) }
}

/// The stack with its defaults. Tells the warnings.
pub fn manifest(manifest: &Manifest) -> Result<AppStack> {
    let Review { findings, change } = admission::review(&manifest.object, None);
    warn(&place(manifest), &findings);
    change.map(|change| change.new).ok_or_else(|| invalid(&manifest.object, &place(manifest), &findings))
}

/// For a manifest that a cluster is about to see, and to give the same warnings for.
pub fn quietly(manifest: &Manifest) -> Result<()> {
    // As its own predecessor, since only the cluster knows what the stored stack may keep.
    let findings = admission::review(&manifest.object, Some(&manifest.object)).findings;
    if findings.errors.is_empty() { Ok(()) } else { Err(invalid(&manifest.object, &place(manifest), &findings)) }
}

fn place(manifest: &Manifest) -> String {
    format!("{}: ", manifest.origin())
}

fn warn(place: &str, findings: &Findings) {
    for warning in &findings.warnings {
        terminal::tell(view::notice::warning(&format!("{place}{warning}")));
    }
}

fn invalid(object: &Value, place: &str, findings: &Findings) -> Error {
    Error::Invalid {
        place: place.into(),
        name: object["metadata"]["name"].as_str().unwrap_or_default().into(),
        findings: findings.errors.iter().map(ToString::to_string).collect(),
    }
}
