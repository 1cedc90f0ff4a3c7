//! Taking times and sizes, and summing them up.

use std::time::Instant;

use zkmcp_directory::OperatorError;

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
