//! Durations on the command line, as kubectl reads them.

use std::time::Duration;

/// Reads Go's notation (`1m30s`), or a bare number of seconds.
pub fn parse(text: &str) -> Result<Duration, &'static str> {
    if let Ok(seconds) = text.parse() {
        return Ok(Duration::from_secs(seconds));
    }
    match text.parse::<kube::core::Duration>() {
        Ok(duration) if !duration.is_negative() && !text.is_empty() => Ok(duration.into()),
        _ => Err("expected a duration such as 30s, 5m or 1h30m"),
    }
}

/// Gives `None` if `work` outlasts `limit`. As in kubectl, a limit of zero is no limit.
pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    if limit.is_zero() { Some(work.await) } else { tokio::time::timeout(limit, work).await.ok() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_durations_and_bare_seconds_are_read() {
        assert_eq!(parse("1m30s"), Ok(Duration::from_secs(90)));
        assert_eq!(parse("250ms"), Ok(Duration::from_millis(250)));
        assert_eq!(parse("7"), Ok(Duration::from_secs(7)));
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", "-1s", "soon", "5 m", "1d", "1e400s", "999999999999999999999999h"] {
            assert!(parse(text).is_err(), "{text:?}");
        }
    }
}
