//! Text that is safe for a terminal. The only ways to make it escape control characters (CVE-2021-25743).

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BUSY: Style = AnsiColor::Cyan.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// One line, or one cell of a table.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    ansi: String,
    width: usize,
    /// Where in `ansi` the command that it suggests starts. That runs to the end.
    command_at: Option<usize>,
}

impl Line {
    pub fn new(style: Style, text: impl AsRef<str>) -> Self {
        Self::default().styled(style, text)
    }

    pub fn plain(self, text: impl AsRef<str>) -> Self {
        self.styled(PLAIN, text)
    }

    pub fn styled(self, style: Style, text: impl AsRef<str>) -> Self {
        let text = escape(&text.as_ref().replace(['\n', '\t'], " "), |char| char.is_control() || reorders(char));
        if text.is_empty() {
            return self;
        }
        self.then(&Self { width: display_width(&text), ansi: format!("{style}{text}{style:#}"), command_at: None })
    }

    /// Ends it with a command of our own. Only such a command gets the user's flags, and a row to itself.
    pub fn suggesting(self, command: &str) -> Self {
        self.then(&Self { command_at: Some(0), ..command.into() })
    }

    pub fn then(mut self, next: &Self) -> Self {
        self.command_at = next.command_at.map(|start| self.ansi.len() + start);
        self.ansi.push_str(&next.ansi);
        self.width += next.width;
        self
    }

    /// The words, and the command that they suggest. That is empty if there is none.
    pub(super) fn split_at_command(&self) -> (&str, &str) {
        self.ansi.split_at(self.command_at.unwrap_or(self.ansi.len()))
    }

    /// At an offset into [`Self::as_ansi`].
    pub(super) fn insert(&mut self, offset: usize, part: &Self) {
        self.ansi.insert_str(offset, &part.ansi);
        self.width += part.width;
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn longest_word(&self) -> usize {
        self.ansi.split(' ').map(display_width).max().unwrap_or(0)
    }

    /// Cuts out the middle. Names and images mostly differ at their ends.
    pub fn shortened(self, width: usize) -> Self {
        if self.width <= width {
            return self;
        }
        let text = anstream::adapter::strip_str(&self.ansi).to_string();
        let fitting = |room: usize| {
            move |used: &mut usize, char: char| {
                *used += display_width(char.encode_utf8(&mut [0; 4]));
                (*used <= room).then_some(char)
            }
        };
        let start: String = text.chars().scan(0, fitting(width / 3)).collect();
        let end: Vec<_> = text.chars().rev().scan(0, fitting(width - width / 3 - 1)).collect();
        format!("{start}…{}", end.iter().rev().collect::<String>()).into()
    }

    pub(super) fn as_ansi(&self) -> &str {
        &self.ansi
    }
}

impl<T: AsRef<str>> From<T> for Line {
    fn from(text: T) -> Self {
        Self::new(PLAIN, text)
    }
}

/// Writes such characters as `\u001b`, which JSON reads back as the character.
pub(super) fn escape(text: &str, is_unsafe: fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for char in text.chars() {
        if is_unsafe(char) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(char));
        } else {
            escaped.push(char);
        }
    }
    escaped
}

/// Unicode's marks that break a line or change its direction.
fn reorders(char: char) -> bool {
    matches!(char, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::layout::Text;
    use crate::view::page::Page;

    #[test]
    fn no_control_character_survives() {
        let controls: String = ('\0'..='\u{9f}').filter(|char| char.is_control()).collect();
        assert!(!Line::from(&controls).ansi.contains(char::is_control));
        assert!(!Text::verbatim(&controls).on(Page::PIPE).replace('\n', "").contains(char::is_control));
    }

    #[test]
    fn escapes_are_shown_and_other_text_is_kept() {
        assert_eq!(Line::from("é\u{1b}[2J\n\u{202e}日").ansi, r"é\u001b[2J \u202e日");
    }

    #[test]
    fn colour_takes_no_width() {
        assert_eq!(Line::new(BAD, "✗ no").plain("!").width(), 5);
    }
}
