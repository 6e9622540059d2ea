//! The doctor's findings.

use super::layout::Text;
use super::table::Table;
use super::text::{BAD, FAINT, GOOD, Line, STRONG, WARN};
use crate::checkup::{Check, Grade};

pub fn render(checks: &[Check]) -> Text {
    let rows = checks.iter().flat_map(|Check { name, finding }| {
        let (style, mark) = match finding.grade {
            Grade::Ok => (GOOD, '✓'),
            Grade::Warning => (WARN, '!'),
            Grade::Failed => (BAD, '✗'),
            Grade::Unknown => (FAINT, '?'),
        };
        let fix = finding.fix.as_ref().map(|fix| vec![Line::default(), fix_line(fix)]);
        std::iter::once(vec![Line::new(style, format!("{mark} {name}")), Line::from(&finding.message)]).chain(fix)
    });
    Table::new(rows).into()
}

/// A fix is one string for `-o json`. It has only our own words, so a command in it is ours.
fn fix_line(fix: &str) -> Line {
    let (words, command) = fix.split_at(fix.find("kubectl ").unwrap_or(fix.len()));
    Line::new(STRONG, "Fix: ").plain(words).suggesting(command)
}
