//! The odds that a canary has more errors than the serving pods.
//!
//! Of a sample's errors, a canary that is `r` times as bad has the share `rn / (rn + s)`, where `n` and `s` count the
//! requests of each side. Whatever hits both sides alike leaves that share as it is. The odds are the product of the
//! samples' likelihood ratios, of some large `r` against a harmless one. So they may be looked at after every sample
//! without fooling us more often.

use super::{Concern, Count};

/// A canary that is at most this many times as bad is not to fail.
const HARMLESS: f64 = 2.0;
const HARMFUL: [f64; 4] = [4.0, 10.0, 100.0, 1000.0];

/// So that no single burst decides.
const MAX_RATIO: f64 = 12.0;

const SUSPECT: f64 = 2.0;
const GRAVE: f64 = 30.0;
const PROOF: f64 = 1000.0;

/// The canary's requests wait for some of the serving pods' to be compared with, but only up to so many.
const MAX_UNMATCHED: f64 = 10.0;

/// What the serving pods last showed is told from so many of their requests.
const REMEMBERED: f64 = 500.0;

/// So many requests in a row that are no worse show that a trouble has passed.
const CALM: f64 = 40.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Rules {
    /// A trouble that has passed is forgotten. That is for pods that stay whatever the verdict.
    pub forgives: bool,
    /// Only requests that both sides had at the same time count.
    pub needs_both: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Odds {
    tolerance: f64,
    rules: Rules,
    calm: f64,
    /// The logarithm of the odds for each of [`HARMFUL`]. None falls below 0, so good hours excuse nothing.
    evidence: [f64; 4],
    /// Each side's requests since all of those last stood at 0.
    pub suspected: [Count; 2],
    unweighed: Count,
    /// The canary's requests since the serving pods last had one.
    unmatched: f64,
    pub last_shown: Count,
}

impl Odds {
    pub fn new(tolerance: f64, rules: Rules) -> Self {
        Self { tolerance, rules, ..Self::default() }
    }

    /// Takes in requests of the serving pods that have none of the canary's beside them.
    pub fn remember(&mut self, serving: Count) {
        self.last_shown = self.last_shown.rolled(serving, REMEMBERED);
    }

    pub fn weigh(&mut self, canary: Count, serving: Count) {
        let can_compare = serving.requests >= 0.5;
        self.remember(serving);
        self.unweighed = self.unweighed + canary;
        self.unmatched = if can_compare { 0.0 } else { self.unmatched + canary.requests };
        if self.unweighed.requests < 0.5
            || !(can_compare || (self.unmatched >= MAX_UNMATCHED && !self.rules.needs_both))
        {
            return;
        }

        let canary = std::mem::take(&mut self.unweighed);
        let usual = (self.last_shown.rate() * HARMLESS).max(self.tolerance);
        for (evidence, harm) in self.evidence.iter_mut().zip(HARMFUL) {
            let ratio =
                if can_compare { against_serving(canary, serving, harm) } else { against_rate(canary, usual, harm) };
            *evidence = (*evidence + ratio.min(MAX_RATIO.ln())).max(0.0);
        }
        self.suspected = [self.suspected[0] + canary, self.suspected[1] + serving];
        self.calm = if canary.rate() > usual { 0.0 } else { self.calm + canary.requests };
        let has_passed = self.rules.forgives && self.calm >= CALM;
        // Errors within the tolerance are forgotten too, or they would dilute a later turn for the worse.
        if has_passed
            || self.evidence.iter().all(|evidence| *evidence <= 0.0)
            || self.suspected[0].rate() <= self.tolerance
        {
            (self.evidence, self.suspected) = Default::default();
        }
    }

    pub fn value(&self) -> f64 {
        self.evidence.iter().map(|evidence| evidence.exp()).sum::<f64>() / 4.0
    }

    pub fn concern(&self) -> Concern {
        match self.value() {
            odds if odds > PROOF => Concern::Proven,
            odds if odds >= GRAVE => Concern::Grave,
            odds if odds > SUSPECT => Concern::Slight,
            _ => Concern::None,
        }
    }

    /// The canary's requests that are under suspicion, weighed or not.
    pub fn held_against(&self) -> Count {
        self.suspected[0] + self.unweighed
    }

    pub fn is_blank(&self) -> bool {
        self.held_against().bad <= 0.0
    }
}

fn against_serving(canary: Count, serving: Count, harm: f64) -> f64 {
    let share = |times: f64| times * canary.requests / (times * canary.requests + serving.requests);
    log_ratio(canary.bad, serving.bad, [harm, HARMLESS].map(share))
}

fn against_rate(canary: Count, harmless: f64, harm: f64) -> f64 {
    let rate = |times: f64| (harmless.max(0.001) * times / HARMLESS).min(0.999);
    log_ratio(canary.bad, canary.requests - canary.bad, [harm, HARMLESS].map(rate))
}

fn log_ratio(hits: f64, misses: f64, [harmful, harmless]: [f64; 2]) -> f64 {
    hits * (harmful / harmless).ln() + misses * ((1.0 - harmful) / (1.0 - harmless)).ln()
}
