//! A line of a container's log.

use std::hash::{DefaultHasher, Hash, Hasher};

use anstyle::AnsiColor;

use super::layout::Text;
use super::text::Line;

/// Not red or yellow, which would look like trouble.
const COLOURS: [AnsiColor; 6] = [
    AnsiColor::Cyan,
    AnsiColor::Green,
    AnsiColor::Magenta,
    AnsiColor::Blue,
    AnsiColor::BrightCyan,
    AnsiColor::BrightMagenta,
];

pub fn line(pod: &str, text: &str) -> Text {
    let mut hasher = DefaultHasher::new();
    pod.hash(&mut hasher);
    let colour = COLOURS[usize::from(hasher.finish().to_le_bytes()[0]) % COLOURS.len()];
    Text::unbroken(&Line::new(colour.on_default(), format!("[{pod}] ")).then(&cleaned(text)))
}

/// Many programs colour their logs. Those codes are dropped, where escaping them would bury the words.
pub fn cleaned(text: &str) -> Line {
    Line::from(anstream::adapter::strip_str(text).to_string())
}
