use appstack::status::CheckResult::{Inconclusive, NoData, Passing, Unavailable, Undecided};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{step::Effect::*, *};
use crate::{
    fixtures::{at, new_stack, plan, stack},
    model::{LiveChild, Users},
    plan::Action,
    release::decide,
};

const SLIGHT: Evidence = Evidence::Suspect { is_grave: false };
const GRAVE: Evidence = Evidence::Suspect { is_grave: true };

fn spec(image: &str) -> Value {
    json!({"image": image, "port": 80, "rollout": {"canary": {"checks": [{"name": "home", "httpGet": {}}]}}})
}

/// A canary of one pod that entered its step of 60 s at second 0, beside one serving pod.
struct Bench(Observed);

impl Bench {
    fn new() -> Self {
        let mut bench = Self(new_stack(&spec("api:1")));
        bench.write_children();
        bench.0.pods = vec![bench.pod("serving")];
        assert_eq!([bench.0.advance(-200), bench.0.advance(-100)], [Some(Milestone::Ready), Some(Milestone::Stable)]);
        bench.0.stack.spec = stack(&spec("api:2")).spec;
        assert_eq!(bench.0.advance(-10), Some(Milestone::Started));
        bench.write_children();
        bench.0.canary_pods = vec![bench.pod("canary")];
        assert_eq!(bench.pass(0, Some(Evidence::Good)), Some(Milestone::CanaryAdvanced));
        bench
    }

    fn pod(&self, name: &str) -> PodHealth {
        let revision = self.0.history.head().map(Revision::main_id);
        PodHealth { name: name.to_owned(), revision, ready_since: Some(at(-300)), ..PodHealth::default() }
    }

    fn write_children(&mut self) {
        for write in plan(&self.0).writes {
            let Action::Put(wanted) = write.action else { continue };
            let mut object = wanted.creation().body;
            object["status"] = json!({"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1});
            self.0.children.retain(|child| child.slot != write.child.slot);
            self.0.children.push(LiveChild::of(serde_json::from_value(object).unwrap(), wanted.child.kind));
        }
    }

    /// With a new reading, or else with the last.
    fn pass(&mut self, second: i64, evidence: Option<Evidence>) -> Option<Milestone> {
        if let Some(evidence) = evidence {
            let key = self.trial(second).assignment().checks[0].0;
            self.0.readings = vec![(key, Reading::of(evidence, None).at(at(second)))];
        }
        let milestone = self.0.advance(second);
        self.0.carried.stopwatch = decide(&self.0, at(second)).trial.map(|trial| trial.stopwatch);
        milestone
    }

    /// The second of the first pass that stores something.
    fn watch(&mut self, seconds: std::ops::Range<i64>, evidence: Evidence) -> Option<i64> {
        seconds.step_by(5).find(|second| self.pass(*second, Some(evidence)).is_some())
    }

    fn trial(&self, second: i64) -> Trial<'_> {
        decide(&self.0, at(second)).trial.unwrap()
    }

    fn has_passed(&self) -> bool {
        self.0.history.head().unwrap().unpassed_canary().is_none()
    }
}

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
        (Evidence::Good, users(0, 2, 1), 0, [60, 0], (NoData, Ends), "neither side"),
        (Evidence::Good, users(9, 300, 100), 0, [60, 0], (NoData, Holds), "keep their connections alive"),
        (Evidence::Good, users(0, 120, 40), 0, [300, 0], (NoData, Holds), "waits for a fix or for promote"),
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

#[test]
fn no_sequence_of_missing_stale_or_unreadable_samples_ends_a_step() {
    assert_eq!(Bench::new().watch(5..100, Evidence::Good), Some(60), "good samples do end it");
    for seed in 0..100 {
        let (mut rng, mut bench) = (Rng::with_seed(seed), Bench::new());
        let mut second = rng.i64(1..60);
        assert_eq!(bench.watch(1..second, Evidence::Good), None);
        for _ in 0..40 {
            second += rng.choice([1, 2, 5, 10, 14, 29, 31, 600]).unwrap();
            match rng.u8(..12) {
                0 => bench.0.readings.clear(),
                1 => bench.0.carried.stopwatch = None,
                _ => {}
            }
            bench.pass(second, rng.choice([None, None, None, Some(Evidence::Blind), Some(Evidence::Pending)]).unwrap());
            assert!(!bench.has_passed(), "seed {seed}, second {second}");
        }
    }
}

#[test]
fn a_canary_that_cannot_be_seen_loses_its_traffic_after_a_minute_until_it_can() {
    let mut bench = Bench::new();
    let is_held = |bench: &Bench| {
        let service = |write: &crate::plan::Write| matches!(&write.action, Action::Put(it) if it.child.object["spec"]["selector"][keys::REVISION].is_string());
        plan(&bench.0).writes.iter().any(service)
    };
    assert_eq!(bench.watch(5..25, Evidence::Good), None);
    assert!(!is_held(&bench));
    assert_eq!(bench.watch(25..200, Evidence::Blind), Some(85));
    assert!(is_held(&bench) && !bench.trial(85).takes_traffic());

    assert_eq!(bench.watch(90..200, Evidence::Pending), None, "a new operator has seen nothing yet");
    assert_eq!(bench.watch(200..300, Evidence::Good), Some(200));
    assert!(!is_held(&bench));
    assert_eq!(bench.watch(205..300, Evidence::Good), Some(235), "the rest of the step's time");
    assert!(bench.has_passed());
}

#[test]
fn a_pod_that_keeps_losing_readiness_fails_unless_the_serving_pods_do_too_or_it_is_replaced() {
    for (is_shared, is_replaced, expected) in
        [(false, false, Some(Milestone::RolledBack)), (true, false, None), (false, true, None)]
    {
        let mut bench = Bench::new();
        let flap = |round: i64| {
            let second = 10 * round + 10;
            bench.0.canary_pods[0].ready_since = Some(at(second));
            if is_shared {
                bench.0.pods[0].ready_since = Some(at(second));
            }
            if is_replaced {
                bench.0.canary_pods[0].name = format!("canary-{round}");
            }
            bench.pass(second, Some(Evidence::Good))
        };
        assert_eq!((0..4).find_map(flap), expected);
    }

    let mut bench = Bench::new();
    assert_eq!(bench.watch(5..55, Evidence::Good), None);
    bench.0.canary_pods[0].ready_since = Some(at(55));
    assert_eq!(bench.watch(55..200, Evidence::Good), Some(115), "one loss begins the step again");
}
