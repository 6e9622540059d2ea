//! Says whether a canary is worse than the serving pods, a sample at a time, and whether they are worse than it. Pure.

mod case;
mod count;
mod errors;
mod slowness;
#[cfg(test)]
mod tests;

use appstack::release::Baseline;

pub use self::count::{Count, Tally, whole};
use self::{case::Case, errors::Rules};
use crate::model::{Basis, Evidence, Reading, Standing};

/// Serving pods with fewer errors than this fail no check, though a canary that mends them is better.
const SERVING_TOLERANCE: f64 = 0.1;

/// It stands in for a baseline. Twice as many errors are then harmless.
const UNKNOWN_PAST: Count = Count { requests: 100.0, bad: 25.0 };

/// A baseline is stored in an annotation.
const MAX_STORED_ROUTES: usize = 20;

/// Whether a side is bad right now is told from about so many of its last requests.
const RECENT_REQUESTS: f64 = 10.0;

/// A sample that took longer stands for no more.
const LONGEST_SAMPLE_SECONDS: f64 = 15.0;

/// How much speaks against the canary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Concern {
    None,
    Slight,
    /// It is no proof, and too much to let pass.
    Grave,
    Proven,
}

/// The serving pods' part of a sample.
pub enum Serving {
    /// It is empty if they had no requests, or lack the path or the counter.
    Seen(Tally),
    /// They cannot be asked, for this reason.
    Unseen(String),
    /// None is ready.
    Down,
}

pub struct Judge {
    tolerance: f64,
    against_canary: Case,
    against_serving: Case,
    /// These three have the canary's first, and then the serving pods'.
    totals: [Count; 2],
    recent: [Count; 2],
    mean_seconds: [Option<f64>; 2],
    /// The canary's requests since the serving pods could last be asked.
    uncompared: Count,
    /// The pods have served for a while, so the requests before their trouble would only dilute it.
    shows_trouble_only: bool,
}

impl Judge {
    pub fn new(tolerance_percent: f64, max_slowdown: f64, basis: &Basis) -> Self {
        let (tolerance, is_promoted) = (tolerance_percent / 100.0, matches!(basis, Basis::Memory(_)));
        let mirrored = Rules { forgives: true, needs_both: true };
        let mut judge = Self {
            tolerance,
            against_canary: Case::new(tolerance, max_slowdown, Rules { forgives: is_promoted, needs_both: false }),
            against_serving: match basis {
                Basis::WayBack(_) => Case::new(tolerance, max_slowdown, mirrored),
                _ => Case::new(tolerance.max(SERVING_TOLERANCE), 0.0, mirrored),
            },
            totals: Default::default(),
            recent: Default::default(),
            mean_seconds: Default::default(),
            uncompared: Count::default(),
            shows_trouble_only: is_promoted,
        };
        if let Basis::Memory(baseline) = basis {
            judge.recall(baseline.as_ref());
        }
        judge
    }

    /// What all the samples so far amount to. This one stands for `seconds`.
    pub fn weigh(&mut self, canary: &Tally, serving: &Serving, seconds: f64) -> Reading {
        let seen = if let Serving::Seen(serving) = serving { Some(serving) } else { None };
        for (side, tally) in [Some(canary), seen].into_iter().enumerate().filter_map(|(side, it)| Some((side, it?))) {
            self.totals[side] = self.totals[side] + tally.all;
            self.recent[side] = self.recent[side].rolled(tally.all, RECENT_REQUESTS);
            self.mean_seconds[side] = tally.mean_seconds.or(self.mean_seconds[side]);
        }
        let seconds = seconds.min(LONGEST_SAMPLE_SECONDS);
        if let Some(mean) = canary.mean_seconds {
            // Serving pods that fail, or cannot be seen, may no longer be as fast as they last were.
            let usual = self.mean_seconds[1].filter(|_| seen.is_some_and(|it| it.all.rate() < 1.0));
            self.against_canary.slowness.weigh(mean, usual, seconds);
        }
        self.uncompared = if seen.is_some() { Count::default() } else { self.uncompared + canary.all };
        if let Some(serving) = seen {
            self.against_canary.weigh_errors(canary, serving);
            self.against_serving.weigh_errors(serving, canary);
            if let Some(mean) = serving.mean_seconds {
                self.against_serving.slowness.weigh(mean, canary.mean_seconds, seconds);
            }
        }

        let (evidence, message) = self.opinion(serving);
        let errors = &self.against_canary.errors;
        let is_trouble = self.shows_trouble_only && errors.concern() > Concern::None;
        let shown = [if is_trouble { errors.suspected[0] } else { self.totals[0] }, self.totals[1]];
        let [canary, serving] = [0, 1].map(|side| Some(shown[side].measure(self.mean_seconds[side])));
        let (of_serving, baseline) = (self.standing_of_serving(), self.baseline());
        Reading { canary, serving, of_serving, baseline, ..Reading::of(evidence, message) }
    }

    /// Takes in what the serving pods show before the canary has traffic. A step may leave them no users to show more.
    pub fn remember(&mut self, serving: &Tally) {
        self.against_canary.remember(serving);
        self.mean_seconds[1] = serving.mean_seconds.or(self.mean_seconds[1]);
    }

    /// How many of the last samples were not slow.
    pub const fn brisk_samples(&self) -> u32 {
        self.against_canary.slowness.streak
    }

    fn baseline(&self) -> Baseline {
        let case = &self.against_canary;
        Baseline {
            shown: case.errors.last_shown.measure(self.mean_seconds[1]),
            broken_routes: case.broken_before.keys().take(MAX_STORED_ROUTES).cloned().collect(),
            pages: Vec::new(),
        }
    }

    fn recall(&mut self, baseline: Option<&Baseline>) {
        let Some(Baseline { shown, broken_routes, .. }) = baseline else {
            self.against_canary.judges_routes = false;
            return self.remember(&Tally { all: UNKNOWN_PAST, ..Tally::default() });
        };
        let number = |stored: i64| f64::from(u32::try_from(stored).unwrap_or(u32::MAX));
        let [requests, bad] = [shown.requests, shown.bad].map(|count| count.map_or(0.0, number));
        self.remember(&Tally {
            all: Count { requests, bad },
            routes: broken_routes.iter().map(|route| (route.clone(), Count::one(true))).collect(),
            mean_seconds: shown.milliseconds.map(|milliseconds| number(milliseconds) / 1000.0),
        });
    }

    fn standing_of_serving(&self) -> Standing {
        match self.against_serving.concern() {
            Concern::Proven => Standing::Worse,
            _ if self.recent[1].rate() > 0.5 && self.recent[1].requests >= RECENT_REQUESTS - 1.0 => Standing::Failing,
            Concern::None => Standing::Sound,
            Concern::Slight | Concern::Grave => Standing::Suspect,
        }
    }

    fn opinion(&self, serving: &Serving) -> (Evidence, Option<String>) {
        let against = &self.against_canary;
        let (of_errors, of_speed) = (against.concern_of_errors(), against.slowness.concern());
        let is_mostly_bad = self.recent[0].rate() > 0.5;
        let cause = match against.broken_route() {
            _ if of_speed > of_errors => "the canary is slower than the serving pods".to_owned(),
            // Only a final message has numbers, since status is written for each change of one.
            Some((name, odds)) if of_errors == Concern::Proven => {
                let is_compared = !self.shows_trouble_only && whole(odds.suspected[1].requests) > 0;
                let [own, others] = [odds.held_against(), odds.suspected[1]].map(|count| count.measure(None));
                let beside = if is_compared { format!(" against {others}") } else { String::new() };
                format!("the route {name:?} is broken, with {own}{beside}")
            }
            _ => "the canary has more errors than the serving pods".to_owned(),
        };
        let has_errors = self.uncompared.rate() > self.tolerance;
        let (evidence, message) = match (of_errors.max(of_speed), serving) {
            (Concern::Proven, _) => (Evidence::Worse, cause),
            (_, Serving::Unseen(why)) if has_errors => (
                Evidence::Blind,
                format!("the canary has errors, and the serving pods cannot be asked to compare: {why}"),
            ),
            (_, Serving::Down) if has_errors => {
                (Evidence::BothBad, "the canary has errors, and no serving pod is ready to compare with".to_owned())
            }
            _ if is_mostly_bad && self.recent[1].rate() > 0.25 => {
                (Evidence::BothBad, "most of the canary's requests fail, and the serving pods do no better".to_owned())
            }
            _ if is_mostly_bad => {
                (Evidence::Suspect { is_grave: true }, "most of the canary's requests fail".to_owned())
            }
            (Concern::None, Serving::Unseen(why)) => {
                (Evidence::Good, format!("it has no errors, and the serving pods cannot be asked to compare: {why}"))
            }
            (Concern::None, _) => return (Evidence::Good, None),
            (concern, _) => (Evidence::Suspect { is_grave: concern == Concern::Grave }, cause),
        };
        (evidence, Some(message))
    }
}
