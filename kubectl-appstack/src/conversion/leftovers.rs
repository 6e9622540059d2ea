//! Why the objects that no Deployment laid claim to stay outside every stack.

use appstack::image::ImageReference;
use appstack::render::ChildKind;
use serde_json::Value;

use super::object::{self, items, kind_of, name_of, title};
use super::{Conversion, relations};

/// Each reason once, with the titles of its objects. A conversion's own hints explain those that it considered.
pub fn explain(objects: &[Value], conversions: &[Conversion]) -> Vec<(String, Vec<String>)> {
    let mut reasons: Vec<(String, Vec<String>)> = Vec::new();
    for (index, object) in objects.iter().enumerate() {
        if conversions.iter().any(|conversion| conversion.has_considered(index)) {
            continue;
        }
        let reason = reason(object, objects, conversions);
        match reasons.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, titles)) => titles.push(title(object)),
            None => reasons.push((reason, vec![title(object)])),
        }
    }
    reasons
}

fn reason(object: &Value, objects: &[Value], conversions: &[Conversion]) -> String {
    if let Some(owner) = relations::owner_of(object) {
        return owner;
    }
    if object["kind"] == "Job" {
        return advice_for_job(object, conversions);
    }
    let Some(kind) = kind_of(object) else { return "a stack makes no object of this kind".into() };
    let would_belong = |conversion: &&Conversion| {
        let child = |kind| conversion.index_of(kind).map(|index| &objects[index]);
        child(ChildKind::Deployment).is_some_and(|deployment| {
            object::may_be_neighbours(object, deployment)
                && relations::belongs(kind, object, deployment, child(ChildKind::Service))
        })
    };
    if let Some(conversion) = conversions.iter().find(would_belong) {
        return format!("it fits Deployment/{}, but {}", name_of(&conversion.stack), relations::HALF_SPELLED);
    }
    match kind {
        ChildKind::CronJob | ChildKind::Job => "--group folds it into a stack of its namespace that has the same image",
        ChildKind::Ingress | ChildKind::HttpRoute => "it leads to no Service that went into a stack",
        ChildKind::Service | ChildKind::DisruptionBudget => "it picks out no Deployment of its namespace in the input",
        ChildKind::Autoscaler | ChildKind::Deployment => "it scales no Deployment of its namespace in the input",
    }
    .into()
}

/// Only its author knows whether a Job is a migration. One that runs an app's image most likely belongs to that app.
fn advice_for_job(job: &Value, conversions: &[Conversion]) -> String {
    let images: Vec<_> = items(&job["spec"]["template"]["spec"]["containers"]).filter_map(repository_of).collect();
    let stack = conversions.iter().map(|conversion| &conversion.stack).find(|stack| {
        (object::are_neighbours(job, stack) || object::may_be_neighbours(job, stack))
            && repository_of(&stack["spec"]).is_some_and(|image| images.contains(&image))
    });
    let whose = stack.map_or_else(|| "its stack".to_owned(), |stack| format!("stack {:?}", name_of(stack)));
    format!("no release waits for it; if it must run first, as a migration does, move it to spec.preDeploy of {whose}")
}

fn repository_of(container: &Value) -> Option<&str> {
    ImageReference::parse(container["image"].as_str()?).ok().map(|image| image.repository)
}
