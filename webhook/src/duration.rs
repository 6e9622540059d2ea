//! Durations on the command line, such as `40s` or `90d`.

use std::time::Duration;

pub fn parse(text: &str) -> Result<Duration, &'static str> {
    [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)]
        .into_iter()
        .find_map(|(unit, seconds)| Some(u64::from(text.strip_suffix(unit)?.parse::<u32>().ok()?) * seconds))
        .map(Duration::from_secs)
        .ok_or("expected a whole number and one of the units s, m, h and d, such as 90d")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_a_whole_number_and_one_unit() {
        for (text, seconds) in [("0s", 0), ("40s", 40), ("2m", 120), ("3h", 10_800), ("90d", 7_776_000)] {
            assert_eq!(parse(text), Ok(Duration::from_secs(seconds)));
        }
        for text in ["", "40", "d", "-1s", "1.5h", "1y", "1h30m", "99999999999999999999d"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
