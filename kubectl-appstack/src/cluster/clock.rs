//! The API server's time. A laptop whose clock is off would otherwise misjudge every age and every Lease.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use appstack::diagnosis::after;
use http::Response;
use http::header::DATE;
use k8s_openapi::jiff::fmt::rfc2822::DateTimeParser;
use k8s_openapi::jiff::{SignedDuration, Timestamp};

/// The header has whole seconds, and takes a moment to arrive.
const TOLERATED_SECONDS: i64 = 2;

#[derive(Default)]
pub struct Clock {
    seconds_ahead: AtomicI64,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        after(Timestamp::now(), SignedDuration::from_secs(self.seconds_ahead.load(Relaxed)))
    }

    pub fn set_by<B>(&self, response: Response<B>) -> Response<B> {
        if let Some(theirs) =
            response.headers().get(DATE).and_then(|date| DateTimeParser::new().parse_timestamp(date).ok())
        {
            let ahead = theirs.duration_since(Timestamp::now()).as_secs();
            self.seconds_ahead.store(if ahead.abs() > TOLERATED_SECONDS { ahead } else { 0 }, Relaxed);
        }
        response
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_the_date_header() {
        let clock = Clock::default();

        clock.set_by(Response::builder().header(DATE, "Sun, 06 Nov 1994 08:49:37 GMT").body(()).unwrap());

        assert!(clock.now().to_string().starts_with("1994-11-06T08:"), "{}", clock.now());
    }
}
