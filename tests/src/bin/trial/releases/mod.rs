//! Good and bad releases of a real application: the Django shop in `tests/shop`, behind Traefik.
//!
//! The [`table`] lists them. Each run has a [`shop`] with [`users`] of its own, and gets a [`verdict`].

mod database;
mod sequel;
mod shop;
mod table;
mod users;
mod verdict;

use std::collections::BTreeMap;
use std::iter;
use std::num::NonZeroUsize;
use std::panic;
use std::path::{self, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use appstack_tests::{Sandbox, in_parallel};
use clap::builder::PossibleValuesParser;

use self::table::{BASELINE, Operator, RELEASES, Release};
use self::verdict::Run;

#[derive(clap::Args)]
pub struct Args {
    /// Only these releases, and the baseline if one of them is timed against it
    #[arg(value_parser = PossibleValuesParser::new(RELEASES.iter().map(|release| release.name)))]
    releases: Vec<String>,
    /// How often to ship each
    #[arg(long, default_value = "1")]
    runs: NonZeroUsize,
    /// How many shops run side by side. Eight fill two cores, and starved pods harm requests by themselves
    #[arg(long, default_value = "5")]
    at_once: NonZeroUsize,
    /// The archive of the shop's image
    #[arg(long)]
    image: PathBuf,
    /// The folder with the released appstack-operator
    #[arg(long)]
    released: PathBuf,
}

impl Args {
    fn chosen(&self) -> Vec<&'static Release> {
        let is_named = |it: &Release| self.releases.is_empty() || self.releases.iter().any(|name| name == it.name);
        let is_any_timed = RELEASES.iter().any(|it| is_named(it) && it.most_time.is_some());
        RELEASES.iter().filter(|it| is_named(it) || (is_any_timed && it.name == BASELINE.name)).collect()
    }
}

pub fn run(args: &Args) -> Result<()> {
    let released = path::absolute(args.released.join("appstack-operator"))?;
    ensure!(released.is_file(), "{} does not exist; to have it built, run: make releases", released.display());
    let (started, system, chosen) = (Instant::now(), Sandbox::system(), args.chosen());
    appstack_tests::Run::of(system.command("ctr").args(["images", "import"]).arg(&args.image)).ok();

    let ship_all = |operator| {
        let its_own = chosen.iter().filter(|release| release.operator == operator);
        let runs = its_own.flat_map(|release| iter::repeat_n(*release, args.runs.get()));
        // A run that breaks down has said why, and the others are still worth having.
        in_parallel(args.at_once.get(), runs, |it| panic::catch_unwind(|| shop::ship(it, &released)).inspect(tell).ok())
    };
    let mut runs = ship_all(Operator::Installed);
    if chosen.iter().any(|release| release.operator == Operator::Released) {
        system.remove_installed_operator();
        runs.extend(ship_all(Operator::Released));
    }

    let wrong = runs.iter().filter(|run| run.as_ref().is_none_or(|run| run.check().is_err())).count();
    let of =
        |release: &Release| runs.iter().flatten().filter(|run| run.release.name == release.name).collect::<Vec<_>>();
    println!("\n| Release | Outcome | Median time | Longest | Requests harmed in each run |\n|---|---|---|---|---|");
    let rows: Vec<(_, Vec<_>)> = chosen.iter().map(|release| (*release, of(release))).collect();
    for (release, runs) in &rows {
        print_row(release, runs);
    }
    println!("\nIt took {} s.", started.elapsed().as_secs());
    ensure!(wrong == 0, "{wrong} of {} runs went wrong", runs.len());
    rows.iter().try_for_each(|(release, runs)| check_time(release, runs, &of(&BASELINE)))
}

fn tell(run: &Run) {
    match run.check() {
        Ok(()) => println!("{run}"),
        Err(error) => println!("WRONG  {run}\n    But {error}.\n{}", run.account),
    }
}

fn print_row(release: &Release, runs: &[&Run]) {
    let mut outcomes = BTreeMap::<_, usize>::new();
    for run in runs {
        *outcomes.entry(run.outcome.name()).or_default() += 1;
    }
    let outcomes: Vec<_> = outcomes.iter().map(|(outcome, count)| format!("{count} {outcome}")).collect();
    let harmed: Vec<_> = runs.iter().map(|run| format!("{} of {}", run.tally.failed, run.tally.sent)).collect();
    let (median, longest) = (median(runs).as_secs(), runs.iter().map(|run| run.took.as_secs()).max().unwrap_or(0));
    println!("| {} | {} | {median} s | {longest} s | {} |", release.name, outcomes.join(", "), harmed.join(", "));
}

fn check_time(release: &Release, runs: &[&Run], baseline: &[&Run]) -> Result<()> {
    let Some(most) = release.most_time else { return Ok(()) };
    let (name, times) = (release.name, median(runs).div_duration_f64(median(baseline)));
    println!("{name} takes {times:.2} times as long as the baseline.");
    ensure!(times <= most, "{name} may take at most {most} times as long as the baseline");
    Ok(())
}

fn median(runs: &[&Run]) -> Duration {
    let mut times: Vec<_> = runs.iter().map(|run| run.took).collect();
    times.sort();
    times.get(times.len() / 2).copied().unwrap_or_default()
}
