//! A stack's attempts and restarts, the newest first.

use appstack::Role;
use appstack::delta::Change;
use appstack::image::ImageDigest;
use appstack::release::log::{LogEntry, Restart};
use appstack::release::{CanaryRecord, Exemption, Ledger, Revision, Trigger};
use appstack::status::Failure;
use k8s_openapi::jiff::Timestamp;
use serde::Serialize;

use super::layout::Text;
use super::text::{BAD, BUSY, FAINT, GOOD, Line, STRONG};
use super::{canary, changes};
use crate::model::age;
use crate::model::revisions::{Outcome, Revisions};

/// This is also what `-o json` prints, so fields may be added but never changed.
#[derive(Serialize)]
pub struct Log {
    pub revisions: Vec<Entry>,
    restarts: Vec<Restart>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    revision: i64,
    image: String,
    /// Null if the nodes reported none that suits them all.
    digest: Option<ImageDigest>,
    outcome: Outcome,
    trigger: Trigger,
    started_at: Timestamp,
    changed_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change_cause: Option<String>,
    failure: Option<Failure>,
    /// The revision that `changes` start from.
    compared_with: Option<i64>,
    changes: Vec<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    canary: Option<CanaryRecord>,
    /// Why it had none, though the spec asked for canaries.
    #[serde(skip_serializing_if = "Option::is_none")]
    no_canary: Option<Exemption>,
    /// The steps that were started for it, if it got no further.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<String>,
}

/// Each attempt with its revision, and the revision to compare that with.
pub fn attempts(revisions: &Revisions) -> Vec<(LogEntry, &Revision, Option<&Revision>)> {
    let all = revisions.history.revisions().iter().flat_map(|it| it.attempts().map(move |attempt| (attempt, it)));
    let mut all: Vec<_> = all.collect();
    all.sort_by_key(|(attempt, _)| -attempt.number);
    let with_before = |(place, (attempt, revision)): (usize, &(LogEntry, _))| {
        let before = revisions.history.get(attempt.previous).or(all.get(place + 1).map(|(_, earlier)| *earlier));
        (attempt.clone(), *revision, before)
    };
    all.iter().enumerate().map(with_before).collect()
}

/// The ledger has the attempts that got no revision. `awaited` is the Job that one of them is waiting for.
pub fn log(revisions: &Revisions, ledger: &Ledger, awaited: Option<&str>) -> Log {
    let entry = |attempt: LogEntry, image: &str, outcome| Entry {
        revision: attempt.number,
        image: image.to_owned(),
        digest: attempt.image_digest,
        steps: Vec::new(),
        outcome,
        trigger: attempt.trigger,
        started_at: attempt.opened_at,
        changed_by: attempt.changed_by,
        change_cause: attempt.change_cause,
        failure: attempt.failure,
        compared_with: None,
        changes: Vec::new(),
        canary: attempt.canary,
        no_canary: attempt.no_canary,
    };
    let released = attempts(revisions).into_iter().map(|(attempt, revision, before)| Entry {
        compared_with: before.and_then(|before| before.numbers().filter(|number| *number < attempt.number).max()),
        changes: before.map(|before| revisions.changes(before, revision)).unwrap_or_default(),
        ..entry(attempt.clone(), &revision.image, revisions.outcome_of(revision, &attempt))
    });
    let stopped =
        ledger.log.iter().filter_map(|it| Some(entry(it.clone(), &it.failure.as_ref()?.image, Outcome::Failed)));
    let mut entries: Vec<_> = released.chain(stopped).collect();
    let oldest = entries.iter().map(|entry| entry.revision).min().unwrap_or(0);
    let known: Vec<_> = revisions.history.revisions().iter().flat_map(Revision::numbers).collect();
    for (number, run) in ledger.runs.iter().filter_map(|run| Some((run.number?, run))) {
        if number < oldest || known.contains(&number) {
            continue;
        }
        let place = entries.iter().position(|entry| entry.revision == number).unwrap_or_else(|| {
            let attempt =
                LogEntry { number, opened_at: run.at, changed_by: run.changed_by.clone(), ..LogEntry::default() };
            entries.push(entry(attempt, &run.image, Outcome::Abandoned));
            entries.len() - 1
        });
        let entry = &mut entries[place];
        entry.steps.push(run.step.clone());
        entry.digest = entry.digest.or(run.digest);
        if awaited == Some(&run.job) {
            entry.outcome = Outcome::Rolling;
        }
    }
    entries.sort_by_key(|entry| -entry.revision);
    let restarts = revisions.history.head().into_iter().flat_map(|head| head.record.past.restarts.log.iter().rev());
    Log { revisions: entries, restarts: restarts.cloned().collect() }
}

pub fn outcome(outcome: Outcome) -> Line {
    match outcome {
        Outcome::Rolling => Line::new(BUSY, "rolling"),
        Outcome::Serving => Line::new(GOOD, "serving"),
        Outcome::Failed => Line::new(BAD, "failed"),
        Outcome::Replaced => Line::new(FAINT, "replaced"),
        Outcome::Abandoned => Line::new(FAINT, "abandoned"),
    }
}

pub fn render(log: &Log, now: Timestamp) -> Text {
    let (mut restarts, mut paragraphs) = (log.restarts.iter().peekable(), Vec::new());
    for entry in &log.revisions {
        paragraphs
            .extend(std::iter::from_fn(|| restarts.next_if(|it| it.at >= entry.started_at)).map(|it| restart(it, now)));
        paragraphs.push(attempt(entry, now));
    }
    Text::paragraphs(paragraphs)
}

fn attempt(entry: &Entry, now: Timestamp) -> Text {
    let how = match entry.trigger {
        Trigger::Retry => "retried ",
        Trigger::Adoption => "adopted ",
        Trigger::Spec | Trigger::Config => "",
    };
    let by = entry.changed_by.as_ref().map(|user| format!(" by {user}")).unwrap_or_default();
    let when = format!("  {}  {how}{} ago{by}", entry.image, age::since(Some(entry.started_at), now));
    let title = Line::new(STRONG, format!("revision {}  ", entry.revision)).then(&outcome(entry.outcome)).plain(when);

    let indented = |lines: Vec<Line>| lines.iter().map(|line| Text::indented(line, 2)).collect::<Text>();
    let cause = entry.change_cause.iter().map(|cause| Line::new(FAINT, "cause: ").plain(cause));
    let mut verdicts = canary::judgement(entry.canary.as_ref(), entry.no_canary);
    if !entry.image.contains('@') {
        verdicts.insert(
            0,
            Line::new(
                FAINT,
                entry.digest.map_or("no digest is known, so its pods follow the tag".to_owned(), |it| it.to_string()),
            ),
        );
    }
    if !entry.steps.is_empty() {
        verdicts.push(Line::new(FAINT, "steps started: ").plain(entry.steps.join(", ")));
    }
    verdicts.extend(entry.failure.iter().map(|failure| Line::new(BAD, "✗ ").plain(&failure.message)));
    Text::hanging(title, 4)
        .then(indented(cause.collect()))
        .then(changes::render(&entry.changes, 2))
        .then(indented(verdicts))
}

fn restart(restart: &Restart, now: Timestamp) -> Text {
    let workers = restart.workers.iter().map(|name| format!("worker {name}"));
    let (main, canary) =
        (restart.main.then(|| Role::Main.to_string()), restart.canary.then(|| Role::Canary.to_string()));
    let whose: Vec<_> = main.into_iter().chain(workers).chain(canary).collect();
    let why =
        if restart.secrets.is_empty() { String::new() } else { format!(", for Secret {}", restart.secrets.join(", ")) };
    let when = age::since(Some(restart.at), now);
    Text::hanging(Line::new(STRONG, "restart  ").plain(format!("{}  {when} ago{why}", whose.join(", "))), 4)
}
