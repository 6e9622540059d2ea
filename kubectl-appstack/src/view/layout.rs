//! Whole lines and tables, fitted to a width when they are printed.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use super::table::Table;
use super::text::{Line, escape};

/// The room that output has.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub width: usize,
    /// Whether a cell may be shortened to fit. Never where a script could be reading.
    pub may_shorten: bool,
}

impl Page {
    pub const PIPE: Self = Self { width: 80, may_shorten: false };
    /// For logs, where a message is one line however long it is.
    pub const ENDLESS: Self = Self { width: usize::MAX, may_shorten: false };
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text(Vec<Block>);

#[derive(Clone, Debug, PartialEq)]
enum Block {
    /// With the indentation of the lines that it wraps onto.
    Prose(Line, usize),
    Unbroken(String),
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

    /// For what is copied or read by a program: a command, a line of a log or of a diff.
    pub fn unbroken(line: &Line) -> Self {
        Self(vec![Block::Unbroken(line.as_ansi().into())])
    }

    pub fn hanging(line: Line, indent: usize) -> Self {
        Self(vec![Block::Prose(line, indent)])
    }

    pub fn indented(line: &Line, indent: usize) -> Self {
        Self::hanging(Line::from(" ".repeat(indent)).then(line), indent)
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

    /// With its colours.
    pub fn on(&self, page: Page) -> String {
        let mut lines = Vec::new();
        for block in &self.0 {
            match block {
                Block::Prose(line, indent) => lines.extend(wrap(line, page.width, "", *indent)),
                Block::Unbroken(line) => lines.push(line.clone()),
                Block::Table(table) => lines.extend(table.on(page)),
            }
        }
        lines.into_iter().map(|line| line + "\n").collect()
    }
}

/// Breaks at spaces only, so that a name can still be copied or searched for. A command that ends the line is not
/// broken at all.
pub(super) fn wrap(line: &Line, width: usize, first: &str, indent: usize) -> Vec<String> {
    let (text, indent) = (line.as_ansi(), " ".repeat(indent));
    let overflows = display_width(first) + line.width() > width;
    let (prose, command) =
        text.split_at(text.rfind(": kubectl ").filter(|_| overflows).map_or(text.len(), |colon| colon + 1));
    let options = Options::new(width).word_splitter(WordSplitter::NoHyphenation).break_words(false);
    let lines = textwrap::wrap(prose, options.initial_indent(first).subsequent_indent(&indent));
    let command = (!command.is_empty()).then(|| format!("{indent} {command}"));
    lines.iter().map(|line| line.trim_end().to_owned()).chain(command).collect()
}

impl From<Line> for Text {
    fn from(line: Line) -> Self {
        Self::hanging(line, 0)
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
