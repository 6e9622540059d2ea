//! Rules for the change from one spec to the next.

use kube::ResourceExt;

use crate::{
    AppStack, Findings, Process, ServiceSection, Stage,
    finding::quote,
    path::{Path, SPEC},
    render::{self, ChildKind, Derived, NamespaceDefaults},
};

const SERVICE: Path = SPEC.field("service");

pub fn check(old: &AppStack, new: &AppStack, findings: &mut Findings) {
    if render::selector(old) != render::selector(new) {
        findings.forbidden(
            SPEC.field("selector"),
            "cannot be changed, as in a Deployment; create a stack with another name",
        );
    }
    check_service(old, new, findings);
    // The API server lets this through as a Service changes its type, and could then never create it again.
    if let Some(service) =
        new.spec.service.as_ref().filter(|it| it.is_external_name() && old.spec.service.as_ref() != Some(it))
        && (service.spec.ip_family_policy.is_some() || service.spec.ip_families.is_some())
    {
        findings.forbidden(SERVICE, "an ExternalName Service has no address; remove ipFamilyPolicy and ipFamilies");
    }
    for stage in Stage::ALL {
        check_step_order(stage, old, new, findings);
    }

    check_child_names(old, new, findings);

    let targets_cpu = |stack: &AppStack| Derived::wanted_by(&stack.spec).any(|derived| derived == Derived::CpuRequest);
    let has_derived_request = |stack| {
        render::pod_template(stack, NamespaceDefaults::default())
            != render::pod_template(stack, NamespaceDefaults { cpu_request: true })
    };
    if targets_cpu(old) != targets_cpu(new) && has_derived_request(old) != has_derived_request(new) {
        let advice =
            "the pods gain or lose a derived CPU request, so this replaces them; a request of your own avoids that";
        findings.warn(SPEC.field("autoscaling"), advice);
    }
}

/// Two Deployments or CronJobs would do one process's work, and status could not tell them apart.
fn check_child_names(old: &AppStack, new: &AppStack, findings: &mut Findings) {
    let stack = new.name_any();
    let ([.., old_workers, old_cron_jobs], [.., workers, cron_jobs]) =
        (old.spec.process_lists(), new.spec.process_lists());
    for ((_, before), (list, after)) in [(old_workers, workers), (old_cron_jobs, cron_jobs)] {
        for (index, process) in after.into_iter().enumerate() {
            let (child, path) = (process.child_name(&stack), SPEC.field(list));
            let is_moved = |earlier: &&Process| (earlier.name == process.name) != (earlier.child_name(&stack) == child);
            if before.iter().any(is_moved) {
                let fix = "a process keeps its child for life; change both its name and its child's, or neither";
                findings.forbidden(path.index(index).field("child").field("name"), fix);
            }
        }
    }
}

/// A tool that merges lists can reorder them unasked, and a migration would then run before its backup.
fn check_step_order(stage: Stage, old: &AppStack, new: &AppStack, findings: &mut Findings) {
    let place = |step: &Process| old.spec.steps(stage).iter().position(|earlier| earlier.name == step.name);
    let kept: Vec<_> =
        new.spec.steps(stage).iter().filter_map(|step| Some((place(step)?, quote(&step.name)))).collect();
    if let Some([(_, moved), (_, passed)]) = kept.array_windows().find(|[first, second]| first.0 > second.0) {
        let fix = "if the new order is the right one, also rename one of the two; if a kustomize patch moved it, \
                   copy deploy/kustomize again, and add steps with a JSON patch";
        findings.forbidden(SPEC.field(stage.field()), format_args!("{moved} would now run before {passed}; {fix}"));
    }
}

/// The API server answers some of these by silently keeping the old value.
fn check_service(old: &AppStack, new: &AppStack, findings: &mut Findings) {
    const FIX: &str = "cannot be changed on an existing Service; also change spec.service.name, to get a new one";
    let kept = |stack: &AppStack| {
        let section = stack.spec.service.clone().unwrap_or_default();
        (stack.spec.has_service() && !section.is_external_name())
            .then(|| (render::child_name(stack, ChildKind::Service), section))
    };
    let (Some((old_name, old)), Some((new_name, new))) = (kept(old), kept(new)) else { return };
    if old_name != new_name {
        return;
    }
    if old.is_headless() != new.is_headless() {
        findings.forbidden(SERVICE.field("clusterIP"), FIX);
    }
    let is_balanced = |section: &ServiceSection| section.spec.type_.as_deref() == Some("LoadBalancer");
    if is_balanced(&old) && is_balanced(&new) && old.spec.load_balancer_class != new.spec.load_balancer_class {
        findings.forbidden(SERVICE.field("loadBalancerClass"), FIX);
    }
}
