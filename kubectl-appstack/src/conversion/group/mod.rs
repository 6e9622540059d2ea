//! Folds CronJobs, hook Jobs, and Deployments that take no traffic, into the stack that they are most like.

pub mod entry;
pub mod hooks;
mod pods;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use appstack::release::config;
use appstack::render::ChildKind;
use appstack::{AppStack, AppStackSpec, Role};
use serde_json::{Value, json};

use self::entry::{Entry, Part, pod_template};
use super::object::{items, kind_of, name_of, title};
use super::{Conversion, relations, tidy};
use crate::manifest::admission;

/// Of very many stacks with one image, a process is compared with this many on each side of it by name.
const NEAREST: usize = 8;

/// `conversions` has one for each Deployment, and loses those that become workers.
pub fn fold(objects: &[Value], conversions: Vec<Conversion>) -> Vec<Conversion> {
    let fleeting = objects.iter().filter(|object| hooks::is_fleeting(object)).collect();
    let mut hosts = Hosts { objects, fleeting, all: Vec::new(), by_image: HashMap::new() };
    let (alone, workers): (Vec<_>, Vec<_>) = conversions.into_iter().partition(|it| it.stands_alone);
    for conversion in alone {
        hosts.add(conversion);
    }
    for mut worker in workers {
        match hosts.join(worker.absorbed[0].1, Part::Worker(&worker)) {
            Some(Ok(_)) => continue,
            Some(Err((_, why))) if !worker.needs_a_deployment.is_empty() => {
                worker.needs_a_deployment.push(format!("nor can it be a worker: {why}"));
            }
            Some(Err((_, why))) => worker.hints.push(format!("it stays a stack of its own: {why}")),
            None => {}
        }
        hosts.add(worker);
    }

    let of_kind = |kind| (0..objects.len()).filter(move |index| kind_of(&objects[*index]) == Some(kind));
    let mut steps: Vec<_> = of_kind(ChildKind::Job)
        .filter_map(|index| Some((index, Part::Step(hooks::stage_of(&objects[index])?))))
        .collect();
    steps.sort_by_key(|(index, _)| hooks::place_of(&objects[*index]));
    let mut places_of_hooks: HashMap<_, BTreeSet<_>> = HashMap::new();
    for (index, part) in of_kind(ChildKind::CronJob).map(|index| (index, Part::CronJob)).chain(steps) {
        let outcome = hosts.join(index, part);
        if let Some(Err((host, why))) = &outcome {
            let host = &mut hosts.all[*host].conversion;
            host.declined.push(index);
            host.outside.push(format!("{} stays outside the stack: {why}", title(&objects[index])));
        }
        if let Part::Step(stage) = part {
            let places = places_of_hooks.entry((&objects[index]["metadata"]["namespace"], stage.field())).or_default();
            places.insert(outcome.and_then(Result::ok));
        }
    }
    for place in places_of_hooks.into_values().filter(|places| places.len() > 1).flatten().flatten() {
        let hint = "its steps no longer run in order with the hooks that stayed outside or went to another stack";
        hosts.all[place].conversion.hints.push(hint.into());
    }
    hosts.all.into_iter().map(Host::finish).collect()
}

struct Hosts<'a> {
    objects: &'a [Value],
    /// The hooks that are deleted before a step could use them.
    fleeting: Vec<&'a Value>,
    all: Vec<Host>,
    /// Their places by namespace and image, and then by name. Each is also under no image.
    by_image: HashMap<(Value, Option<Value>), BTreeMap<String, usize>>,
}

impl Hosts<'_> {
    fn add(&mut self, conversion: Conversion) {
        let stack = &conversion.stack;
        for image in [Some(stack["spec"]["image"].clone()), None] {
            let alike = self.by_image.entry((stack["metadata"]["namespace"].clone(), image)).or_default();
            alike.insert(name_of(stack).to_owned(), self.all.len());
        }
        self.all.push(Host { conversion, joined: Vec::new() });
    }

    /// Into the most alike stack that can take it, or else says why the most alike could not. `None` if none is near.
    fn join(&mut self, index: usize, part: Part) -> Option<Result<usize, (usize, String)>> {
        let (objects, original) = (self.objects, tidy::tidied(&self.objects[index]));
        let mut drafts: Vec<_> = (self.candidates(&original, part).into_iter())
            .map(|place| (place, self.all[place].draft(&original, part)))
            .collect();
        drafts.sort_by_cached_key(|(_, draft)| draft.as_ref().map_or(usize::MAX, |it| it.fields.to_string().len()));
        let pod = pod_template(&original)["spec"].to_string();
        let is_needed = |it: &&&Value| matches!(part, Part::Step(_)) && pod.contains(&json!(name_of(it)).to_string());
        let needs = self.fleeting.iter().filter(is_needed);
        let obstacles: Vec<_> =
            needs.map(|it| format!("it needs {}, a hook that is deleted once it has run", title(it))).collect();
        let mut objection = None;
        for (place, draft) in drafts {
            let host = &mut self.all[place];
            match draft.and_then(|entry| host.take_in(objects, index, part, &entry, obstacles.clone())) {
                Ok(()) => return Some(Ok(place)),
                Err(all) => {
                    let name = name_of(&host.conversion.stack);
                    objection.get_or_insert_with(|| (place, format!("in stack {name:?}, {}", all.join("; "))));
                }
            }
        }
        objection.map(Err)
    }

    fn candidates(&self, workload: &Value, part: Part) -> Vec<usize> {
        let with = |image| self.by_image.get(&(workload["metadata"]["namespace"].clone(), image));
        // A hook may run another image, such as a tool's. It is still plain whose it is if there is only one stack.
        let only = || with(None).filter(|all| all.len() == 1 && matches!(part, Part::Step(_)));
        let image = pod_template(workload)["spec"]["containers"][0]["image"].clone();
        let Some(alike) = with(Some(image)).or_else(only) else { return Vec::new() };
        let name = name_of(workload).to_owned();
        let before = alike.range(..name.clone()).rev().take(NEAREST);
        before.chain(alike.range(name..).take(NEAREST)).map(|(_, place)| *place).collect()
    }
}

struct Host {
    conversion: Conversion,
    /// What became of each object that it took in.
    joined: Vec<String>,
}

impl Host {
    fn draft<'a>(&self, original: &'a Value, part: Part<'a>) -> Result<Entry<'a>, Vec<String>> {
        let stack = &self.conversion.stack;
        let (template, is_pinned) =
            (pod_template(original), matches!(part, Part::Worker(it) if it.keeps_container_name));
        let container = template["spec"]["containers"][0]["name"].as_str().unwrap_or_default();
        // As in `fluentbit.io/parser-app` and `co.elastic.logs.app/enabled`, which no rule could rename safely.
        let may_name_it =
            |key: &String| key.ends_with(&format!("-{container}")) || key.contains(&format!(".{container}/"));
        let is_named = template["metadata"]["annotations"].as_object().is_some_and(|all| all.keys().any(may_name_it));
        let name = if is_pinned || is_named { container.to_owned() } else { process_name(original, stack) };
        Entry::of(&name, part, original, &admitted(stack)?).map_err(|lost| vec![not_kept(&lost)])
    }

    fn take_in(
        &mut self,
        objects: &[Value],
        index: usize,
        part: Part,
        entry: &Entry,
        mut obstacles: Vec<String>,
    ) -> Result<(), Vec<String>> {
        let (original, host) = (&objects[index], &mut self.conversion);
        let mut stack = host.stack.clone();
        let earlier = stack["spec"][part.list()].as_array().cloned().unwrap_or_default();
        stack["spec"][part.list()] = earlier.into_iter().chain([entry.fields.clone()]).collect();

        obstacles.extend(relations::owner_of(original));
        if let Part::Worker(alone) = part {
            let sizers = alone.scalers.iter().filter(|(scaler, _)| !scaler.sets_replicas());
            obstacles.extend(sizers.map(|(_, scaler)| {
                format!("{} would stop working, since it can serve only a stack's main pods", title(&objects[*scaler]))
            }));
        }
        let typed = admitted(&stack).map_err(|errors| obstacles.extend(errors)).ok();
        let lost = appstack::decode(&stack).map(|typed| entry.lost_in(&typed)).unwrap_or_default();
        obstacles.extend((!lost.is_empty()).then(|| not_kept(&lost)));
        let Some(typed) = typed.filter(|_| obstacles.is_empty()) else { return Err(obstacles) };

        let mut live = typed.spec.rollout().live_config_maps.clone().unwrap_or_default();
        live.extend(config::in_use(&typed).into_keys());
        if !live.is_empty() {
            stack["spec"]["rollout"]["liveConfigMaps"] = json!(live);
        }
        host.stack = stack;

        let name = entry.fields["name"].as_str().unwrap_or_default();
        self.joined.push(format!("{} becomes {}", title(original), part.title(name)));
        if pod_template(original)["spec"]["restartPolicy"] == "OnFailure" {
            host.hints.push("a failed run is tried again in a new pod, not in the same one".into());
        }
        match part {
            Part::Worker(alone) => {
                let usual = Role::Worker(name.into()).workload_name(name_of(&host.stack));
                let child = entry.fields["child"]["name"].as_str().unwrap_or(&usual);
                let former = &pod_template(original)["spec"]["containers"][0]["name"];
                let aims =
                    alone.scalers.iter().map(|(it, at)| (it.aim_at_worker(&objects[*at], child, former, name), *at));
                host.worker_scalers.extend(aims);
                host.absorbed.extend(&alone.absorbed);
                host.declined.extend(&alone.declined);
                host.outside.extend_from_slice(&alone.outside);
            }
            Part::Step(stage) => {
                host.hints.extend(hooks::differences(original, stage));
                host.absorbed.push((ChildKind::Job, index));
            }
            Part::CronJob | Part::Check => host.absorbed.push((ChildKind::CronJob, index)),
        }
        Ok(())
    }

    fn finish(self) -> Conversion {
        let Self { mut conversion, joined } = self;
        let has_members = ["workers", "cronJobs"].iter().any(|list| !conversion.stack["spec"][list].is_null());
        conversion.hints.extend((!joined.is_empty()).then(|| joined.join(", ")));
        conversion.hints.extend(has_members.then(|| {
            "workers and cron jobs get new pods; delete their old Deployments and CronJobs before you apply the stack".into()
        }));
        conversion
    }
}

/// Without the words that its name and the stack's start with.
fn process_name(original: &Value, stack: &Value) -> String {
    let generated = original["metadata"]["generateName"].as_str().map(|it| it.trim_end_matches(['-', '.']));
    let whole = generated.filter(|_| name_of(original).is_empty()).unwrap_or(name_of(original)).replace('.', "-");
    let shared = whole.split('-').zip(name_of(stack).split('-')).take_while(|(own, its)| own == its).count();
    let short = whole.split('-').skip(shared).collect::<Vec<_>>().join("-");
    let pod = &pod_template(original)["spec"];
    let lists = AppStackSpec::PROCESS_LISTS.map(|list| &stack["spec"][list]);
    let others =
        items(&pod["containers"]).skip(1).chain(lists.into_iter().chain([&pod["initContainers"]]).flat_map(items));
    let is_taken = short.is_empty() || short == Role::CANARY || others.into_iter().any(|it| it["name"] == *short);
    if is_taken { whole } else { short }
}

pub fn not_kept(fields: &[String]) -> String {
    format!("it could not keep its {}", fields.join(", "))
}

pub fn admitted(stack: &Value) -> Result<AppStack, Vec<String>> {
    let review = admission::review(stack, None);
    review
        .change
        .map(|change| change.new)
        .ok_or_else(|| review.findings.errors.iter().map(ToString::to_string).collect())
}
