//! What speaks against one side: its errors, those of each route, and its speed.

use std::collections::BTreeMap;

use super::{
    Concern, Count, Tally,
    errors::{Odds, Rules},
    slowness::Slowness,
};

/// A route is judged for being broken, however small its share of the requests.
const ROUTE_TOLERANCE: f64 = 0.5;
/// A broken route with this share of all errors is their cause.
const CAUSING_SHARE: f64 = 0.75;
const MAX_ROUTES: usize = 50;

pub struct Case {
    rules: Rules,
    pub errors: Odds,
    /// Only those on which the side has had errors.
    routes: BTreeMap<String, Odds>,
    /// Their parts of the errors that are under suspicion now. A route's own odds may hold older ones.
    errors_by_route: BTreeMap<String, f64>,
    /// The routes on which most of the other side's requests have failed, when it last had any.
    pub broken_before: BTreeMap<String, Count>,
    pub judges_routes: bool,
    pub slowness: Slowness,
}

impl Case {
    pub fn new(tolerance: f64, max_slowdown: f64, rules: Rules) -> Self {
        Self {
            rules,
            errors: Odds::new(tolerance, rules),
            routes: BTreeMap::new(),
            errors_by_route: BTreeMap::new(),
            broken_before: BTreeMap::new(),
            judges_routes: true,
            slowness: Slowness::new(max_slowdown, rules.forgives),
        }
    }

    /// Takes in requests of the other side that have none of this one's beside them.
    pub fn remember(&mut self, others: &Tally) {
        self.errors.remember(others.all);
        self.remember_routes(others);
    }

    pub fn weigh_errors(&mut self, own: &Tally, others: &Tally) {
        self.errors.weigh(own.all, others.all);
        for (route, _) in own.routes.iter().filter(|(_, count)| count.bad > 0.0 && self.judges_routes) {
            self.routes.entry(route.clone()).or_insert_with(|| {
                let mut odds = Odds::new(ROUTE_TOLERANCE, self.rules);
                odds.remember(self.broken_before.get(route).copied().unwrap_or_default());
                odds
            });
        }
        self.remember_routes(others);
        for (route, odds) in &mut self.routes {
            let [own, others] = [own, others].map(|side| side.routes.get(route).copied().unwrap_or_default());
            odds.weigh(own, others);
        }
        let mut suspects: Vec<_> =
            std::mem::take(&mut self.routes).into_iter().filter(|(_, it)| !it.is_blank()).collect();
        suspects.sort_by(|(_, a), (_, b)| b.value().total_cmp(&a.value()));
        self.routes = suspects.into_iter().take(MAX_ROUTES).collect();
        self.attribute_errors(own);
    }

    fn attribute_errors(&mut self, own: &Tally) {
        self.errors_by_route.retain(|route, _| self.routes.contains_key(route));
        for (route, count) in own.routes.iter().filter(|(route, _)| self.routes.contains_key(*route)) {
            *self.errors_by_route.entry(route.clone()).or_default() += count.bad;
        }
        if self.errors.is_blank() {
            self.errors_by_route.clear();
        }
    }

    fn remember_routes(&mut self, others: &Tally) {
        for (route, count) in others.routes.iter().filter(|(_, count)| count.requests >= 0.5) {
            self.broken_before.remove(route);
            if count.rate() > ROUTE_TOLERANCE && self.broken_before.len() < MAX_ROUTES {
                self.broken_before.insert(route.clone(), *count);
            }
        }
    }

    /// The route to blame for errors that are proven. Its own odds may lag, for want of requests to compare with.
    pub fn broken_route(&self) -> Option<(&String, &Odds)> {
        let most_errors = CAUSING_SHARE * self.errors.held_against().bad;
        let is_cause = |(route, odds): &(&String, &Odds)| {
            odds.held_against().rate() > ROUTE_TOLERANCE
                && self.errors_by_route.get(*route).is_some_and(|errors| *errors >= most_errors)
                && !self.broken_before.contains_key(*route)
        };
        let gravely_suspect = self.worst_route().filter(|(_, odds)| odds.concern() >= Concern::Grave);
        gravely_suspect.or_else(|| self.routes.iter().find(is_cause))
    }

    fn worst_route(&self) -> Option<(&String, &Odds)> {
        self.routes.iter().max_by(|(_, a), (_, b)| a.value().total_cmp(&b.value()))
    }

    /// By all its errors, or by those of a route.
    pub fn concern_of_errors(&self) -> Concern {
        self.worst_route().map_or(Concern::None, |(_, odds)| odds.concern()).max(self.errors.concern())
    }

    pub fn concern(&self) -> Concern {
        self.concern_of_errors().max(self.slowness.concern())
    }
}
