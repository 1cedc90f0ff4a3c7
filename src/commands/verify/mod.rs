//! `zkmcp verify`. It needs no network, no policy and no directory.

mod documents;
mod findings;
mod flags;
mod ledger;
mod opened;
mod receipts;
mod report;
mod words;

use std::sync::Arc;

use findings::Findings;
use zkmcp_directory::{
    At, OperatorError,
    files::{self, Readers},
};
use zkmcp_receipt::{Card, MAX_CARD_BYTES, Opening};

use crate::{
    commands::exit::{Exit, answer},
    terminal::output::{say, say_json},
};

pub(crate) use documents::{open, read_checkpoint};
pub(crate) use flags::VerifyFlags;
pub(crate) use receipts::extract as extract_receipt;

pub(crate) fn run(arguments: &VerifyFlags) -> Exit {
    let trust = &arguments.trust;
    let mut findings = Findings::new(&arguments.trust);
    let text = files::read(&trust.card, MAX_CARD_BYTES)?;
    serde_json::from_str::<serde::de::IgnoredAny>(&text)
        .map_err(|error| format!("the card is not JSON: {error}"))
        .at(&trust.card)?;
    match Card::parse(&text) {
        Err(fault) => findings.fault(format_args!("{}: {fault}", trust.card.display())),
        Ok(card) => {
            let card = Arc::new(card);
            let openings = read_openings(arguments, &mut findings)?;
            match (&arguments.ledger, &arguments.file) {
                (Some(path), _) => {
                    ledger::verify(&card, path, arguments, &openings, &mut findings)?
                }
                (_, Some(path)) if arguments.sample.sample.is_none() => {
                    receipts::verify(&card, path, &openings, &mut findings)?
                }
                _ => {
                    return Err(OperatorError::wrong(
                        "a sample is checked against a ledger: give --ledger",
                    ));
                }
            }
        }
    }
    if let Some(path) = &arguments.report {
        files::write(path, report::page(&findings), Readers::Owner)?;
    }
    if arguments.format.json {
        say_json(&findings.to_json())?
    } else {
        say(findings.to_text())
    }
    answer(findings.is_valid())
}

fn read_openings(
    arguments: &VerifyFlags,
    findings: &mut Findings,
) -> Result<Vec<Opening>, OperatorError> {
    let mut openings = Vec::new();
    for path in &arguments.opening {
        let mut documents = open(path, "Reading openings")?.documents.peekable();
        if documents.peek().is_none() && arguments.sample.sample.is_none() {
            findings.fault(format_args!("{}: it holds no opening", path.display()));
        }
        for document in documents {
            let document = document.at(path)?;
            match Opening::parse(document.json.get()) {
                Ok(opening) => openings.push(opening),
                Err(fault) => findings.fault(format_args!(
                    "{}, line {}: {fault}",
                    path.display(),
                    document.line
                )),
            }
        }
    }
    Ok(openings)
}
