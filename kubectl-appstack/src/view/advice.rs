//! What to do next about a stack, and whether anybody is there to do the operator's part.

use appstack::render::ChildKind;
use appstack::status::{ConditionType, Reason};
use appstack::{Role, keys};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::layout::Text;
use super::text::{BAD, Line, STRONG};
use super::{failure, pod};
use crate::checkup::vacancy;
use crate::model::related::{Child, Related, process_of};
use crate::model::revisions::changed_config;
use crate::model::stack::{Health, Stack, Verdict};

/// A working operator answers a change in well under this.
const OPERATOR_LAG_SECONDS: i64 = 15;

/// The Lease is proof. A user who may not read it still sees a status that has been left behind.
pub fn operator_absence(stack: &Stack, related: &Related, now: Timestamp) -> Option<Line> {
    let (lead, evidence) = match &related.lease {
        Some(lease) => ("The operator is down: ", vacancy(lease, now)?),
        None => ("The operator seems to be down: ", lag(stack, related, now)?.into()),
    };
    Some(Line::new(BAD.bold(), lead).plain(evidence).plain(". Pods keep running, but the verdict may be stale."))
}

fn lag(stack: &Stack, related: &Related, now: Timestamp) -> Option<&'static str> {
    let is_old =
        |time: Option<Timestamp>| time.is_some_and(|time| now.duration_since(time).as_secs() > OPERATOR_LAG_SECONDS);
    if stack.verdict().health == Health::Unseen {
        return is_old(stack.written_at).then_some("it has not answered the last change");
    }
    let mut deployments = related.children.iter().filter(|child| child.kind == ChildKind::Deployment);
    let deployment = &deployments.find(|child| child.role().process().is_none())?.object;
    let written_at = deployment.managed_fields().iter().filter_map(|entry| Some(entry.time.as_ref()?.0)).max();
    let ready = deployment.data["status"]["readyReplicas"].as_i64().unwrap_or(0);
    (ready != i64::from(stack.status.ready_replicas) && is_old(written_at))
        .then_some("the status has not followed the Deployment")
}

/// A Service gives every pod of its namespace `NAME_PORT=tcp://...`, which crashes an app that takes it for a number.
pub fn service_link(stack: &Stack, related: &Related) -> Option<Line> {
    let crashed = Reason::ContainerCrashed.as_str();
    let has_failed = stack.verdict().health == Health::Stalled
        && stack.status.last_failure.as_ref().is_some_and(|failure| failure.reason == crashed);
    let is_crashing = stack.current(ConditionType::Degraded).is_some_and(|degraded| degraded.reason == crashed);
    let service =
        related.children.iter().find(|child| child.kind == ChildKind::Service && child.role() == Role::Main)?;
    let (spec, variable) =
        (stack.spec(), format!("{}_PORT", service.object.name_any().to_uppercase().replace('-', "_")));
    let is_set = spec["env"].as_array().into_iter().flatten().any(|entry| entry["name"] == variable);
    let is_linked = spec["pod"]["enableServiceLinks"] != false && !is_set;
    // Pods that have run beside the Service are not crashed by its variable.
    let rolled_out = related.revisions.history.serving().and_then(|serving| serving.record.progress.ready_at);
    let is_newer = rolled_out.zip(service.object.creation_timestamp()).is_some_and(|(pods, service)| pods < service.0);
    let has_run = stack.status.revision.is_some() && !is_crashing && !is_newer;
    ((has_failed || is_crashing) && is_linked && !has_run).then(|| {
        Line::new(STRONG, "Hint: ").plain(format!(
            "Kubernetes sets {variable} to the Service's URL. If the application reads that variable as a port \
             number, set spec.pod.enableServiceLinks: false."
        ))
    })
}

pub fn ignored_scale(stack: &Stack) -> Option<Line> {
    let (count, command) = (stack.status.ignored_replicas?, stack.command("set --min-replicas N"));
    Some(
        Line::new(STRONG, "Hint: ")
            .plain(format!("scaling to {count} has no effect while autoscaling is on; use: "))
            .suggesting(&command),
    )
}

pub fn what_to_do(stack: &Stack, verdict: &Verdict, related: &Related, operator_is_absent: bool) -> Text {
    let (name, namespace) = (stack.name(), stack.namespace());
    // A cron job's failed pod stays, and says nothing once a later run has worked.
    let lasting = related.pods.iter().filter(|pod| pod.owner_references().iter().all(|owner| owner.kind != "Job"));
    let troubled = lasting.map(|pod| (pod, pod::state(pod))).find(|(_, state)| state.failing);
    let failed_cron_job = stack.status.cron_jobs.iter().find(|cron_job| cron_job.last_failure.is_some());
    let failed = failure::current(stack, &related.revisions);
    let changed_config =
        failed.is_some_and(|(to, from)| from.is_some_and(|from| changed_config(from, to).next().is_some()));
    let command = |words: &str| Some(stack.command(words));
    let doctor = Some(format!("kubectl appstack doctor -n {namespace}"));
    let is_degraded_by =
        |reason: Reason| stack.current(ConditionType::Degraded).is_some_and(|it| it.reason == reason.as_str());
    let is_held_by_gateway = is_degraded_by(Reason::RouteRejected) || is_degraded_by(Reason::RouteNotAccepted);
    let (advice, command) = match (verdict.health, Reason::parse(&verdict.reason), troubled) {
        _ if operator_is_absent => ("", doctor),
        (Health::Deleting, ..) => return Text::default(),
        (Health::Unseen, ..) => ("if this lasts, check on the operator:", doctor),
        (_, Some(Reason::Suspended), _) => ("", command("resume")),
        (_, Some(Reason::NameConflict), _) if !related.in_the_way.is_empty() => (
            "use another name or, if these objects are this application's, as after an eject, hand them over:",
            Some(handover(stack, &related.in_the_way)),
        ),
        (_, Some(Reason::NameConflict), _) => {
            ("delete the object that is in the way, or give the stack or its child another name", None)
        }
        (_, Some(Reason::GatewayAPIMissing), _) => ("install the Gateway API, or remove spec.httpRoute", None),
        (_, Some(Reason::RouteRejected), _) => (
            "correct spec.httpRoute, or have the Gateway allow it:",
            Some(format!("kubectl describe httproutes -l {} -n {namespace}", stack.label())),
        ),
        (_, Some(Reason::InvalidSpec), _) => {
            ("fix the spec and apply it, or run:", Some(format!("kubectl edit appstack {name} -n {namespace}")))
        }
        (_, Some(Reason::HistoryUnreadable), _) => (
            "see what is stored:",
            Some(format!("kubectl get controllerrevisions,configmaps -l {} -n {namespace} -o yaml", stack.label())),
        ),
        (_, Some(Reason::PreDeployFailed), _) => ("", command("logs --pre-deploy")),
        (Health::Ready, ..) if stack.failure_afterwards().is_some() => ("", command("logs --post-deploy")),
        (_, Some(Reason::Aborted), _) => ("make the spec say what serves:", command("undo")),
        (_, Some(Reason::CheckFailing), _) => (
            "see to what it depends on, or release a fix. To go back, use abort. To accept it as it is:",
            command("promote --all"),
        ),
        (_, Some(Reason::TryingWayBack), _) => ("", command("wait")),
        (Health::Degraded, Some(Reason::CanaryRunning), _) if is_degraded_by(Reason::CheckFailing) => {
            ("the serving pods fail a check. If the canary passes it, let it take over:", command("promote --all"))
        }
        (_, Some(Reason::PreDeployRunning), _) => ("", command("logs --pre-deploy -f")),
        (_, Some(Reason::WaitingForDependency), _) => (
            "this release goes on once its dependencies are ready; see how they are doing:",
            Some(format!("kubectl appstack status -n {namespace}")),
        ),
        (_, Some(Reason::WaitingForConfig), _) => ("create that ConfigMap, or correct its name in the spec", None),
        _ if failed.is_some_and(|(failed, _)| failed.record.past.shared_trouble) => {
            ("the release may not be to blame; once the serving pods are well, try it again:", command("retry"))
        }
        _ if changed_config => ("fix the ConfigMap, or put back what served before:", command("undo --restore-config")),
        (_, Some(Reason::RolledBack), _) => {
            ("fix the spec and apply it, or use undo. To try the same again:", command("retry"))
        }
        (_, Some(Reason::WaitingForApproval), _) => ("", command("promote")),
        (Health::Degraded, Some(Reason::CanaryRunning), None) if is_held_by_gateway => {
            ("see to the Gateway. To give the release up:", command("abort"))
        }
        (Health::Degraded, Some(Reason::CanaryRunning), None) => (
            "correct the check or its cause, and the release goes on by itself. To release unchecked, use promote \
             --all. To give up:",
            command("abort"),
        ),
        (.., Some((pod, state))) if state.restarts > 0 => {
            let process = process_of(pod).map(|name| format!(" --process {name}"));
            ("", command(&format!("logs --previous{}", process.unwrap_or_default())))
        }
        (.., Some((pod, _))) => ("", Some(format!("kubectl describe pod {} -n {namespace}", pod.name_any()))),
        (Health::Ready, ..) if let Some(failed) = failed_cron_job => {
            ("", command(&format!("logs --process {}", failed.name)))
        }
        (Health::Stalled, ..) => ("fix the spec and apply it", None),
        (Health::Degraded, ..) => ("", command("events")),
        (Health::Progressing, ..) => ("", command("wait")),
        (Health::Ready, ..) => return Text::default(),
    };
    let line = Line::new(STRONG, "Next: ").plain(advice);
    match command {
        Some(command) if advice.is_empty() => Text::command(line.suggesting(&command)),
        Some(command) => line.plain(" ").suggesting(&command).into(),
        None => line.into(),
    }
}

fn handover(stack: &Stack, objects: &[Child]) -> String {
    let title = |Child { kind, object }: &Child| format!("{}/{}", kind.as_str().to_lowercase(), object.name_any());
    let titles: Vec<_> = objects.iter().map(title).collect();
    format!("kubectl annotate {} {}={} -n {}", titles.join(" "), keys::ADOPT, stack.name(), stack.namespace())
}
