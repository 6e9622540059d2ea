//! Mistakes in a stack, each with its field path, worded as the API server words its own.

use std::fmt::{self, Display};

use serde::Serialize;

/// Past this many, more findings help nobody, and a hostile object could fill memory with them.
const MAX_FINDINGS: usize = 200;
/// Enough of a value to recognize it.
const MAX_VALUE_CHARS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FindingKind {
    Invalid,
    Required,
    Duplicate,
    Forbidden,
    /// Legal, but probably not what the user wants.
    Unwise,
}

impl FindingKind {
    /// The `reason` of a cause in a Kubernetes `Status`.
    pub const fn cause_reason(self) -> &'static str {
        match self {
            Self::Invalid | Self::Unwise => "FieldValueInvalid",
            Self::Required => "FieldValueRequired",
            Self::Duplicate => "FieldValueDuplicate",
            Self::Forbidden => "FieldValueForbidden",
        }
    }

    const fn label(self) -> &'static str {
        match self {
            Self::Invalid => "Invalid value: ",
            Self::Required => "Required value: ",
            Self::Duplicate => "Duplicate value: ",
            Self::Forbidden => "Forbidden: ",
            Self::Unwise => "",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub path: String,
    pub kind: FindingKind,
    /// What is wrong and how to fix it, after the offending value if there is one.
    pub message: String,
}

impl Finding {
    /// Everything but the path.
    pub fn detail(&self) -> String {
        format!("{}{}", self.kind.label(), self.message)
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.detail())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings {
    pub errors: Vec<Finding>,
    pub warnings: Vec<Finding>,
}

impl Findings {
    pub(crate) fn invalid(&mut self, path: impl Display, value: &(impl Serialize + ?Sized), fix: impl Display) {
        self.add(FindingKind::Invalid, path, format_args!("{}: {fix}", quote(value)));
    }

    pub(crate) fn duplicate(&mut self, path: impl Display, value: &(impl Serialize + ?Sized), fix: impl Display) {
        self.add(FindingKind::Duplicate, path, format_args!("{}: {fix}", quote(value)));
    }

    pub(crate) fn required(&mut self, path: impl Display, fix: impl Display) {
        self.add(FindingKind::Required, path, fix);
    }

    pub(crate) fn forbidden(&mut self, path: impl Display, fix: impl Display) {
        self.add(FindingKind::Forbidden, path, fix);
    }

    pub(crate) fn warn(&mut self, path: impl Display, advice: impl Display) {
        self.add(FindingKind::Unwise, path, advice);
    }

    pub(crate) fn add(&mut self, kind: FindingKind, path: impl Display, message: impl Display) {
        let list = if kind == FindingKind::Unwise { &mut self.warnings } else { &mut self.errors };
        let message = match list.len() {
            ..MAX_FINDINGS => message.to_string(),
            MAX_FINDINGS => format!("{message} (stopping here: there may be more after these are fixed)"),
            _ => return,
        };
        list.push(Finding { path: path.to_string(), kind, message });
    }
}

/// A value as JSON, so that its control characters are escaped, cut to a length that fits a message.
pub(crate) fn quote(value: &(impl Serialize + ?Sized)) -> String {
    let json = crate::json::to_string(&value);
    // JSON escapes only the controls below U+0020, and terminals obey those from U+0080 too.
    let escaped = |c: char| if c.is_control() { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    let mut characters = json.chars();
    let shown: String = characters.by_ref().take(MAX_VALUE_CHARS).map(escaped).collect();
    if characters.next().is_some() { shown + "..." } else { shown }
}
