//! `set`: the changes that are made by hand in a hurry.

use std::time::Duration;

use appstack::{duration, keys};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::flags::{Waiting, Writing, parse_pair};
use super::{Verb, change, follow};
use crate::cluster::{Cluster, Flags};
use crate::model::error::{Error, Result};
use crate::model::stack::Stack;
use crate::progress::Goal;
use crate::progress::request::Request;

pub const VERB: Verb = Verb {
    name: "set",
    examples: "\
# Release a new image, and wait for the outcome
kubectl appstack set api --image api:1.5.0 --wait

# Set one variable and remove another
kubectl appstack set api --env LOG_LEVEL=debug --env FEATURE_X-

# Run more pods of one worker
kubectl appstack set api --process mail --replicas 5

# Scale up for the next two hours
kubectl appstack set api --profile peak --for 2h",
    needs: &[change::RIGHTS],
    uses: follow::RIGHTS,
};

#[derive(clap::Args)]
#[command(override_usage = "kubectl appstack set [OPTIONS] <NAME> <--image|--env|--replicas|...>")]
#[command(group = clap::ArgGroup::new("change").required(true).multiple(true))]
pub struct Args {
    /// The stack to change
    name: String,
    /// The main container's image
    #[arg(long, group = "change")]
    image: Option<String>,
    /// Set a variable, or remove it with KEY-; repeat it for more
    #[arg(long, group = "change", value_name = "KEY=VALUE", value_parser = parse_variable)]
    env: Vec<(String, Option<String>)>,
    /// How many pods to run, for a stack that does not autoscale
    #[arg(long, group = "change", value_name = "N")]
    replicas: Option<i32>,
    /// The fewest pods when autoscaling
    #[arg(long, group = "change", value_name = "N")]
    min_replicas: Option<i32>,
    /// Turn autoscaling on, up to this many pods
    #[arg(long, group = "change", value_name = "N")]
    max_replicas: Option<i32>,
    /// What each pod reserves, such as cpu=250m,memory=256Mi
    #[arg(long, group = "change", value_name = "KEY=VALUE", value_delimiter = ',', value_parser = parse_pair)]
    requests: Vec<(String, String)>,
    /// What each pod may use at most, such as memory=512Mi
    #[arg(long, group = "change", value_name = "KEY=VALUE", value_delimiter = ',', value_parser = parse_pair)]
    limits: Vec<(String, String)>,
    /// The worker that --replicas is for [default: the main pods]
    #[arg(long, value_name = "WORKER", requires = "replicas", conflicts_with_all = ["image", "env", "min_replicas", "max_replicas", "requests", "limits"])]
    process: Option<String>,
    /// Switch to one of the stack's scaling profiles
    #[arg(long, group = "change")]
    profile: Option<String>,
    /// Return from that profile to the base values after this long
    #[arg(long = "for", value_name = "DURATION", requires = "profile", value_parser = duration::parse)]
    lasting: Option<Duration>,
    /// Return to the base values now
    #[arg(long, group = "change", conflicts_with = "profile")]
    no_profile: bool,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    waiting: Waiting,
}

pub async fn run(args: Args, connection: &Flags) -> Result<()> {
    let cluster = Cluster::connect(connection)?;
    let edit = async |stack: &mut Stack| args.edit(stack, cluster.now());
    let (stack, goal) = change::edit(&cluster, &args.name, &args.writing, "changed", edit).await?;
    let request = args.writing.stored(Request::Profile).filter(|_| args.profile.is_some() || args.no_profile);
    args.waiting.finish(&cluster, &stack, &Goal { request, ..goal }).await
}

impl Args {
    fn edit(&self, stack: &mut Stack, now: Timestamp) -> Result<()> {
        if let Some(image) = &self.image {
            stack.set("image", json!(image));
        }
        if let Some(replicas) = self.replicas {
            scale(stack, self.process.as_deref(), replicas)?;
        }
        let spec = &mut stack.object.data["spec"];
        if let Some(max) = self.max_replicas {
            json_patch::merge(spec, &json!({"autoscaling": {"enabled": true, "maxReplicas": max}}));
        }
        if let Some(min) = self.min_replicas {
            if spec["autoscaling"]["enabled"] != true {
                return Err(Error::Refused(
                    "the stack does not autoscale; add --max-replicas, or use --replicas".into(),
                ));
            }
            spec["autoscaling"]["minReplicas"] = json!(min);
        }
        for (section, amounts) in [("requests", &self.requests), ("limits", &self.limits)] {
            for (resource, amount) in amounts {
                spec["resources"][section][resource] = json!(amount);
            }
        }
        if !self.env.is_empty() {
            let env = edited_env(&stack.spec()["env"], &self.env);
            stack.set("env", json!((!env.is_empty()).then_some(env)));
        }
        if self.profile.is_some() || self.no_profile {
            let until = self.lasting.filter(|lasting| !lasting.is_zero()).map(|lasting| {
                let until = now.checked_add(lasting).map_err(|_| Error::Refused("--for is too long".into()));
                until.map(|until| format!("{until:.0}"))
            });
            put(stack.object.labels_mut(), keys::SCALING_PROFILE, self.profile.clone());
            put(stack.object.annotations_mut(), keys::SCALING_PROFILE_UNTIL, until.transpose()?);
        }
        Ok(())
    }
}

fn scale(stack: &mut Stack, process: Option<&str>, replicas: i32) -> Result<()> {
    let (role, spec) = (stack.role(process)?, &mut stack.object.data["spec"]);
    let (section, whose, fix) = match process {
        None => (spec, "the stack".to_owned(), "use --min-replicas or --profile, or change spec.autoscaling"),
        Some(name) => {
            let mut workers = spec.get_mut("workers").and_then(Value::as_array_mut).into_iter().flatten();
            let worker = workers.find(|worker| worker["name"] == name);
            let worker = worker
                .ok_or_else(|| Error::Refused(format!("{role} is not in spec.workers, so it has no replicas")))?;
            (worker, role.to_string(), "use --profile, or change its autoscaling")
        }
    };
    if section["autoscaling"]["enabled"] == true {
        return Err(Error::Refused(format!("{whose} autoscales, so --replicas would do nothing; {fix}")));
    }
    section["replicas"] = json!(replicas);
    Ok(())
}

fn put(map: &mut appstack::StringMap, key: &str, value: Option<String>) {
    map.remove(key);
    map.extend(value.map(|value| (key.to_owned(), value)));
}

/// A variable keeps its place, since later ones may refer to it.
fn edited_env(env: &Value, edits: &[(String, Option<String>)]) -> Vec<Value> {
    let mut env = env.as_array().cloned().unwrap_or_default();
    for (name, value) in edits {
        let place = env.iter().position(|variable| variable["name"] == *name).unwrap_or(env.len());
        env.retain(|variable| variable["name"] != *name);
        if let Some(value) = value {
            env.insert(place, json!({"name": name, "value": value}));
        }
    }
    env
}

fn parse_variable(text: &str) -> Result<(String, Option<String>), &'static str> {
    let set = text.split_once('=').map(|(name, value)| (name.into(), Some(value.into())));
    set.or_else(|| Some((text.strip_suffix('-')?.into(), None)))
        .ok_or("expected KEY=VALUE to set it, or KEY- to remove it")
}
