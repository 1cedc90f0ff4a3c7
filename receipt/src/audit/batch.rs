//! What can be checked of entries in any order, and so on every core.

use std::sync::Arc;

use rayon::prelude::*;
use zkmcp_circuits::Digest;

use super::watcher::{Logged, Watcher};
use crate::{
    card::Card,
    checkpoint::UnverifiedCheckpoint,
    entry::{Entry, Event, Outcome, ReadEntry},
    fault::{Fault, Located},
    receipt::{Receipt, verify_receipts},
};

/// An entry that follows from those before it, with the card in force there.
pub(super) struct PlacedEntry {
    pub(super) line: usize,
    pub(super) read: ReadEntry,
    pub(super) card: Arc<Card>,
    /// Of the log up to and with it.
    pub(super) root: Digest,
    /// The verified checkpoints that end with it.
    pub(super) checkpoints: Vec<UnverifiedCheckpoint>,
}

impl PlacedEntry {
    pub(super) fn show(&self, origin: &str, watcher: &mut dyn Watcher) {
        let entry = &self.read.entry;
        watcher.entry(&Logged {
            index: entry.index,
            line: self.line,
            time: entry.time.0,
            event: &entry.event,
            card: &self.card,
            origin,
            root: self.root,
        });
        for checkpoint in &self.checkpoints {
            watcher.checkpoint(checkpoint);
        }
    }

    fn receipt(&self) -> Option<&Receipt> {
        let Event::Decision(decision) = &self.read.entry.event else {
            return None;
        };
        decision.receipt.as_ref()
    }

    fn verify(&self) -> Result<(), Fault> {
        self.read.verify(self.card.gateway_key())?;
        consistent(&self.read.entry, &self.card)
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

fn consistent(entry: &Entry, card: &Card) -> Result<(), Fault> {
    let Event::Decision(decision) = &entry.event else {
        return Ok(());
    };
    let body = decision.receipt.as_ref().map(Receipt::body);
    let carried = body
        .as_ref()
        .map(|body| (body.nullifier, body.execution_commitment));
    let expected = (decision.outcome == Outcome::Allowed)
        .then_some((decision.nullifier, decision.execution_commitment));
    if decision.policy_commitment != card.commitment() {
        Err(Fault::Ledger(
            "it was not decided under the card in force".into(),
        ))
    } else if carried != expected {
        Err(Fault::Ledger(
            "an allowed call must carry its own receipt, and no other decision carries one".into(),
        ))
    } else if let Some(body) = body.filter(|body| body.issued_at != entry.time.0) {
        Err(Fault::Ledger(format!(
            "its time is {}, and that of its receipt is {}",
            entry.time.0, body.issued_at
        )))
    } else {
        Ok(())
    }
}
