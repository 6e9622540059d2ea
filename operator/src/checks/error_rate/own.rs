//! Takes the requests of checks and probes out of what the pods have counted. Pure.
//!
//! Whether an application counts them depends on its library and its paths. Before traffic, they are all that the
//! canary gets, so its counter then shows which of them it counts.

use std::collections::BTreeMap;

use crate::checks::{
    asker::Load,
    judge::{Count, Tally},
};

/// What was sent to a side by `httpGet` checks, by scrapes and by the kubelet.
pub type Sources = [Load; 3];

#[derive(Default)]
pub struct OwnRequests {
    /// How many each source has sent to the canary while that was being watched for it, and how many it counted.
    sent: [f64; 3],
    counted: Tally,
    has_seen_quiet: bool,
    /// For each side, what was sent and has not been counted yet.
    owed: [Count; 2],
}

impl OwnRequests {
    /// If no sample was without users, the others can still show that a source is not counted.
    pub fn learn(&mut self, sources: Sources, added: &Tally, is_quiet: bool) {
        if self.has_seen_quiet && !is_quiet {
            return;
        }
        self.has_seen_quiet = is_quiet;
        self.sent.iter_mut().zip(sources).for_each(|(sent, source)| *sent += source.requests);
        self.counted.all = self.counted.all + added.all;
        if is_quiet {
            merge(&mut self.counted.routes, &added.routes);
        }
    }

    /// What is left for users, of what one side has added. `timed` is its timer's requests and seconds.
    pub fn users(&mut self, side: usize, sources: Sources, added: &Tally, timed: (f64, f64)) -> Tally {
        let counted =
            self.counted_sources().into_iter().zip(sources).filter_map(|(is_counted, it)| is_counted.then_some(it));
        let own = counted.fold(Load::default(), |sum, source| sum + source);
        let due = self.owed[side] + Count { requests: own.requests, bad: own.errors };
        // A request that is under way at a scrape is counted by the next.
        let left = |due: f64, added: f64, most: f64| (due - added).clamp(0.0, most);
        self.owed[side] = Count {
            requests: left(due.requests, added.all.requests, own.requests),
            bad: left(due.bad, added.all.bad, own.errors),
        };

        let quiet: f64 = self.counted.routes.values().map(|count| count.requests).sum();
        let of_route = |(route, count): (&String, &Count)| {
            let share = self.counted.routes.get(route).map_or(0.0, |it| it.requests / quiet);
            (route.clone(), less(*count, Count { requests: due.requests * share, bad: due.bad * share }))
        };
        let (all, timed_users) = (less(added.all, due), timed.0 - own.requests);
        Tally {
            all,
            routes: added.routes.iter().map(of_route).collect(),
            mean_seconds: (timed_users >= 1.0 && all.requests >= 1.0)
                .then(|| (timed.1 - own.seconds).max(0.0) / timed_users),
        }
    }

    /// Those whose sum comes nearest to the count. In doubt, all.
    fn counted_sources(&self) -> [bool; 3] {
        let choices = (0..8_u8).rev().map(|bits| [4, 2, 1].map(|bit| bits & bit != 0));
        let miss = |choice: &[bool; 3]| {
            let sum: f64 =
                self.sent.iter().zip(choice).filter_map(|(sent, is_counted)| is_counted.then_some(sent)).sum();
            (sum - self.counted.all.requests).abs()
        };
        choices.min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or_default()
    }
}

pub fn merge(routes: &mut BTreeMap<String, Count>, more: &BTreeMap<String, Count>) {
    const MAX_ROUTES: usize = 1000;
    for (route, count) in more {
        if routes.len() < MAX_ROUTES || routes.contains_key(route) {
            let sum = routes.entry(route.clone()).or_default();
            *sum = *sum + *count;
        }
    }
}

/// An error that is left was a user's request.
fn less(count: Count, own: Count) -> Count {
    let bad = (count.bad - own.bad).max(0.0);
    Count { requests: (count.requests - own.requests).max(bad), bad }
}
