//! An operator that serves every namespace, and what it says of itself.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::LONGEST_WAIT;
use super::usage::{cpu_seconds, peak_mebibytes};
use crate::cluster::{ADMIN, Port, succeed};
use crate::sandbox::scrape_once;
use crate::{Cluster, Operator, paths};

/// With no CPU used for this long, the watches have delivered what was written.
pub const IDLE: Duration = Duration::from_secs(1);

/// More than the operator gets through between two slow looks.
const LAST_STACKS: usize = 100;

pub struct Running {
    pub operator: Operator,
    metrics: Port,
    /// The released operator serves those with the others.
    stack_metrics: Option<Port>,
}

impl Running {
    pub fn start(cluster: &Cluster) -> Result<Self> {
        let port = Port::reserve()?;
        let flag = format!("--stack-metrics-bind-address={}", port.address);
        let running = Self::start_from(&paths::built("appstack-operator")?, cluster, &[&flag])?;
        Ok(Self { stack_metrics: Some(port), ..running })
    }

    /// As the administrator, so that it does not pay for the audit log.
    pub fn start_from(program: &Path, cluster: &Cluster, flags: &[&str]) -> Result<Self> {
        let (metrics, kubeconfig) = (Port::reserve()?, cluster.access.kubeconfig(ADMIN, "default")?);
        let mut flags: Vec<_> = flags.iter().map(ToString::to_string).collect();
        flags.push(format!("--metrics-bind-address={}", metrics.address));
        let operator =
            Operator::spawn_from(program, cluster, &kubeconfig, &flags, &cluster.dir().join("operator.log"))?;
        Ok(Self { operator, metrics, stack_metrics: None })
    }

    /// Until it has passed over so many stacks.
    pub fn wait_for_stacks(&mut self, count: usize) -> Result<()> {
        self.wait_for(count, |running| running.count("appstack_stacks{").unwrap_or_default()).map(drop)
    }

    pub fn wait_for_releases(&mut self, count: usize) -> Result<()> {
        let started = r#"appstack_releases_total{step="started"}"#;
        self.wait_for(count, |running| running.count(started).unwrap_or_default()).map(drop)
    }

    /// For new stacks, by the event that is logged once each has its status. Unlike a scrape, that costs the operator
    /// nothing. Gives the time until the first was done.
    pub fn wait_for_new_stacks(&mut self, count: usize) -> Result<Duration> {
        self.wait_for(count, |running| running.operator.log().matches(r#""message":"event""#).count())
    }

    fn wait_for(&mut self, count: usize, progress: impl Fn(&Self) -> usize) -> Result<Duration> {
        let (started, mut first_after, mut done) = (Instant::now(), Duration::ZERO, 0);
        while done < count {
            let is_timed = done == 0 || done + LAST_STACKS >= count;
            sleep(Duration::from_millis(if is_timed { 50 } else { 500 }));
            self.operator.ensure_running()?;
            ensure!(started.elapsed() < LONGEST_WAIT, "the operator has passed over only {done} of {count} stacks");
            if done == 0 {
                first_after = started.elapsed();
            }
            done = progress(self);
        }
        Ok(first_after)
    }

    /// The sum of the series that start like this.
    pub fn count(&self, start: &str) -> Result<usize> {
        let (mut socket, mut page) = (TcpStream::connect(self.metrics.address)?, String::new());
        socket.write_all(b"GET /metrics HTTP/1.0\r\n\r\n")?;
        socket.read_to_string(&mut page)?;
        ensure!(page.contains("appstack_api_requests"), "these are not the operator's metrics:\n{page}");
        page.lines()
            .filter(|line| line.starts_with(start))
            .map(|line| Ok(line.rsplit(' ').next().context("no value")?.parse::<usize>()?))
            .sum()
    }

    /// The operator holds that whole page for a moment, so it counts for its peak of memory.
    pub fn scrape_stacks(&self, cluster: &Cluster, stacks: usize) -> Result<()> {
        let Some(port) = &self.stack_metrics else { return Ok(()) };
        let create = |words: &str| succeed(cluster.command("kubectl").arg("create").args(words.split(' ')));
        create("serviceaccount scraper")?;
        create("clusterrolebinding scraper --clusterrole=system:monitoring --serviceaccount=default:scraper")?;
        let token = create("token scraper")?;
        let (code, page) = cluster.runtime.block_on(scrape_once(port.address, Some(token.trim())))?;
        ensure!(
            page.matches("stack_available{").count() == stacks,
            "status {code}, and not every stack is on the page"
        );
        Ok(())
    }

    pub fn wait_until_idle(&self) -> Result<()> {
        let started = Instant::now();
        loop {
            let before = cpu_seconds(self.operator.id())?;
            sleep(IDLE);
            if cpu_seconds(self.operator.id())? <= before {
                return Ok(());
            }
            ensure!(started.elapsed() < LONGEST_WAIT, "the operator does not come to rest");
        }
    }

    pub fn peak_mebibytes(&self) -> Result<f64> {
        peak_mebibytes(self.operator.id())
    }

    /// The higher peak of this operator, and of one that takes over its stacks.
    pub fn peak_with_restart(self, cluster: &Cluster, stacks: usize) -> Result<f64> {
        let peak = |mut running: Self| {
            running.wait_for_stacks(stacks)?;
            running.wait_until_idle()?;
            running.peak_mebibytes()
        };
        Ok(peak(self)?.max(peak(Self::start(cluster)?)?))
    }

    pub fn requests(&self) -> Result<usize> {
        self.count("appstack_api_requests_total{")
    }

    pub fn writes(&self) -> Result<usize> {
        Ok(self.requests()? - self.count("appstack_api_requests_total{method=\"GET\"")?)
    }
}
