//! Holding receipts against a ledger, which shows up a gateway that signs what it never logs.

use std::{collections::HashMap, io, path::Path, sync::Arc};

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_circuits::Digest;

use super::receipts::{Genuine, verify_file};
use crate::{
    audit::{
        summary::{Summary, TIME_MARGIN},
        watcher::{Logged, Watcher},
    },
    capped::{Capped, Faults},
    card::Card,
    documents::Documents,
};

/// The digest of each receipt in a ledger, by its nullifier.
#[derive(Default)]
pub struct LoggedReceipts(HashMap<Digest, Digest>);

impl Watcher for LoggedReceipts {
    fn entry(&mut self, entry: &Logged<'_>) {
        if let Some(receipt) = entry.receipt() {
            let body = receipt.body();
            self.0.insert(body.nullifier, body.digest());
        }
    }
}

/// A genuine receipt that the ledger lacks.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Absent {
    pub nullifier: Digest,
    pub issued_at: Timestamp,
}

/// Each genuine receipt is in one of the first three.
#[derive(Default)]
pub struct HeldReceipts {
    pub logged: u64,
    /// So late that an honest gateway may have recorded them after the export was made.
    pub not_yet_covered: Capped<Absent, 100>,
    pub missing: Capped<Absent, 100>,
    /// For each that is missing, and for all that is not a genuine receipt.
    pub faults: Faults,
}

impl LoggedReceipts {
    /// A receipt may be under `card` or any card of the ledger. `path` is the file's name in a fault.
    pub fn hold(
        &self,
        ledger: &Summary,
        card: &Arc<Card>,
        documents: Documents,
        path: &Path,
    ) -> io::Result<HeldReceipts> {
        let mut held = HeldReceipts::default();
        let mut faults = Faults::default();
        verify_file(card, &ledger.cards, documents, path, &mut faults, |one| {
            self.place(ledger, &one, &mut held);
        })?;
        for fault in faults.listed() {
            held.faults.push(format!("among your receipts, {fault}"));
        }
        held.faults.count_more(faults.unlisted());
        Ok(held)
    }

    fn place(&self, ledger: &Summary, receipt: &Genuine, held: &mut HeldReceipts) {
        let Genuine { line, body, .. } = receipt;
        let logged = self.0.get(&body.nullifier);
        if logged == Some(&body.digest()) {
            held.logged += 1;
            return;
        }
        let absent = Absent {
            nullifier: body.nullifier,
            issued_at: body.issued_at,
        };
        let why = match logged {
            Some(_) => Some("which has another receipt with its id".into()),
            None => why_it_is_due(ledger, receipt),
        };
        match why {
            Some(why) => {
                held.missing.push(absent);
                held.faults.push(format!(
                    "among your receipts, line {line}, receipt {}: the gateway signed it, dated {}, and it is not in the ledger, {why}",
                    body.nullifier, body.issued_at
                ));
            }
            None => held.not_yet_covered.push(absent),
        }
    }
}

/// Why no later export of this ledger could honestly have the receipt.
fn why_it_is_due(ledger: &Summary, receipt: &Genuine) -> Option<String> {
    let (_, end) = ledger.period?;
    let in_force = ledger.cards.last()?;
    if end.duration_since(receipt.body.issued_at) > TIME_MARGIN {
        let minutes = TIME_MARGIN.as_mins();
        Some(format!(
            "which goes on until {end}, more than {minutes} minutes later"
        ))
    } else if receipt.card.serial() < in_force.serial() {
        // A ledger records a decision only under the card in force, and never goes back.
        Some(format!(
            "which has gone on from its card to card {}",
            in_force.serial()
        ))
    } else {
        None
    }
}
