//! The table of stacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use k8s_openapi::jiff::Timestamp;

use super::layout::Text;
use super::table::{Row, Table};
use super::text::{FAINT, Line};
use super::verdict;
use crate::model::age;
use crate::model::stack::Stack;

#[derive(Clone, Copy)]
pub struct Columns {
    pub namespace: bool,
    pub wide: bool,
}

pub fn render(stacks: &[Stack], columns: Columns, now: Timestamp) -> Text {
    let mut titles = columns.pick(
        "NAMESPACE",
        ["NAME", "READY", "STATUS", "IMAGE", "AGE"],
        ["AUTOSCALING", "ENDPOINT", "URLS", "MESSAGE"],
    );
    let mut rows: Vec<_> = stacks.iter().map(|stack| row(stack, columns, now)).collect();
    let wanted = |stack: &Stack| Some(stack.image().to_owned()).filter(|image| Some(&**image) != stack.serving_image());
    if stacks.iter().any(|stack| wanted(stack).is_some()) {
        // As late as it can be, so that the other columns keep their places.
        let place = titles.len() - usize::from(columns.wide);
        titles.insert(place, "WANTED");
        rows.iter_mut()
            .zip(stacks)
            .for_each(|(row, stack)| row.insert(place, wanted(stack).unwrap_or("-".into()).into()));
    }
    let image_column = titles.iter().position(|title| *title == "IMAGE").filter(|_| !columns.wide);
    image_column.into_iter().fold(Table::titled(titles, rows).unwrapped(), Table::shortening).into()
}

/// Such as `12 stacks: 11 RolloutComplete, 1 RolledBack`.
pub fn tally(stacks: &[Stack]) -> Line {
    let mut counts = BTreeMap::<_, usize>::new();
    for stack in stacks {
        *counts.entry(stack.verdict().reason).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let counts: Vec<_> = counts.iter().map(|(state, count)| format!("{count} {state}")).collect();
    Line::new(
        FAINT,
        format!("{} stack{}: {}", stacks.len(), if stacks.len() == 1 { "" } else { "s" }, counts.join(", ")),
    )
}

pub fn nothing_found(namespace: Option<&str>, selector: Option<&str>) -> Line {
    let place = namespace.map_or("any namespace".into(), |namespace| format!("namespace {namespace:?}"));
    match selector {
        Some(selector) => format!("No stacks in {place} match {selector}.").into(),
        None => Line::from(format!("No stacks in {place}. Make one with: "))
            .suggesting("kubectl appstack create NAME --image IMAGE"),
    }
}

fn row(stack: &Stack, columns: Columns, now: Timestamp) -> Row {
    let verdict = stack.verdict();
    let range =
        stack.autoscaling().map(|it| format!("{}-{}", it["minReplicas"].as_i64().unwrap_or(1), it["maxReplicas"]));
    columns.pick(
        stack.namespace().into(),
        [
            stack.name().into(),
            verdict::ready_count(stack).into(),
            Line::new(verdict::style(verdict.health), &verdict.reason),
            stack.serving_image().unwrap_or("<none>").into(),
            age::of(&stack.object, now).into(),
        ],
        [
            range.as_deref().unwrap_or("<none>").into(),
            stack.status.endpoint.as_deref().unwrap_or("<none>").into(),
            first_url(&stack.status.urls).into(),
            verdict.message.into(),
        ],
    )
}

/// The report on one stack has them all.
fn first_url(urls: &[String]) -> String {
    match urls {
        [] => "<none>".into(),
        [only] => only.clone(),
        [first, others @ ..] => format!("{first},+{}", others.len()),
    }
}

impl Columns {
    fn pick<T>(self, namespace: T, always: [T; 5], wide: [T; 4]) -> Vec<T> {
        let wide = wide.into_iter().filter(|_| self.wide);
        self.namespace.then_some(namespace).into_iter().chain(always).chain(wide).collect()
    }
}
