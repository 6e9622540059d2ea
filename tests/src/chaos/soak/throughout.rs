//! What must hold at every moment of a story. It is checked afterwards, on every version of the objects.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use appstack::release::{Phase, Record};
use appstack::status::{ConditionType, Reason};
use appstack::{AppStack, keys};
use k8s_openapi::api::apps::v1::{ControllerRevision, Deployment};
use k8s_openapi::api::core::v1::{Pod, PodSpec, Service};
use kube::ResourceExt;
use serde_json::json;

use super::{Story, Tally};
use crate::chaos::{backends, story::version};
use crate::{HttpRoute, Recording, Sandbox};

pub struct Tapes {
    stacks: Recording<AppStack>,
    pods: Recording<Pod>,
    services: Recording<Service>,
    deployments: Recording<Deployment>,
    revisions: Recording<ControllerRevision>,
    routes: Option<Recording<HttpRoute>>,
}

impl Tapes {
    pub fn start(sandbox: &Sandbox) -> Self {
        Self {
            stacks: sandbox.record(),
            pods: sandbox.record(),
            services: sandbox.record(),
            deployments: sandbox.record(),
            revisions: sandbox.record(),
            routes: backends::record_routes(sandbox),
        }
    }

    pub fn check(&self, story: &Story) -> Result<Tally> {
        let (pods, revisions) = (self.pods.versions(), self.revisions.versions());
        let services: Vec<_> = self.services.versions().into_iter().filter(|it| it.name_any() == "api").collect();
        let routes = self.routes.as_ref().map(Recording::versions).unwrap_or_default();
        let is_handed_over = |service: &Service| !json!(service.spec)["selector"][keys::CANARY].is_null();
        check_endpoints(&pods, &services, &self.deployments.versions())?;
        let suspended_canaries = check_suspensions(&self.stacks.versions(), &pods, &services, &routes, &revisions)?;
        self.check_main(story)?;

        let (mut attempts, mut failed, mut approved) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut have_rolled_out = BTreeSet::new();
        for revision in &revisions {
            let progress = Record::read(revision.annotations())?.progress;
            attempts.insert(revision.revision);
            failed.extend((progress.phase == Phase::Failed).then_some(revision.revision));
            let is_approved = progress.canary.is_some_and(|canary| !canary.promoted.is_empty());
            approved.extend(is_approved.then_some(revision.revision));
            let is_first_time = progress.ready_at.is_some() && have_rolled_out.insert(revision.name_any());
            let needs_approval = story.first.needs_approval && is_first_time && have_rolled_out.len() > 1;
            ensure!(is_approved || !needs_approval, "revision {:?} rolled out unapproved", revision.revision);
        }
        let asked = 1 + story.releases().filter(|is_release| *is_release).count();
        ensure!(attempts.len() <= asked, "{} releases began, and {asked} were asked for", attempts.len());

        let canaries = pods.iter().filter(|pod| pod.labels().contains_key(keys::CANARY));
        Ok(Tally {
            revisions: attempts.len(),
            failed_revisions: failed.len(),
            canary_pods: canaries.map(ResourceExt::uid).collect::<BTreeSet<_>>().len(),
            approvals: approved.len(),
            suspended_canaries,
            weights: routes.windows(2).filter(|it| it[1].canary_weight() > it[0].canary_weight()).count(),
            handovers: services.windows(2).filter(|it| is_handed_over(&it[1]) && !is_handed_over(&it[0])).count(),
            ..Tally::default()
        })
    }

    /// The main Deployment only ever has good releases, and as many replicas as somebody asked for.
    pub fn check_main(&self, story: &Story) -> Result<()> {
        for main in self.deployments.versions().iter().filter(|deployment| deployment.name_any() == "api") {
            let (runs, replicas) = (program(main.spec.template.spec.as_ref()), main.spec.replicas);
            ensure!(runs.starts_with("right"), "the main pods were given {runs}");
            ensure!(story.applications().any(|it| Some(it.replicas) == replicas), "the replicas went to {replicas:?}");
        }
        Ok(())
    }
}

/// The Service never has a ready pod that is a worker's or answers wrongly. It always has some, except from a scaling to
/// 0 until a new pod is ready.
fn check_endpoints(pods: &[Pod], services: &[Service], deployments: &[Deployment]) -> Result<()> {
    let mut moments: BTreeSet<_> = pods.iter().map(version).chain(services.iter().map(version)).collect();
    // Before its first pod turned ready, the stack had none.
    let begun = pods.iter().filter(|pod| is_ready(pod) && pod.labels().contains_key(keys::STACK)).map(version).min();
    moments.retain(|moment| Some(*moment) >= begun);
    let at_zero = deployments.iter().filter(|it| it.name_any() == "api" && it.spec.replicas == Some(0)).map(version);
    let mut served_at = None;
    for now in moments {
        let Some(endpoints) = endpoints(pods, services, now) else { continue };
        let emptied_at = at_zero.clone().filter(|at| *at <= now).max().flatten();
        let is_new = |pod: &&Pod| pods.iter().find(|first| first.uid() == pod.uid()).and_then(version) > emptied_at;
        served_at = if endpoints.iter().any(is_new) { now } else { served_at };
        ensure!(!endpoints.is_empty() || emptied_at > served_at, "at version {now:?}, the Service has no ready pod");
        for pod in endpoints {
            let is_fit = !program(pod.spec.as_ref()).starts_with("wrong") && !pod.labels().contains_key(keys::PROCESS);
            ensure!(is_fit, "users met {}, which runs {}", pod.name_any(), program(pod.spec.as_ref()));
        }
    }
    Ok(())
}

/// Whenever the status says that the stack is suspended, a canary that has not passed has no users. Returns how many
/// such canaries there were.
fn check_suspensions(
    stacks: &[AppStack],
    pods: &[Pod],
    services: &[Service],
    routes: &[HttpRoute],
    revisions: &[ControllerRevision],
) -> Result<usize> {
    let is_suspended = |stack: &&AppStack| {
        let ready = stack.current_condition(ConditionType::Ready);
        ready.is_some_and(|it| it.reason == Reason::Suspended.as_str()) && !stack.is(ConditionType::Degraded)
    };
    let mut canaries = BTreeSet::new();
    for now in stacks.iter().filter(is_suspended).map(version) {
        let stored = revisions.iter().filter(|revision| version(*revision) <= now);
        let records = stored.map(|it| Record::read(it.annotations())).collect::<Result<Vec<_>, _>>()?;
        let head = records.iter().max_by_key(|record| record.wanted.sequence);
        let has_canary = |head: &&Record| {
            let progress = &head.progress;
            let is_unpassed = progress.canary.as_deref().is_some_and(|it| it.step > 0 && it.passed_at.is_none());
            is_unpassed && progress.phase == Phase::Rolling
        };
        let Some(head) = head.filter(has_canary) else { continue };
        canaries.insert(head.wanted.sequence);
        let reached =
            endpoints(pods, services, now).into_iter().flatten().find(|it| it.labels().contains_key(keys::CANARY));
        ensure!(reached.is_none(), "users meet {:?} while the stack is suspended", reached.map(ResourceExt::name_any));
        let weight = routes.iter().rfind(|route| version(*route) <= now).and_then(HttpRoute::canary_weight);
        ensure!(weight <= Some(0), "the canary has a weight of {weight:?} while the stack is suspended");
    }
    Ok(canaries.len())
}

/// The ready pods that the Service selects at a moment, if it exists by then.
fn endpoints<'a>(pods: &'a [Pod], services: &[Service], now: Option<u64>) -> Option<Vec<&'a Pod>> {
    let service = services.iter().rfind(|service| version(*service) <= now)?;
    let selector = service.spec.as_ref().and_then(|spec| spec.selector.clone()).unwrap_or_default();
    let present: BTreeMap<_, _> = pods.iter().filter(|pod| version(*pod) <= now).map(|it| (it.uid(), it)).collect();
    let is_selected = |pod: &&Pod| selector.iter().all(|(key, value)| pod.labels().get(key) == Some(value));
    Some(present.into_values().filter(|pod| is_ready(pod)).filter(is_selected).collect())
}

/// Its quality and its version, such as `right2`.
pub fn program(pod: Option<&PodSpec>) -> &str {
    pod.and_then(|pod| pod.containers.first()?.command.as_ref()?.last()).map_or("", String::as_str)
}

pub fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    pod.metadata.deletion_timestamp.is_none() && conditions.any(|it| it.type_ == "Ready" && it.status == "True")
}
