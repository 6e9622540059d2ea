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

/// Why a canary with a quarter of 8 requests a second fails.
fn verdict(seed: u64, canary: Failures, serving: Failures) -> String {
    let (rng, mut judge) = (&mut Rng::with_seed(seed), Judge::new(1.0, 0.0, &Basis::ServingPods));
    let weigh = |_| judge.weigh(&sample(rng, 10, canary), &Serving::Seen(sample(rng, 30, serving)), 5.0);
    (0..500).map(weigh).find(|reading| reading.evidence == Evidence::Worse).unwrap().message.unwrap()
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
