use fastrand::Rng;

use super::*;

/// Requests and errors, of the pages and of the checkout.
fn tally([pages, checkout]: [(f64, f64); 2]) -> Tally {
    let [pages, checkout] = [pages, checkout].map(|(requests, bad)| Count { requests, bad });
    Tally { all: pages + checkout, routes: [("checkout".to_owned(), checkout)].into(), mean_seconds: None }
}

fn after(judge: &mut Judge, [canary, serving]: [[(f64, f64); 2]; 2]) -> Reading {
    (0..50).map(|_| judge.weigh(&tally(canary), &Serving::Seen(tally(serving)), 5.0)).last().unwrap()
}

const GOOD: [(f64, f64); 2] = [(90.0, 0.0), (10.0, 0.0)];
const NO_CHECKOUT: [(f64, f64); 2] = [(90.0, 0.0), (10.0, 10.0)];
const FLAKY: [(f64, f64); 2] = [(90.0, 3.0), (10.0, 0.0)];
const ONLY_PAGES: [(f64, f64); 2] = [(300.0, 0.0), (0.0, 0.0)];
const IDLE: [(f64, f64); 2] = [(0.0, 0.0); 2];

#[test]
fn what_was_wrong_before_a_release_is_not_held_against_it_afterwards() {
    for (before, now, expected) in [
        (GOOD, NO_CHECKOUT, Evidence::Worse),
        (GOOD, FLAKY, Evidence::Worse),
        (NO_CHECKOUT, NO_CHECKOUT, Evidence::Good),
        (FLAKY, FLAKY, Evidence::Good),
    ] {
        let baseline = after(&mut Judge::new(1.0, 2.0, &Basis::ServingPods), [before, before]).baseline;
        let mut judge = Judge::new(1.0, 2.0, &Basis::Memory(Some(baseline)));
        assert_eq!(after(&mut judge, [now, IDLE]).evidence, expected, "{before:?} {now:?}");
    }
}

#[test]
fn a_way_back_that_has_had_no_request_is_not_better() {
    for (canary, expected) in [(GOOD, Standing::Worse), (NO_CHECKOUT, Standing::Sound), (IDLE, Standing::Sound)] {
        let mut judge = Judge::new(1.0, 2.0, &Basis::WayBack(Baseline::default()));
        assert_eq!(after(&mut judge, [canary, NO_CHECKOUT]).of_serving, expected, "{canary:?}");
    }
}

/// How often a request to the home page fails, and one to the checkout, which gets a tenth of them.
type Failures = [f64; 2];

fn sample(rng: &mut Rng, requests: usize, failures: Failures) -> Tally {
    let mut tally = Tally::default();
    for _ in 0..requests {
        let route = usize::from(rng.f64() < 0.1);
        let count = Count::one(rng.f64() < failures[route]);
        let of_route = tally.routes.entry(["home", "checkout"][route].to_owned()).or_default();
        (tally.all, *of_route) = (tally.all + count, *of_route + count);
    }
    tally
}

fn failure(mut readings: impl Iterator<Item = Reading>) -> String {
    readings.find(|reading| reading.evidence == Evidence::Worse).unwrap().message.unwrap()
}

/// Why a canary with a quarter of 8 requests a second fails.
fn verdict(seed: u64, canary: Failures, serving: Failures) -> String {
    let (rng, mut judge) = (&mut Rng::with_seed(seed), Judge::new(1.0, 0.0, &Basis::ServingPods));
    let weigh = |_| judge.weigh(&sample(rng, 10, canary), &Serving::Seen(sample(rng, 30, serving)), 5.0);
    failure((0..500).map(weigh))
}

#[test]
fn a_verdict_names_a_route_whenever_that_route_is_the_cause() {
    for (canary, serving, words, is_said) in [
        ([0.0, 1.0], [0.0, 0.0], r#"the route "checkout" is broken"#, true),
        ([0.1, 0.1], [0.0, 0.0], "route", false),
        ([0.3, 1.0], [0.0, 1.0], "checkout", false),
    ] {
        for seed in 0..500 {
            let verdict = verdict(seed, canary, serving);
            assert_eq!(verdict.contains(words), is_said, "{canary:?} against {serving:?}, seed {seed}: {verdict}");
            assert!(!verdict.contains("of 0 "), "{verdict}");
        }
    }
}

#[test]
fn a_route_with_all_the_errors_is_blamed_unless_it_was_broken_before() {
    for (before, is_blamed) in [(GOOD, true), (NO_CHECKOUT, false)] {
        let mut judge = Judge::new(1.0, 2.0, &Basis::ServingPods);
        judge.remember(&tally(before));
        let weigh = |_| judge.weigh(&tally([(1.0, 0.0), (3.0, 3.0)]), &Serving::Seen(tally(ONLY_PAGES)), 5.0);
        let verdict = failure((0..50).map(weigh));
        assert_eq!(verdict.contains("checkout"), is_blamed, "{verdict}");
    }
}

#[test]
fn a_route_is_not_blamed_for_errors_that_are_no_part_of_the_proof() {
    let unbroken = Baseline { shown: Count { requests: 500.0, bad: 0.0 }.measure(None), ..Baseline::default() };
    for (basis, serving) in [(Basis::ServingPods, ONLY_PAGES), (Basis::Memory(Some(unbroken)), IDLE)] {
        let mut judge = Judge::new(1.0, 2.0, &basis);
        let mut weigh = |canary| judge.weigh(&tally(canary), &Serving::Seen(tally(serving)), 5.0);
        weigh([(100.0, 0.0), (9.0, 9.0)]);
        let calm = (0..50).map(|_| weigh(ONLY_PAGES)).last().unwrap();
        let verdict = failure((0..50).map(|_| weigh([(20.0, 3.0), (0.0, 0.0)])));

        assert_eq!(calm.evidence, Evidence::Good, "{basis:?}");
        assert_eq!(verdict, "the canary has more errors than the serving pods", "{basis:?}");
    }
}
