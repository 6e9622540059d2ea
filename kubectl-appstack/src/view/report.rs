//! The report on one stack: the answer first, then the evidence.

use appstack::diagnosis::{PodHealth, diagnose};
use appstack::keys;
use appstack::status::{ConditionType, Reason};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::text::{BAD, FAINT, Line, PLAIN, STRONG, Text, WARN};
use super::{age, events, pod, table, tree, verdict};
use crate::cluster::related::{Related, Unread};
use crate::error::Error;
use crate::stack::{Health, Stack, Verdict};

pub fn render(stack: &Stack, related: &Related, now: Timestamp) -> Text {
    let verdict = stack.verdict();
    Text::paragraphs([
        verdict::headline(stack, &verdict).plain(serving(stack)).into(),
        cause(&verdict)
            .into_iter()
            .chain(trouble(stack, related, now))
            .chain(last_failure(stack, &verdict, now))
            .chain(next_step(stack, &verdict, related))
            .collect(),
        addresses(stack),
        profile(stack).into_iter().collect(),
        conditions(stack, now),
        tree::render(related, now),
        events::render(&related.events, now),
        gaps(&related.unread),
    ])
}

fn serving(stack: &Stack) -> String {
    match &stack.status.revision {
        Some(revision) => format!(", serving revision {} ({})", revision.number, revision.image),
        None => format!(", {}", stack.image()),
    }
}

fn cause(verdict: &Verdict) -> Option<Line> {
    (verdict.health != Health::Ready).then(|| Line::from(&verdict.message))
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

fn next_step(stack: &Stack, verdict: &Verdict, related: &Related) -> Option<Line> {
    let (name, namespace) = (stack.name(), stack.namespace());
    let troubled = related.pods.iter().map(|pod| (pod.name_any(), pod::state(pod))).find(|(_, state)| state.failing);
    let step = match (verdict.health, troubled) {
        (Health::Ready | Health::Deleting, _) => return None,
        (Health::Unseen, _) => "if this lasts, check that the operator is running and watches this namespace".into(),
        _ if verdict.reason == Reason::Suspended.as_str() => {
            format!(r#"kubectl patch appstack {name} -n {namespace} --type merge -p '{{"spec":{{"suspend":false}}}}'"#)
        }
        _ if verdict.reason == Reason::NameConflict.as_str() => {
            "delete the object that is in the way, or give the stack or its child another name".into()
        }
        _ if verdict.reason == Reason::GatewayAPIMissing.as_str() => {
            "install the Gateway API, or remove spec.httpRoute".into()
        }
        _ if verdict.reason == Reason::InvalidSpec.as_str() => {
            format!("fix the spec and apply it, or run: kubectl edit appstack {name} -n {namespace}")
        }
        _ if verdict.reason == Reason::PreDeployFailed.as_str()
            || verdict.reason == Reason::PreDeployRunning.as_str() =>
        {
            let job = related.jobs.iter().map(ResourceExt::name_any).find(|job| verdict.message.contains(job))?;
            format!("kubectl logs job/{job} -n {namespace}")
        }
        _ if verdict.reason == Reason::RolledBack.as_str() => {
            format!(
                "fix the spec and apply it, or run: kubectl annotate appstack {name} -n {namespace} --overwrite {}=$(date +%s)",
                keys::RETRY
            )
        }
        (_, Some((pod, state))) if state.restarts > 0 => format!("kubectl logs {pod} -n {namespace} --previous"),
        (_, Some((pod, _))) => format!("kubectl describe pod {pod} -n {namespace}"),
        (Health::Stalled, None) => "fix the spec and apply it".into(),
        (Health::Progressing | Health::Degraded, None) => return None,
    };
    Some(Line::new(STRONG, "Next: ").plain(step))
}

fn profile(stack: &Stack) -> Option<Line> {
    let profile = stack.status.scaling_profile.as_ref()?;
    let until = profile.until.as_ref().map(|until| format!(", until {}", until.0)).unwrap_or_default();
    Some(Line::new(STRONG, "Scaling profile: ").plain(format!("{}{until}", profile.name)))
}

fn addresses(stack: &Stack) -> Text {
    let endpoint = stack.status.endpoint.iter().map(|endpoint| ("Endpoint:", endpoint));
    let urls = stack.status.urls.iter().map(|url| ("URL:", url));
    table::render(endpoint.chain(urls).map(|(title, address)| vec![Line::new(STRONG, title), address.into()]))
}

fn conditions(stack: &Stack, now: Timestamp) -> Text {
    if stack.status.conditions.is_empty() {
        return Text::default();
    }
    let row = |condition: &Condition| {
        let alarms = [ConditionType::Degraded, ConditionType::Stalled].map(ConditionType::as_str);
        let alarming = condition.status == "True" && alarms.contains(&condition.type_.as_str());
        let outdated = match condition.observed_generation {
            Some(seen) if Some(seen) != stack.object.metadata.generation => format!("(generation {seen}) "),
            _ => String::new(),
        };
        vec![
            Line::from(&condition.type_),
            Line::new(if alarming { BAD } else { PLAIN }, &condition.status),
            Line::from(&condition.reason),
            age::since(Some(condition.last_transition_time.0), now).into(),
            Line::new(FAINT, outdated).plain(&condition.message),
        ]
    };
    let header = table::header(["CONDITION", "STATUS", "REASON", "AGE", "MESSAGE"]);
    table::render(std::iter::once(header).chain(stack.status.conditions.iter().map(row)))
}

/// Names what could not be read, so that its absence does not pass for "there are none".
fn gaps(unread: &[Unread]) -> Text {
    let (forbidden, failed): (Vec<_>, Vec<_>) = unread.iter().partition(|gap| matches!(gap.error, Error::Forbidden(_)));
    let forbidden: Vec<&str> = forbidden.iter().map(|gap| gap.resource.as_str()).collect();
    let forbidden =
        (!forbidden.is_empty()).then(|| format!("you may not list {} in this namespace", forbidden.join(", ")));
    let failed = failed.iter().map(|gap| format!("{}: {}", gap.resource, gap.error));
    forbidden.into_iter().chain(failed).map(|gap| Line::new(WARN, "Not shown: ").plain(gap)).collect()
}
