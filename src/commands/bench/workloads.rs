//! Whole calls as real use makes them: under many rules, with many values, on the slowest kernel, and through
//! `serve`. Another build of zkMCP can take turns with this one.

use std::{
    fmt::Write,
    path::{Path, PathBuf},
    process::Stdio,
};

use serde_json::{Value, json};
use zkmcp_directory::{OperatorError, layout};
use zkmcp_receipt::RECEIPT_KEY;

use super::{
    crowd::Crowd,
    figures::{Figures, Goal::AtMost},
    peer::{Peer, WRAP, nth_write},
    proofs::Proofs,
    samples::{median, memory, percentile, time},
    stages::LoggedWrapper,
};
use crate::{
    commands::{runtime::block_on, scratch::Scratch},
    terminal::output::progress,
};

/// Every release reads these.
const FACTS: &str = r#"
[servers.files.tools.write_file]
facts.path = { type = "path", from = ["/path"] }
free = ["content"]
"#;
const COMMON_RULES: &str = r#"
permit (principal, action == files::Action::"write_file", resource) when { context.input.path like "/repo/src/*" };
@disclose
forbid (principal, action == files::Action::"write_file", resource)
when { context.input.path like "*/.env*" || context.input.path like "*.pem" || context.input.path like "*/.ssh/*" };
"#;

const RULES: usize = 100;
const VALUES: usize = 16;

/// The builds take turns in this many rounds, so that a change in the machine's mood hits both.
const ROUNDS: usize = 20;

struct Workload {
    id: &'static str,
    what: &'static str,
    /// The argument `path` of the `n`th call.
    path: fn(usize) -> Value,
    proofs_in_a_call: usize,
    calls_in_a_round: usize,
    kernel: Option<&'static str>,
}

const WORKLOADS: [Workload; 4] = [
    Workload {
        id: "manyRules",
        what: "a call, with 100 rules in turn",
        path: |n| json!(format!("/repo/area_{0}/folder_{n}/part_{0}.rs", n % RULES)),
        proofs_in_a_call: 1,
        calls_in_a_round: 50,
        kernel: None,
    },
    Workload {
        id: "oneRule",
        what: "a call, for a rule in heavy use",
        path: source_file,
        proofs_in_a_call: 1,
        calls_in_a_round: 50,
        kernel: None,
    },
    Workload {
        id: "portable",
        what: "the same, on the portable kernel",
        path: source_file,
        proofs_in_a_call: 1,
        calls_in_a_round: 30,
        kernel: Some("portable"),
    },
    Workload {
        id: "manyValues",
        what: "a call with 16 values",
        path: |n| (0..VALUES).map(|at| source_file(n * VALUES + at)).collect(),
        proofs_in_a_call: VALUES,
        calls_in_a_round: 3,
        kernel: None,
    },
];

fn source_file(n: usize) -> Value {
    let mut arguments = nth_write(n, "src");
    arguments
        .get_mut("path")
        .map(Value::take)
        .unwrap_or_default()
}

/// A new directory, so that no workload finds another's caches. Each permit has two conditions of its own,
/// which keeps the compiler from merging them.
fn directory_of(program: &Path) -> Result<Scratch, OperatorError> {
    let mut policy = COMMON_RULES.to_owned();
    for rule in 0..RULES {
        _ = writeln!(
            policy,
            r#"permit (principal, action == files::Action::"write_file", resource)
               when {{ context.input.path like "/repo/area_{rule}/*" && context.input.path like "*/part_{rule}.rs" }};"#
        );
    }
    let files = [(layout::FACTS, FACTS), (layout::POLICY, &policy)];
    Scratch::init_with(program, &files, "files", &["bench-server"])
}

/// One build's wrapper, and the times of its calls.
struct Runner {
    wrap: Peer,
    times: Vec<f64>,
    _scratch: Scratch,
}

impl Runner {
    fn start(program: &Path, workload: &Workload) -> Result<Self, OperatorError> {
        let scratch = directory_of(program)?;
        let mut command = scratch.command(&WRAP)?;
        if let Some(kernel) = workload.kernel {
            command.env("ZKMCP_KERNEL", kernel);
        }
        let mut runner = Self {
            wrap: Peer::start(command.stderr(Stdio::null()))?,
            times: Vec::new(),
            _scratch: scratch,
        };
        // The first call may wait for its kernel's tables.
        runner.call(workload, 0)?;
        Ok(runner)
    }

    fn call(&mut self, workload: &Workload, n: usize) -> Result<f64, OperatorError> {
        let arguments =
            json!({ "path": (workload.path)(n), "content": "fn main() {}\n".repeat(80) });
        let call = json!({ "name": "write_file", "arguments": arguments });
        time(|| {
            self.wrap.send("tools/call", &call)?;
            self.wrap.receive(RECEIPT_KEY)
        })
    }

    fn take_turn(&mut self, workload: &Workload) -> Result<(), OperatorError> {
        for _ in 0..workload.calls_in_a_round {
            let took = self.call(workload, self.times.len() + 1)?;
            self.times.push(took);
        }
        Ok(())
    }
}

pub(super) fn measure(
    scratch: &Scratch,
    against: Option<&Path>,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let this = std::env::current_exe()?;
    let other = against.map(std::path::absolute).transpose()?;
    let stock = Proofs::new(scratch.directory()?)?;
    let rounds = ROUNDS.div_ceil(divisor);
    for workload in &WORKLOADS {
        let _bar = progress(workload.what, None);
        let mut ours = Runner::start(&this, workload)?;
        let start = |other: &PathBuf| Runner::start(other, workload);
        let mut theirs = other.as_ref().map(start).transpose()?;
        let mut stock_times = Vec::new();
        for _ in 0..rounds {
            stock_times.push(stock.one(None)?);
            ours.take_turn(workload)?;
            if let Some(theirs) = &mut theirs {
                theirs.take_turn(workload)?;
            }
        }
        add_rows(
            workload,
            &ours,
            theirs.as_ref(),
            median(&stock_times),
            figures,
        );
    }
    through_serve(&this, other.as_deref(), rounds, figures)?;
    first_proofs(&this, rounds, figures)
}

fn add_rows(
    workload: &Workload,
    ours: &Runner,
    theirs: Option<&Runner>,
    stock: f64,
    figures: &mut Figures,
) {
    let Workload { id, what, .. } = workload;
    let call = median(&ours.times);
    figures.add(format!("{id}Ms"), *what, call, "ms", None);
    figures.add(
        format!("{id}Stock"),
        format!("  faster than stock ({stock:.0} ms a proof) by"),
        stock * workload.proofs_in_a_call as f64 / call,
        "x",
        None,
    );
    if let Some(theirs) = theirs {
        let other = median(&theirs.times);
        let what = format!("  faster than the other build ({other:.1} ms) by");
        figures.add(format!("{id}Against"), what, other / call, "x", None);
    }
    figures.add(
        format!("{id}Tail"),
        "  99th percentile, against the median",
        percentile(&ours.times, 99) / call,
        "x",
        Some(AtMost(2.0)),
    );
    if let Some(private) = memory(ours.wrap.child.id(), "RssAnon:") {
        let what = "  private memory of the wrapper";
        figures.add(
            format!("{id}Memory"),
            what,
            private,
            "MB",
            Some(AtMost(30.0)),
        );
    }
}

fn through_serve(
    this: &Path,
    other: Option<&Path>,
    rounds: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    const AGENTS: usize = 16;
    const CALLS_IN_A_ROUND: usize = 100;
    let _bar = progress("calls through `serve`", None);
    let directories = [Some(this), other].into_iter().flatten().map(directory_of);
    let directories = directories.collect::<Result<Vec<_>, _>>()?;
    let rates = block_on(async {
        let mut builds = Vec::new();
        for scratch in &directories {
            builds.push((Crowd::gather(scratch, AGENTS).await?, Vec::new()));
        }
        for _ in 0..rounds {
            for (crowd, rates) in &mut builds {
                rates.push(crowd.rate(CALLS_IN_A_ROUND).await?);
            }
        }
        Ok(builds
            .iter()
            .map(|(_, rates)| median(rates))
            .collect::<Vec<_>>())
    })?;
    if let [ours, rest @ ..] = rates.as_slice() {
        figures.add("serveRate", "calls through `serve`", *ours, "a sec", None);
        if let [theirs] = rest {
            let what = format!("  more than the other build's ({theirs:.0}) by");
            figures.add("serveAgainst", what, ours / theirs, "x", None);
        }
    }
    Ok(())
}

/// Each process proves under a rule that no other has used, and too few times for a cached quotient.
fn first_proofs(this: &Path, processes: usize, figures: &mut Figures) -> Result<(), OperatorError> {
    const PROOFS: usize = 6;
    let scratch = directory_of(this)?;
    let mut first = Vec::new();
    let mut warm = Vec::new();
    for rule in 0..processes {
        let mut wrapper = LoggedWrapper::start(&scratch)?;
        for n in 0..PROOFS {
            let path = format!("/repo/area_{rule}/folder_{n}/part_{rule}.rs");
            let call = json!({ "name": "write_file", "arguments": { "path": path } });
            wrapper.peer.send("tools/call", &call)?;
            wrapper.peer.receive(RECEIPT_KEY)?;
        }
        let proofs = wrapper.finish()?.times("proof");
        first.extend(proofs.first());
        warm.extend(proofs.iter().skip(PROOFS / 2));
    }
    let warm = median(&warm);
    figures.add(
        "firstProof",
        format!("a new process's first proof, against a warm one ({warm:.1} ms)"),
        median(&first) / warm,
        "x",
        Some(AtMost(1.5)),
    );
    Ok(())
}
