use appstack::status::CheckResult::{Inconclusive, NoData, Passing, Unavailable, Undecided};
use serde_json::json;

use super::assessment::{Assessment, Effect::*, Step, assess};
use crate::{
    fixtures::at,
    model::{Evidence, Reading, Stopwatch, Users},
};

const SLIGHT: Evidence = Evidence::Suspect { is_grave: false };
const GRAVE: Evidence = Evidence::Suspect { is_grave: true };

#[test]
fn a_reading_and_the_time_watched_say_what_becomes_of_the_step() {
    let users = |canary, serving, due| Some(Users { canary, serving, due, canary_in_all: canary });
    for (evidence, users, least, [seconds, age], expected, words) in [
        (Evidence::Good, None, 0, [60, 0], (Passing, Ends), ""),
        (Evidence::Good, None, 0, [60, 1], (Passing, Continues), ""),
        (Evidence::Good, None, 0, [900, 30], (Unavailable, Holds), "old"),
        (Evidence::Good, users(100, 300, 100), 0, [60, 0], (Passing, Ends), ""),
        (Evidence::Good, users(99, 300, 100), 0, [299, 0], (NoData, Continues), "waits for 100"),
        (Evidence::Good, users(37, 111, 37), 0, [300, 0], (NoData, Ends), "judged on only 37"),
        (Evidence::Good, users(0, 2, 1), 0, [5, 0], (NoData, Continues), "in this step yet"),
        (Evidence::Good, users(0, 2, 1), 0, [60, 0], (NoData, Ends), "neither side"),
        (Evidence::Good, users(9, 300, 100), 0, [60, 0], (Unavailable, Holds), "keep their connections alive"),
        (Evidence::Good, users(20, 3000, 1000), 0, [300, 0], (Unavailable, Holds), "hardly any"),
        (Evidence::Good, users(0, 300, 100), 0, [30, 0], (Unavailable, Holds), "hardly any"),
        (Evidence::Good, users(0, 300, 100), 0, [5, 0], (NoData, Continues), "waits for 100"),
        (Evidence::Good, users(0, 120, 40), 0, [300, 0], (Unavailable, Holds), "waits for a fix or for promote"),
        (Evidence::Good, users(0, 0, 0), 1, [9000, 0], (NoData, Continues), "waits for 1 requests"),
        (Evidence::Good, users(400, 1200, 400), 500, [9000, 0], (NoData, Continues), "waits for 500"),
        (SLIGHT, None, 0, [659, 0], (Undecided, Continues), ""),
        (SLIGHT, None, 0, [660, 0], (Passing, Ends), "ten more minutes"),
        (GRAVE, None, 0, [660, 0], (Inconclusive, Holds), "short of proof"),
        (Evidence::NeedsTraffic, None, 0, [900, 0], (NoData, Pauses), ""),
        (Evidence::Nothing, None, 0, [60, 0], (NoData, Ends), ""),
        (Evidence::BothBad, None, 0, [900, 0], (Inconclusive, Holds), ""),
    ] {
        let check = serde_json::from_value(json!({"name": "errors", "errorRate": {"minRequests": least}})).unwrap();
        let (reading, step) =
            (Reading { users, ..Reading::of(evidence, None).at(at(-age)) }, Step { seconds: 60, has_traffic: true });
        let watch = Stopwatch { seconds, suspect_from: Some(20), ..Stopwatch::default() };
        let Assessment { result, effect, status } = assess(&check, &reading, Some(step), &watch, at(0));
        assert_eq!((result, effect), expected, "{reading:?} after {seconds} s");
        assert!(status.message.unwrap_or_default().contains(words), "{reading:?} after {seconds} s");
    }
}
