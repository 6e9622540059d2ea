//! What `adopt`, `eject` and `undo` are about to do, and what `convert` has done.

use std::collections::HashMap;

use appstack::render::ChildKind;
use appstack::status::ConditionType;
use kube::api::ApiResource;
use serde_json::Value;

use super::changes;
use super::layout::Text;
use super::notice::{bullets, hints, warning};
use super::text::{Line, STRONG};
use crate::conversion::{Conversion, Converted, Ejection, name_of, title};
use crate::model::config_restoration::ConfigRestoration;
use crate::model::gitops::Manager;
use crate::model::stack::Stack;

fn plan(actions: &[String]) -> Text {
    Text::from(Line::new(STRONG, "Plan:")).then(bullets(actions))
}

fn titles<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    objects.into_iter().map(title).collect::<Vec<_>>().join(", ")
}

pub fn adoption(objects: &[Value], conversion: &Conversion, manager: Option<&Manager>, forgets_helm: bool) -> Text {
    let name = name_of(&conversion.stack);
    let mut actions = vec![
        format!(
            "Mark {} as the stack's, and as not to be pruned by Flux or Argo CD.",
            titles(conversion.absorbed.iter().map(|(_, index)| &objects[*index]))
        ),
        format!("Create the stack {name:?}, which takes them over. No pod restarts."),
    ];
    actions.extend(conversion.scalers.iter().map(|(_, index)| {
        format!("Point {} at the stack. Change the target in its manifest too.", title(&objects[*index]))
    }));
    actions.extend(conversion.is_scaled_from_outside().then(|| {
        "Keep the present count. The manifest has no replicas, so applying it afterwards leaves them to the scaler."
            .to_owned()
    }));
    let danger = manager.and_then(|manager| match manager {
        Manager::Helm { .. } if forgets_helm => None,
        Manager::Helm { .. } => Some(format!(
            "{manager} has these objects. `helm uninstall` would delete them, and \
            `helm upgrade` overwrite them or fail with a conflict; pass --forget-helm-release, now or later"
        )),
        Manager::ArgoCd | Manager::Flux => Some(format!(
            "{manager} goes on applying these objects, and fights the \
            operator, until Git has the stack in their place"
        )),
    });
    plan(&actions)
        .then(hints(name, &conversion.hints()))
        .then(danger.as_deref().map(warning).into_iter().collect::<Text>())
}

/// Says each hint once, for all that it is about, and ends with a count.
pub fn conversions(Converted { manifests, conversions, leftovers, taken_in }: &Converted) -> Text {
    if conversions.is_empty() {
        return Line::from("The input has no Deployment of apps/v1 and no Rollout, so it is printed as it is.").into();
    }
    let of_stacks = conversions.iter().flat_map(|conversion| {
        let hints = conversion.hints().into_iter().chain(count_hint(conversion));
        hints.map(|hint| (name_of(&conversion.stack).to_owned(), hint))
    });
    let (mut places, mut said) = (HashMap::new(), Vec::new());
    for (subject, hint) in of_stacks.chain(leftovers.iter().cloned()) {
        let place = *places.entry(hint.clone()).or_insert(said.len());
        said.extend((place == said.len()).then(|| (Vec::new(), hint)));
        if said[place].0.last() != Some(&subject) {
            said[place].0.push(subject);
        }
    }
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let tally = format!(
        "{} went into {}, and {} stayed outside.",
        counted(*taken_in, "object"),
        counted(conversions.len(), "stack"),
        manifests.len() - conversions.len()
    );
    said.into_iter()
        .map(|(subjects, hint)| hints(&subjects.join(", "), &[hint]))
        .collect::<Text>()
        .then(Line::from(tally))
}

/// A scaler's count is in the cluster, where `convert` does not look.
fn count_hint(conversion: &Conversion) -> Option<String> {
    let start = conversion.stack["spec"]["replicas"].as_i64().unwrap_or(appstack::DEFAULT_REPLICAS.into());
    conversion.is_scaled_from_outside().then(|| {
        format!(
            "applying this scales a running Deployment to {start}; to keep the scaler's count, run `kubectl appstack \
            adopt {}` first, and have no spec.replicas in the manifest",
            name_of(&conversion.stack)
        )
    })
}

/// Names the kinds that the user may not list, so that silence does not pass for "there are none".
pub fn hidden(resources: &[ApiResource]) -> Text {
    let warn = |resource: &ApiResource| {
        let consequence = if resource.kind == ChildKind::HttpRoute.as_str() {
            "any route stays outside the stack, and goes on working"
        } else {
            "any that scales this workload keeps its old target, and stops working until that is changed"
        };
        warning(&format!("you may not list {}, so {consequence}", resource.plural))
    };
    resources.iter().map(warn).collect()
}

pub fn forgetting(release: &str, versions: usize, unmanaged: &[String]) -> Text {
    let mut actions = vec![format!(
        "Delete Helm's records of release {release:?} ({versions}). `helm rollback` then has nothing to go back to."
    )];
    actions.extend(
        (!unmanaged.is_empty())
            .then(|| format!("Leave these running, with nothing to manage them: {}.", unmanaged.join(", "))),
    );
    plan(&actions)
}

/// Every key, however many.
pub fn restoration(restorations: &[ConfigRestoration], doubts: &[String]) -> Text {
    let keys = restorations.iter().map(|restoration| {
        let lines = restoration.changes().map(|change| Text::indented(&changes::line(&change), 2));
        Text::from(Line::new(STRONG, format!("To restore in ConfigMap {}:", restoration.name)))
            .then(lines.collect::<Text>())
    });
    keys.chain(doubts.iter().map(|doubt| warning(doubt).into())).collect()
}

/// `stacks` are all of the namespace, and `scalers` those that scale this one from outside.
pub fn ejection(name: &str, stacks: &[Stack], ejection: &Ejection, scalers: &[Value]) -> Text {
    let stack = stacks.iter().find(|stack| stack.name() == name);
    let mut actions = vec![
        if stack.is_some() {
            format!("Delete the stack {name:?}, and its history.")
        } else {
            format!("The stack {name:?} is gone already; delete its history.")
        },
        format!("Keep these, with no owner: {}. No pod restarts.", titles(&ejection.kept)),
    ];
    let has_canary = ejection.kept.iter().any(|object| appstack::render::without_canary(object).is_some());
    actions.extend(has_canary.then(|| "Give the canary's traffic back to the main pods, and delete it.".to_owned()));
    let logged: Vec<_> = ejection.discarded.iter().filter(|it| it["kind"] == "Job" || it["kind"] == "Pod").collect();
    actions.extend((!logged.is_empty()).then(|| format!("Delete these, with their logs: {}.", titles(logged))));
    actions.extend(scalers.iter().map(|scaler| format!("Point {} at the Deployment.", title(scaler))));

    let mut dangers = Vec::from_iter(
        stack.is_none().then(|| "objects that an earlier run has released are not among these manifests".to_owned()),
    );
    if let Some(manager) = stack.and_then(|stack| stack.manager.as_ref()) {
        dangers.push(format!(
            "{manager} will create the stack again {}; pause it, and put these manifests in {} in its place",
            manager.next_turn(),
            manager.source()
        ));
    }
    if stack
        .and_then(|stack| stack.current(ConditionType::Progressing))
        .is_some_and(|condition| condition.status == "True")
    {
        dangers.push("a release is under way, and nothing will finish it or roll it back; it is safer to wait".into());
    }
    let depends_on_it = |other: &&Stack| {
        other.spec()["dependsOn"].as_array().is_some_and(|all| all.iter().any(|dependency| dependency["name"] == name))
    };
    dangers.extend(
        stacks
            .iter()
            .filter(depends_on_it)
            .map(|other| format!("stack {:?} depends on it, and its next release would wait for ever", other.name())),
    );
    dangers.extend(ejection.snapshots().map(|(original, snapshot)| {
        format!(
            "the pods read ConfigMap {snapshot}, a \
        fixed copy of {original}; name {original} in the manifest to follow that again"
        )
    }));
    plan(&actions).then(dangers.iter().map(|danger| warning(danger)).collect::<Text>())
}
