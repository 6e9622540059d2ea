//! What must hold once a release has been promoted, or aborted.

use anyhow::{Result, ensure};
use appstack::{
    Digest, keys,
    release::{Phase, Revision},
    status::Reason,
};
use serde_json::Value;

use super::{
    super::{cluster::Cluster, event::Event, pod::Pod},
    traffic::canary_with_users,
};
use crate::model::{Role, TransitionKind};

/// The revisions that brought a new image and were aborted, until somebody asks for a retry.
#[derive(Default)]
pub struct Aborts(Vec<(Digest, String)>);

impl Aborts {
    pub fn see(&mut self, event: &Event) {
        if matches!(event, Event::Retry | Event::DeleteServingRevision) {
            self.0.clear();
        }
    }

    /// An aborted image never serves unasked. Every pod is an attempt's, so none may open with it.
    pub fn check(&mut self, revision: &Revision, kind: TransitionKind, cluster: &Cluster) -> Result<()> {
        let (history, record) = (cluster.history(), &revision.record);
        self.0.retain(|(id, image)| {
            history.get(Some(*id)).is_some() && history.serving().is_none_or(|it| it.image != *image)
        });
        let is_aborted = self.0.iter().any(|(_, image)| *image == revision.image);
        ensure!(kind != TransitionKind::Started || !is_aborted, "{revision} starts with an image that was aborted");

        let is_abort = record.past.failure.as_deref().is_some_and(|it| it.reason == Reason::Aborted.as_str());
        let was_open = history.get(Some(revision.id)).is_some_and(|it| it.record.progress.phase != Phase::Failed);
        let target = history.get(record.progress.rolled_back_to).filter(|target| target.image != revision.image);
        if is_abort && was_open && target.is_some() && !record.is_retried_by(&cluster.stack) {
            self.0.push((revision.id, revision.image.clone()));
        }
        Ok(())
    }
}

/// No `postDeploy` step starts beside an older pod, or for a release that is not stable.
pub fn check_step(job: &Value, cluster: &Cluster) -> Result<()> {
    if job["spec"]["template"]["metadata"]["labels"][keys::POST_DEPLOY].is_null() {
        return Ok(());
    }
    let history = cluster.history();
    let head = history.head().filter(|head| head.record.progress.phase == Phase::Stable);
    ensure!(head.is_some_and(|head| head.image == cluster.stack.spec.image()), "a postDeploy step runs too soon");
    let is_older = |pod: &&Pod| head.and_then(|head| head.template_id(&pod.role())) != pod.revision();
    let older = cluster.pods.iter().find(is_older).map(|pod| &pod.name);
    ensure!(older.is_none(), "a postDeploy step runs beside {older:?}");
    Ok(())
}

/// A check undoes a promoted release only for a revision that answers well. Returns what was reached.
pub fn check_verdict(revision: &Revision, kind: TransitionKind, cluster: &Cluster) -> Result<Option<String>> {
    let (history, record) = (cluster.history(), &revision.record);
    let was_ready = history.get(Some(revision.id)).is_some_and(|it| it.record.progress.phase == Phase::Ready);
    let is_by_check = record.past.failure.as_deref().is_some_and(|it| it.reason == Reason::CheckFailed.as_str());
    if !(kind == TransitionKind::RolledBack && was_ready && is_by_check) {
        return Ok(None);
    }
    let target = history.get(record.progress.rolled_back_to).map(Revision::main_id);
    let is_proof = |pod: &Pod| pod.role() == Role::Canary && pod.revision() == target && !cluster.answers_wrongly(pod);
    ensure!(cluster.ready_pods().any(is_proof), "{revision} is rolled back, and nothing has shown that this helps");
    Ok(Some("WayBackTaken".to_owned()))
}

/// The pod of a way back meets users only while it is watched, and only if it answers well.
pub fn check_way_back(cluster: &Cluster, is_asking: bool) -> Result<()> {
    let history = cluster.history();
    let Some(head) = history.head().filter(|head| head.record.progress.phase == Phase::Ready) else { return Ok(()) };
    for pod in canary_with_users(cluster).filter(|pod| pod.revision() != Some(head.main_id())) {
        ensure!(is_asking && !cluster.answers_wrongly(pod), "{} of a way back meets users", pod.name);
    }
    Ok(())
}
