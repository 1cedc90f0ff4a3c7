//! What can be checked of entries in any order, and so on every core.

use std::sync::Arc;

use rayon::prelude::*;

use crate::{
    card::Card,
    entry::{Event, Outcome, ReadEntry},
    fault::{Fault, Located},
    receipt::{Receipt, verify_receipts},
};

/// An entry that follows from those before it, with the card in force there.
pub(super) struct PlacedEntry {
    pub(super) line: usize,
    pub(super) read: ReadEntry,
    pub(super) card: Arc<Card>,
}

impl PlacedEntry {
    fn receipt(&self) -> Option<&Receipt> {
        let Event::Decision(decision) = &self.read.entry.event else {
            return None;
        };
        decision.receipt.as_ref()
    }

    fn verify(&self) -> Result<(), Fault> {
        self.read.verify(self.card.gateway_key())?;
        consistent(&self.read.entry.event, &self.card)
    }

    fn locate(&self, fault: Fault) -> Located {
        Located {
            line: self.line,
            entry: self.read.entry.index,
            fault,
        }
    }
}

/// The signatures and proofs of consecutive entries that share a card. The earliest fault is reported.
pub(super) fn verify_under_one_card(entries: &[PlacedEntry]) -> Result<(), Located> {
    let Some(first) = entries.first() else {
        return Ok(());
    };
    let signed: Vec<_> = entries.par_iter().map(PlacedEntry::verify).collect();
    let receipts: Vec<_> = entries.iter().filter_map(PlacedEntry::receipt).collect();
    let proved = verify_receipts(&first.card, &receipts);

    let with_receipts = entries.iter().filter(|entry| entry.receipt().is_some());
    let verdicts = entries.iter().zip(signed).chain(with_receipts.zip(proved));
    let faults = verdicts.filter_map(|(entry, verdict)| Some(entry.locate(verdict.err()?)));
    match faults.min_by_key(|located| located.entry) {
        Some(earliest) => Err(earliest),
        None => Ok(()),
    }
}

fn consistent(event: &Event, card: &Card) -> Result<(), Fault> {
    let Event::Decision(decision) = event else {
        return Ok(());
    };
    let claimed = decision
        .receipt
        .as_ref()
        .map(|receipt| receipt.claim())
        .map(|claim| (claim.nullifier, claim.execution_commitment));
    let expected = (decision.outcome == Outcome::Allowed)
        .then_some((decision.nullifier, decision.execution_commitment));
    if decision.policy_commitment != card.commitment() {
        Err(Fault::Ledger(
            "it was not decided under the card in force".into(),
        ))
    } else if claimed != expected {
        Err(Fault::Ledger(
            "an allowed call must carry its own receipt, and no other decision carries one".into(),
        ))
    } else {
        Ok(())
    }
}
