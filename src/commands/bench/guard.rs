//! What its log costs a call that goes through the real `wrap` and the real `guard`.
//!
//! No guard runs without its log. So each call's writes are made again in this process, and from their time is taken
//! that of the least that any guard must do to spend a receipt: to write one page, and sync it. All the rest is
//! charged to the log, so the figure is an upper bound.

use std::{
    fs::{self, File},
    io::{Seek, Write},
    process::Stdio,
};

use jiff::{SignedDuration, Timestamp};
use zkmcp_directory::{OperatorError, files, layout};
use zkmcp_facts::Digest;
use zkmcp_ledger::{GuardAnswer, GuardState, GuardTerms, Run, StatedUsage};
use zkmcp_receipt::{Answer, Card, Metering, Pins, RECEIPT_KEY, Receipt};

use super::{
    figures::{Figures, Goal::AtMost},
    peer::Peer,
    samples::{median, time},
};
use crate::{commands::scratch::Scratch, terminal::output::progress};

const CALLS: usize = 1000;
const CARD: &str = "zkmcp/card.json";
const STATE: &str = "guard.sqlite";
const MAX_AGE: SignedDuration = SignedDuration::from_mins(1);

/// With it each call is metered too.
const USAGE: &str = "[usage.benchWrites]\ntools = [\"files/write_file\"]\nwindow = \"1h\"";

/// A second state, and a bare file, on the same disk as the guard's.
struct Twin {
    state: GuardState,
    card: Card,
    calls: i64,
    page: File,
}

impl Twin {
    fn new(scratch: &Scratch) -> Result<Self, OperatorError> {
        let terms = GuardTerms {
            server: "files",
            pins: &Pins::default(),
            max_age: MAX_AGE,
            allows_elicited: false,
        };
        let state = GuardState::start(&scratch.file("twin.sqlite"), &terms, Timestamp::now())?;
        let card = state.offer_card(files::read_card(&scratch.file(CARD))?, Timestamp::now())?;
        Ok(Self {
            state,
            card,
            calls: 0,
            page: File::create(scratch.file("page"))?,
        })
    }

    fn log(&mut self, receipt: &Receipt) -> Result<(), OperatorError> {
        self.calls += 1;
        let usage = StatedUsage {
            meter: self.card.commitment(),
            adds: 1,
            stated: self.calls,
            window_start: Box::new(|second| second - 3599),
        };
        let honoured = self.state.spend(&Run {
            card: &self.card,
            receipt,
            warrants: &[],
            usages: &[usage],
            max_age: MAX_AGE,
            now: Timestamp::now(),
        })?;
        if honoured.metering() != Metering::Held {
            return Err(OperatorError::No("the meter does not add up".into()));
        }
        Ok(self.state.answer(&[GuardAnswer {
            time: Timestamp::now(),
            nullifier: receipt.body().nullifier,
            answer: Answer::Result,
            result: Some(Digest::random()),
        }])?)
    }

    fn sync_a_page(&mut self) -> Result<(), OperatorError> {
        self.page.rewind()?;
        self.page.write_all(&[1; 4096])?;
        Ok(self.page.sync_data()?)
    }
}

fn wrap_and_guard(scratch: &Scratch) -> Result<Peer, OperatorError> {
    let directory = scratch.directory()?;
    let mut facts = File::options()
        .append(true)
        .open(directory.file(layout::FACTS))?;
    writeln!(facts, "\n{USAGE}")?;
    fs::write(
        directory.file(layout::CONFIG),
        "[servers.files]\nguarded = true\n",
    )?;
    scratch.succeed(&["policy", "compile"])?;
    let program = std::env::current_exe()?;
    let mut wrap = scratch.command(&["wrap", "--server", "files", "--"])?;
    wrap.arg(&program)
        .args(["guard", "--server", "files", "--card"])
        .arg(scratch.file(CARD))
        .arg("--state")
        .arg(scratch.file(STATE))
        .arg("--")
        .arg(&program)
        .arg("bench-server");
    Peer::start(wrap.stderr(Stdio::null()))
}

fn receipt_in(response: &str) -> Result<Receipt, OperatorError> {
    let response: serde_json::Value =
        serde_json::from_str(response).map_err(OperatorError::wrong)?;
    let receipt = response
        .pointer("/result/_meta")
        .and_then(|meta| meta.get(RECEIPT_KEY))
        .ok_or_else(|| OperatorError::No(format!("expected a receipt in {response}")))?;
    Receipt::parse(&receipt.to_string()).map_err(OperatorError::wrong)
}

pub(super) fn measure(
    scratch: &Scratch,
    divisor: usize,
    figures: &mut Figures,
) -> Result<(), OperatorError> {
    let count = CALLS / divisor;
    let mut wrap = wrap_and_guard(scratch)?;
    let mut twin = Twin::new(scratch)?;
    let bar = progress("Measuring", Some(count as u64));
    let mut calls = Vec::new();
    let mut writes = Vec::new();
    let mut syncs = Vec::new();
    for _ in 0..count {
        let mut response = String::new();
        calls.push(time(|| {
            response = wrap.write("src", RECEIPT_KEY)?;
            Ok(())
        })?);
        let receipt = receipt_in(&response)?;
        writes.push(time(|| twin.log(&receipt))?);
        syncs.push(time(|| twin.sync_a_page())?);
        bar.inc(1);
    }
    drop((wrap, bar));
    let export = scratch.succeed(&["guard", "export", "--state", STATE])?;
    if export.matches(r#""ran":"#).count() != count {
        return Err(OperatorError::No("the guard did not log each call".into()));
    }

    let call = median(&calls);
    let log = median(&writes) - median(&syncs);
    figures.add(
        "guardLog",
        "the log and the meter add to a call through a guard at most",
        100.0 * log / (call - log),
        "%",
        Some(AtMost(10.0)),
    );
    for (id, what, took) in [
        (
            "guardedCallMs",
            "a whole call through a gateway and a guard",
            call,
        ),
        (
            "guardWritesMs",
            "  spending its receipt, metering it, and both its entries",
            median(&writes),
        ),
        (
            "bareSyncMs",
            "  writing and syncing one page",
            median(&syncs),
        ),
    ] {
        figures.add(id, what, took, "ms", None);
    }
    let bytes = export.len() as f64 / count as f64;
    figures.add(
        "guardLogBytes",
        "the export, for each call",
        bytes,
        "bytes",
        None,
    );
    Ok(())
}
