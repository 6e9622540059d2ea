//! The plugin beside kubectl, and Helm for comparison.

use std::time::Instant;

use anyhow::Result;

use super::Target::{AtMost, None as NoTarget};
use super::bed::Bed;
use super::{milliseconds, percentile, report};
use crate::cluster::succeed;
use crate::in_parallel;

const ROUNDS: usize = 15;
const HELM_RELEASES: u16 = 40;

pub fn compare(bed: &Bed) -> Result<()> {
    let time = |line: &str| {
        let (mut words, started) = (line.split(' '), Instant::now());
        succeed(bed.cluster.command(words.next().unwrap_or_default()).args(words))
            .map(|_| milliseconds(started.elapsed()))
    };
    for (what, ours, theirs, target) in [
        ("`status NAME` / `kubectl describe`", "status stack-00500", "describe appstack stack-00500", 0.4),
        ("`status` of 1,000 / `kubectl get`", "status", "get appstacks", 0.5),
    ] {
        let rounds =
            (0..ROUNDS).map(|_| Ok([time(&format!("kubectl-appstack {ours}"))?, time(&format!("kubectl {theirs}"))?]));
        let rounds = rounds.collect::<Result<Vec<_>>>()?;
        let [ours, theirs] = [0, 1].map(|side| percentile(rounds.iter().map(|round| round[side]), 50));
        report(&format!("{what}: {ours:.0} ms / {theirs:.0} ms"), ours / theirs, "", AtMost(target));
    }

    let chart = bed.cluster.dir().join("chart");
    succeed(bed.cluster.command("helm").arg("create").arg(&chart))?;
    let started = Instant::now();
    let install = |number| succeed(bed.cluster.command("helm").arg("install").arg(format!("app-{number}")).arg(&chart));
    in_parallel(4, 0..HELM_RELEASES, install).into_iter().try_for_each(|outcome| outcome.map(drop))?;
    report(
        "`helm install`, 4 at a time, an application",
        milliseconds(started.elapsed()) / f64::from(HELM_RELEASES),
        " ms",
        NoTarget,
    );
    Ok(())
}
