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
        let fix = finding.fix.as_ref().map(|fix| vec![Line::default(), Line::new(STRONG, "Fix: ").plain(fix)]);
        std::iter::once(vec![Line::new(style, format!("{mark} {name}")), Line::from(&finding.message)]).chain(fix)
    });
    Table::new(rows).into()
}
