//! The operator meets many new stacks at once.
#![expect(clippy::cast_precision_loss, reason = "the counts are far below 2^52")]

use std::time::Instant;

use anyhow::Result;

use super::Target::{AtMost, None as NoTarget};
use super::bed::{Bed, Running};
use super::floor::Floor;
use super::usage::{cpu_seconds, peak_mebibytes};
use super::{percentile, report};

pub struct Start {
    seconds: f64,
    cpu_seconds: f64,
    api_server_cpu_seconds: f64,
    peak_mebibytes: f64,
    writes_a_stack: f64,
}

impl Start {
    /// The clock stops once it has passed over every stack. The rest is counted until it has nothing left to do.
    pub fn measure(bed: &Bed) -> Result<(Running, Self)> {
        let api_server = bed.cluster.api_server_id();
        let (before, started) = (cpu_seconds(api_server)?, Instant::now());
        let running = bed.run_operator()?;
        let seconds = started.elapsed().as_secs_f64();
        running.wait_until_idle()?;
        let start = Self {
            seconds,
            cpu_seconds: cpu_seconds(running.operator.id())?,
            api_server_cpu_seconds: cpu_seconds(api_server)? - before,
            peak_mebibytes: peak_mebibytes(running.operator.id())?,
            writes_a_stack: running.writes()? as f64 / bed.stacks.len() as f64,
        };
        bed.ensure_all_observed()?;
        Ok((running, start))
    }
}

/// Gives the operator's CPU seconds a stack. The two take turns, so that a machine's slow minute hits both.
pub fn against_the_floor(runs: usize) -> Result<f64> {
    let floor = Floor::record()?;
    let run =
        |_| Ok((floor.replay(&Bed::with_stacks(1000)?)?.as_secs_f64(), Start::measure(&Bed::with_stacks(1000)?)?.1));
    let runs = (0..runs).map(run).collect::<Result<Vec<_>>>()?;
    let median = |figure: fn(f64, &Start) -> f64| percentile(runs.iter().map(|(floor, ours)| figure(*floor, ours)), 50);

    report("1,000 stacks: the floor", median(|floor, _| floor), " s", NoTarget);
    report("1,000 stacks: the operator", median(|_, ours| ours.seconds), " s", NoTarget);
    report("1,000 stacks: time / floor", median(|floor, ours| ours.seconds / floor), "", AtMost(1.08));
    report("1,000 stacks: own CPU", median(|_, ours| ours.cpu_seconds), " s", NoTarget);
    report(
        "1,000 stacks: own CPU / API server's CPU",
        median(|_, ours| 100.0 * ours.cpu_seconds / ours.api_server_cpu_seconds),
        "%",
        AtMost(12.0),
    );
    report("1,000 stacks: peak RSS", median(|_, ours| ours.peak_mebibytes), " MiB", AtMost(25.0));
    report("Writes for a new stack", median(|_, ours| ours.writes_a_stack), "", AtMost(6.2));
    Ok(median(|_, ours| ours.cpu_seconds) / 1000.0)
}

pub fn ten_thousand(cpu_a_stack_of_1000: Option<f64>) -> Result<()> {
    let (_, start) = Start::measure(&Bed::with_stacks(10_000)?)?;
    report("10,000 stacks: the operator", start.seconds, " s", NoTarget);
    report("10,000 stacks: peak RSS", start.peak_mebibytes, " MiB", AtMost(80.0));
    if let Some(earlier) = cpu_a_stack_of_1000 {
        report("Own CPU a stack, 10,000 against 1,000", start.cpu_seconds / 10_000.0 / earlier, "×", AtMost(1.3));
    }
    Ok(())
}
