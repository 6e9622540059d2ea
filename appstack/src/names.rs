//! Kubernetes' rules for names.

/// The longest DNS label, and the longest label value.
pub const MAX_LABEL_LENGTH: usize = 63;

/// Lower-case letters, digits and inner dashes, of any length.
pub fn is_dns_word(word: &str) -> bool {
    !word.is_empty()
        && !word.starts_with('-')
        && !word.ends_with('-')
        && word.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == b'-')
}
