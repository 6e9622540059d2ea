//! Reads a page of metrics as it streams by, and says what its counter and its timer have added since the last. Pure.
//!
//! The parsers on crates.io take the whole page at once, or refuse lines that common clients write: with a comma after
//! the last label, a timestamp or an exemplar.

mod line;
mod marks;
pub mod names;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, sync::Arc};

use appstack::ErrorRateCheck;
use regex::bytes::Regex;

pub use self::marks::Marks;
use self::{
    line::{Label, cleaned, value_of},
    marks::{MAX_SERIES, Mark, key_of},
};
use super::judge::{Count, Tally};

const MAX_LINE_BYTES: usize = 16 << 10;
/// A regular expression sees no more of a label's value.
const MAX_MATCHED_BYTES: usize = 256;
const MAX_ROUTES: usize = 200;
const MAX_LABELS: usize = 12;

/// What to look for.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub counter: Option<String>,
    pub timer: Option<String>,
    by: Option<String>,
    errors: Option<Vec<(String, Regex)>>,
}

/// What one page held.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// The first of the well-known ones that it has.
    pub known_counter: Option<usize>,
    pub known_timer: Option<usize>,
    pub has_counter: bool,
    pub has_timer: bool,
    /// The names of the counter's labels, and why they do not tell its errors, if they do not.
    pub labels: BTreeSet<String>,
    pub mislabelling: Option<Mislabelling>,
    /// Its mean time is left to be worked out from `timed`.
    pub added: Tally,
    /// Requests, and the seconds that they took.
    pub timed: (f64, f64),
    /// Some series is lower than it was on the last page.
    pub has_fallen: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mislabelling {
    /// The check names this label, in this field, and no series has it.
    Lacks { field: &'static str, label: String },
    /// Most requests have no status that we know.
    Unknown,
    /// Some have none. They count as errors.
    PartlyUnknown,
}

pub struct Page {
    wanted: Arc<Wanted>,
    earlier: Arc<Marks>,
    marks: Vec<Mark>,
    summary: Summary,
    line: Vec<u8>,
    /// The last names, and what each is to us. A histogram's lines repeat three of them.
    families: [(Vec<u8>, Option<Part>); 3],
    /// Of the counter: its series and their sum, and the same for those with no known status.
    all: (usize, f64),
    unknown: (usize, f64),
    fault: Option<&'static str>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Part {
    is_counter: bool,
    is_timer_count: bool,
    is_timer_sum: bool,
}

impl Wanted {
    pub fn of(check: &ErrorRateCheck) -> Self {
        let compiled =
            |(label, expression): (&String, &String)| Some((label.clone(), ErrorRateCheck::pattern(expression).ok()?));
        Self {
            counter: check.counter.clone(),
            timer: check.timer.clone(),
            by: check.by.clone(),
            errors: check.errors.as_ref().map(|errors| errors.iter().filter_map(compiled).collect()),
        }
    }

    fn is_error(&self, labels: &[Label]) -> Option<bool> {
        let Some(errors) = &self.errors else { return names::is_error(labels) };
        // A client may leave a label out of the series that are no errors.
        let value = |label| value_of(labels, label).map_or(&[][..], |it| &it[..it.len().min(MAX_MATCHED_BYTES)]);
        Some(errors.iter().all(|(label, pattern)| pattern.is_match(value(label))))
    }

    fn route<'a>(&self, labels: &[Label<'a>]) -> Option<&'a [u8]> {
        match &self.by {
            Some(label) => value_of(labels, label),
            None => names::ROUTE_LABELS.into_iter().find_map(|label| value_of(labels, label)),
        }
    }

    /// The labels that the check names, each with its field.
    fn labels(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let of_errors = self.errors.iter().flatten().map(|(label, _)| ("errors", label));
        of_errors.chain(self.by.iter().map(|label| ("by", label)))
    }
}

impl Page {
    pub fn new(wanted: Arc<Wanted>, earlier: Arc<Marks>) -> Self {
        let (marks, summary, line, families, all, unknown, fault) = Default::default();
        Self { wanted, earlier, marks, summary, line, families, all, unknown, fault }
    }

    /// Takes in `bytes` up to the end of their first line that may matter, and returns the rest.
    pub fn read_line<'a>(&mut self, mut bytes: &'a [u8]) -> &'a [u8] {
        let unwanted = self.families.iter().filter(|(_, part)| part.is_none() && self.line.is_empty());
        while let Some(rest) = unwanted.clone().find_map(|(name, _)| line::after_series_of(name, bytes)) {
            bytes = rest;
        }
        let end = memchr::memchr(b'\n', bytes);
        let (piece, rest) = bytes.split_at(end.map_or(bytes.len(), |end| end + 1));
        self.line.extend_from_slice(&piece[..piece.len().min(MAX_LINE_BYTES - self.line.len())]);
        if end.is_some() {
            self.end_line();
        }
        rest
    }

    /// Why the rest of the page is not worth reading.
    pub const fn fault(&self) -> Option<&'static str> {
        self.fault
    }

    pub fn finish(mut self) -> Result<(Summary, Marks), &'static str> {
        self.end_line();
        self.fault.map_or(Ok(()), Err)?;
        let lacking = self.wanted.labels().find(|(_, label)| !self.summary.labels.contains(*label));
        self.summary.mislabelling = match lacking {
            _ if self.all.0 == 0 => None,
            Some((field, label)) => Some(Mislabelling::Lacks { field, label: label.clone() }),
            None if self.unknown.0 == self.all.0 || self.unknown.1 > self.all.1 / 2.0 => Some(Mislabelling::Unknown),
            None => (self.unknown.1 > 0.0).then_some(Mislabelling::PartlyUnknown),
        };
        Ok((self.summary, self.earlier.followed_by(self.marks)))
    }

    fn end_line(&mut self) {
        let mut line = std::mem::take(&mut self.line);
        let text = line.trim_ascii_start();
        if let Some((name, kind)) = text.strip_prefix(b"# TYPE ").map(line::split_name) {
            // A metric that has counted nothing yet may have no series.
            let is_timer = matches!(kind.trim_ascii(), b"histogram" | b"summary");
            self.part_of(&[name, if is_timer { b"_count" } else { b"" }].concat());
        } else {
            let (name, series) = line::split_name(text);
            match (self.recall(name), line.len() < MAX_LINE_BYTES) {
                (Some(part), true) if let Some((labels, value)) = line::parse(series) => {
                    self.count(part, name, &labels, value);
                }
                (Some(Part { is_counter: true, .. }), _) => {
                    self.fault = Some("a line of the counter is not in Prometheus' text format");
                }
                _ => {}
            }
        }
        line.clear();
        self.line = line;
    }

    fn recall(&mut self, name: &[u8]) -> Option<Part> {
        if let Some((_, part)) = self.families.iter().find(|(known, _)| known == name) {
            return *part;
        }
        self.families.rotate_right(1);
        self.families[0] = (name.to_vec(), self.part_of(name));
        self.families[0].1
    }

    /// Notes that the page has a metric of this name.
    fn part_of(&mut self, name: &[u8]) -> Option<Part> {
        let Self { wanted, summary, .. } = self;
        let is_of = |timer: &str, suffix: &[u8]| name.strip_prefix(timer.as_bytes()) == Some(suffix);
        let first = |known: Option<usize>, found: Option<usize>| known.into_iter().chain(found).min();
        summary.known_counter =
            first(summary.known_counter, names::COUNTERS.iter().position(|it| names::is_counter(name, it)));
        summary.known_timer = first(summary.known_timer, names::TIMERS.iter().position(|it| is_of(it, b"_count")));
        let part = Part {
            is_counter: wanted.counter.as_ref().is_some_and(|counter| names::is_counter(name, counter)),
            is_timer_count: wanted.timer.as_ref().is_some_and(|timer| is_of(timer, b"_count")),
            is_timer_sum: wanted.timer.as_ref().is_some_and(|timer| is_of(timer, b"_sum")),
        };
        summary.has_counter |= part.is_counter;
        summary.has_timer |= part.is_timer_count;
        (part != Part::default()).then_some(part)
    }

    fn count(&mut self, part: Part, name: &[u8], labels: &[Label], value: f64) {
        if self.marks.len() == MAX_SERIES {
            self.fault =
                Some("the counter and the timer have over 20,000 series; name smaller ones in counter and timer");
            return;
        }
        let key = key_of(name, labels);
        let earlier = self.earlier.get(key);
        let is_error = earlier.map_or_else(|| part.is_counter.then(|| self.wanted.is_error(labels))?, |it| it.is_error);
        self.marks.push(Mark { key, value, is_error, is_present: true });
        self.summary.has_fallen |= part.is_counter && earlier.is_some_and(|it| it.is_present && value < it.value);

        // A fall sets a new mark, and adds nothing.
        let added = (value - earlier.map_or(0.0, |mark| mark.value)).max(0.0);
        if part.is_timer_count {
            self.summary.timed.0 += added;
        }
        if let Some(timer) = self.wanted.timer.as_ref().filter(|_| part.is_timer_sum) {
            self.summary.timed.1 += added * names::seconds_in_a_unit_of(timer);
        }
        if part.is_counter {
            self.note_labels(labels, value, is_error);
            self.add(labels, Count { requests: added, bad: if is_error == Some(false) { 0.0 } else { added } });
        }
    }

    fn note_labels(&mut self, labels: &[Label], value: f64, is_error: Option<bool>) {
        self.all = (self.all.0 + 1, self.all.1 + value);
        if is_error.is_none() {
            self.unknown = (self.unknown.0 + 1, self.unknown.1 + value);
        }
        let seen = &mut self.summary.labels;
        for (name, _) in labels {
            let is_named = || self.wanted.labels().any(|(_, label)| label.as_bytes() == *name);
            if !seen.iter().any(|known| known.as_bytes() == *name) && (seen.len() < MAX_LABELS || is_named()) {
                seen.insert(cleaned(name));
            }
        }
    }

    fn add(&mut self, labels: &[Label], count: Count) {
        let Tally { all, routes, .. } = &mut self.summary.added;
        *all = *all + count;
        let Some(route) = self.wanted.route(labels).filter(|_| count.requests > 0.0).map(cleaned) else { return };
        // Routes with errors are the ones to judge, so they may have more room.
        let room = if count.bad > 0.0 { 2 * MAX_ROUTES } else { MAX_ROUTES };
        if routes.len() < room || routes.contains_key(&route) {
            let sum = routes.entry(route).or_default();
            *sum = *sum + count;
        }
    }
}
