//! `create`: a stack from flags.

use std::time::Duration;

use appstack::{AppStack, Finding};
use kube::api::{ApiResource, DynamicObject};
use serde_json::{Value, json};

use crate::cluster::{Cluster, Flags, given};
use crate::error::{Error, Result};
use crate::stack::Stack;
use crate::view::{self, document};
use crate::{duration, terminal};

pub const EXAMPLES: &str = "\
Examples:
  # Run three replicas behind a Service, and wait until they are ready
  kubectl appstack create web --image nginx:1.27 --port 80 --replicas 3 --wait

  # Write a manifest that autoscales, without a cluster
  kubectl appstack create web --image nginx:1.27 --port 80 --max-replicas 10 \\
    --dry-run=client -o yaml > web.yaml";

#[derive(clap::Args)]
pub struct Args {
    /// The name of the stack and its children
    name: String,
    /// The container image to run
    #[arg(long)]
    image: String,
    /// The TCP port it listens on; without one, the stack is a worker with no Service
    #[arg(long)]
    port: Option<i32>,
    /// How many pods to run [default: 1]
    #[arg(long, value_name = "N")]
    replicas: Option<i32>,
    /// An environment variable; repeat it for more
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_variable)]
    env: Vec<Value>,
    /// The fewest pods when autoscaling [default: 1]
    #[arg(long, value_name = "N", requires = "max_replicas")]
    min_replicas: Option<i32>,
    /// Turn autoscaling on, up to this many pods
    #[arg(long, value_name = "N")]
    max_replicas: Option<i32>,
    /// The CPU use that autoscaling aims for, as a share of the request [default: 80]
    #[arg(long, value_name = "PERCENT", requires = "max_replicas")]
    cpu_target: Option<i32>,
    /// Store nothing: check the stack here (client), or have the cluster check it (server)
    #[arg(long, value_name = "WHERE", num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    dry_run: Option<DryRun>,
    /// Print the stack in this format
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Output>,
    /// Wait until the stack is ready; exit 3 if it fails, and 4 on timeout
    #[arg(long, conflicts_with = "dry_run")]
    wait: bool,
    /// How long to wait; 0 waits for ever
    #[arg(long, value_name = "DURATION", default_value = "5m", requires = "wait", value_parser = duration::parse)]
    timeout: Duration,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum DryRun {
    None,
    Client,
    Server,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Output {
    Json,
    Yaml,
    Name,
}

pub async fn run(args: Args, connection: &Flags) -> Result<()> {
    let draft = args.draft(given(connection.namespace.as_ref()));
    if args.dry_run == Some(DryRun::Client) {
        check_offline(&draft)?;
        return args.print(&draft);
    }
    let cluster = Cluster::connect(connection)?;
    let created = cluster.create(&draft, args.dry_run == Some(DryRun::Server)).await?;
    args.print(&created)?;
    if args.wait { cluster.wait_until_ready(&created, args.timeout).await } else { Ok(()) }
}

impl Args {
    /// Holds only what the user asked for, so that the manifest is short and defaults stay the server's.
    fn draft(&self, namespace: Option<String>) -> Stack {
        let autoscaling = self.max_replicas.map(|max| {
            without_nulls(json!({
                "enabled": true,
                "minReplicas": self.min_replicas,
                "maxReplicas": max,
                "cpuTargetPercent": self.cpu_target,
            }))
        });
        let spec = without_nulls(json!({
            "image": self.image,
            "port": self.port,
            "replicas": self.replicas,
            "env": (!self.env.is_empty()).then_some(&self.env),
            "autoscaling": autoscaling,
        }));
        let mut object = DynamicObject::new(&self.name, &ApiResource::erase::<AppStack>(&()));
        object.metadata.namespace = namespace;
        object.data(json!({ "spec": spec })).into()
    }

    fn print(&self, stack: &Stack) -> Result<()> {
        let outcome = match self.dry_run {
            None | Some(DryRun::None) => " created",
            Some(DryRun::Client) => " created (dry run)",
            Some(DryRun::Server) => " created (server dry run)",
        };
        terminal::print(match self.output {
            None => document::name(stack).plain(outcome).into(),
            Some(Output::Json) => document::json(&stack.object)?,
            Some(Output::Yaml) => document::yaml(&stack.object)?,
            Some(Output::Name) => document::name(stack).into(),
        })
    }
}

/// Applies the webhook's rules, with its warnings and findings.
fn check_offline(draft: &Stack) -> Result<()> {
    let invalid = |findings: Vec<Finding>| Error::Invalid {
        name: draft.name().into(),
        findings: findings.iter().map(ToString::to_string).collect(),
    };
    let findings = appstack::validate(&appstack::decode(&json!(draft.object)).map_err(invalid)?);
    for warning in &findings.warnings {
        terminal::tell(view::notice::warning(&warning.to_string()));
    }
    if findings.errors.is_empty() { Ok(()) } else { Err(invalid(findings.errors)) }
}

fn parse_variable(text: &str) -> Result<Value, &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected KEY=VALUE, such as LOG_LEVEL=info")?;
    Ok(json!({ "name": name, "value": value }))
}

fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
