//! What a verification found.

use std::{collections::BTreeMap, fmt::Display, sync::Arc};

use crate::{
    audit::summary::Summary,
    card::{Card, Pins},
    code::Code,
    entry::Outcome,
    fault::Fault,
    opening::{Opened, Opening},
    receipt::Claim,
};

/// Beyond this many, faults are only counted.
const MOST_FAULTS: usize = 100;

/// A decision whose opening fits it.
pub struct OpenedDecision {
    pub outcome: Outcome,
    pub code: Option<Code>,
    pub opened: Opened,
}

#[derive(Default)]
pub struct Findings {
    pub pins: Pins,
    pub faults: Vec<String>,
    pub fault_count: usize,
    pub cards: Vec<Arc<Card>>,
    pub receipts: u64,
    pub ledger: Option<Summary>,
    /// The size of the largest checkpoint that the ledger was held against.
    pub kept_size: Option<u64>,
    pub minutes: BTreeMap<i64, [u32; Outcome::ALL.len()]>,
    pub opened: Vec<OpenedDecision>,
}

impl Findings {
    pub fn new(pins: Pins) -> Self {
        Self {
            pins,
            ..Self::default()
        }
    }

    pub fn is_valid(&self) -> bool {
        self.fault_count == 0
    }

    pub fn fault(&mut self, why: impl Display) {
        self.fault_count += 1;
        if self.faults.len() < MOST_FAULTS {
            self.faults.push(why.to_string());
        }
    }

    pub(super) fn rest_on(&mut self, card: &Arc<Card>) {
        if let Err(fault) = card.check_pins(&self.pins) {
            self.fault(fault);
        }
        self.cards.push(card.clone());
    }

    pub(super) fn count_receipt(&mut self, claim: &Claim) {
        self.receipts += 1;
        let [allowed, ..] = self
            .minutes
            .entry(claim.issued_at.as_second().div_euclid(60))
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

    pub(super) fn open(
        &mut self,
        opening: &Opening,
        outcome: Outcome,
        code: Option<Code>,
        opened: Result<Opened, Fault>,
    ) {
        match opened {
            Ok(opened) => self.opened.push(OpenedDecision {
                outcome,
                code,
                opened,
            }),
            Err(fault) => self.fault(format_args!("opening {}: {fault}", opening.nullifier)),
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
