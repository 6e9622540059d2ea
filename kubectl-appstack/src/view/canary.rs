//! Where a canary stands, and what it was judged by.

use appstack::release::{CanaryRecord, Exemption};
use appstack::status::{CanaryStatus, CheckResult, CheckStatus, Measure, StabilizationStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use k8s_openapi::jiff::{SignedDuration, Timestamp};

use super::layout::Text;
use super::table::Table;
use super::text::{BAD, FAINT, GOOD, Line, STRONG, WARN};
use crate::model::age;

pub fn render(canary: &CanaryStatus, now: Timestamp) -> Text {
    let CanaryStatus { revision, image, step, steps, pods, percent, .. } = canary;
    let place = if *step == 0 { "checks before traffic".to_owned() } else { format!("step {step} of {steps}") };
    let pods = if *pods == 1 { "1 pod".to_owned() } else { format!("{pods} pods") };
    let share = if *percent == 0 { "no traffic".to_owned() } else { format!("{percent}% of the traffic") };
    let wanted = canary.wanted_percent.filter(|wanted| wanted != percent).map(|wanted| format!(" ({wanted}% wanted)"));
    let share = share + &wanted.unwrap_or_default();
    let which = if canary.way_back { "The way back, revision" } else { "Revision" };
    let title = Line::new(STRONG, format!("{which} {revision} ({image}): "));
    let title = title.plain(format!("{place}, {pods}, {share}{}", time_left(canary.seconds_left.unwrap_or(0))));
    let title = title.then(&as_of(&canary.updated_at, now));

    let rows = canary.checks.iter().map(|check| row(check, [&check.canary, &check.serving]));
    let table = Table::titled(["CHECK", "RESULT", "CANARY", "SERVING", ""], rows);
    let previews = canary.urls.iter().map(|url| Line::new(FAINT, "Preview: ").plain(url));
    let endpoint = canary.endpoint.iter().map(|endpoint| Line::new(FAINT, "In the cluster: ").plain(endpoint));
    let heading = [title].into_iter().chain(previews).chain(endpoint).collect();
    Text::paragraphs([heading, if canary.checks.is_empty() { Text::default() } else { table.into() }])
}

pub fn stabilization(status: &StabilizationStatus, now: Timestamp) -> Text {
    let title = Line::new(STRONG, "Checks until it is stable")
        .plain(time_left(status.seconds_left))
        .then(&as_of(&status.updated_at, now));
    let rows = status.checks.iter().map(|check| row(check, [&check.serving, &check.before]));
    Text::paragraphs([title.into(), Table::titled(["CHECK", "RESULT", "SERVING", "BEFORE", ""], rows).into()])
}

/// The operator does not write the status for every new number.
fn as_of(Time(taken): &Time, now: Timestamp) -> Line {
    let is_old = now.duration_since(*taken) > SignedDuration::from_secs(2);
    Line::new(FAINT, if is_old { format!(" (as of {} ago)", age::since(Some(*taken), now)) } else { String::new() })
}

fn time_left(seconds: i64) -> String {
    if seconds > 0 { format!(", {}:{:02} left", seconds / 60, seconds % 60) } else { String::new() }
}

fn row(check: &CheckStatus, sides: [&Option<Measure>; 2]) -> Vec<Line> {
    let [first, second] = sides.map(|side| side.as_ref().map_or("-".to_owned(), ToString::to_string).into());
    vec![Line::from(&check.name), result(check), first, second, check.message.as_deref().unwrap_or_default().into()]
}

/// For `history`. It is empty for a release of a stack that had no `rollout.canary`.
pub fn judgement(canary: Option<&CanaryRecord>, exemption: Option<Exemption>) -> Vec<Line> {
    if let Some(why) = exemption {
        let approval = if canary.is_some_and(|it| !it.promoted.is_empty()) { "; it was approved by hand" } else { "" };
        return vec![Line::new(FAINT, format!("no canary: {why}{approval}"))];
    }
    let Some(canary) = canary else { return Vec::new() };
    let of_check = |check: &CheckStatus| {
        let numbers =
            check.canary.as_ref().map(ToString::to_string).filter(|_| check.result != CheckResult::NoData.as_str());
        let detail = numbers.or(check.message.clone()).map(|detail| format!(", {detail}"));
        Line::from(format!("check {}: ", check.name)).then(&result(check)).plain(detail.unwrap_or_default())
    };
    let remarks = [
        (canary.checks.is_empty() && canary.passed_at.is_some(), "its canary was judged by the health of its pods"),
        (canary.skipped_traffic, "its canary had no traffic, since the Service could not reach both sides"),
        (!canary.promoted.is_empty(), "its canary was promoted by hand"),
    ];
    let remarks = remarks.into_iter().filter(|(holds, _)| *holds).map(|(_, remark)| Line::new(FAINT, remark));
    canary.checks.iter().map(of_check).chain(remarks).collect()
}

fn result(check: &CheckStatus) -> Line {
    let style = match CheckResult::parse(&check.result) {
        Some(CheckResult::Passing) => GOOD,
        Some(CheckResult::Failing) => BAD,
        Some(CheckResult::Undecided | CheckResult::Inconclusive | CheckResult::Unavailable) => WARN,
        Some(CheckResult::NoData) | None => FAINT,
    };
    Line::new(style, &check.result)
}
