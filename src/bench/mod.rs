//! `zkmcp bench`. Speeds are ratios within one run, so they carry over to other machines.

mod budget;
mod calls;
mod fairness;
mod filler;
mod ledger;
mod peer;
mod policy;
mod proofs;
mod scale;
mod scan;
mod sidecar;

use std::time::Instant;

use serde::Serialize;
use zkmcp_directory::{
    OperatorError,
    files::{self, MAX_SMALL_FILE},
    layout,
};

use crate::{
    cli::{Bench, Suite},
    commands::exit::Exit,
    scratch::Scratch,
    terminal::output::{note, say, say_json},
};

pub(crate) use peer::serve;
pub(crate) use sidecar::serve_http;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Target {
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Serialize)]
struct Row {
    id: &'static str,
    what: String,
    value: f64,
    unit: &'static str,
    target: Option<Target>,
    met: Option<bool>,
}

#[derive(Default, Serialize)]
struct Table(Vec<Row>);

impl Table {
    fn add(
        &mut self,
        id: &'static str,
        what: impl Into<String>,
        value: f64,
        unit: &'static str,
        target: Option<Target>,
    ) {
        let met = target.as_ref().map(|target| match target {
            Target::AtLeast(bound) => value >= *bound,
            Target::AtMost(bound) => value <= *bound,
        });
        self.0.push(Row { id, what: what.into(), value, unit, target, met });
    }
}

pub(crate) fn run(arguments: &Bench) -> Exit {
    if cfg!(debug_assertions) {
        note("zkmcp: this is a debug build; measure with --release");
    }
    let read = |name, built_in: &str| {
        arguments
            .example
            .as_ref()
            .map_or(Ok(built_in.to_owned()), |folder| files::read(&folder.join(name), MAX_SMALL_FILE))
    };
    let facts = read(layout::FACTS, include_str!("../../examples/files/facts.toml"))?;
    let policy = read(layout::POLICY, include_str!("../../examples/files/policy.cedar"))?;
    let scratch =
        Scratch::init(&[(layout::FACTS, &facts), (layout::POLICY, &policy)], "files", &["bench-server"])?;
    let mut table = Table::default();
    let divisor = if arguments.quick { 50 } else { 1 };
    match arguments.suite {
        Suite::Calls => calls::measure(&scratch, divisor, &mut table)?,
        Suite::Policy => policy::measure(&scratch, divisor, &mut table)?,
        Suite::Serve => sidecar::measure(&scratch, arguments.calls as usize, divisor, &mut table)?,
        Suite::Budget => budget::measure(&scratch, divisor, &mut table)?,
        Suite::Ledger => ledger::measure(&scratch, divisor, &mut table)?,
        Suite::Scale => scale::measure(&scratch, divisor, &mut table)?,
        Suite::Scan => scan::measure(&scratch, divisor, &mut table)?,
    }
    arguments.corpus.iter().try_for_each(|corpus| scan::false_alarms(corpus, &mut table))?;
    let threads = rayon::current_num_threads();
    let kernel = zkmcp_directory::keys::kernel()?.name();
    let assembly = cfg!(all(target_feature = "bmi2", target_feature = "adx"));
    if arguments.format.json {
        say_json(
            &serde_json::json!({ "threads": threads, "kernel": kernel, "arkworksAssembly": assembly, "rows": table }),
        )?;
        return Ok(0);
    }
    say(format_args!(
        "{threads} threads, kernel {kernel}, arkworks assembly {}\n",
        if assembly { "on" } else { "off" }
    ));
    for row in table.0 {
        let target = match row.target {
            Some(Target::AtLeast(bound)) => format!("at least {bound}"),
            Some(Target::AtMost(bound)) => format!("at most {bound}"),
            None => String::new(),
        };
        let met = row.met.map_or("", |met| if met { "met" } else { "MISSED" });
        say(format!("{:72} {:9.2} {:6} {target:13} {met}", row.what, row.value, row.unit).trim_end());
    }
    Ok(0)
}

/// In milliseconds.
fn time<T>(work: impl FnOnce() -> Result<T, OperatorError>) -> Result<f64, OperatorError> {
    let start = Instant::now();
    work().map(|_| start.elapsed().as_secs_f64() * 1e3)
}

fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get((sorted.len() * percent).div_ceil(100).saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

fn median(samples: &[f64]) -> f64 {
    percentile(samples, 50)
}

/// A field of Linux's `/proc/PID/status`, in megabytes. Elsewhere memory is not measured.
fn memory(process: u32, field: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes: f64 =
        status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok())?;
    Some(kibibytes * 1024.0 / 1e6)
}
