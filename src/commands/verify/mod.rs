//! `zkmcp verify`. It needs no network, no policy and no directory.

mod documents;
mod flags;
mod opened;
mod report;
mod verdict;
mod words;

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use documents::DocumentFile;
use verdict::Verdict;
use zkmcp_directory::{
    At, OperatorError,
    files::{self, Readers},
};
use zkmcp_receipt::{
    Card, Expectations, Findings, MAX_CARD_BYTES, Opening, Sample, check_ledger, check_receipts,
    read_openings,
};

use crate::{
    commands::{
        exit::{Exit, answer},
        flags::SampleFlags,
    },
    terminal::output::{note, say, say_json},
};

pub(crate) use documents::{open, read_checkpoint};
pub(crate) use flags::VerifyFlags;

/// Without a terminal for a bar, a line says how far it has come this often.
const PROGRESS_EVERY: Duration = Duration::from_secs(5);

pub(crate) fn run(arguments: &VerifyFlags) -> Exit {
    let trust = &arguments.trust;
    let mut findings = Findings::new(trust.pins());
    let text = files::read(&trust.card, MAX_CARD_BYTES)?;
    serde_json::from_str::<serde::de::IgnoredAny>(&text)
        .map_err(|error| format!("the card is not JSON: {error}"))
        .at(&trust.card)?;
    match Card::parse(&text) {
        Ok(card) => check(&Arc::new(card), arguments, &mut findings)?,
        Err(fault) => findings.fault(format_args!("{}: {fault}", trust.card.display())),
    }
    let verdict = Verdict::new(findings);
    if let Some(path) = &arguments.report {
        files::write(path, report::page(&verdict), Readers::Owner)?;
    }
    if arguments.format.json {
        say_json(&verdict.to_json())?
    } else {
        say(verdict.to_text())
    }
    answer(verdict.findings.is_valid())
}

fn check(
    card: &Arc<Card>,
    arguments: &VerifyFlags,
    findings: &mut Findings,
) -> Result<(), OperatorError> {
    let is_sample = arguments.sample.sample.is_some();
    let mut openings = Vec::new();
    for path in &arguments.opening {
        let mut documents = open(path, "Reading openings")?.documents.peekable();
        if documents.peek().is_none() && !is_sample {
            findings.fault(format_args!("{}: it holds no opening", path.display()));
        }
        openings.extend(read_openings(documents, path, findings).at(path)?);
    }
    match (&arguments.ledger, &arguments.file) {
        (Some(path), _) => follow_ledger(card, path, expectations(arguments, &openings)?, findings),
        (_, Some(path)) if !is_sample => {
            let file = open(path, "Verifying receipts")?;
            check_receipts(card, file.documents, path, &openings, findings).at(path)
        }
        _ => Err(OperatorError::wrong(
            "a sample is checked against a ledger: give --ledger",
        )),
    }
}

fn expectations<'a>(
    arguments: &VerifyFlags,
    openings: &'a [Opening],
) -> Result<Expectations<'a>, OperatorError> {
    let mut kept = arguments
        .since
        .iter()
        .map(|path| read_checkpoint(path))
        .collect::<Result<Vec<_>, _>>()?;
    let mut sample = None;
    if let SampleFlags {
        sample: Some(count),
        seed: Some(seed),
        checkpoint: Some(path),
    } = &arguments.sample
    {
        let checkpoint = read_checkpoint(path)?;
        sample = Some(Sample::new(*count as usize, seed, checkpoint.claimed()));
        kept.push(checkpoint);
    }
    Ok(Expectations {
        kept,
        openings,
        sample,
    })
}

fn follow_ledger(
    card: &Arc<Card>,
    path: &Path,
    expected: Expectations,
    findings: &mut Findings,
) -> Result<(), OperatorError> {
    let DocumentFile { documents, bar } = open(path, "Verifying the ledger")?;
    let mut reported = Instant::now();
    let mut progress = |read| {
        if reported.elapsed() > PROGRESS_EVERY && bar.is_hidden() {
            note(format_args!("zkmcp: {read} entries read"));
            reported = Instant::now();
        }
    };
    check_ledger(card, documents, expected, &mut progress, findings).at(path)
}
