//! The findings, ready to be shown.

use std::{collections::BTreeMap, sync::Arc};

use serde::Serialize;
use serde_json::{Value, json};
use zkmcp_receipt::{Card, Findings, Outcome};

use super::opened::OpenedCall;

pub(super) struct Verdict {
    /// Without its opened decisions, which are in `opened`.
    pub(super) findings: Findings,
    pub(super) opened: Vec<OpenedCall>,
}

impl Verdict {
    pub(super) fn new(mut findings: Findings) -> Self {
        let opened = findings.opened.drain(..).map(|decision| OpenedCall {
            outcome: decision.outcome,
            code: decision.code,
            opened: decision.opened,
        });
        Self {
            opened: opened.collect(),
            findings,
        }
    }

    pub(super) fn to_json(&self) -> impl Serialize {
        #[derive(Serialize)]
        struct Report<'a> {
            #[serde(flatten)]
            rest: Value,
            opened: &'a [OpenedCall],
        }
        let findings = &self.findings;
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
            .map(|outcome| (outcome.as_str(), findings.count(outcome)))
            .collect();
        let ledger = findings.ledger.as_ref().map(|summary| {
            json!({
                "entries": findings.entries(),
                "outcomes": outcomes,
                "codes": summary.codes,
                "unchangedUpTo": findings.kept_size,
                "sample": summary.sample,
            })
        });
        let rest = json!({
            "valid": findings.is_valid(),
            "faults": findings.faults,
            "faultCount": findings.fault_count,
            "receipts": findings.receipts,
            "ledger": ledger,
            "ownerGiven": findings.pins.owner.is_some(),
            "keysGiven": !findings.pins.keys.is_empty(),
            "cards": findings.cards.iter().map(card).collect::<Vec<_>>(),
        });
        Report {
            rest,
            opened: &self.opened,
        }
    }
}
