//! A stack's status, cut down for the metrics.

use appstack::{
    AppStackStatus,
    release::Phase,
    status::{ConditionType, Reason},
};

use crate::model::{Observed, Role, Vitals};

pub fn of(observed: &Observed, status: &AppStackStatus, state: Reason) -> Vitals {
    let holding = |type_| status.condition(type_).filter(|condition| condition.status == "True");
    // A stack that has served is also down if it has lost its Deployment.
    let without_deployment = status.revision.as_ref().map_or(0, |_| observed.size(&Role::Main).min());
    let failing = status.cron_jobs.iter().filter(|cron_job| cron_job.last_failure.is_some());
    Vitals {
        state,
        degraded_by: holding(ConditionType::Degraded).and_then(|degraded| Reason::parse(&degraded.reason)),
        is_available: holding(ConditionType::Available).is_some(),
        ready_replicas: status.ready_replicas,
        desired_replicas: observed.progress(&Role::Main).map_or(without_deployment, |progress| progress.desired),
        image: status.revision.as_ref().map(|serving| serving.image.as_str().into()),
        last_release: last_release(observed, status),
        may_roll_back: observed.is_going_back()
            || observed.history.head().is_some_and(|head| {
                matches!(head.record.progress.phase, Phase::Rolling | Phase::Ready)
                    && head.record.origin.previous.is_some()
            }),
        failing_cron_jobs: failing.map(|cron_job| cron_job.name.clone()).collect(),
    }
}

fn last_release(observed: &Observed, status: &AppStackStatus) -> Option<(&'static str, i64)> {
    if let Some(failure) = status.last_failure.as_ref().filter(|it| it.revision + 1 == observed.next_number()) {
        let failed = observed.history.revisions().iter().find(|revision| revision.number == failure.revision);
        match failed.map(|revision| &revision.record) {
            Some(record) if record.progress.phase != Phase::Failed => {}
            Some(record) if record.progress.rolled_back_to.is_some() => {
                return Some(("rolled_back", failure.time.0.as_second()));
            }
            _ => return Some(("failed", failure.time.0.as_second())),
        }
    }
    let record = &observed.history.head()?.record;
    let outcome = match record.progress.phase {
        Phase::Rolling => "started",
        Phase::Ready => "ready",
        Phase::Stable => "stable",
        Phase::Failed => "failed",
    };
    Some((outcome, record.progress.ready_at.unwrap_or(record.origin.opened_at).as_second()))
}
