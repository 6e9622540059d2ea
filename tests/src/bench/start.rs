//! The operator meets many new stacks at once.
#![expect(clippy::cast_precision_loss, reason = "the counts are far below 2^52")]

use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use super::Target::{AtMost, None as NoTarget};
use super::bed::Bed;
use super::running::Running;
use super::usage::{CpuMeter, cpu_seconds};
use super::{percentile, report};
use crate::Cluster;

/// What it took to give every stack its children. All but `seconds` is CPU time.
struct Cost {
    seconds: f64,
    client: f64,
    api_server: f64,
    etcd: f64,
}

pub struct Start {
    cost: Cost,
    first_pass_seconds: f64,
    peak_mebibytes: f64,
    unscraped_mebibytes: f64,
    writes_a_stack: f64,
    passes_a_stack: f64,
}

impl Start {
    /// The clock stops once every stack has a status. The rest is counted until it has nothing left to do.
    pub fn measure(bed: &Bed, start: impl FnOnce(&Cluster) -> Result<Running>) -> Result<(Running, Self)> {
        let (api_server, etcd) =
            (CpuMeter::start(bed.cluster.api_server_id())?, CpuMeter::start(bed.cluster.etcd_id())?);
        let started = Instant::now();
        let mut running = start(&bed.cluster)?;
        let first_pass_seconds = running.wait_for_new_stacks(bed.stacks.len())?.as_secs_f64();
        let seconds = started.elapsed().as_secs_f64();
        running.wait_until_idle()?;
        let client = cpu_seconds(running.operator.id())?;
        let cost = Cost { seconds, client, api_server: api_server.seconds()?, etcd: etcd.seconds()? };
        let (writes, unscraped_mebibytes) = (running.writes()?, running.peak_mebibytes()?);
        running.scrape_stacks(&bed.cluster, bed.stacks.len())?;
        let start = Self {
            cost,
            unscraped_mebibytes,
            first_pass_seconds,
            writes_a_stack: writes as f64 / bed.stacks.len() as f64,
            passes_a_stack: running.count("appstack_reconciles_total")? as f64 / bed.stacks.len() as f64,
            // After those scrapes, since Prometheus makes them too.
            peak_mebibytes: running.peak_mebibytes()?,
        };
        bed.ensure_all_observed()?;
        Ok((running, start))
    }
}

/// Gives the operator's CPU seconds a stack. The two take turns, so that a machine's slow minute hits both.
pub fn against(released: &Path, runs: usize) -> Result<f64> {
    let run = |_| {
        let theirs = Start::measure(&Bed::with_stacks(1000)?, |cluster| Running::start_from(released, cluster, &[]))?.1;
        Ok((theirs.cost, Start::measure(&Bed::with_stacks(1000)?, Running::start)?.1))
    };
    let runs = (0..runs).map(run).collect::<Result<Vec<_>>>()?;
    let median = |figure: fn(&Start) -> f64| percentile(runs.iter().map(|(_, ours)| figure(ours)), 50);
    let ratio = |percent| percentile(runs.iter().map(|(theirs, ours)| ours.cost.seconds / theirs.seconds), percent);

    report_costs("1,000 stacks, the released operator", &runs.iter().map(|(theirs, _)| theirs).collect::<Vec<_>>());
    report_costs("1,000 stacks, this one", &runs.iter().map(|(_, ours)| &ours.cost).collect::<Vec<_>>());
    report("1,000 stacks: until the first stack is done", median(|it| it.first_pass_seconds), " s", NoTarget);
    report("1,000 stacks: time / the released operator's", ratio(50), "", AtMost(0.8));
    report("1,000 stacks: the same, in the lowest pair", ratio(0), "", NoTarget);
    report("1,000 stacks: the same, in the highest pair", ratio(100), "", NoTarget);
    let share = median(|it| 100.0 * it.cost.client / it.cost.api_server);
    report("1,000 stacks: own CPU / API server's CPU", share, "%", AtMost(11.0));
    report("1,000 stacks: peak RSS", median(|it| it.peak_mebibytes), " MiB", AtMost(27.0));
    report("1,000 stacks: the same, before a scrape", median(|it| it.unscraped_mebibytes), " MiB", NoTarget);
    report("Writes for a new stack", median(|it| it.writes_a_stack), "", AtMost(6.0));
    report("Passes for a new stack", median(|it| it.passes_a_stack), "", NoTarget);
    Ok(median(|it| it.cost.client) / 1000.0)
}

pub fn ten_thousand(cpu_a_stack_of_1000: Option<f64>) -> Result<()> {
    let (_, start) = Start::measure(&Bed::with_stacks(10_000)?, Running::start)?;
    report_costs("10,000 stacks, the operator", &[&start.cost]);
    report("10,000 stacks: peak RSS", start.peak_mebibytes, " MiB", AtMost(85.0));
    report("10,000 stacks: the same, before a scrape", start.unscraped_mebibytes, " MiB", NoTarget);
    if let Some(earlier) = cpu_a_stack_of_1000 {
        report("Own CPU a stack, 10,000 against 1,000", start.cost.client / 10_000.0 / earlier, "×", AtMost(1.3));
    }
    Ok(())
}

fn report_costs(who: &str, costs: &[&Cost]) {
    let row = |what: &str, figure: fn(&Cost) -> f64| {
        report(&format!("{who}: {what}"), percentile(costs.iter().copied().map(figure), 50), " s", NoTarget);
    };
    row("time", |cost| cost.seconds);
    row("own CPU", |cost| cost.client);
    row("API server's CPU", |cost| cost.api_server);
    row("etcd's CPU", |cost| cost.etcd);
}
