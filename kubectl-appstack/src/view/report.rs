//! The report on one stack: the answer first, then the evidence.

use appstack::diagnosis::{PodHealth, diagnose};
use appstack::status::ConditionType;

use k8s_openapi::jiff::Timestamp;

use super::layout::Text;
use super::table::Table;
use super::text::{BAD, FAINT, Line, PLAIN, STRONG, WARN};
use super::{advice, canary, events, failure, notice, tree, verdict};
use crate::model::age;
use crate::model::related::Related;
use crate::model::stack::{Health, Stack, Verdict};

pub fn render(stack: &Stack, related: &Related, now: Timestamp) -> Text {
    let verdict = stack.verdict();
    let absence = advice::operator_absence(stack, related, now);
    let what_to_do = advice::what_to_do(stack, &verdict, related, absence.is_some());
    let is_finishing = !stack.status.pending_steps.is_empty() && stack.failure_afterwards().is_none();
    let cause = (verdict.health != Health::Ready || is_finishing).then(|| Line::from(&verdict.message));
    let hint = advice::service_link(stack, related);
    let explanation = [
        absence,
        cause,
        trouble(stack, related, now),
        last_failure(stack, &verdict, now),
        hint,
        advice::ignored_scale(stack),
    ];
    Text::paragraphs([
        Text::hanging(verdict::headline(stack, &verdict).plain(serving(stack)), 2),
        explanation.into_iter().flatten().collect::<Text>().then(what_to_do),
        failure::render(stack, related),
        stack.status.canary.as_ref().map(|it| canary::render(it, now)).unwrap_or_default(),
        stack.status.stabilization.as_ref().map(|it| canary::stabilization(it, now)).unwrap_or_default(),
        conditions(stack, &verdict, now),
        tree::render(related, now),
        facts(stack),
        events::latest(&related.events, now),
        notice::gaps(&related.unread),
    ])
}

fn serving(stack: &Stack) -> String {
    match &stack.status.revision {
        Some(revision) => format!(", serving revision {} ({})", revision.number, revision.image),
        None => format!(", wants {}", stack.image()),
    }
}

/// What is wrong that the verdict does not say. If the operator has not spoken, the pods themselves are asked.
fn trouble(stack: &Stack, related: &Related, now: Timestamp) -> Option<Line> {
    let message = match stack.current(ConditionType::Degraded).filter(|condition| condition.status == "True") {
        Some(degraded) => degraded.message.clone(),
        None => diagnose(&related.pods.iter().map(PodHealth::of).collect::<Vec<_>>(), None, None, now)?.message,
    };
    (!stack.verdict().message.contains(&message)).then(|| Line::new(WARN, "Degraded: ").plain(message))
}

fn last_failure(stack: &Stack, verdict: &Verdict, now: Timestamp) -> Option<Line> {
    let failure = stack.status.last_failure.as_ref()?;
    let by = failure.changed_by.as_ref().map(|user| format!(", by {user}")).unwrap_or_default();
    let which =
        format!("revision {} ({}{by}), {} ago", failure.revision, failure.image, age::since(Some(failure.time.0), now));
    let line = Line::new(FAINT, "Last failure: ").plain(which);
    Some(if verdict.message.contains(&failure.message) { line } else { line.plain(": ").plain(&failure.message) })
}

fn facts(stack: &Stack) -> Text {
    let profile = stack.status.scaling_profile.iter().map(|profile| {
        let until = profile.until.as_ref().map(|until| format!(", until {}", until.0)).unwrap_or_default();
        Line::new(STRONG, "Scaling profile: ").plain(format!("{}{until}", profile.name))
    });
    let endpoint = stack.status.endpoint.iter().map(|endpoint| ("Endpoint:", endpoint.clone()));
    let urls = stack.status.urls.iter().map(|url| ("URL:", url.clone()));
    let manager = stack.manager.iter().map(|manager| ("Managed by:", manager.to_string()));
    let rows = endpoint.chain(urls).chain(manager).map(|(title, fact)| vec![Line::new(STRONG, title), fact.into()]);
    profile.collect::<Text>().then(Table::new(rows))
}

/// Several conditions share the verdict's message, which has been said already.
fn conditions(stack: &Stack, verdict: &Verdict, now: Timestamp) -> Text {
    if stack.status.conditions.is_empty() {
        return Text::default();
    }
    let mut said = Vec::from_iter((verdict.health != Health::Ready).then_some(&verdict.message));
    let rows = stack.status.conditions.iter().map(|condition| {
        let alarms = [ConditionType::Degraded, ConditionType::Stalled].map(ConditionType::as_str);
        let alarming = condition.status == "True" && alarms.contains(&condition.type_.as_str());
        let is_said = verdict.health != Health::Ready && said.contains(&&condition.message);
        said.push(&condition.message);
        let message = if is_said { Line::new(FAINT, "see above") } else { Line::from(&condition.message) };
        vec![
            Line::from(&condition.type_),
            Line::new(if alarming { BAD } else { PLAIN }, &condition.status),
            Line::from(&condition.reason),
            age::since(Some(condition.last_transition_time.0), now).into(),
            message,
        ]
    });
    let outdated = stack.status.observed_generation.filter(|seen| Some(*seen) != stack.object.metadata.generation);
    let caveat = outdated.map(|seen| Line::new(FAINT, format!("The conditions below are those of generation {seen}.")));
    Text::from_iter(caveat).then(Table::titled(["CONDITION", "STATUS", "REASON", "AGE", "MESSAGE"], rows))
}
