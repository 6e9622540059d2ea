//! The only writer to standard output and standard error. Colour follows the terminal and `NO_COLOR`.

use std::io::{ErrorKind, Write};

use crate::error::{Error, Result};
use crate::view::text::Text;

/// Writes a command's result to standard output.
pub fn print(text: impl Into<Text>) -> Result<()> {
    match anstream::stdout().write_all(text.into().as_ansi().as_bytes()) {
        // A reader that has seen enough, such as `head`, is no failure, and must not cut a wait short.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(Error::Output(error)),
        _ => Ok(()),
    }
}

/// Writes progress, a warning or an error to standard error.
pub fn tell(text: impl Into<Text>) {
    // There is nowhere left to report a failure.
    let _ = anstream::stderr().write_all(text.into().as_ansi().as_bytes());
}
