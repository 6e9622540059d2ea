//! A command that the plugin suggests.

/// It travels apart from the sentence that it ends. Nothing looks for commands in text, which anybody may have written.
#[derive(Clone, Debug)]
pub struct Suggestion {
    /// Such as `see why with`.
    pub lead: &'static str,
    pub command: String,
}
