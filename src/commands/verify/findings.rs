//! What `verify` found.

use std::{collections::BTreeMap, fmt::Display, sync::Arc};

use serde::Serialize;
use serde_json::{Value, json};
use zkmcp_receipt::{Card, Claim, Code, Fault, Opened, Opening, Outcome, Pins, Summary};

use super::opened::OpenedCall;
use crate::commands::flags::TrustFlags;

/// Beyond this many, faults are only counted.
pub(super) const MOST_FAULTS: usize = 100;

#[derive(Default)]
pub(super) struct Findings {
    pub(super) pins: Pins,
    pub(super) faults: Vec<String>,
    pub(super) fault_count: usize,
    pub(super) cards: Vec<Arc<Card>>,
    pub(super) receipts: u64,
    pub(super) ledger: Option<Summary>,
    /// The size of the largest checkpoint that the ledger was held against.
    pub(super) kept_size: Option<u64>,
    pub(super) minutes: BTreeMap<i64, [u32; Outcome::ALL.len()]>,
    pub(super) opened: Vec<OpenedCall>,
}

impl Findings {
    pub(super) fn new(trust: &TrustFlags) -> Self {
        Self {
            pins: trust.pins(),
            ..Self::default()
        }
    }

    pub(super) fn is_valid(&self) -> bool {
        self.fault_count == 0
    }

    pub(super) fn fault(&mut self, why: impl Display) {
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
            Ok(opened) => self.opened.push(OpenedCall {
                outcome,
                code,
                opened,
            }),
            Err(fault) => self.fault(format_args!("opening {}: {fault}", opening.nullifier)),
        }
    }

    pub(super) fn count(&self, outcome: Outcome) -> u64 {
        let in_ledger = |summary: &Summary| summary.outcomes.get(&outcome).copied().unwrap_or(0);
        self.ledger.as_ref().map_or(
            if outcome == Outcome::Allowed {
                self.receipts
            } else {
                0
            },
            in_ledger,
        )
    }

    pub(super) fn entries(&self) -> Option<u64> {
        Some(self.ledger.as_ref()?.checkpoint.as_ref()?.size)
    }

    pub(super) fn to_json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Report<'a> {
            #[serde(flatten)]
            findings: Value,
            opened: &'a [OpenedCall],
        }
        let card = |card: &Arc<Card>| {
            let keys = card.verifying_key().fingerprint();
            let floor = card
                .floor()
                .map(|floor| floor.0.iter().map(ToString::to_string).collect::<Vec<_>>());
            json!({
                "serial": card.serial(),
                "policyCommitment": card.commitment(),
                "owner": card.owner(),
                "keys": keys,
                "circuit": card.circuit(),
                "keysOrigin": card.keys_origin(),
                "floor": floor,
            })
        };
        let outcomes: BTreeMap<_, _> = Outcome::ALL
            .into_iter()
            .map(|outcome| (outcome.as_str(), self.count(outcome)))
            .collect();
        let ledger = self.ledger.as_ref().map(|summary| {
            json!({
                "entries": self.entries(),
                "outcomes": outcomes,
                "codes": summary.codes,
                "unchangedUpTo": self.kept_size,
                "sample": summary.sample,
            })
        });
        let findings = json!({
            "valid": self.is_valid(),
            "faults": self.faults,
            "faultCount": self.fault_count,
            "receipts": self.receipts,
            "ledger": ledger,
            "ownerGiven": self.pins.owner.is_some(),
            "keysGiven": !self.pins.keys.is_empty(),
            "cards": self.cards.iter().map(card).collect::<Vec<_>>(),
        });
        Report {
            findings,
            opened: &self.opened,
        }
    }
}
