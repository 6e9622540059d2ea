//! Makes the wanted traffic into the Service, the routes and the canary's readiness gates.

use appstack::{
    diagnosis::PodHealth,
    keys,
    release::Revision,
    render::{Hold, Rendered},
};

use crate::{
    model::{Exposure, LiveChild, Observed, Role},
    release::Traffic,
};

const TEMPLATE_HASH: &str = "pod-template-hash";

/// A canary pod whose readiness gate is to be opened or closed.
#[derive(Debug, PartialEq, Eq)]
pub struct GateChange {
    pub pod: String,
    pub opens: bool,
}

pub fn render(observed: &Observed, traffic: &Traffic) -> Rendered {
    let hold = match traffic.exposure {
        Exposure::None => hold(observed, traffic),
        Exposure::Pods => None,
    };
    traffic.target.traffic(&observed.stack, traffic.serving, &traffic.running, hold)
}

pub fn gate_changes(observed: &Observed, traffic: &Traffic) -> Vec<GateChange> {
    let candidate = traffic.candidate.map(Revision::main_id);
    let change = |pod: &PodHealth| {
        let opens = match (traffic.exposure, pod.canary?.is_gate_open?) {
            (Exposure::None, true) => false,
            (Exposure::Pods, false) if pod.revision == candidate => true,
            _ => return None,
        };
        Some(GateChange { pod: pod.name.clone(), opens })
    };
    observed.live_canary_pods().filter_map(change).collect()
}

/// Whether the Service must change in order to reach the pods that the main Deployment is about to be given.
pub fn must_lead(observed: &Observed, traffic: &Traffic) -> bool {
    let is_main = |live: &&LiveChild| live.slot.is_workload_of(&Role::Main);
    let taken_over = observed.children.iter().filter(|live| live.is_orphan);
    let main = observed.owned().chain(taken_over).find(is_main).and_then(LiveChild::progress);
    let Some(main) = main.filter(|it| it.revision != Some(traffic.target.main_id())) else { return false };
    let service = |running: &[_]| {
        traffic.target.traffic(&observed.stack, traffic.serving, running, None).children.into_iter().next()
    };
    // After a canary, the Service may still be held to the old pods.
    observed.has_had_a_canary()
        || observed.history.with_template(main.revision).is_some_and(|old| service(&[old]) != service(&traffic.running))
}

fn hold(observed: &Observed, traffic: &Traffic) -> Option<Hold> {
    let serving = traffic.running.first()?;
    let (key, value) = match &observed.adopted_hash {
        _ if !serving.is_adopted => (keys::REVISION, serving.main_id().to_string()),
        Some(hash) => (TEMPLATE_HASH, hash.clone()),
        // While no adopted pod is there, the Service selects nothing, rather than only the canary.
        None => observed.adopted_to_read().map(|_| (TEMPLATE_HASH, "none".to_owned()))?,
    };
    Some(Hold { key, value })
}
