//! Keeps a failing container's last lines. They are read while it fails, since its pod may not be the one that is kept.

use std::time::Duration;

use appstack::keys;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use crate::cluster::{Cluster, Filter, Mirror, within};
use crate::model::error::{LastWords, Result};
use crate::model::stack::Stack;
use crate::progress::failing_container::{self, FailingContainer};

const LINES: i64 = 20;

/// A node that does not answer must not hold up the verdict.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Evidence<'a> {
    cluster: &'a Cluster,
    pods: Option<Mirror<Pod>>,
    /// Watched only once the stack has been seen to have workers.
    worker_pods: Option<Mirror<Pod>>,
    has_workers: bool,
    /// With the generation of the stack that it was read under.
    kept: Option<(FailingContainer, Option<i64>, Vec<String>)>,
    /// Each is asked once, so that a dead node costs one delay.
    asked: Option<FailingContainer>,
}

impl<'a> Evidence<'a> {
    pub fn of(cluster: &'a Cluster, stack: &str) -> Self {
        let pods = cluster.mirror(cluster.typed(), Filter::labels(&format!("{}={stack}", keys::STACK)));
        Self { cluster, pods: Some(pods), worker_pods: None, has_workers: false, kept: None, asked: None }
    }

    pub async fn changed(&mut self) {
        tokio::select! {
            () = Mirror::next_if_allowed(&mut self.pods) => {}
            () = Mirror::next_if_allowed(&mut self.worker_pods) => {}
        }
    }

    pub fn watch_workers(&mut self, stack: &Stack) {
        if !self.has_workers && !stack.status.workers.is_empty() {
            let pods = self.cluster.mirror(self.cluster.typed(), Filter::labels(&of_workers(stack)));
            (self.worker_pods, self.has_workers) = (Some(pods), true);
        }
    }

    pub fn pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().chain(&self.worker_pods).flat_map(Mirror::objects)
    }

    pub async fn gather(&mut self, stack: &Stack) {
        let generation = stack.object.metadata.generation;
        self.kept.take_if(|(_, read_under, _)| *read_under != generation);
        if self.kept.as_ref().is_some_and(|(failing, ..)| self.pods().any(|pod| failing.has_recovered_in(pod))) {
            self.kept = None;
        }
        let pods = self.pods().filter(|pod| failing_container::runs_the_spec(stack, pod));
        let Some(failing) = failing_container::among(pods) else { return };
        if self.asked.replace(failing.clone()).as_ref() != Some(&failing)
            && let Ok(lines) = self.tail(&failing).await
        {
            self.kept = Some((failing, generation, lines));
        }
    }

    pub async fn last_words(self, stack: &Stack) -> Option<Box<LastWords>> {
        if !failing_container::may_be_in_a_log(stack) {
            return None;
        }
        let fresh = within(PATIENCE, self.read_now(stack)).await.unwrap_or(Ok(None));
        let read = |failing: FailingContainer, lines| LastWords::Read {
            pod: failing.pod,
            container: failing.container,
            lines,
        };
        let why_not = match fresh {
            Ok(Some((failing, lines))) => return Some(read(failing, lines).into()),
            Ok(None) => "its pods are gone".to_owned(),
            Err(error) => error.to_string(),
        };
        // What was read earlier may be from a container's first second.
        Some(Box::new(match (of_kept_pod(self.cluster, stack).await, self.kept) {
            (Some(words @ LastWords::Read { .. }), _) | (Some(words), None) => words,
            (_, Some((failing, _, lines))) => read(failing, lines),
            (None, None) => LastWords::Unread(why_not),
        }))
    }

    async fn read_now(&self, stack: &Stack) -> Result<Option<(FailingContainer, Vec<String>)>> {
        let message = stack.failure_afterwards().map_or(stack.verdict().message, str::to_owned);
        let is_step = is_step_failure(stack);
        let label = format!("{}={}", if is_step { keys::PRE_DEPLOY } else { keys::STACK }, stack.name());
        let mut pods = self.cluster.list(self.cluster.typed::<Pod>(), Filter::labels(&label)).await?;
        if self.has_workers && !is_step {
            pods.extend(self.cluster.list(self.cluster.typed::<Pod>(), Filter::labels(&of_workers(stack))).await?);
        }
        let is_concerned = |pod: &&Pod| match pod.owner_references().first() {
            Some(job) if is_step => message.contains(&job.name),
            _ => failing_container::runs_the_spec(stack, pod),
        };
        let Some(failing) = failing_container::among(pods.iter().filter(is_concerned)) else { return Ok(None) };
        self.tail(&failing).await.map(|lines| Some((failing, lines)))
    }

    async fn tail(&self, failing: &FailingContainer) -> Result<Vec<String>> {
        self.cluster.tail(&failing.pod, &failing.container, failing.has_restarted, LINES).await
    }
}

async fn of_kept_pod(cluster: &Cluster, stack: &Stack) -> Option<LastWords> {
    let revisions = cluster.revisions(stack).await.ok()?;
    cluster.last_words(revisions.failed().filter(|_| stack.has_failed_release())?.0, LINES).await
}

fn is_step_failure(stack: &Stack) -> bool {
    stack.verdict().reason == appstack::status::Reason::PreDeployFailed.as_str() || stack.failure_afterwards().is_some()
}

fn of_workers(stack: &Stack) -> String {
    format!("{},!batch.kubernetes.io/job-name", stack.member_selector())
}
