//! Asks canaries and serving pods, beside the queue. Each check of each canary is a task of its own, which leaves a
//! reading for the next pass, and wakes the stack when there is something new to do or to say.

mod error_rate;
mod exposition;
mod http_get;
mod judge;
mod prometheus;
mod request;
mod settings;
#[cfg(test)]
mod tests;

use std::{collections::HashMap, io, sync::Arc, thread, time::Duration};

use appstack::{Check, Digest, status::CheckResult};
use parking_lot::Mutex;
use tokio::{
    runtime,
    sync::{mpsc::UnboundedSender, watch},
    time::{Instant, MissedTickBehavior, interval},
};
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::AbortOnDropHandle,
};

pub use self::settings::{Args, Settings};
use self::{error_rate::ErrorRate, http_get::HttpGet, prometheus::Query};
use crate::{
    api::Error,
    cache::{Reader, Signal},
    model::{Assignment, Key, Observed, Reading, Target},
};

/// So many pods of each side are asked. A query covers them all.
const MAX_TARGETS: usize = 5;
/// New numbers with the same result wake a stack no sooner.
const NUMBERS_LAST: Duration = Duration::from_secs(10);

pub struct Checks {
    /// A thread of their own, so that no pass waits while pages of metrics are read.
    runtime: runtime::Handle,
    _ends_thread: DropGuard,
    settings: Arc<Settings>,
    signals: UnboundedSender<Signal>,
    stacks: Mutex<HashMap<Key, Questions>>,
}

struct Questions {
    sides: watch::Sender<Arc<Sides>>,
    tasks: HashMap<Digest, (watch::Receiver<Option<Reading>>, AbortOnDropHandle<()>)>,
}

#[derive(Default)]
struct Sides {
    canary: Side,
    serving: Side,
    /// The most requests that the stack's checks send to one side, and so perhaps to one pod, in a minute.
    own_requests_a_minute: u32,
}

#[derive(Default)]
struct Side {
    /// Of all its ready pods.
    names: Vec<String>,
    targets: Vec<Target>,
}

impl Checks {
    pub fn new(settings: Arc<Settings>, signals: UnboundedSender<Signal>) -> io::Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let (handle, end) = (runtime.handle().clone(), CancellationToken::new());
        let guard = end.clone().drop_guard();
        thread::Builder::new().name("checks".to_owned()).spawn(move || runtime.block_on(end.cancelled()))?;
        Ok(Self { runtime: handle, _ends_thread: guard, settings, signals, stacks: Mutex::default() })
    }

    pub fn readings(&self, key: &Key) -> Vec<(Digest, Reading)> {
        let stacks = self.stacks.lock();
        let tasks = stacks.get(key).into_iter().flat_map(|questions| &questions.tasks);
        tasks.filter_map(|(check, (reading, _))| Some((*check, reading.borrow().clone()?))).collect()
    }

    pub fn stop(&self, key: &Key) {
        self.stacks.lock().remove(key);
    }

    /// Starts the checks that are new, stops those that are gone, and points all at the pods that are ready now.
    pub async fn assign(&self, reader: Reader<'_>, observed: &Observed, assignment: Assignment) -> Result<(), Error> {
        let Assignment { checks, canary, serving } = assignment;
        let (key, own_requests_a_minute) = (reader.key, checks.iter().map(|(_, check)| requests_a_minute(check)).sum());
        let is_current = |sides: &Sides| {
            (&sides.canary.names, &sides.serving.names, sides.own_requests_a_minute)
                == (&canary, &serving, own_requests_a_minute)
        };
        let known = self.stacks.lock().get(key).map(|it| it.sides.borrow().clone()).filter(|sides| is_current(sides));
        let side = async |names: &Vec<String>| {
            let asked = &names[..if own_requests_a_minute > 0 { names.len().min(MAX_TARGETS) } else { 0 }];
            let targets = if asked.is_empty() {
                Vec::new()
            } else {
                reader.targets(&observed.stack, asked, self.settings.network).await?
            };
            Ok::<_, Error>(Side { names: names.clone(), targets })
        };
        let sides = match known {
            Some(sides) => sides,
            // An address that is not known to be current may be another pod's by now.
            None => match futures::try_join!(side(&canary), side(&serving)) {
                Ok((canary, serving)) => Sides { canary, serving, own_requests_a_minute }.into(),
                Err(error) => {
                    self.stacks.lock().get(key).map(|it| it.sides.send_replace(Arc::default()));
                    return Err(error);
                }
            },
        };

        let mut stacks = self.stacks.lock();
        let questions = stacks
            .entry(key.clone())
            .or_insert_with(|| Questions { sides: watch::Sender::default(), tasks: HashMap::new() });
        questions.sides.send_replace(sides);
        questions.tasks.retain(|known, _| checks.iter().any(|(digest, _)| digest == known));
        for (digest, check) in checks {
            questions.tasks.entry(digest).or_insert_with(|| self.start(key, check, questions.sides.subscribe()));
        }
        Ok(())
    }

    fn start(
        &self,
        key: &Key,
        check: Check,
        sides: watch::Receiver<Arc<Sides>>,
    ) -> (watch::Receiver<Option<Reading>>, AbortOnDropHandle<()>) {
        let (settings, signals, key) = (Arc::clone(&self.settings), self.signals.clone(), key.clone());
        let (sender, receiver) = watch::channel(None);
        let mut woke_at = Instant::now();
        let mut publish = move |reading: Reading| {
            let is_news = |earlier: Reading| {
                earlier.differs_from(&reading) || (earlier != reading && woke_at.elapsed() > NUMBERS_LAST)
            };
            if sender.send_replace(Some(reading.clone())).is_none_or(is_news) {
                woke_at = Instant::now();
                // Sending fails only once the controller has stopped.
                drop(signals.send(Signal::Stack(key.clone())));
            }
        };
        let task = async move {
            match (settings.abilities().objection_to(&check), check) {
                (Some(objection), _) => publish(Reading::of(CheckResult::Unavailable, objection.to_owned())),
                (_, Check { http_get: Some(get), .. }) => repeat(HttpGet::new(get), &settings, sides, publish).await,
                (_, Check { error_rate: Some(rate), .. }) => {
                    repeat(ErrorRate::new(rate), &settings, sides, publish).await;
                }
                (_, Check { prometheus: Some(query), .. }) => {
                    repeat(Query::new(query), &settings, sides, publish).await;
                }
                _ => {}
            }
        };
        (receiver, AbortOnDropHandle::new(self.runtime.spawn(task)))
    }
}

/// One kind of check, with what it remembers between samples.
trait Sampler {
    const PERIOD: Duration;

    /// Asks both sides once, and says what all the answers so far amount to.
    async fn sample(&mut self, sides: &Sides, settings: &Settings) -> Reading;
}

/// Until the canary has failed. Without a ready canary pod there is nothing to compare, and nobody is asked.
async fn repeat<S: Sampler>(
    mut sampler: S,
    settings: &Settings,
    mut sides: watch::Receiver<Arc<Sides>>,
    mut publish: impl FnMut(Reading),
) {
    let mut ticks = interval(S::PERIOD);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        let Ok(present) = sides.wait_for(|sides| !sides.canary.names.is_empty()).await.map(|it| Arc::clone(&it)) else {
            return;
        };
        let reading = sampler.sample(&present, settings).await;
        let has_failed = reading.result == CheckResult::Failing;
        publish(reading);
        if has_failed {
            return;
        }
    }
}

fn requests_a_minute(check: &Check) -> u32 {
    match check {
        Check { http_get: Some(_), .. } => http_get::REQUESTS_A_MINUTE,
        Check { error_rate: Some(_), .. } => error_rate::REQUESTS_A_MINUTE,
        _ => 0,
    }
}
