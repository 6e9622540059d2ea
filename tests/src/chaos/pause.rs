//! Freezes the API server of a cluster of its own, again and again, each time just as a bad release begins.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use appstack::AppStack;
use appstack::status::{ConditionType, Reason};
use k8s_openapi::api::apps::v1::Deployment;
use kube::Api;
use kube::api::{Patch, PatchParams};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::CONVERGES_WITHIN;
use crate::cluster::operator::USER;
use crate::sandbox::stacks::untyped_in;
use crate::{Cluster, Operator, Scratch, wait};

const GOOD: &str = "api:1";

/// How long after the end of each pause its release was rolled back. `flags` go to both operators.
/// Fails if one of them exits, or if a rollback is late.
pub fn rollbacks_after_pauses(pauses: usize, length: Duration, flags: &[&str]) -> Result<Vec<Duration>> {
    let cluster = Cluster::start(Scratch::temporary()?)?;
    let flags: Vec<_> = flags.iter().chain(&["--leader-elect"]).map(ToString::to_string).collect();
    let spawn = |log| Operator::spawn(&cluster, USER, &flags, &cluster.dir().join(log));
    let mut operators = [spawn("first.log")?, spawn("second.log")?];
    let losses = |operators: &[Operator]| operators.iter().map(|it| it.log().matches("lost the Lease").count()).sum();
    let api_server = Pid::from_raw(cluster.api_server_id().try_into()?).context("the API server has no id")?;

    apply(&cluster, GOOD)?;
    wait::retry(|| expect(&cluster, Reason::RolloutComplete))?;
    let pause = |round| {
        let losses_before: usize = losses(&operators);
        apply(&cluster, &format!("api:crash-{round}"))?;
        kill_process(api_server, Signal::STOP)?;
        sleep(length);
        kill_process(api_server, Signal::CONT)?;
        let resumed = Instant::now();

        operators.iter_mut().try_for_each(Operator::ensure_running)?;
        ensure!(losses(&operators) > losses_before, "the pause was too short to cost the leader its Lease");
        wait::retry(|| expect(&cluster, Reason::RolledBack))?;
        let took = resumed.elapsed();
        ensure!(took <= CONVERGES_WITHIN, "the rollback came {took:?} after pause {round}");
        operators.iter_mut().try_for_each(Operator::ensure_running)?;
        Ok(took)
    };
    (1..=pauses).map(pause).collect()
}

fn apply(cluster: &Cluster, image: &str) -> Result<()> {
    let stack = Patch::Apply(json!({
        "apiVersion": "apps.htunn.io/v1alpha1",
        "kind": "AppStack",
        "metadata": {"name": "api"},
        "spec": {"image": image, "port": 8080, "replicas": 2, "rollout": {"stabilizationSeconds": 0}},
    }));
    cluster.runtime.block_on(untyped_in(cluster, "default").patch("api", &PatchParams::apply("user"), &stack))?;
    Ok(())
}

/// The stack has this reason for its present spec, and its Deployment has the good image.
fn expect(cluster: &Cluster, reason: Reason) -> Result<()> {
    let stack = cluster.runtime.block_on(Api::<AppStack>::namespaced(cluster.client.clone(), "default").get("api"))?;
    let ready = stack.current_condition(ConditionType::Ready);
    ensure!(ready.is_some_and(|ready| ready.reason == reason.as_str()), "the stack is not {reason}: {ready:?}");
    let deployments = Api::<Deployment>::namespaced(cluster.client.clone(), "default");
    let image =
        json!(cluster.runtime.block_on(deployments.get("api"))?)["spec"]["template"]["spec"]["containers"][0]["image"]
            .take();
    ensure!(image == GOOD, "the Deployment has the image {image}");
    Ok(())
}
