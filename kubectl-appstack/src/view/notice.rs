//! Errors and warnings.

use super::text::{BAD, Line, Text, WARN};
use crate::error::Error;

pub fn error(error: &Error) -> Text {
    match error {
        Error::Invalid { findings, .. } => {
            let findings = findings.iter().map(|finding| format!("* {finding}").into());
            std::iter::once(Line::new(BAD, error.to_string())).chain(findings).collect()
        }
        _ => Line::new(BAD.bold(), "error: ").plain(error.to_string()).into(),
    }
}

pub fn warning(message: &str) -> Line {
    Line::new(WARN.bold(), "Warning: ").plain(message)
}
