//! `exec`: a command in a pod that serves.

use appstack::Role;
use appstack::diagnosis::{PodHealth, main_container};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::Verb;
use crate::cluster::{Cluster, Filter, Flags};
use crate::local::kubectl::{Kubectl, Streams};
use crate::model::error::{Error, Result};
use crate::model::rights::{REVISIONS, STACKS, may};

pub const VERB: Verb = Verb {
    name: "exec",
    examples: "\
# A shell in one of the main pods
kubectl appstack exec api -it -- sh

# Ask a worker about its queue
kubectl appstack exec api --process mail -- api queue-length",
    needs: &[may("get", STACKS), may("list", REVISIONS), may("get list", "pods"), may("get create", "pods/exec")],
    uses: &[],
};

#[derive(clap::Args)]
pub struct Args {
    /// The stack
    name: String,
    /// A worker, a cron job that is running, or `canary` [default: the main pods]
    #[arg(long, value_name = "PROCESS")]
    process: Option<String>,
    /// A sidecar [default: the main container]
    #[arg(short, long)]
    container: Option<String>,
    #[command(flatten)]
    streams: Streams,
    /// The command and its arguments
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

pub async fn run(args: Args, connection: &Flags) -> Result<()> {
    let cluster = Cluster::connect(connection)?;
    let stack = cluster.stack(&args.name).await?;
    let role = stack.role(args.process.as_deref())?;
    let history = cluster.revisions(&stack).await?.history;
    let serving = history.running_as(&role);
    let serves = |pod: &&Pod| {
        let PodHealth { revision, ready_since, .. } = PodHealth::of(pod);
        // An adopted revision's pods have no label of ours.
        let is_adopted = serving.is_some_and(|it| it.is_adopted) && history.with_template(revision).is_none();
        ready_since.is_some() && (is_adopted || serving.is_some_and(|it| it.template_id(&role) == revision))
    };

    let pods = cluster.list(cluster.typed::<Pod>(), Filter::labels(&stack.selector_of(&role))).await?;
    let Some((pod, main)) = pods.iter().filter(serves).find_map(|pod| Some((pod.name_any(), main_container(pod)?)))
    else {
        let cause =
            role.says(if role == Role::Canary { "no pod is ready" } else { "no pod of the serving revision is ready" });
        return Err(stack.refusal(cause, "start one of your own with", "run -it -- sh"));
    };
    let container = args.container.as_ref().unwrap_or(&main.name);
    let kubectl = Kubectl::on("exec", [&pod, container], args.streams, connection.for_kubectl(stack.namespace()));
    match kubectl.running(&args.command).exit_code().await? {
        0 => Ok(()),
        code => Err(Error::Exited(code)),
    }
}
