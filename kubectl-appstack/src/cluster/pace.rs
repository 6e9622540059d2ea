//! Spaces out the openings of a watch. kube reopens one that has ended without an error at once, however soon that was.

use std::collections::HashMap;
use std::time::Duration;

use http::Uri;
use tokio::time::Instant;

const BETWEEN_OPENINGS: Duration = Duration::from_secs(1);

/// When each watch may next be opened.
#[derive(Default)]
pub struct Pace(HashMap<String, Instant>);

impl Pace {
    /// The time that this request must wait for, if any.
    pub fn turn_of(&mut self, request: &Uri, now: Instant) -> Option<Instant> {
        let parameters = request.query()?.split('&').filter(|it| !it.starts_with("resourceVersion="));
        let parameters: Vec<_> = parameters.collect();
        if !parameters.contains(&"watch=true") {
            return None;
        }
        let next = self.0.entry(format!("{}?{}", request.path(), parameters.join("&"))).or_insert(now);
        let turn = now.max(*next);
        *next = turn + BETWEEN_OPENINGS;
        (turn > now).then_some(turn)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_watch_that_was_just_opened_waits() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        let after = |seconds| start + Duration::from_secs(seconds);
        for (request, asked, turn) in [
            ("/pods?watch=true&labelSelector=a&resourceVersion=1", 0, None),
            ("/pods?watch=true&labelSelector=b&resourceVersion=1", 0, None),
            ("/pods?labelSelector=a", 0, None),
            ("/pods?labelSelector=a", 0, None),
            ("/pods?watch=true&labelSelector=a&resourceVersion=2", 0, Some(1)),
            ("/pods?watch=true&labelSelector=a&resourceVersion=2", 1, Some(2)),
            ("/pods?watch=true&labelSelector=a&resourceVersion=2", 300, None),
        ] {
            assert_eq!(pace.turn_of(&Uri::from_static(request), after(asked)), turn.map(after), "{request}");
        }
    }
}
