//! Verifying an exported ledger, and openings against it.

use std::{collections::HashSet, io, sync::Arc};

use super::findings::{Findings, OpenedDecision};
use crate::{
    audit::{
        stream::Audit,
        summary::{Found, Summary},
        watcher::Watcher,
    },
    card::Card,
    checkpoint::UnverifiedCheckpoint,
    documents::Documents,
    fault::{Fault, Located},
    opening::Opening,
    sample::Sample,
};

/// What an auditor holds a ledger against.
#[derive(Default)]
pub struct Expectations<'a> {
    /// The ledger must extend each of these.
    pub kept: Vec<UnverifiedCheckpoint>,
    /// It must extend the sample's too. That one may be as new as the export, and so says nothing of rewriting.
    pub sampled: Option<UnverifiedCheckpoint>,
    pub openings: &'a [Opening],
    /// The openings must be those that this picks.
    pub sample: Option<Sample>,
}

/// Why an export was not read to its end.
enum Stopped {
    Unreadable(io::Error),
    Fault(String),
}

impl From<Located> for Stopped {
    fn from(located: Located) -> Self {
        Self::Fault(located.to_string())
    }
}

/// Reads the export once, and stops at its first fault.
pub fn check_ledger(
    card: &Arc<Card>,
    documents: Documents,
    expected: Expectations,
    watchers: &mut [&mut dyn Watcher],
    findings: &mut Findings,
) -> io::Result<()> {
    let Expectations {
        mut kept,
        sampled,
        openings,
        sample,
    } = expected;
    let largest = |all: &[UnverifiedCheckpoint]| all.iter().map(|one| one.claimed().size).max();
    findings.kept_size = largest(&kept);
    kept.extend(sampled);
    findings.extended_size = largest(&kept);
    let wanted = openings.iter().map(|opening| opening.nullifier).collect();
    let mut audit = Audit::new(card.owner(), kept, wanted, sample);
    for watcher in watchers {
        audit.show_to(&mut **watcher);
    }
    let summary = match stream(audit, documents) {
        Ok(summary) => summary,
        Err(Stopped::Unreadable(error)) => return Err(error),
        Err(Stopped::Fault(why)) => {
            findings.ledger_fault = Some(why);
            findings.rest_on(card);
            return Ok(());
        }
    };
    for card in &summary.cards {
        findings.rest_on(card);
    }
    if let Some(twin) = summary
        .cards
        .iter()
        .find(|used| used.serial() == card.serial() && used.commitment() != card.commitment())
    {
        findings.card_faults.push(format!(
            "the ledger's card {} is not the card that was given, which has the same serial",
            twin.serial()
        ));
    }
    check_openings(&summary, openings, findings);
    check_sample(&summary, openings, findings);
    findings.take_ledger(summary);
    Ok(())
}

fn stream(mut audit: Audit, documents: Documents) -> Result<Summary, Stopped> {
    for (read, document) in documents.enumerate() {
        match document {
            Ok(document) => audit.feed(document)?,
            Err(error) if read == 0 => return Err(Stopped::Unreadable(error)),
            Err(error) => {
                // A fault in an earlier entry comes first.
                audit.flush()?;
                return Err(Stopped::Fault(error.to_string()));
            }
        }
    }
    Ok(audit.finish()?)
}

fn check_openings(summary: &Summary, openings: &[Opening], findings: &mut Findings) {
    for opening in openings {
        let opened = match summary.found.get(&opening.nullifier) {
            Some(found) => open(opening, found),
            None => Err(Fault::Opening(
                "the ledger has no decision with its id".into(),
            )),
        };
        findings.open(opening, opened);
    }
}

fn open(opening: &Opening, found: &Found) -> Result<OpenedDecision, Fault> {
    let Found {
        decision,
        time,
        card,
    } = found;
    let opened = match &decision.receipt {
        Some(_) if opening.also_spent() != decision.also_spent => Err(Fault::Opening(
            "its warrants are not those that the ledger spent".into(),
        )),
        Some(receipt) => opening.open_receipt(card, &receipt.body()),
        None => opening.open_decision(card, decision.nullifier, decision.execution_commitment),
    }?;
    if opening.context.time.unix != time.as_second() {
        return Err(Fault::Opening("its time is not its entry's".into()));
    }
    Ok(OpenedDecision {
        outcome: decision.outcome,
        code: decision.code,
        opened,
    })
}

fn check_sample(summary: &Summary, openings: &[Opening], findings: &mut Findings) {
    let Some(drawn) = &summary.sample else {
        return;
    };
    let chosen = &drawn.nullifiers;
    let given: HashSet<_> = openings.iter().map(|opening| opening.nullifier).collect();
    let picked: HashSet<_> = chosen.iter().copied().collect();
    for nullifier in chosen.iter().filter(|nullifier| !given.contains(nullifier)) {
        findings.opening_faults.push(format!(
            "the seed picks decision {nullifier}, and its opening was not given"
        ));
    }
    for opening in openings
        .iter()
        .filter(|opening| !picked.contains(&opening.nullifier))
    {
        findings.opening_faults.push(format!(
            "the opening of {} is not in the sample that the seed picks",
            opening.nullifier
        ));
    }
}
