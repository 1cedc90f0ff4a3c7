//! An attestation: making and verifying it against stock proofs of a call, and the memory of both.

use std::fs;

use zkmcp_directory::{OperatorError, layout};

use super::{
    figures::{Figures, Goal::AtMost},
    proofs::Proofs,
    samples::{median, peak_memory, time},
};
use crate::commands::scratch::Scratch;

const IN_THE_REPO: &str = r#"permit (principal, action == files::Action::"write_file", resource)
when { context.input.path like "/repo/*" };"#;

const ATTEST: [&str; 3] = ["claim", "attest", "claim.cedar"];
const VERIFY: [&str; 7] = [
    "verify",
    "--card",
    "zkmcp/card.json",
    "--claim",
    "claim.cedar",
    "--proof",
    "attestation.jsonl",
];

const FEW_RULES: usize = 12;

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let proofs = Proofs::new(scratch.directory()?)?;
    let stock_proof = || {
        let samples: Result<Vec<_>, _> = (0..9).map(|_| proofs.one(None)).collect();
        samples.map(|samples| median(&samples))
    };
    fs::write(scratch.file("claim.cedar"), IN_THE_REPO)?;
    compile(scratch, FEW_RULES)?;
    // The first run makes the keys.
    scratch.succeed(&ATTEST)?;
    let with_few = peaks(scratch)?;

    let rules = (100 / divisor).max(FEW_RULES);
    compile(scratch, rules)?;
    let before = stock_proof()?;
    let attesting = time(|| {
        let attestation = scratch.succeed(&ATTEST)?;
        Ok(fs::write(scratch.file("attestation.jsonl"), attestation)?)
    })?;
    let stock = before.midpoint(stock_proof()?);
    let verifying: Result<Vec<_>, _> = (0..3).map(|_| time(|| scratch.succeed(&VERIFY))).collect();
    let verifying = median(&verifying?);
    let lines = fs::read_to_string(scratch.file("attestation.jsonl"))?;
    let count = lines.lines().skip(1).count();
    let in_stock_proofs = |took: f64| took / count as f64 / stock;

    let what = format!("`claim attest` on {rules} rules, which is {count} proofs");
    figures.add("attestTime", what, attesting / 1e3, "s", None);
    let what = "that, for each leaf and goal, against a stock proof of a call";
    figures.add(
        "attest",
        what,
        in_stock_proofs(attesting),
        "x",
        Some(AtMost(1.5)),
    );
    let what = "verifying it, from start to exit";
    figures.add("verifyTime", what, verifying, "ms", None);
    let what = "that, for each leaf and goal, against a stock proof";
    let share = 100.0 * in_stock_proofs(verifying);
    figures.add("verify", what, share, "%", Some(AtMost(7.5)));

    let rules = (250 / divisor).max(2 * FEW_RULES);
    compile(scratch, rules)?;
    let names = [("attestMemory", "attesting"), ("verifyMemory", "verifying")];
    for ((id, doing), both) in names
        .into_iter()
        .zip(with_few.into_iter().zip(peaks(scratch)?))
    {
        if let (Some(few), Some(many)) = both {
            let what = format!("peak memory of {doing} at {rules} rules");
            figures.add(id, what, many, "MB", None);
            let what = format!("that, against {FEW_RULES} rules");
            figures.add(format!("{id}Growth"), what, many / few, "x", None);
        }
    }
    Ok(())
}

/// No two of them can share a rule.
fn compile(scratch: &Scratch, rules: usize) -> Result<(), OperatorError> {
    let permit = |number| {
        format!(
            "permit (principal == Agent::\"a{number}\", action == files::Action::\"write_file\", resource) \
             when {{ context.input.path like \"/repo/d{number}/*\" }};\n"
        )
    };
    let policy: String = (0..rules).map(permit).collect();
    fs::write(scratch.directory()?.file(layout::POLICY), policy)?;
    scratch.succeed(&["policy", "compile"]).map(drop)
}

/// Of attesting, and of verifying.
fn peaks(scratch: &Scratch) -> Result<[Option<f64>; 2], OperatorError> {
    Ok([
        peak_memory(scratch, &ATTEST, "attestation.jsonl", 0)?,
        peak_memory(scratch, &VERIFY, "verdict.txt", 0)?,
    ])
}
