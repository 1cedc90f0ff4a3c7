//! Taking times and sizes, and summing them up.

use std::{
    fs::File,
    process::Stdio,
    time::{Duration, Instant},
};

use zkmcp_directory::OperatorError;

use crate::commands::scratch::Scratch;

/// In milliseconds.
pub(super) fn time<T>(
    work: impl FnOnce() -> Result<T, OperatorError>,
) -> Result<f64, OperatorError> {
    let start = Instant::now();
    work().map(|_| start.elapsed().as_secs_f64() * 1e3)
}

pub(super) fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
        .get((sorted.len() * percent).div_ceil(100).saturating_sub(1))
        .copied()
        .unwrap_or(f64::NAN)
}

pub(super) fn median(samples: &[f64]) -> f64 {
    percentile(samples, 50)
}

/// A field of Linux's `/proc/PID/status`, in megabytes. Elsewhere memory is not measured.
pub(super) fn memory(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes: f64 = status.lines().find_map(|line| {
        line.strip_prefix(field)?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    })?;
    Some(kibibytes * 1024.0 / 1e6)
}

/// Of a command that must exit with `status`, with its output in the file `out`.
pub(super) fn peak_memory(
    scratch: &Scratch,
    arguments: &[&str],
    out: &str,
    status: i32,
) -> Result<Option<f64>, OperatorError> {
    let mut child = scratch
        .command(arguments)?
        .stdout(File::create(scratch.file(out))?)
        .stderr(Stdio::null())
        .spawn()?;
    let mut peak = None;
    while child.try_wait()?.is_none() {
        peak = memory(child.id(), "VmHWM:").or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    if child.wait()?.code() != Some(status) {
        let command = arguments.join(" ");
        return Err(OperatorError::No(format!("`zkmcp {command}` failed")));
    }
    Ok(peak)
}
