//! Replicas that race on stale views and skewed clocks, against an API server that lags, with real certificates.

use std::{array, time::Duration};

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use proptest::{prelude::*, test_runner::RngSeed};

use super::{
    material::Material,
    plan::{Bundle, Observed, plan},
    schedule::Lifetimes,
};
use crate::certificate::x509::Certificate;

const TICK: SignedDuration = SignedDuration::from_millis(500);
const TEN_SECONDS: usize = 20;
/// How many ticks the API server takes to act on a bundle: just less than replicas allow for.
const API_SERVER_LAG: usize = 5;
const REPLICAS: usize = 3;

#[derive(Clone, Default)]
struct Versioned<T> {
    version: u32,
    value: T,
}

impl<T> Versioned<T> {
    fn set(&mut self, value: T) {
        *self = Self { version: self.version + 1, value };
    }

    fn set_if_still(&mut self, seen: &Self, value: impl FnOnce() -> T) {
        if self.version == seen.version {
            self.set(value());
        }
    }
}

#[derive(Clone, Default)]
struct Objects {
    secret: Versioned<Option<Material>>,
    bundles: [Versioned<Vec<Certificate>>; 2],
}

#[derive(Default)]
struct Replica {
    skew: SignedDuration,
    /// Its watches deliver nothing for this many ticks, though it still acts.
    stale_for: usize,
    view: Objects,
    bundles: [Bundle; 2],
    serving: Option<Material>,
}

#[derive(Clone, Debug)]
enum Event {
    Nothing,
    LoseSecret,
    Restart(usize),
    Stall(usize, usize),
    Wipe(usize),
    Outage(i64),
}

struct World {
    now: Timestamp,
    objects: Objects,
    history: Vec<Objects>,
    replicas: [Replica; REPLICAS],
}

impl World {
    fn new(skews: [i64; REPLICAS]) -> Self {
        let replicas = skews.map(|skew| Replica { skew: SignedDuration::from_secs(skew), ..Replica::default() });
        let history = vec![Objects::default(); API_SERVER_LAG];
        Self { now: "2030-01-01T00:00:00Z".parse().unwrap(), objects: Objects::default(), history, replicas }
    }

    fn tick(&mut self, event: &Event, first: usize) {
        match *event {
            Event::Nothing => {}
            Event::LoseSecret => self.objects.secret.set(None),
            Event::Restart(i) => self.replicas[i] = Replica { skew: self.replicas[i].skew, ..Replica::default() },
            Event::Stall(i, ticks) => self.replicas[i].stale_for = ticks,
            Event::Wipe(i) => self.objects.bundles[i].set(Vec::new()),
            Event::Outage(seconds) => self.now += SignedDuration::from_secs(seconds),
        }
        self.now += TICK;
        // Every replica looks before any acts, so all writes of one tick race.
        let before = self.objects.clone();
        for offset in 0..REPLICAS {
            self.replicas[(first + offset) % REPLICAS].step(&before, &mut self.objects, self.now);
        }
        self.history.push(self.objects.clone());
    }

    /// Whether every version of the bundles that an API server may be using has the CA of every valid certificate.
    fn all_served_are_trusted(&self) -> bool {
        let in_use = || self.history.iter().rev().take(API_SERVER_LAG + 1).flat_map(|objects| &objects.bundles);
        let fastest_clock = self.now + self.replicas.iter().map(|replica| replica.skew).max().unwrap();
        (self.replicas.iter().filter_map(|replica| replica.serving.as_ref()))
            .filter(|served| served.leaf.certificate.is_valid_at(fastest_clock))
            .all(|served| in_use().all(|bundle| bundle.value.contains(&served.ca.certificate)))
    }

    fn assert_recovers_and_stays_well(&mut self) {
        for replica in &mut self.replicas {
            replica.stale_for = 0;
        }
        for tick in 0..4 * TEN_SECONDS {
            self.tick(&Event::Nothing, tick);
            if tick >= TEN_SECONDS {
                assert!(self.objects.secret.value.is_some() && self.all_served_are_trusted());
                let mut served = self.replicas.iter().map(|replica| replica.serving.as_ref().unwrap());
                assert!(served.all(|served| served.leaf.certificate.is_valid_at(self.now)));
            }
        }
    }
}

impl Replica {
    fn step(&mut self, snapshot: &Objects, live: &mut Objects, true_time: Timestamp) {
        let now = true_time + self.skew;
        if self.stale_for == 0 {
            self.view = snapshot.clone();
            self.bundles = array::from_fn(|i| self.bundles[i].followed_by(snapshot.bundles[i].value.clone(), now));
        }
        self.stale_for = self.stale_for.saturating_sub(1);

        let lifetimes = Lifetimes::new(Duration::from_secs(20), Duration::from_secs(40)).unwrap();
        let observed = Observed {
            stored: self.view.secret.value.as_ref(),
            bundles: self.bundles.each_ref().map(Some),
            serving: self.serving.as_ref(),
        };
        let plan = plan(observed, lifetimes, now);
        if let Some(store) = plan.store {
            live.secret
                .set_if_still(&self.view.secret, || Some(store.material("webhook.svc", lifetimes, now).unwrap()));
        }
        for (i, contents) in plan.publish.into_iter().enumerate() {
            if let Some(contents) = contents {
                live.bundles[i].set_if_still(&self.view.bundles[i], || contents.into_iter().cloned().collect());
            }
        }
        self.serving = plan.serve.or(observed.serving).cloned();
    }
}

/// Events that must fail no admission.
fn harmless() -> impl Strategy<Value = Event> {
    prop_oneof![
        20 => Just(Event::Nothing),
        2 => Just(Event::LoseSecret),
        2 => (0..REPLICAS).prop_map(Event::Restart),
        1 => (0..REPLICAS, 1..40_usize).prop_map(|(replica, ticks)| Event::Stall(replica, ticks)),
    ]
}

fn any_event() -> impl Strategy<Value = Event> {
    prop_oneof![
        20 => harmless(),
        2 => (0..2_usize).prop_map(Event::Wipe),
        1 => (1..100_i64).prop_map(Event::Outage),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 16, max_shrink_iters: 64,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_replica_ever_serves_a_certificate_that_an_api_server_distrusts(
        skews in prop::array::uniform3(-2..=2_i64),
        events in prop::collection::vec((harmless(), 0..REPLICAS), 0..160),
    ) {
        let mut world = World::new(skews);
        for (event, first) in &events {
            world.tick(event, *first);
            prop_assert!(world.all_served_are_trusted(), "at {}", world.now);
        }
        world.assert_recovers_and_stays_well();
    }

    #[test]
    fn any_damage_heals_within_ten_seconds(
        skews in prop::array::uniform3(-2..=2_i64),
        events in prop::collection::vec((any_event(), 0..REPLICAS), 0..80),
    ) {
        let mut world = World::new(skews);
        for (event, first) in &events {
            world.tick(event, *first);
        }
        world.assert_recovers_and_stays_well();
    }
}
