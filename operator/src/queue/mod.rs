//! Decides which stack is reconciled next. A stack waits at most once, and never runs twice at the same time.

mod lanes;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    time::Duration,
};

use tokio::time::Instant;

use self::lanes::Lanes;
use crate::{backoff, model::Key};

/// When a stack needs its next pass, if nothing changes before then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    OnChange,
    After(Duration),
    Retry,
}

impl Next {
    /// The sooner of the two. A retry has its own pause.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Retry, _) | (_, Self::Retry) => Self::Retry,
            (Self::After(one), Self::After(other)) => Self::After(one.min(other)),
            (Self::OnChange, next) | (next, Self::OnChange) => next,
        }
    }
}

/// A person makes a few edits in a row. More is another controller, which must not be fought at full speed.
const FREE_REPAIRS: u32 = 5;
const FIGHT_ENDS_AFTER: Duration = Duration::from_mins(1);

/// Holds nothing for a stack at rest.
#[derive(Default)]
pub struct Queue {
    states: HashMap<Key, State>,
    due: Lanes,
    urgent: HashSet<Key>,
    timers: BTreeSet<(Instant, Key)>,
    failures: HashMap<Key, u32>,
    repairs: HashMap<Key, Repairs>,
}

struct Repairs {
    count: u32,
    /// The stack's next pass waits for this, whatever changes.
    pause_until: Instant,
}

enum State {
    Sleeping {
        until: Instant,
    },
    Due,
    /// With the resource version of each change since the pass began, where it has one.
    Running {
        changes: Vec<Option<u64>>,
    },
}

impl Queue {
    pub fn wake(&mut self, key: Key, now: Instant) {
        self.wake_for(key, None, now);
    }

    /// For the change that gave an object this resource version.
    pub fn wake_for(&mut self, key: Key, version: Option<u64>, now: Instant) {
        match self.states.get_mut(&key) {
            Some(State::Due) => return,
            Some(State::Running { changes }) => return changes.push(version),
            Some(State::Sleeping { until }) => {
                self.timers.remove(&(*until, key.clone()));
            }
            None => {}
        }
        if let Some(until) = self.repairs.get(&key).map(|repairs| repairs.pause_until).filter(|until| *until > now) {
            self.sleep(key, until);
        } else {
            self.states.insert(key.clone(), State::Due);
            let is_urgent = self.urgent.contains(&key);
            self.due.push(key, is_urgent);
        }
    }

    /// Undoing a release goes ahead of starting one.
    pub fn set_urgent(&mut self, key: &Key, is_urgent: bool) {
        if is_urgent {
            self.urgent.insert(key.clone())
        } else {
            self.urgent.remove(key)
        };
    }

    pub fn depth(&self) -> usize {
        self.due.depth()
    }

    pub fn next_timer(&self) -> Option<Instant> {
        self.timers.first().map(|(until, _)| *until)
    }

    pub fn wake_timers(&mut self, now: Instant) {
        while let Some((_, key)) = self.timers.first().filter(|(until, _)| *until <= now) {
            self.wake(key.clone(), now);
        }
    }

    pub fn count_repair(&mut self, key: &Key, now: Instant) {
        self.repairs.retain(|_, repairs| now < repairs.pause_until + FIGHT_ENDS_AFTER);
        let repairs = self.repairs.entry(key.clone()).or_insert(Repairs { count: 0, pause_until: now });
        repairs.pause_until = now + repairs.count.checked_sub(FREE_REPAIRS).map_or(Duration::ZERO, backoff::delay);
        repairs.count = repairs.count.saturating_add(1);
    }

    pub fn has_failed(&self, key: &Key) -> bool {
        self.failures.contains_key(key)
    }

    pub fn start(&mut self) -> Option<Key> {
        let key = self.due.start()?;
        self.states.insert(key.clone(), State::Running { changes: Vec::new() });
        Some(key)
    }

    /// A watch often brings a write before its answer does. The pass that made it has seen it all the same.
    pub fn ignore_echoes(&mut self, key: &Key, written: &[u64]) {
        if let Some(State::Running { changes }) = self.states.get_mut(key) {
            changes.retain(|change| change.is_none_or(|version| !written.contains(&version)));
        }
    }

    pub fn finish(&mut self, key: Key, next: Next, now: Instant) {
        self.due.finish(&key);
        let failures = self.failures.remove(&key).unwrap_or(0);
        let delay = match next {
            Next::OnChange => None,
            Next::After(delay) => Some(delay),
            Next::Retry => {
                self.failures.insert(key.clone(), failures.saturating_add(1));
                Some(backoff::delay(failures))
            }
        };
        if matches!(self.states.remove(&key), Some(State::Running { changes }) if !changes.is_empty()) {
            self.wake(key, now);
        } else if let Some(delay) = delay {
            self.sleep(key, now + delay);
        }
    }

    fn sleep(&mut self, key: Key, until: Instant) {
        self.states.insert(key.clone(), State::Sleeping { until });
        self.timers.insert((until, key));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn api() -> Key {
        Key::new("shop", "api")
    }

    fn pass(queue: &mut Queue, next: Next, now: Instant) {
        queue.wake(api(), Instant::now());
        assert_eq!(queue.start(), Some(api()));
        queue.finish(api(), next, now);
    }

    #[test]
    fn changes_during_a_pass_cause_one_more_pass_after_it() {
        let mut queue = Queue::default();
        queue.wake(api(), Instant::now());
        queue.wake(api(), Instant::now());
        assert_eq!(queue.start(), Some(api()));
        queue.wake(api(), Instant::now());
        queue.wake(api(), Instant::now());
        assert_eq!(queue.start(), None);
        queue.finish(api(), Next::OnChange, Instant::now());
        assert_eq!((queue.start(), queue.start()), (Some(api()), None));
    }

    #[test]
    fn only_a_change_that_the_pass_did_not_make_itself_causes_another() {
        for (change, next) in [(Some(7), None), (Some(8), Some(api())), (None, Some(api()))] {
            let (mut queue, now) = (Queue::default(), Instant::now());
            queue.wake(api(), now);
            queue.start();
            queue.wake_for(api(), Some(6), now);
            queue.wake_for(api(), change, now);
            queue.ignore_echoes(&api(), &[6, 7]);
            queue.finish(api(), Next::OnChange, now);
            assert_eq!(queue.start(), next);
        }
    }

    #[test]
    fn a_timer_fires_when_it_is_due_unless_a_change_came_first() {
        let (mut queue, now, minute) = (Queue::default(), Instant::now(), Duration::from_mins(1));
        pass(&mut queue, Next::After(minute), now);
        pass(&mut queue, Next::After(2 * minute), now);
        queue.wake_timers(now + minute);
        assert_eq!(queue.start(), None);
        queue.wake_timers(now + 2 * minute);
        assert_eq!((queue.start(), queue.next_timer()), (Some(api()), None));
    }

    #[test]
    fn a_fight_over_a_child_slows_down_but_a_few_edits_do_not() {
        let (mut queue, now) = (Queue::default(), Instant::now());
        (0..FREE_REPAIRS).for_each(|_| queue.count_repair(&api(), now));
        pass(&mut queue, Next::OnChange, now);
        (0..20).for_each(|_| queue.count_repair(&api(), now));
        queue.wake(api(), now);
        queue.wake_timers(now + Duration::from_secs(5));
        assert_eq!(queue.start(), None);
        queue.wake_timers(now + Duration::from_secs(12));
        assert_eq!(queue.start(), Some(api()));
    }

    #[test]
    fn retries_slow_down_to_a_limit_and_success_forgets_them() {
        let (mut queue, now) = (Queue::default(), Instant::now());
        (0..100).for_each(|_| pass(&mut queue, Next::Retry, now));
        assert!((5..=12).contains(&(queue.next_timer().unwrap() - now).as_secs()));
        pass(&mut queue, Next::OnChange, now);
        assert!(queue.states.is_empty() && queue.failures.is_empty() && queue.timers.is_empty());
    }
}
