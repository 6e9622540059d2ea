//! What a check's reading means for the step.
//!
//! A step ends when every check has seen enough, lately, and the canary does not look worse. Anything else is a wait or
//! a hold that says what is missing.

use appstack::{
    Check,
    status::{
        CheckResult::{self, Failing, Inconclusive, NoData, Passing, Unavailable, Undecided},
        CheckStatus,
    },
};
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use crate::model::{Evidence, Reading, Stopwatch, Users};

/// Twice the longest that a sample can take.
pub const READING_LASTS: SignedDuration = SignedDuration::from_secs(30);

/// How much longer a canary that looks worse is watched.
pub const OVERTIME_SECONDS: i64 = 600;

/// A step waits for enough requests for at most so many times its length.
const MAX_STRETCH: i64 = 5;

/// Fewer requests than this are no users.
pub const FEW_USERS: u32 = 10;

/// Chance does not explain a canary that gets under a tenth of so many requests.
const DUE_TO_TELL: u32 = 30;

/// Proxies and clients take a while to find a new pod.
const TRAFFIC_ARRIVES_SECONDS: i64 = 30;

/// The step that is being watched.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub seconds: i64,
    pub has_traffic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// As far as this check goes, the step may end.
    Ends,
    /// The step goes on, and its time runs.
    Continues,
    /// Its time stands still, and nothing is wrong.
    Pauses,
    Holds,
    Fails,
}

#[derive(Clone, Debug)]
pub struct Assessment {
    pub result: CheckResult,
    pub effect: Effect,
    pub status: CheckStatus,
}

impl Assessment {
    pub const fn has_no_objection(&self) -> bool {
        matches!(self.result, Passing | NoData)
    }
}

/// `step` is `None` before traffic.
pub fn assess(check: &Check, reading: &Reading, step: Option<Step>, watch: &Stopwatch, now: Timestamp) -> Assessment {
    let age = now.duration_since(reading.taken_at).max(SignedDuration::ZERO);
    let (result, effect, message) = match (reading.evidence, step) {
        (Evidence::Worse, _) => (Failing, Effect::Fails, None),
        _ if age >= READING_LASTS => {
            (Unavailable, Effect::Holds, Some("its last reading is old; the operator may be short of CPU".to_owned()))
        }
        (Evidence::Blind, _) => (Unavailable, Effect::Holds, None),
        (Evidence::BothBad, _) => (Inconclusive, Effect::Holds, None),
        (Evidence::Pending, _) | (Evidence::NeedsTraffic, Some(Step { has_traffic: true, .. })) => {
            (NoData, Effect::Pauses, None)
        }
        (Evidence::Suspect { .. }, None) => (Undecided, Effect::Pauses, None),
        (Evidence::Good, None) if reading.users.is_none() => (Passing, Effect::Ends, None),
        (_, None) => (NoData, Effect::Ends, None),
        (_, Some(step)) => {
            let watched = Watched { seconds: watch.seconds, covered: watch.seconds - (age + reading.lag).as_secs() };
            in_step(check, reading, step, watched, watch.suspect_from.unwrap_or(watch.seconds))
        }
    };
    let Reading { canary, serving, .. } = reading.clone();
    let message = message.or_else(|| reading.message.clone());
    Assessment {
        result,
        effect,
        status: CheckStatus {
            name: check.name.clone(),
            result: result.to_string(),
            message,
            canary,
            serving,
            serving_fails: reading.of_serving.fails(),
            before: None,
        },
    }
}

#[derive(Clone, Copy)]
struct Watched {
    seconds: i64,
    /// How much of that the reading can know of. Only this can end a step.
    covered: i64,
}

impl Watched {
    const fn until(self, seconds: i64) -> Effect {
        if self.covered < seconds { Effect::Continues } else { Effect::Ends }
    }
}

fn in_step(
    check: &Check,
    reading: &Reading,
    step: Step,
    watched: Watched,
    suspect_from: i64,
) -> (CheckResult, Effect, Option<String>) {
    let overtime = step.seconds.max(suspect_from) + OVERTIME_SECONDS;
    let still =
        |rest: &str| Some(format!("after ten more minutes, {}{rest}", reading.message.as_deref().unwrap_or_default()));
    let message = match reading.evidence {
        Evidence::Suspect { is_grave: true } if watched.seconds >= overtime => {
            let needs = reading.users.map(|_| format!(". {}", Reading::NEEDS_USERS)).unwrap_or_default();
            return (Inconclusive, Effect::Holds, still(&format!(", short of proof{needs}")));
        }
        Evidence::Suspect { .. } if watched.covered < overtime => return (Undecided, Effect::Continues, None),
        Evidence::Suspect { .. } => still(", but too few to hold it for"),
        Evidence::Good => None,
        _ => return (NoData, watched.until(step.seconds), None),
    };
    let least = check.error_rate.as_ref().and_then(|rate| rate.min_requests).unwrap_or(0).unsigned_abs();
    let no_data = |effect, message: String| (NoData, effect, Some(message));
    match reading.users {
        Some(_) if !step.has_traffic => no_data(watched.until(step.seconds), "the step has no traffic".to_owned()),
        Some(users) if is_starved(users, watched.seconds, step) => (
            Unavailable,
            Effect::Holds,
            Some(format!(
                "the serving pods have users, and the canary has hardly any. Clients may keep their connections alive, \
                 or not come by the Service or the route, or the canary drops requests uncounted. {}",
                Reading::NEEDS_USERS
            )),
        ),
        Some(users) if users.canary_in_all < least => {
            no_data(Effect::Continues, format!("it waits for {least} requests from users, or for promote"))
        }
        Some(users) if users.canary < FEW_USERS && users.serving < FEW_USERS => match watched.until(step.seconds) {
            Effect::Ends => no_data(Effect::Ends, "neither side has had users".to_owned()),
            effect => no_data(effect, "no users have been counted in this step yet".to_owned()),
        },
        Some(users) if users.canary < Users::ENOUGH => match watched.until(step.seconds * MAX_STRETCH) {
            Effect::Ends => {
                no_data(Effect::Ends, format!("it was judged on only {} requests from users", users.canary))
            }
            effect => no_data(effect, format!("it waits for {} requests from users", Users::ENOUGH)),
        },
        _ => (Passing, watched.until(step.seconds), message),
    }
}

/// A canary that drops its connections counts nothing, so this cannot wait for the end of a long step.
fn is_starved(users: Users, seconds: i64, step: Step) -> bool {
    let is_told = if seconds >= step.seconds {
        users.due >= DUE_TO_TELL
    } else {
        seconds >= TRAFFIC_ARRIVES_SECONDS && users.due >= Users::ENOUGH
    };
    is_told && users.canary < Users::ENOUGH.min(users.due / 10)
}

impl Stopwatch {
    /// A longer gap between two passes was not watched.
    const LONGEST_GAP_SECONDS: i64 = 15;

    /// Brings it up to `now`, before the readings are assessed.
    pub fn read<'a>(&mut self, mut readings: impl Iterator<Item = &'a Reading>, now: Timestamp) {
        if self.is_running {
            self.seconds += now.duration_since(self.read_at).as_secs().clamp(0, Self::LONGEST_GAP_SECONDS);
        }
        self.read_at = now;
        let is_suspect = readings.any(|reading| matches!(reading.evidence, Evidence::Suspect { .. }));
        self.suspect_from = is_suspect.then(|| self.suspect_from.unwrap_or(self.seconds));
    }
}
