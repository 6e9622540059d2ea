//! What a process has used, by the kernel's account.

use std::fs;

use anyhow::{Context, Result};

/// `USER_HZ`, which is this on every Linux.
const TICKS_A_SECOND: f64 = 100.0;

pub fn cpu_seconds(process: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let (_, fields) = stat.rsplit_once(") ").context("no name in stat")?;
    let user_and_system = fields.split(' ').skip(11).take(2).map(str::parse::<f64>);
    Ok(user_and_system.sum::<Result<f64, _>>()? / TICKS_A_SECOND)
}

/// Counts a process's CPU time from now on.
pub struct CpuMeter {
    process: u32,
    before: f64,
}

impl CpuMeter {
    pub fn start(process: u32) -> Result<Self> {
        Ok(Self { process, before: cpu_seconds(process)? })
    }

    pub fn seconds(&self) -> Result<f64> {
        Ok(cpu_seconds(self.process)? - self.before)
    }
}

pub fn peak_mebibytes(process: u32) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    Ok(kibibytes.context("no VmHWM in status")?.parse::<f64>()? / 1024.0)
}
