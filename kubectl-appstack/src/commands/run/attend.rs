//! Stays with a Job's pods: waits for each to start, connects it to the user, and finds out how it ended.

use std::collections::HashSet;
use std::time::Duration;

use appstack::diagnosis::{Limits, PodHealth, after, diagnose, main_container};
use futures::AsyncBufReadExt;
use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{ContainerState, Pod};
use kube::ResourceExt;
use kube::api::LogParams;
use tokio::time::{sleep, timeout};

use crate::cluster::{Cluster, Filter, Flags, Mirror};
use crate::local::kubectl::{Kubectl, Streams};
use crate::local::terminal;
use crate::model::error::{Error, Result};
use crate::model::stack::Stack;
use crate::model::suggestion::Suggestion;
use crate::view;

/// For limits that pass without any pod changing.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// The kubelet reports a container's exit well within this.
const EXIT_SHOWS_WITHIN: Duration = Duration::from_secs(10);

pub struct Attendant<'a> {
    pub cluster: &'a Cluster,
    pub stack: &'a Stack,
    pub job: &'a Job,
    pub streams: Streams,
    pub connection: &'a Flags,
}

impl Attendant<'_> {
    /// The exit code of the last try.
    pub async fn until_it_ends(&self) -> Result<i32> {
        let label = format!("batch.kubernetes.io/controller-uid={}", self.job.uid().unwrap_or_default());
        let mut pods = self.cluster.mirror(self.cluster.typed::<Pod>(), Filter::labels(&label)).filled().await?;
        let (mut retries, mut tried) =
            (0..self.job.spec.as_ref().and_then(|it| it.backoff_limit).unwrap_or(0), HashSet::new());
        loop {
            let [pod, container] = self.started(&mut pods, &tried).await?;
            let code = self.attend(&mut pods, [&pod, &container]).await?;
            if code == 0 || retries.next().is_none() {
                return Ok(code);
            }
            terminal::tell(view::notice::warning(&format!("it exited with code {code}; Kubernetes tries it again")));
            tried.insert(pod);
        }
    }

    /// The next pod whose command has started, and that command's container.
    async fn started(&self, pods: &mut Mirror<Pod>, tried: &HashSet<String>) -> Result<[String; 2]> {
        let rollout = self.stack.decode()?.spec.rollout.unwrap_or_default();
        let (began, mut said) = (self.cluster.now(), None);
        loop {
            let (pod, now) = (pods.objects().find(|pod| !tried.contains(&pod.name_any())), self.cluster.now());
            if let Some(pod) = pod.filter(|pod| state_of(pod).is_some_and(|state| state.waiting.is_none())) {
                return Ok([pod.name_any(), main_container(pod).map(|main| main.name.clone()).unwrap_or_default()]);
            }
            let health = pod.map(PodHealth::of);
            let failing =
                Limits { unready: None, ..Limits::of(&rollout) }.first_failure(&health).filter(|it| it.at <= now);
            let cause = match &health {
                Some(PodHealth { is_over: true, exit, .. }) => {
                    Some(exit.as_ref().map_or("its pod was stopped".into(), |exit| exit.diagnosis.message.clone()))
                }
                // Kubernetes waits for minutes between the later tries.
                None if tried.is_empty() && after(began, rollout.fail_after()) <= now => {
                    let command =
                        format!("kubectl events --for job/{} -n {}", self.job.name_any(), self.stack.namespace());
                    let why = "the command cannot start: it has no pod".into();
                    return Err(Error::Redirected(why, Suggestion { lead: "see why with", command }));
                }
                _ => failing.map(|failing| failing.cause.message),
            };
            if let Some(cause) = cause {
                return Err(Error::Refused(format!("the command cannot start: {cause}")));
            }
            let wait = diagnose(&health, None, None, now).filter(|wait| said.replace(wait.reason) != Some(wait.reason));
            if let Some(wait) = wait {
                terminal::tell(view::notice::warning(&format!("waiting: {}", wait.message)));
            }
            timeout(LOOK_AGAIN, pods.next()).await.ok().transpose()?;
        }
    }

    /// Output comes from the log, which alone has what the command said before anybody attached.
    async fn attend(&self, pods: &mut Mirror<Pod>, target: [&str; 2]) -> Result<i32> {
        let attach = Kubectl::on("attach", target, self.streams, self.connection.for_kubectl(self.stack.namespace()));
        let mut shown = 0;
        if self.streams.tty {
            self.show_log(target, false, &mut shown).await?;
            if exit_code(pods, target[0])?.is_none() && attach.exit_code().await? == 0 {
                return Self::ended(pods, target[0]).await;
            }
            self.show_log(target, false, &mut shown).await?;
            let code = timeout(EXIT_SHOWS_WITHIN, Self::ended(pods, target[0])).await;
            return code.unwrap_or_else(|_| Err(Error::Refused("the terminal was disconnected".into())));
        }

        // kubectl also fails if the command ends without having read its input, which is no error.
        let input = async {
            if self.streams.stdin && attach.muted().exit_code().await? != 0 {
                sleep(EXIT_SHOWS_WITHIN).await;
                return Err(Error::Refused(
                    "kubectl cannot attach to pass the input; check your right to pods/attach".into(),
                ));
            }
            std::future::pending().await
        };
        tokio::select! {
            code = self.follow_log(pods, target) => code,
            error = input => error,
        }
    }

    /// A log can break off while its container runs, so it is opened again until that has ended.
    async fn follow_log(&self, pods: &mut Mirror<Pod>, target: [&str; 2]) -> Result<i32> {
        let mut shown = 0;
        loop {
            let code = exit_code(pods, target[0])?;
            match self.show_log(target, true, &mut shown).await {
                Err(error) if error.may_pass() && code.is_none() => {}
                followed => followed?,
            }
            if let Some(code) = code {
                return Ok(code);
            }
            timeout(LOOK_AGAIN, Self::ended(pods, target[0])).await.ok().transpose()?;
        }
    }

    /// Prints what follows the first `shown` bytes, and moves that count along.
    async fn show_log(&self, [pod, container]: [&str; 2], follow: bool, shown: &mut usize) -> Result<()> {
        let params = LogParams { container: Some(container.into()), follow, ..LogParams::default() };
        let (mut log, mut read) = (self.cluster.raw_log(pod, &params).await?, 0);
        loop {
            let bytes = log.fill_buf().await.map_err(|cause| Error::Refused(format!("the log broke off: {cause}")))?;
            let length = bytes.len();
            if length == 0 {
                return Ok(());
            }
            terminal::pass_through(&bytes[shown.saturating_sub(read).min(length)..])?;
            log.consume_unpin(length);
            read += length;
            *shown = read.max(*shown);
        }
    }

    async fn ended(pods: &mut Mirror<Pod>, pod: &str) -> Result<i32> {
        loop {
            if let Some(code) = exit_code(pods, pod)? {
                return Ok(code);
            }
            pods.next().await?;
        }
    }
}

/// `None` while the command runs.
fn exit_code(pods: &Mirror<Pod>, name: &str) -> Result<Option<i32>> {
    let pod = pods.objects().find(|pod| pod.name_any() == name);
    let pod = pod.ok_or_else(|| Error::Refused("the command's pod was deleted, or passed its deadline".into()))?;
    match state_of(pod).and_then(|state| state.terminated.as_ref()) {
        Some(exit) if exit.reason.as_deref() == Some("StartError") => {
            Err(Error::Refused(format!("the command cannot start: {}", exit.message.as_deref().unwrap_or_default())))
        }
        exit => Ok(exit.map(|exit| exit.exit_code)),
    }
}

fn state_of(pod: &Pod) -> Option<&ContainerState> {
    let (main, statuses) = (main_container(pod)?, pod.status.as_ref()?.container_statuses.as_ref()?);
    statuses.iter().find(|status| status.name == main.name)?.state.as_ref()
}
