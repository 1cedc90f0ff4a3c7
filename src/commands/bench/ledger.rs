//! A large ledger: the cost of an append, and the memory of an export and its verification.
//!
//! Its entries are denials, since a million proofs would take hours. Each has a nullifier and an
//! opening, and those are what grow.

use std::{fs::File, process::Stdio, time::Duration};

use zkmcp_directory::{OperatorError, config::Config};

use super::{
    figures::{Figures, Goal::AtMost},
    filler::Filler,
    samples::{median, memory, time},
};
use crate::commands::{runtime::block_on, scratch::Scratch};

/// The mean time of appends made one at a time, each with its fsync.
async fn append(filler: &Filler, count: usize) -> Result<f64, OperatorError> {
    let records = (0..count)
        .map(|n| filler.denial(n))
        .collect::<Result<Vec<_>, _>>()?;
    let start = std::time::Instant::now();
    for record in records {
        filler.ledger.record(record).await?;
    }
    Ok(start.elapsed().as_secs_f64() * 1e3 / count as f64)
}

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let directory = scratch.directory()?;
    let few = 10_000 / divisor;
    let many = 1_000_000 / divisor;
    let (small, large) = block_on(async {
        let large = Filler::new(&directory, &Config::load(&directory)?.ledger_file()).await?;
        large.fill(many - 1, Filler::denial).await?;
        let small = Filler::new(&directory, &scratch.file("small.sqlite")).await?;
        small.fill(few - 1, Filler::denial).await?;
        let mut in_small = Vec::new();
        let mut in_large = Vec::new();
        for _ in 0..9 {
            in_small.push(append(&small, 200).await?);
            in_large.push(append(&large, 200).await?);
        }
        Ok((median(&in_small), median(&in_large)))
    })?;
    figures.add(
        "append",
        format!("an append at {many} entries, against one at {few}"),
        large / small,
        "x",
        Some(AtMost(2.0)),
    );
    figures.add(
        "appendMs",
        format!("an append at {many} entries"),
        large,
        "ms",
        None,
    );

    let export = (
        ["exportMemory", "exportSeconds"],
        "export",
        vec!["ledger", "export"],
        File::create(scratch.file("ledger.jsonl"))?.into(),
    );
    let verify = (
        ["verifyMemory", "verifySeconds"],
        "verification",
        vec![
            "verify",
            "--card",
            "zkmcp/card.json",
            "--ledger",
            "ledger.jsonl",
        ],
        Stdio::null(),
    );
    for ([memory_id, time_id], what, arguments, output) in [export, verify] {
        let mut peak = None;
        let took = time(|| {
            let mut child = scratch
                .command(&arguments)?
                .stdout(output)
                .stderr(Stdio::null())
                .spawn()?;
            while child.try_wait()?.is_none() {
                peak = memory(child.id(), "VmHWM:").or(peak);
                std::thread::sleep(Duration::from_millis(5));
            }
            if child.wait()?.success() {
                Ok(())
            } else {
                Err(OperatorError::No(format!("the {what} failed")))
            }
        })?;
        if let Some(peak) = peak {
            figures.add(
                memory_id,
                format!("peak memory of its {what}"),
                peak,
                "MB",
                Some(AtMost(200.0)),
            );
        }
        figures.add(time_id, format!("its {what}"), took / 1e3, "s", None);
    }
    Ok(())
}
