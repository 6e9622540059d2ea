//! `logs`: every pod's log, each line with its pod's name.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use appstack::diagnosis::main_container;
use appstack::status::{Failure, Reason};
use appstack::{duration, keys};
use futures::stream::FuturesUnordered;
use futures::{StreamExt, TryStreamExt};
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use kube::api::LogParams;

use super::Verb;
use crate::cluster::{Cluster, Filter, Flags};
use crate::local::terminal;
use crate::model::error::{Error, Result};
use crate::model::rights::{REVISIONS, STACKS, may};
use crate::model::stack::Stack;
use crate::view;

pub const VERB: Verb = Verb {
    name: "logs",
    examples: "\
# Follow every pod, and those that a release adds
kubectl appstack logs api -f --since 5m

# What the containers said before they crashed
kubectl appstack logs api --previous

# Why last night's release was rolled back
kubectl appstack logs api --failed

# What a worker or a cron job says
kubectl appstack logs api --process mail

# Why the migration failed
kubectl appstack logs api --pre-deploy",
    needs: &[may("get", STACKS), may("list watch", "pods"), may("get", "pods/log")],
    uses: &[may("list", REVISIONS)],
};

/// Before a log that has ended is opened again.
const PAUSE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    /// The stack
    name: String,
    /// Go on printing, through restarts and releases
    #[arg(short, long, conflicts_with = "previous")]
    follow: bool,
    /// The log of each container's run before this one
    #[arg(short, long)]
    previous: bool,
    /// Only lines newer than this, such as 10m
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    since: Option<Duration>,
    /// Only this many of each pod's last lines
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    tail: Option<i64>,
    /// A sidecar, an init container or a step [default: the main container]
    #[arg(short, long)]
    container: Option<String>,
    /// A worker, a cron job or `canary` [default: the main pods]
    #[arg(long, value_name = "PROCESS", conflicts_with = "pre_deploy")]
    process: Option<String>,
    /// The pods of the `preDeploy` steps
    #[arg(long)]
    pre_deploy: bool,
    /// The pods of the `postDeploy` steps
    #[arg(long, conflicts_with_all = ["process", "pre_deploy", "failed"])]
    post_deploy: bool,
    /// The log of the pod that is kept of the last failed release
    #[arg(long, conflicts_with_all = ["follow", "previous", "since", "tail", "container", "process", "pre_deploy", "timestamps"])]
    failed: bool,
    /// Start each line with its time
    #[arg(long)]
    timestamps: bool,
}

pub async fn run(mut args: Args, connection: &Flags) -> Result<()> {
    let cluster = Cluster::connect(connection)?;
    let stack = cluster.stack(&args.name).await?;
    if args.failed {
        let Some(failure) = &stack.status.last_failure else {
            return Err(stack.refusal(format!("no release of {:?} has failed", args.name), "see", "history"));
        };
        // A failed step's pod stays.
        args.pre_deploy = failure.reason == Reason::PreDeployFailed.as_str();
        if !args.pre_deploy {
            return print_kept(&cluster, &stack, failure).await;
        }
    }
    let role = stack.role(args.process.as_deref())?;
    let selector = match args {
        Args { pre_deploy: true, .. } => format!("{}={},!{}", keys::PRE_DEPLOY, args.name, keys::POST_DEPLOY),
        Args { post_deploy: true, .. } => format!("{}={}", keys::POST_DEPLOY, args.name),
        _ => stack.selector_of(&role),
    };
    if args.follow {
        return follow(&cluster, &args, &stack, &selector).await;
    }

    let mut pods = cluster.list(cluster.typed::<Pod>(), Filter::labels(&selector)).await?;
    args.check_container(pods.iter())?;
    pods.sort_by_key(ResourceExt::creation_timestamp);
    let logged: Vec<_> = pods.iter().filter_map(|pod| Some((pod.name_any(), args.container_of(pod)?))).collect();
    let mut failures = Vec::new();
    for (pod, container) in &logged {
        match print(&cluster, &args, pod, args.params(&container.name), &mut None).await {
            Err(error) if error.may_pass() => failures.push(format!("{pod}: {error}")),
            printed => printed?,
        }
    }
    if logged.is_empty() {
        return Err(args.nothing_to_show(&stack));
    }
    for failure in &failures {
        terminal::tell(view::notice::warning(failure));
    }
    if failures.len() == logged.len() { Err(Error::Refused("no log could be read".into())) } else { Ok(()) }
}

async fn print_kept(cluster: &Cluster, stack: &Stack, failure: &Failure) -> Result<()> {
    let history = cluster.revisions(stack).await?.history;
    let failed = history.revisions().iter().find(|revision| revision.record.past.failure.as_deref() == Some(failure));
    let log = match failed {
        Some(failed) => cluster.failed_log(failed, None).await?,
        None => None,
    };
    let Some(mut log) = log else {
        let Failure { revision, message, .. } = failure;
        return Err(Error::Refused(format!("no pod of revision {revision} was kept; it failed because {message}")));
    };
    while let Some(line) = log.lines.try_next().await? {
        terminal::stream(view::log::line(&log.pod, &line))?;
    }
    Ok(())
}

impl Args {
    /// If it has a log of the kind that is asked for.
    fn container_of<'a>(&self, pod: &'a Pod) -> Option<&'a ContainerStatus> {
        let name = self.container.as_ref().or(main_container(pod).map(|main| &main.name))?;
        let status = pod.status.as_ref()?;
        let container = status
            .container_statuses
            .iter()
            .chain(&status.init_container_statuses)
            .flatten()
            .find(|container| container.name == *name)?;
        let has_exited_before = container.last_state.as_ref().is_some_and(|state| state.terminated.is_some());
        let has_started =
            container.state.as_ref().is_some_and(|state| state.running.is_some() || state.terminated.is_some());
        (has_exited_before || (has_started && !self.previous)).then_some(container)
    }

    fn check_container<'a>(&self, pods: impl Iterator<Item = &'a Pod>) -> Result<()> {
        let specs = pods.filter_map(|pod| pod.spec.as_ref());
        let containers = specs.flat_map(|spec| spec.containers.iter().chain(spec.init_containers.iter().flatten()));
        let names: BTreeSet<_> = containers.map(|container| container.name.as_str()).collect();
        match self.container.as_deref().filter(|name| !names.is_empty() && !names.contains(name)) {
            Some(name) => Err(Error::Refused(format!(
                "no pod has a container {name:?}; they have: {}",
                Vec::from_iter(names).join(", ")
            ))),
            None => Ok(()),
        }
    }

    fn nothing_to_show(&self, stack: &Stack) -> Error {
        let what = match self {
            Self { previous: true, .. } => "has no container that has restarted",
            Self { pre_deploy: true, .. } | Self { post_deploy: true, .. } => {
                "has no step whose pod has started and still exists"
            }
            _ => "has no container that has started",
        };
        stack.refusal(format!("stack {:?} {what}", self.name), "see", "status")
    }

    fn params(&self, container: &str) -> LogParams {
        LogParams {
            container: Some(container.into()),
            follow: self.follow,
            previous: self.previous,
            since_seconds: self
                .since
                .filter(|since| !since.is_zero())
                .and_then(|since| since.as_secs().max(1).try_into().ok()),
            tail_lines: self.tail.filter(|lines| *lines >= 0),
            timestamps: true,
            ..LogParams::default()
        }
    }
}

/// How far a pod's log has been printed.
#[derive(Default)]
struct Cursor {
    last_line: Option<Timestamp>,
    /// The restart count of a run that had ended when it was read, and so has no more to say.
    drained: Option<i32>,
    is_open: bool,
    has_warned: bool,
}

async fn follow(cluster: &Cluster, args: &Args, stack: &Stack, selector: &str) -> Result<()> {
    let mut pods = cluster.mirror(cluster.typed::<Pod>(), Filter::labels(selector)).filled().await?;
    args.check_container(pods.objects())?;
    if !pods.objects().any(|pod| args.container_of(pod).is_some()) {
        terminal::tell(view::notice::warning(&format!("waiting for a pod of {:?} to start", stack.name())));
    }
    let began = cluster.now();
    let mut has_a_past: HashSet<_> = pods.objects().map(ResourceExt::name_any).collect();
    let (mut cursors, mut open) = (HashMap::<String, Cursor>::new(), FuturesUnordered::new());
    loop {
        cursors.retain(|name, cursor| cursor.is_open || pods.objects().any(|pod| pod.name_any() == *name));
        for (pod, container) in pods.objects().filter_map(|pod| Some((pod.name_any(), args.container_of(pod)?))) {
            let ended_run =
                container.state.as_ref().is_none_or(|state| state.running.is_none()).then_some(container.restart_count);
            let cursor = cursors.entry(pod.clone()).or_default();
            if cursor.is_open || (ended_run.is_some() && cursor.drained == ended_run) {
                continue;
            }
            cursor.is_open = true;
            let (mut params, mut last_line) = (args.params(&container.name), cursor.last_line);
            // --tail and --since cut the past, and neither what a new pod says nor what follows a break.
            if !has_a_past.remove(&pod) {
                let is_cut = args.tail.is_some() || args.since.is_some();
                (params.tail_lines, params.since_seconds, params.since_time) =
                    (None, None, last_line.or(is_cut.then_some(began)));
            }
            open.push(async move {
                let outcome = print(cluster, args, &pod, params, &mut last_line).await;
                if !matches!(outcome, Err(Error::ReaderLeft)) {
                    tokio::time::sleep(PAUSE).await;
                }
                (pod, last_line, outcome.map(|()| ended_run))
            });
        }

        tokio::select! {
            update = pods.next() => drop(update?),
            Some((pod, last_line, outcome)) = open.next() => {
                let is_staying = |live: &Pod| live.name_any() == pod && live.metadata.deletion_timestamp.is_none();
                let exists = pods.objects().any(is_staying);
                let cursor = cursors.entry(pod.clone()).or_default();
                (cursor.is_open, cursor.last_line) = (false, last_line);
                match outcome {
                    Ok(drained) => cursor.drained = drained,
                    Err(error) if !error.may_pass() => return Err(error),
                    Err(error) if exists && !std::mem::replace(&mut cursor.has_warned, true) => {
                        terminal::tell(view::notice::warning(&format!("{pod}: {error}; trying again")));
                    }
                    Err(_) => {}
                }
            }
        }
    }
}

/// Prints the lines after `last_line`, and moves that along.
async fn print(
    cluster: &Cluster,
    args: &Args,
    pod: &str,
    params: LogParams,
    last_line: &mut Option<Timestamp>,
) -> Result<()> {
    // The kubelet takes whole seconds, and so repeats some lines.
    let printed = *last_line;
    let mut lines = cluster.log(pod, &params).await?;
    while let Some(line) = lines.try_next().await? {
        let stamped = line.split_once(' ').and_then(|(time, text)| Some((Some(time.parse().ok()?), text)));
        let (time, text) = stamped.unwrap_or((None, &line));
        if time.is_none() || time > printed {
            terminal::stream(view::log::line(pod, if args.timestamps { &line } else { text }))?;
            *last_line = time.max(*last_line);
        }
    }
    Ok(())
}
