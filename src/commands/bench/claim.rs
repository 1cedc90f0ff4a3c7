//! A claim: proving it against the prover's own rate, checking it against checking the ledger, and
//! the memory of both on a large ledger.
//!
//! The ledger's receipts are simulated under a key whose secrets are kept. They verify at the usual
//! cost, and proving a claim never reads them. The rate and the ratios are taken on real proofs of
//! the claim. On the large ledger `claim prove` has one call in 200 to prove and the rest fail, and
//! `verify` gets a simulated proof for every call.

use std::fs;

use zkmcp_directory::{OperatorError, keys::kernel};

use super::{
    figures::{
        Figures,
        Goal::{AtLeast, AtMost},
    },
    proofs::Proofs,
    samples::{median, peak_memory, time},
    simulated::Simulated,
};
use crate::commands::scratch::Scratch;

const IN_THE_REPO: &str = r#"permit (principal, action == files::Action::"write_file", resource)
when { context.input.path like "/repo/*" };"#;

/// It holds for one simulated call in 200.
const OF_FEW: &str = r#"permit (principal == Agent::"few", action, resource);"#;

const LEDGER: [&str; 5] = [
    "verify",
    "--card",
    "zkmcp/card.json",
    "--ledger",
    "ledger.jsonl",
];
const CLAIM: [&str; 4] = ["--claim", "claim.cedar", "--proof", "proof.jsonl"];

pub(super) fn measure(
    scratch: &Scratch,
    calls: usize,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    fs::write(scratch.file("claim.cedar"), IN_THE_REPO)?;
    fs::write(scratch.file("few.cedar"), OF_FEW)?;
    let mut history = Simulated::new(scratch)?;
    let many = calls / divisor;
    let some = many.min(2000 / divisor);
    history.grow_to(some)?;
    measure_speed(scratch, some, figures)?;

    history.grow_to(many)?;
    let proving = ["claim", "prove", "few.cedar"];
    let proving = peak_memory(scratch, &proving, "few.jsonl", 1)?;
    history.simulate_proof(IN_THE_REPO, "few.jsonl")?;
    let checking = [&LEDGER[..], &CLAIM].concat();
    let checking = peak_memory(scratch, &checking, "verdict.txt", 0)?;
    for (id, what, peak) in [
        ("proveMemory", "`claim prove`", proving),
        ("checkMemory", "checking a claim", checking),
    ] {
        if let Some(peak) = peak {
            let what = format!("peak memory of {what} at {many} calls");
            figures.add(id, what, peak, "MB", Some(AtMost(200.0)));
        }
    }
    Ok(())
}

fn measure_speed(
    scratch: &Scratch,
    calls: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let proofs = Proofs::new(scratch.directory()?)?;
    let engine = proofs.engine(kernel()?)?;
    let own_rate = || proofs.rate(&engine, rayon::current_num_threads(), calls.div_ceil(4));
    let before = own_rate()?;
    let took = time(|| {
        let proof = scratch.succeed(&["claim", "prove", "claim.cedar"])?;
        Ok(fs::write(scratch.file("proof.jsonl"), proof)?)
    })?;
    let rate = calls as f64 * 1e3 / took;
    let what = format!("`claim prove` on {calls} calls, from its start to its exit");
    figures.add("proveRate", what, rate, "/s", None);
    let share = 100.0 * rate / before.midpoint(own_rate()?);
    let what = "that, against the prover's own rate";
    figures.add("proveShare", what, share, "%", Some(AtLeast(85.0)));

    let mut ratios = Vec::new();
    for _ in 0..3 {
        let alone = time(|| scratch.succeed(&LEDGER))?;
        ratios.push(time(|| scratch.succeed(&[&LEDGER[..], &CLAIM].concat()))? / alone);
    }
    let both = median(&ratios);
    let what = "what checking the claim adds, against checking the ledger";
    figures.add("check", what, both - 1.0, "x", Some(AtMost(1.5)));
    let what = "checking both, against checking the ledger";
    figures.add("checkBoth", what, both, "x", None);
    Ok(())
}
