//! Turns plain objects into stacks, and a stack's children back into plain objects. Pure.
//!
//! No rule here is trusted to keep an object's meaning. Each stack is rendered again, and an object goes into it only
//! if it comes out as it went in.

mod draft;
mod ejection;
mod group;
pub mod helm;
mod keda;
mod leftovers;
mod object;
mod relations;
mod releases;
mod scalers;
mod sections;
mod survey;
#[cfg(test)]
mod tests;
mod tidy;
mod whole;

use std::collections::HashSet;

use appstack::render::ChildKind;
use serde_json::Value;

use self::draft::Draft;
pub use self::ejection::Ejection;
pub use self::object::{controller_of, name_of, title};
pub use self::scalers::{Scaler, Target};
pub use self::tidy::tidied;
pub use self::whole::{Converted, Options, Refusal, convert_all};

/// One Deployment, and what became of the objects around it. Objects go by their index in the input.
pub struct Conversion {
    pub stack: Value,
    /// The Deployment first.
    pub absorbed: Vec<(ChildKind, usize)>,
    /// Those that stay outside, and must scale the stack from now on.
    pub scalers: Vec<(Scaler, usize)>,
    /// Those that stay outside and scale a worker, each with the merge patch that names its new Deployment.
    pub worker_scalers: Vec<(Value, usize)>,
    /// Those that belong to the Deployment, and stay outside all the same.
    declined: Vec<usize>,
    /// Those that would be its own, if both named their namespace or neither did.
    half_spelled: Vec<usize>,
    /// With a Service or a canary, it cannot be another stack's worker.
    stands_alone: bool,
    /// An object that others may share names its container.
    keeps_container_name: bool,
    /// Why it can be nothing but another stack's worker.
    needs_a_deployment: Vec<String>,
    /// What stays outside and why. It holds also if the Deployment becomes another stack's worker.
    outside: Vec<String>,
    /// What changes, and what a later edit could gain.
    hints: Vec<String>,
}

impl Conversion {
    /// Each once.
    pub fn hints(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        self.outside.iter().chain(&self.hints).filter(|hint| seen.insert(*hint)).cloned().collect()
    }

    /// Whether a scaler outside the stack decides how many pods it has.
    pub fn is_scaled_from_outside(&self) -> bool {
        self.scalers.iter().any(|(scaler, _)| scaler.sets_replicas())
    }

    fn considered(&self) -> impl Iterator<Item = usize> {
        (self.absorbed.iter().map(|(_, index)| index))
            .chain(self.scalers.iter().map(|(_, index)| index))
            .chain(self.worker_scalers.iter().map(|(_, index)| index))
            .chain(&self.declined)
            .copied()
    }

    /// It was made from a part of the input, whose objects have these `places` in the whole.
    fn placed(mut self, places: &[usize]) -> Self {
        (self.absorbed.iter_mut().map(|(_, index)| index))
            .chain(self.scalers.iter_mut().map(|(_, index)| index))
            .chain(&mut self.declined)
            .chain(&mut self.half_spelled)
            .for_each(|index| *index = places[*index]);
        self
    }
}

/// The stack as it belongs in Git: without `replicas` if one of `objects` sets them, since each apply would undo that.
/// An apply leaves alone a field that it has never set, so the count that the stack was created with holds.
pub fn manifest_of(stack: &Value, objects: &[Value]) -> Value {
    let sets_replicas = |object| {
        [Target::Deployment, Target::Stack].into_iter().any(
            |target| matches!(Scaler::of(object, target, name_of(stack)), Ok(Some(scaler)) if scaler.sets_replicas()),
        )
    };
    let mut manifest = stack.clone();
    if let Some(spec) = manifest["spec"].as_object_mut().filter(|_| objects.iter().any(sets_replicas)) {
        spec.retain(|field, _| field != "replicas");
    }
    manifest
}

pub fn is_deployment(object: &Value) -> bool {
    object::kind_of(object) == Some(ChildKind::Deployment)
}

/// Fails with everything about the Deployment that a stack cannot say.
pub fn convert(objects: &[Value], deployment: usize) -> Result<Conversion, Vec<String>> {
    let conversion = stack_or_worker(objects, deployment, None)?;
    if conversion.needs_a_deployment.is_empty() { Ok(conversion) } else { Err(conversion.needs_a_deployment) }
}

/// Of several Services, it takes the `preferred` one, and otherwise the Deployment's namesake.
fn stack_or_worker(objects: &[Value], deployment: usize, preferred: Option<&str>) -> Result<Conversion, Vec<String>> {
    let workload = &objects[deployment];
    if let Some(owner) = relations::owner_of(workload) {
        return Err(vec![owner]);
    }
    let (mut draft, mut hints) = Draft::of(workload)?;
    let (mut absorbed, mut declined, mut outside) = (vec![(ChildKind::Deployment, deployment)], Vec::new(), Vec::new());
    let neighbours = || objects.iter().enumerate().filter(|(_, object)| object::are_neighbours(object, workload));

    for kind in ChildKind::ALL.into_iter().skip(1) {
        let service = absorbed.iter().find(|(kind, _)| *kind == ChildKind::Service).map(|(_, index)| &objects[*index]);
        let mut related: Vec<_> =
            neighbours().filter(|(_, object)| relations::belongs(kind, object, workload, service)).collect();
        related.sort_by_key(|(_, object)| (Some(name_of(object)) != preferred, name_of(object) != name_of(workload)));
        for (index, object) in related {
            let is_taken = absorbed.iter().any(|(taken, _)| *taken == kind);
            let obstacle =
                relations::obstacle(object, workload, objects).or(is_taken.then(|| format!("a stack has one {kind}")));
            match obstacle.map_or_else(|| draft.absorb(kind, object), Err) {
                Ok(()) => absorbed.push((kind, index)),
                Err(why) => {
                    declined.push(index);
                    outside.push(format!("{} stays outside the stack: {why}", title(object)));
                }
            }
        }
    }

    // A scaler that is left as it is would fight the stack.
    if let Some(scaler) = objects
        .iter()
        .filter(|object| object::may_be_neighbours(object, workload))
        .find(|object| matches!(Scaler::of(object, Target::Deployment, name_of(workload)), Ok(Some(_))))
    {
        return Err(vec![format!("{} scales it, but {}", title(scaler), relations::HALF_SPELLED)]);
    }
    if let Some(missing) = Scaler::missing(objects, Target::Deployment, name_of(workload)) {
        return Err(vec![format!(
            "{missing}; convert needs it in the input, and adopt the right to list and patch it"
        )]);
    }
    let (mut scalers, mut needs_a_deployment) = (Vec::new(), Vec::new());
    for (index, object) in neighbours().filter(|(index, _)| absorbed.iter().all(|(_, taken)| taken != index)) {
        if let Some(scaler) = Scaler::of(object, Target::Deployment, name_of(workload)).map_err(|why| vec![why])? {
            scalers.push((scaler, index));
            hints.push(format!("{} now scales the stack, in place of its Deployment", title(object)));
            match keda::check(object, objects) {
                Ok(unchecked) => outside.extend(unchecked),
                Err(why) => needs_a_deployment.push(why),
            }
        }
    }
    hints.extend(draft.keep_defaults_that_change_nothing());

    let service = absorbed.iter().find(|(kind, _)| *kind == ChildKind::Service).map(|(_, index)| &objects[*index]);
    let fits =
        |object: &Value| object::kind_of(object).filter(|kind| relations::belongs(*kind, object, workload, service));
    let is_half_spelled = |object: &Value| object::may_be_neighbours(object, workload) && fits(object).is_some();
    let may_reach = |it: &&Value| object::are_neighbours(it, workload) || object::may_be_neighbours(it, workload);
    Ok(Conversion {
        stack: draft.finish(),
        half_spelled: (0..objects.len()).filter(|index| is_half_spelled(&objects[*index])).collect(),
        stands_alone: objects.iter().filter(may_reach).any(|it| fits(it) == Some(ChildKind::Service)),
        keeps_container_name: objects.iter().any(keda::names_a_container),
        worker_scalers: Vec::new(),
        absorbed,
        scalers,
        declined,
        needs_a_deployment,
        outside,
        hints,
    })
}
