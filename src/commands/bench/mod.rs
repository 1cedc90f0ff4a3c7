//! `zkmcp bench`. Speeds are ratios within one run, so they carry over to other machines.

mod agent;
mod attest;
mod budget;
mod calls;
mod claim;
mod crowd;
mod effects;
mod fairness;
mod figures;
mod filler;
mod fleet;
mod guard;
mod hook;
mod learn;
mod ledger;
mod pages;
mod peer;
mod policy;
mod proofs;
mod samples;
mod scale;
mod scan;
mod sidecar;
mod simulated;
mod stages;
mod stall;
mod workloads;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use figures::{Figures, Goal};
use zkmcp_directory::{
    files::{self, MAX_SMALL_FILE},
    layout,
};

use crate::{
    commands::{exit::Exit, flags::Format, scratch::Scratch},
    terminal::output::{note, say, say_json},
};

pub(crate) use peer::serve;
pub(crate) use sidecar::serve_http;

#[derive(Args)]
pub(crate) struct BenchFlags {
    /// What to measure
    #[arg(value_enum, default_value = "calls")]
    suite: Suite,
    /// A folder with the facts.toml and policy.cedar to use. It must let `files` write under
    /// /repo/src, and nowhere else [default: examples/files, built in]
    #[arg(long, value_name = "DIR")]
    example: Option<PathBuf>,
    /// For the `scan` suite: count the false alarms in this folder too. Each `*.tools.json` in it is a
    /// result of `tools/list`, and each other file is the text of one result
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    /// For the `workloads` suite: another zkmcp program, such as an earlier release, to take turns with
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Take a fiftieth of the samples: a check that it runs, more than a measurement
    #[arg(long)]
    quick: bool,
    /// How many calls the `serve` and `claim` suites make
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(1000..=10_000_000))]
    calls: u32,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Suite {
    /// Guarded calls, the prover and the verifier, against stock ark-groth16
    Calls,
    /// Whole calls under 100 rules, with 16 values, on the portable kernel, and through `serve`
    Workloads,
    /// The hook, from its start to its exit, against one stock proof
    Hook,
    /// What a guard's log adds to a call through it
    Guard,
    /// Compiling two lists of 10,000 entries
    Policy,
    /// Learning a policy from 100,000 calls, against replaying them
    Learn,
    /// A ledger of a million entries
    Ledger,
    /// A filtered page of a million decisions
    Pages,
    /// Proving and checking a claim over past calls
    Claim,
    /// Attesting a claim about a policy of 100 rules, and verifying that
    Attest,
    /// A budget with a million calls in its window
    Budget,
    /// Scanning and scrubbing large results, against one proof
    Scan,
    /// Reading a command and judging a large folder, against one proof
    Effects,
    /// Ten times the usual policy, arguments, agents and ledger
    Scale,
    /// A thousand agents through `serve`
    Serve,
    /// What a team's gate adds to a laptop's call, and 200 laptops at once
    Fleet,
    /// A wrapper's memory while its server reads nothing
    Stall,
}

pub(crate) fn run(arguments: &BenchFlags) -> Exit {
    if cfg!(debug_assertions) {
        note("zkmcp: this is a debug build; measure with --release");
    }
    let read = |name, built_in: &str| {
        arguments
            .example
            .as_ref()
            .map_or(Ok(built_in.to_owned()), |folder| {
                files::read(&folder.join(name), MAX_SMALL_FILE)
            })
    };
    let facts = read(
        layout::FACTS,
        include_str!("../../../examples/files/facts.toml"),
    )?;
    let policy = read(
        layout::POLICY,
        include_str!("../../../examples/files/policy.cedar"),
    )?;
    let scratch = Scratch::init(
        &[(layout::FACTS, &facts), (layout::POLICY, &policy)],
        "files",
        &["bench-server"],
    )?;
    let mut figures = Figures::default();
    let divisor = if arguments.quick { 50 } else { 1 };
    match arguments.suite {
        Suite::Calls => calls::measure(&scratch, divisor, &mut figures)?,
        Suite::Workloads => {
            let against = arguments.against.as_deref();
            workloads::measure(&scratch, against, divisor, &mut figures)?
        }
        Suite::Hook => hook::measure(&scratch, divisor, &mut figures)?,
        Suite::Guard => guard::measure(&scratch, divisor, &mut figures)?,
        Suite::Policy => policy::measure(&scratch, divisor, &mut figures)?,
        Suite::Serve => {
            sidecar::measure(&scratch, arguments.calls as usize, divisor, &mut figures)?
        }
        Suite::Claim => claim::measure(&scratch, arguments.calls as usize, divisor, &mut figures)?,
        Suite::Fleet => fleet::measure(&scratch, divisor, &mut figures)?,
        Suite::Attest => attest::measure(&scratch, divisor, &mut figures)?,
        Suite::Budget => budget::measure(&scratch, divisor, &mut figures)?,
        Suite::Effects => effects::measure(&scratch, divisor, &mut figures)?,
        Suite::Learn => learn::measure(&scratch, 100_000 / divisor, &mut figures)?,
        Suite::Ledger => ledger::measure(&scratch, divisor, &mut figures)?,
        Suite::Pages => pages::measure(&scratch, divisor, &mut figures)?,
        Suite::Scale => scale::measure(&scratch, divisor, &mut figures)?,
        Suite::Stall => stall::measure(&scratch, divisor, &mut figures)?,
        Suite::Scan => scan::measure(&scratch, divisor, &mut figures)?,
    }
    if let Some(corpus) = &arguments.corpus {
        scan::false_alarms(corpus, &mut figures)?;
    }
    let threads = rayon::current_num_threads();
    let kernel = zkmcp_directory::keys::kernel()?.name();
    let assembly = cfg!(all(target_feature = "bmi2", target_feature = "adx"));
    if arguments.format.json {
        say_json(&serde_json::json!({
            "threads": threads,
            "kernel": kernel,
            "arkworksAssembly": assembly,
            "rows": figures,
        }))?;
        return Ok(0);
    }
    say(format_args!(
        "{threads} threads, kernel {kernel}, arkworks assembly {}\n",
        if assembly {
            "on"
        } else {
            "off, which slows stock code: to turn it on, build with RUSTFLAGS=\"-C target-feature=+bmi2,+adx\""
        }
    ));
    for row in figures.0 {
        let target = match row.target {
            Some(Goal::AtLeast(bound)) => format!("at least {bound}"),
            Some(Goal::AtMost(bound)) => format!("at most {bound}"),
            None => String::new(),
        };
        let met = row.met.map_or("", |met| if met { "met" } else { "MISSED" });
        say(format!(
            "{:72} {:9.2} {:6} {target:13} {met}",
            row.what, row.value, row.unit
        )
        .trim_end());
    }
    Ok(0)
}
