//! The width that output has, and how a line is wrapped to it.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use super::text::Line;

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

/// Breaks at spaces only, so that a name can still be copied or searched for. A suggested command is not broken at all.
pub(super) fn wrap(line: &Line, width: usize, first: &str, indent: usize) -> Vec<String> {
    let indent = " ".repeat(indent);
    let overflows = display_width(first) + line.width() > width;
    let (prose, command) = if overflows { line.split_at_command() } else { (line.as_ansi(), "") };
    let options = Options::new(width).word_splitter(WordSplitter::NoHyphenation).break_words(false);
    let lines = textwrap::wrap(prose, options.initial_indent(first).subsequent_indent(&indent));
    let command = (!command.is_empty()).then(|| format!("{indent}  {command}"));
    lines.iter().map(|line| line.trim_end().to_owned()).chain(command).collect()
}
