//! Many releases with random requests, from what the pods count to the end of the step.
//!
//! `make test` tries the first releases of each row, and `make simulate` as many as the manual reports.

use appstack::{Check, status::CheckResult};
use fastrand::Rng;
use serde_json::json;

use super::{
    error_rate::scrapes::{Comparison, Scraped},
    exposition::{Summary, Wanted},
    fixtures::typed,
    judge::Count,
};
use crate::{
    fixtures::at,
    model::{Basis, Circumstances, Stopwatch},
    release::assessment::{Effect, Step, assess},
};

const SAMPLE_SECONDS: i64 = 5;
const HOUR: i64 = 3600;

/// Something that depends on the second.
type Course = fn(i64) -> f64;

#[derive(Clone, Copy)]
struct Row {
    name: &'static str,
    seconds: i64,
    requests_a_second: f64,
    share: f64,
    /// The canary's chance of an error, and the serving pods'.
    errors: [Course; 2],
    slowdown: Course,
    /// The part of the requests that go to a route which always fails on the canary.
    broken_route: f64,
}

const USUAL: Row = Row {
    name: "",
    seconds: 60,
    requests_a_second: 20.0,
    share: 0.25,
    errors: [|_| 0.001; 2],
    slowdown: |_| 1.0,
    broken_route: 0.0,
};

const fn with_errors(name: &'static str, canary: Course) -> Row {
    Row { name, errors: [canary, USUAL.errors[1]], ..USUAL }
}

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// Requests that arrive at random. Many are drawn at once, by the normal distribution.
fn arrivals(rng: &mut Rng, mean: f64) -> f64 {
    if mean > 20.0 {
        return (mean + mean.sqrt() * normal(rng)).round().max(0.0);
    }
    let (mut count, mut product) = (0.0, rng.f64());
    while product > (-mean).exp() {
        (count, product) = (count + 1.0, product * rng.f64());
    }
    count
}

/// The sum of so many times that are lognormal, with a median of 80 ms and a sigma of 1.
fn seconds(rng: &mut Rng, requests: f64) -> f64 {
    let variance = (1.0 + (std::f64::consts::E - 1.0) / requests.max(1.0)).ln();
    requests * 0.08 * (0.5 - variance / 2.0 + variance.sqrt() * normal(rng)).exp()
}

impl Row {
    /// What a side counts in one sample.
    fn sample(&self, rng: &mut Rng, side: usize, second: i64) -> Scraped {
        let (is_canary, mut page) = (side == 0, Summary { has_counter: true, has_timer: true, ..Summary::default() });
        let mean = 5.0 * self.requests_a_second * if is_canary { self.share } else { 1.0 - self.share };
        let errors = self.errors[side](second);
        let routes = [(1.0 - self.broken_route, errors), (self.broken_route, if is_canary { 1.0 } else { errors })];
        for (name, (part, errors)) in ["home", "checkout"].into_iter().zip(routes).filter(|(_, (part, _))| *part > 0.0)
        {
            let bad = arrivals(rng, mean * part * errors);
            let count = Count { requests: bad + arrivals(rng, mean * part * (1.0 - errors)), bad };
            page.added.all = page.added.all + count;
            page.added.routes.insert(name.to_owned(), count);
        }
        let slowdown = if is_canary { (self.slowdown)(second) } else { 1.0 };
        page.timed = (page.added.all.requests, slowdown * seconds(rng, page.added.all.requests));
        Scraped { page, sources: Some(Default::default()), is_warm: true }
    }

    /// How and when the step ends. One that is still held after half an hour stays so.
    fn release(&self, rng: &mut Rng, check: &Check) -> (Effect, i64) {
        let rate = check.error_rate.as_ref().unwrap();
        let (mut comparison, wanted) = (Comparison::new(rate, &Basis::ServingPods), Wanted::of(rate));
        let (step, mut watch) =
            (Step { seconds: self.seconds, has_traffic: true }, Stopwatch { is_running: true, ..Stopwatch::default() });
        let circumstances = Circumstances { step: 1, has_traffic: true, ..Circumstances::default() };
        for now in (1..).map(|sample| sample * SAMPLE_SECONDS).take_while(|now| *now < self.seconds + HOUR / 2) {
            let [canary, serving] = [0, 1].map(|side| Ok(self.sample(rng, side, now - SAMPLE_SECONDS)));
            // The further serving pods only tell the canary's share.
            let idle = Ok(Scraped { sources: Some(Default::default()), ..Scraped::default() });
            let serving: Vec<_> = [serving].into_iter().chain(vec![idle; self.further_pods()]).collect();
            let reading = comparison.take_in([&[canary], &serving], &wanted, &circumstances, 5.0).at(at(now));
            watch.read([&reading].into_iter(), at(now));
            let assessment = assess(check, &reading, Some(step), &watch, at(now));
            watch.is_running = assessment.effect <= Effect::Continues;
            if assessment.effect == Effect::Ends || assessment.result == CheckResult::Failing {
                return (assessment.effect, now);
            }
        }
        (Effect::Holds, self.seconds + HOUR / 2)
    }

    fn further_pods(&self) -> usize {
        super::judge::whole(1.0 / self.share) as usize - 2
    }

    /// Fewer of those that are watched for hours, since each costs hundreds of the others.
    fn releases(&self) -> usize {
        let releases = std::env::var("RELEASES").map_or(200, |number| number.parse().unwrap());
        if self.seconds > HOUR { releases / 10 } else { releases }
    }

    /// The numbers of releases that failed and that were held, and the median time.
    fn run(&self) -> (usize, usize, i64) {
        let (rng, check) = (&mut Rng::with_seed(1), typed(json!({"name": "errors", "errorRate": {"counter": "hits"}})));
        let mut ends: Vec<_> = (0..self.releases()).map(|_| self.release(rng, &check)).collect();
        ends.sort_by_key(|(_, time)| *time);
        let [failed, held] = [Effect::Fails, Effect::Holds].map(|end| ends.iter().filter(|(it, _)| *it == end).count());
        let median = ends[ends.len() / 2].1;
        println!("{}: of {}, {failed} failed and {held} were held; the median took {median} s", self.name, ends.len());
        (failed, held, median)
    }
}

#[test]
fn good_releases_go_out_and_most_of_them_on_time() {
    let both = |name, errors: Course| Row { name, errors: [errors; 2], ..USUAL };
    for (row, within) in [
        (both("0.1% on both sides", |_| 0.001), 60),
        (both("0.5% on both sides", |_| 0.005), 60),
        (both("5% on both sides", |_| 0.05), 60),
        (with_errors("30% for its first 5 s", |second| if second < 5 { 0.3 } else { 0.001 }), 150),
        (Row { name: "3 times slower for 30 s", slowdown: |second| if second < 30 { 3.0 } else { 1.0 }, ..USUAL }, 60),
        (Row { name: "1.3 times slower", slowdown: |_| 1.3, ..USUAL }, 60),
        (Row { name: "4 times slower for 90 s", slowdown: |second| if second < 90 { 4.0 } else { 1.0 }, ..USUAL }, 170),
        (Row { requests_a_second: 0.4, ..both("0.4 requests a second, 2% on both sides", |_| 0.02) }, 300),
        (Row { name: "1% of 100 requests a second", requests_a_second: 100.0, share: 0.01, ..USUAL }, 110),
    ] {
        let (failed, held, median) = row.run();
        assert!(failed <= row.releases() / 1000 && held <= row.releases() / 100 && median <= within, "{}", row.name);
    }
}

#[test]
fn an_outage_of_both_sides_holds_a_release_and_does_not_fail_it() {
    let outage: Course = |second| if second < 20 { 0.001 } else { 1.0 };
    let (failed, held, _) = Row { name: "an outage of both sides from 20 s", errors: [outage; 2], ..USUAL }.run();
    assert!(failed <= USUAL.releases() / 1000 && failed + held == USUAL.releases());
}

#[test]
fn eight_hours_of_watching_blame_no_good_release() {
    let row = Row { name: "5% on both sides for eight hours", errors: [|_| 0.05; 2], seconds: 8 * HOUR, ..USUAL };
    assert!(row.run().0 <= row.releases() / 1000);
}

#[test]
fn eight_good_hours_excuse_no_turn_for_the_worse() {
    let turn = with_errors("15% after eight good hours", |second| if second < 8 * HOUR { 0.001 } else { 0.15 });
    let row = Row { seconds: 8 * HOUR + 60, ..turn };
    let (failed, _, median) = row.run();
    assert!(failed >= (row.releases() * 99).div_ceil(100) && (0..=30).contains(&(median - 8 * HOUR)));
}

#[test]
fn bad_releases_fail_soon() {
    let route =
        |name, requests_a_second, share, broken_route| Row { name, requests_a_second, share, broken_route, ..USUAL };
    for (row, within) in [
        (with_errors("every request fails", |_| 1.0), 15),
        (with_errors("10%", |_| 0.1), 30),
        (Row { requests_a_second: 80.0, ..with_errors("3%, at 80 requests a second", |_| 0.03) }, 30),
        (route("a route with a tenth of 5 requests a second", 5.0, 1.0 / 3.0, 0.1), 85),
        (route("a route with a hundredth of 80 requests a second", 80.0, 0.25, 0.01), 65),
        (
            Row {
                requests_a_second: 100.0,
                share: 0.01,
                ..with_errors("10%, with 1% of 100 requests a second", |_| 0.1)
            },
            55,
        ),
        (Row { name: "4 times slower", slowdown: |_| 4.0, ..USUAL }, 320),
    ] {
        let (failed, _, median) = row.run();
        assert!(failed >= (row.releases() * 99).div_ceil(100) && median <= within, "{}", row.name);
    }
}
