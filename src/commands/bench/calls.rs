//! Guarded calls through the real `wrap`, against stock ark-groth16.

use std::{fs, process::Stdio, time::Instant};

use serde_json::Value;
use zkmcp_directory::OperatorError;
use zkmcp_prover::{Engine, Kernel};
use zkmcp_receipt::RECEIPT_KEY;

use super::{
    figures::{
        Figures,
        Goal::{AtLeast, AtMost},
    },
    peer::{Peer, WRAP},
    proofs::Proofs,
    samples::{median, memory, percentile, time},
    stages::LoggedWrapper,
};
use crate::{commands::scratch::Scratch, terminal::output::progress};

const DENIED: &str = "AUTHORIZATION_DENIED";

/// Measurements take turns in this many rounds, so that a change in the machine's mood hits all.
const ROUNDS: usize = 20;
const RECEIPTS: usize = 10_000;

#[derive(Default)]
struct Samples {
    stock: Vec<f64>,
    calls: Vec<f64>,
    fast: Vec<f64>,
    slow: Vec<f64>,
    scaling: Vec<f64>,
    first_answers: Vec<f64>,
    first_calls: Vec<f64>,
}

impl Samples {
    /// Of all but whole calls.
    fn take_round(
        &mut self,
        scratch: &Scratch,
        proofs: &Proofs,
        ours: &Engine,
        portable: &Engine,
    ) -> Result<(), OperatorError> {
        self.stock.push(proofs.one(None)?);
        for _ in 0..5 {
            self.fast.push(proofs.one(Some(ours))?);
            self.slow.push(proofs.one(Some(portable))?);
        }
        self.scaling
            .push(proofs.rate(ours, 2, 40)? / proofs.rate(ours, 1, 20)?);
        let direct = start(scratch, &["bench-server"], "content")?;
        let wrapped = start(scratch, &WRAP, RECEIPT_KEY)?;
        self.first_answers
            .push(wrapped.first_answer - direct.first_answer);
        self.first_calls
            .push(wrapped.first_call - direct.first_call);
        Ok(())
    }

    fn add_speeds(&self, figures: &mut Figures) {
        let stock = median(&self.stock);
        let call = median(&self.calls);
        figures.add(
            "call",
            "a whole call, faster than one stock proof by",
            stock / call,
            "x",
            Some(AtLeast(8.0)),
        );
        figures.add(
            "portable",
            "a proof on the portable kernel, faster than stock by",
            stock / median(&self.slow),
            "x",
            Some(AtLeast(2.5)),
        );
        figures.add(
            "tail",
            "99th percentile of a call, against the median",
            percentile(&self.calls, 99) / call,
            "x",
            Some(AtMost(2.0)),
        );
        figures.add(
            "scaling",
            "proofs a second on two cores, against one",
            median(&self.scaling),
            "x",
            Some(AtLeast(1.8)),
        );
    }

    fn add_starts(&self, figures: &mut Figures) {
        let stock = median(&self.stock);
        figures.add(
            "firstAnswer",
            "start to the answer to initialize, in stock proofs",
            median(&self.first_answers) / stock,
            "x",
            Some(AtMost(1.0)),
        );
        figures.add(
            "firstCall",
            "start to the first proved call's result, in stock proofs",
            median(&self.first_calls) / stock,
            "x",
            Some(AtMost(1.0)),
        );
    }
}

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let proofs = Proofs::new(scratch.directory()?)?;
    let ours = proofs.engine(zkmcp_directory::keys::kernel()?)?;
    let portable = proofs.engine(Kernel::Portable)?;
    let mut wrap = Peer::start(scratch.command(&WRAP)?.stderr(Stdio::null()))?;
    let rounds = (ROUNDS / divisor).max(3);
    let bar = progress("Measuring", Some((RECEIPTS / divisor) as u64));
    let mut samples = Samples::default();
    let mut results = Vec::new();
    for round in 0..rounds {
        samples.take_round(scratch, &proofs, &ours, &portable)?;
        while results.len() < RECEIPTS / divisor * (round + 1) / rounds {
            samples.calls.push(time(|| {
                wrap.write("src", RECEIPT_KEY)
                    .map(|result| results.push(result))
            })?);
        }
        bar.set_position(results.len() as u64);
    }
    let private = memory(wrap.child.id(), "RssAnon:");
    let loaded = under_load(&mut wrap, 1000 / divisor)?;
    drop((wrap, bar));

    samples.add_speeds(figures);
    let Breakdown {
        stages,
        denial,
        proofs_for_denials,
    } = by_stage(scratch, (200 / divisor).max(10))?;
    figures.add(
        "denialProofs",
        "proofs computed for denials",
        proofs_for_denials,
        "",
        Some(AtMost(0.0)),
    );
    samples.add_starts(figures);
    if let Some(private) = private {
        figures.add(
            "memory",
            "private memory of one wrapper",
            private,
            "MB",
            Some(AtMost(30.0)),
        );
    }
    verification(scratch, &proofs, &results, figures)?;

    figures.add(
        "stockMs",
        "one stock proof",
        median(&samples.stock),
        "ms",
        None,
    );
    figures.add(
        "proofMs",
        "one of our proofs",
        median(&samples.fast),
        "ms",
        None,
    );
    figures.add(
        "portableMs",
        "one of our proofs on the portable kernel",
        median(&samples.slow),
        "ms",
        None,
    );
    figures.add("callMs", "a whole call", median(&samples.calls), "ms", None);
    for (id, what, took) in stages {
        figures.add(id, what, took, "ms", None);
    }
    figures.add("denialMs", "a whole denial", denial, "ms", None);
    figures.add(
        "callsPerSecond",
        "calls through one wrapper, with 16 in flight",
        loaded,
        "a sec",
        None,
    );
    Ok(())
}

/// Times from the start of a command.
struct Startup {
    first_answer: f64,
    first_call: f64,
}

fn start(scratch: &Scratch, arguments: &[&str], expected: &str) -> Result<Startup, OperatorError> {
    let began = Instant::now();
    let millis = || began.elapsed().as_secs_f64() * 1e3;
    let mut peer = Peer::start(scratch.command(arguments)?.stderr(Stdio::null()))?;
    let first_answer = millis();
    peer.write("src", expected)?;
    Ok(Startup {
        first_answer,
        first_call: millis(),
    })
}

fn under_load(wrap: &mut Peer, count: usize) -> Result<f64, OperatorError> {
    const IN_FLIGHT: usize = 16;
    let took = time(|| {
        for _ in 0..IN_FLIGHT {
            wrap.send_write("src")?;
        }
        for _ in 0..count {
            wrap.receive(RECEIPT_KEY)?;
            wrap.send_write("src")?;
        }
        for _ in 0..IN_FLIGHT {
            wrap.receive(RECEIPT_KEY)?;
        }
        Ok(())
    })?;
    Ok((count + IN_FLIGHT) as f64 * 1e3 / took)
}

/// What a wrapper's debug log shows.
struct Breakdown {
    /// Each one's id, its words, and its median.
    stages: Vec<(&'static str, &'static str, f64)>,
    denial: f64,
    proofs_for_denials: f64,
}

fn by_stage(scratch: &Scratch, count: usize) -> Result<Breakdown, OperatorError> {
    let logged = |folder, expected| {
        let mut wrapper = LoggedWrapper::start(scratch)?;
        let times = (0..count)
            .map(|_| time(|| wrapper.peer.write(folder, expected)))
            .collect::<Result<Vec<_>, _>>()?;
        Ok::<_, OperatorError>((median(&times), wrapper.finish()?))
    };
    let (whole, allowed) = logged("src", RECEIPT_KEY)?;
    let (denial, denied) = logged("docs", DENIED)?;
    let [normalize, prove, proof, verify, record] =
        ["normalize", "prove", "proof", "verify", "record"]
            .map(|stage| median(&allowed.times(stage)));
    let stages = vec![
        ("normalizeMs", "  normalize and commit", normalize),
        ("grpcMs", "  gRPC, and finding the rule", prove - proof),
        ("proveMs", "  prove", proof),
        ("verifyMs", "  verify", verify),
        ("recordMs", "  record and fsync", record),
        (
            "forwardMs",
            "  parse, forward and answer",
            whole - normalize - prove - verify - record,
        ),
    ];
    Ok(Breakdown {
        stages,
        denial,
        proofs_for_denials: denied.times("proof").len() as f64,
    })
}

fn verification(
    scratch: &Scratch,
    proofs: &Proofs,
    results: &[String],
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let _bar = progress("Verifying the receipts three ways", None);
    let receipt = |line: &String| {
        Some(
            serde_json::from_str::<Value>(line)
                .ok()?
                .pointer("/result/_meta")?
                .get(RECEIPT_KEY)?
                .to_string(),
        )
    };
    let receipts: Vec<_> = results.iter().filter_map(receipt).collect();
    fs::write(scratch.file("receipts.jsonl"), receipts.join("\n"))?;
    let ours =
        time(|| scratch.succeed(&["verify", "--card", "zkmcp/card.json", "receipts.jsonl"]))?;
    let what = format!(
        "verify on {} receipts, faster than stock one by one by",
        receipts.len()
    );
    figures.add(
        "verify",
        what,
        proofs.verify_with_stock(&receipts, false)? / ours,
        "x",
        Some(AtLeast(3.0)),
    );
    figures.add(
        "verifySpread",
        "  and than stock spread over the same threads by",
        proofs.verify_with_stock(&receipts, true)? / ours,
        "x",
        None,
    );
    Ok(())
}
