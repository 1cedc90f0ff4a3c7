//! What a verification found.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
};

use zkmcp_circuits::Digest;

use crate::{
    audit::summary::Summary,
    capped::Faults,
    card::{Card, Pins},
    code::Code,
    entry::Outcome,
    fault::Fault,
    opening::{Opened, Opening},
    receipt::ReceiptBody,
};

/// A decision whose opening fits it.
pub struct OpenedDecision {
    pub outcome: Outcome,
    pub code: Option<Code>,
    pub opened: Opened,
}

#[derive(Default)]
pub struct Findings {
    pub pins: Pins,
    /// A card that is not sound, or not the one that was pinned. Nothing that rests on it counts.
    pub card_faults: Faults,
    /// The first fault of an export, at which checking it stopped.
    pub ledger_fault: Option<String>,
    /// Of receipts that were given with no ledger.
    pub receipt_faults: Faults,
    pub opening_faults: Faults,
    pub cards: Vec<Arc<Card>>,
    /// The ledger's, or without a ledger those that were given and are valid.
    pub receipts: u64,
    /// There is one only if the whole export verified.
    pub ledger: Option<Summary>,
    /// The size of the largest checkpoint that the auditor had kept from before.
    pub kept_size: Option<u64>,
    /// The size of the largest checkpoint that the ledger was held against, a sample's included.
    pub extended_size: Option<u64>,
    pub minutes: BTreeMap<i64, [u32; Outcome::ALL.len()]>,
    /// Each decision once, however often its opening was given.
    pub opened: Vec<OpenedDecision>,
    opened_ids: HashSet<Digest>,
}

impl Findings {
    pub fn new(pins: Pins) -> Self {
        Self {
            pins,
            ..Self::default()
        }
    }

    pub fn faults(&self) -> Faults {
        let mut faults = self.card_faults.clone();
        if let Some(fault) = &self.ledger_fault {
            faults.push(fault.clone());
        }
        faults.append(&self.receipt_faults);
        faults.append(&self.opening_faults);
        faults
    }

    pub fn is_valid(&self) -> bool {
        self.faults().is_empty()
    }

    /// Holds a card against the pins, and lists it among those that the result rests on.
    pub fn rest_on(&mut self, card: &Arc<Card>) {
        if let Err(fault) = card.check_pins(&self.pins) {
            self.card_faults.push(fault.to_string());
        }
        self.cards.push(card.clone());
    }

    pub(super) fn count_receipt(&mut self, body: &ReceiptBody) {
        self.receipts += 1;
        let [allowed, ..] = self
            .minutes
            .entry(body.issued_at.as_second().div_euclid(60))
            .or_default();
        *allowed += 1;
    }

    pub(super) fn take_ledger(&mut self, mut summary: Summary) {
        self.receipts = summary
            .outcomes
            .get(&Outcome::Allowed)
            .copied()
            .unwrap_or(0);
        self.minutes = std::mem::take(&mut summary.minutes);
        self.ledger = Some(summary);
    }

    pub(super) fn open(&mut self, opening: &Opening, opened: Result<OpenedDecision, Fault>) {
        let id = opening.nullifier;
        match opened {
            Ok(decision) if self.opened_ids.insert(id) => self.opened.push(decision),
            Ok(_) => {}
            Err(fault) => self.opening_faults.push(format!("opening {id}: {fault}")),
        }
    }

    pub fn count(&self, outcome: Outcome) -> u64 {
        match &self.ledger {
            Some(summary) => summary.outcomes.get(&outcome).copied().unwrap_or(0),
            None if outcome == Outcome::Allowed => self.receipts,
            None => 0,
        }
    }

    pub fn entries(&self) -> Option<u64> {
        Some(self.ledger.as_ref()?.checkpoint.as_ref()?.size)
    }
}
