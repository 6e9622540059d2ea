//! One line of a page of metrics.

/// A name, and a value with its escapes left in.
pub type Label<'a> = (&'a [u8], &'a [u8]);

const MAX_NAME_CHARS: usize = 60;

/// The metric's name, and the rest.
pub fn split_name(line: &[u8]) -> (&[u8], &[u8]) {
    line.split_at(memchr::memchr3(b'{', b' ', b'\t', line).unwrap_or(line.len()))
}

/// What follows the first line, if that is whole and is a labelled series of this metric.
pub fn after_series_of<'a>(name: &[u8], bytes: &'a [u8]) -> Option<&'a [u8]> {
    bytes.get(name.len()).filter(|next| **next == b'{')?;
    let series = bytes.strip_prefix(name)?;
    Some(&series[memchr::memchr(b'\n', series)? + 1..])
}

/// Reads `{a="b",} 1.5 1700000000 # {trace="c"} 1`.
pub fn parse(series: &[u8]) -> Option<(Vec<Label<'_>>, f64)> {
    let (mut labels, mut rest) = (Vec::new(), series.trim_ascii_start());
    if let Some(inside) = rest.strip_prefix(b"{") {
        rest = inside.trim_ascii_start();
        while !rest.starts_with(b"}") {
            let (name, value) = rest.split_at(memchr::memchr(b'=', rest)?);
            let (value, mut is_escaped) = (value[1..].trim_ascii_start().strip_prefix(b"\"")?, false);
            let end = value.iter().position(|byte| {
                let is_end = *byte == b'"' && !is_escaped;
                is_escaped = *byte == b'\\' && !is_escaped;
                is_end
            })?;
            labels.push((name.trim_ascii(), &value[..end]));
            rest = value[end + 1..].trim_ascii_start();
            rest = rest.strip_prefix(b",").unwrap_or(rest).trim_ascii_start();
        }
        rest = &rest[1..];
    }
    let number = rest.trim_ascii_start().split(u8::is_ascii_whitespace).next()?;
    let value: f64 = str::from_utf8(number).ok()?.parse().ok()?;
    (value.is_finite() && value >= 0.0).then_some((labels, value))
}

pub fn value_of<'a>(labels: &[Label<'a>], name: &str) -> Option<&'a [u8]> {
    labels.iter().find(|(label, _)| *label == name.as_bytes()).map(|(_, value)| *value)
}

/// The name of a label or a route, fit for a message. A route can be whatever path a stranger has asked for.
pub fn cleaned(name: &[u8]) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/_-.:*{}".contains(&byte);
    name.iter().take(MAX_NAME_CHARS).map(|byte| if is_plain(*byte) { char::from(*byte) } else { '?' }).collect()
}
