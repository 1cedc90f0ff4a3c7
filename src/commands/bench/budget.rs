//! What a budget's check costs, with few calls in its window and with many.
//!
//! The calls are recorded as `audit` mode records them, since a million proofs would take hours.

use std::time::Instant;

use zkmcp_directory::OperatorError;
use zkmcp_ledger::{AgentCall, Inquiry, Meter};

use super::{
    figures::{Figures, Goal::AtMost},
    filler::Filler,
    samples::median,
};
use crate::commands::{runtime::block_on, scratch::Scratch};

const CHECKS: u32 = 2000;

/// In microseconds. The window starts at `since`, and must hold `calls`.
fn check(filler: &Filler, since: i64, calls: usize) -> Result<f64, OperatorError> {
    let meters = [Meter {
        since,
        ..Filler::meter()
    }];
    let subject = AgentCall::new("default", zkmcp_facts::Digest::random());
    let inquiry = Inquiry {
        agent: "default",
        meters: &meters,
        subject,
        shown: &[],
        now: 0,
    };
    let start = Instant::now();
    for _ in 0..CHECKS {
        if filler.ledger.standing(&inquiry)?.spent != [calls as i64] {
            return Err(OperatorError::No("the budget does not add up".into()));
        }
    }
    Ok(start.elapsed().as_secs_f64() * 1e6 / f64::from(CHECKS))
}

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let directory = scratch.directory()?;
    let few = 1000;
    let many = 1_000_000 / divisor;
    let filled = async |name, calls: usize| {
        let filler = Filler::new(&directory, &scratch.file(name)).await?;
        // A tenth more lie before the window.
        filler.fill(calls + calls / 10, Filler::spending).await?;
        Ok(filler)
    };
    let small = block_on(filled("small.sqlite", few))?;
    let large = block_on(filled("large.sqlite", many))?;
    let mut in_small = Vec::new();
    let mut in_large = Vec::new();
    for _ in 0..15 {
        in_small.push(check(&small, few as i64 / 10, few)?);
        in_large.push(check(&large, many as i64 / 10, many)?);
    }
    let what = format!("a budget check with {many} calls in its window");
    figures.add(
        "budget",
        format!("{what}, against {few}"),
        median(&in_large) / median(&in_small),
        "x",
        Some(AtMost(2.0)),
    );
    figures.add("budgetMicros", what, median(&in_large), "us", None);
    Ok(())
}
