//! Whole lines and tables, fitted to a width when they are printed.

use super::page::{Page, wrap};
use super::suggestion::KeptFlags;
use super::table::Table;
use super::text::{Line, escape};

/// The rest of a wrapped line is indented. Somebody's text could otherwise start a row, and pass for a line of ours.
const HANG: usize = 2;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(Vec<Block>);

#[derive(Clone, Debug, PartialEq)]
enum Block {
    /// With the indentation of the lines that it wraps onto.
    Prose(Line, usize),
    Unbroken(String),
    Command(Line),
    Table(Table),
}

impl Text {
    /// Keeps the line breaks and spacing of a JSON or YAML document.
    pub fn verbatim(document: &str) -> Self {
        Self(document.split_terminator('\n').map(|line| Block::Unbroken(escape(line, char::is_control))).collect())
    }

    /// Lines whose fields are separated by tabs.
    pub fn tabbed<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        Self(lines.map(|line| Block::Unbroken(escape(line, |char| char.is_control() && char != '\t'))).collect())
    }

    /// For what is copied or read by a program, such as a line of a log or of a diff.
    pub fn unbroken(line: &Line) -> Self {
        Self(vec![Block::Unbroken(line.as_ansi().into())])
    }

    /// A suggested command, after at most a label. It is never broken.
    pub fn command(line: Line) -> Self {
        Self(vec![Block::Command(line)])
    }

    pub fn hanging(line: Line, indent: usize) -> Self {
        Self(vec![Block::Prose(line, indent)])
    }

    pub fn indented(line: &Line, indent: usize) -> Self {
        Self::hanging(Line::from(" ".repeat(indent)).then(line), indent + HANG)
    }

    /// Puts an empty line between the parts that have content.
    pub fn paragraphs(parts: impl IntoIterator<Item = Self>) -> Self {
        let parts: Vec<_> = parts.into_iter().map(|part| part.0).filter(|part| !part.is_empty()).collect();
        Self(parts.join(&Block::Unbroken(String::new())))
    }

    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.0.extend(next.into().0);
        self
    }

    /// Logs, diffs and documents stay as they are.
    pub fn keeping(mut self, flags: &KeptFlags) -> Self {
        for block in &mut self.0 {
            match block {
                Block::Prose(line, _) | Block::Command(line) => flags.add_to(line),
                Block::Table(table) => table.remarks_mut().for_each(|remark| flags.add_to(remark)),
                Block::Unbroken(_) => {}
            }
        }
        self
    }

    /// With its colours.
    pub fn on(&self, page: Page) -> String {
        let mut lines = Vec::new();
        for block in &self.0 {
            match block {
                Block::Prose(line, indent) => lines.extend(wrap(line, page.width, "", *indent)),
                Block::Unbroken(line) => lines.push(line.clone()),
                Block::Command(line) => lines.push(line.as_ansi().into()),
                Block::Table(table) => lines.extend(table.on(page)),
            }
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }
}

impl From<Line> for Text {
    fn from(line: Line) -> Self {
        Self::hanging(line, HANG)
    }
}

impl From<Table> for Text {
    fn from(table: Table) -> Self {
        Self(Vec::from_iter((!table.is_empty()).then_some(Block::Table(table))))
    }
}

impl<T: Into<Text>> FromIterator<T> for Text {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        Self(parts.into_iter().flat_map(|part| part.into().0).collect())
    }
}
