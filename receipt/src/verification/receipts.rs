//! Verifying a file of receipts.

use std::{
    collections::{HashMap, hash_map::Entry},
    io,
    path::Path,
    sync::Arc,
};

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use zkmcp_circuits::Digest;

use super::findings::{Findings, OpenedDecision};
use crate::{
    capped::Faults,
    card::Card,
    documents::{Document, Documents},
    entry::Outcome,
    fault::Fault,
    opening::Opening,
    receipt::{Receipt, ReceiptBody, verify_receipts},
};

/// Receipts are verified together until there are this many, or this many bytes of them.
const BATCH_RECEIPTS: usize = 2048;
const BATCH_BYTES: usize = 32 << 20;

/// The places where an MCP message can hold a receipt.
#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow, rename = "io.zkmcp/authorization-receipt")]
    receipt: Option<&'a RawValue>,
    #[serde(rename = "io.zkmcp/authorization-error")]
    refusal: Option<&'a RawValue>,
    #[serde(rename = "_meta")]
    meta: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    params: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    data: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
}

/// A receipt by itself, or the one in an MCP message.
pub fn extract_receipt(mut json: &RawValue) -> Result<Receipt, String> {
    for depth in 0..4 {
        let holder: Envelope = serde_json::from_str(json.get())
            .map_err(|error| format!("it cannot be read one way: {error}"))?;
        let inner = holder
            .meta
            .or(holder.result)
            .or(holder.params)
            .or(holder.error)
            .or(holder.data);
        match (holder.receipt, inner) {
            (Some(receipt), _) => {
                return Receipt::parse(receipt.get()).map_err(|fault| fault.to_string());
            }
            (_, Some(inner)) if inner.get().starts_with('{') => json = inner,
            _ if holder.refusal.is_some() => {
                return Err("it is a refusal, and so holds no receipt".into());
            }
            _ if depth == 0 && holder.content.is_none() => {
                return Receipt::parse(json.get()).map_err(|fault| fault.to_string());
            }
            _ => break,
        }
    }
    Err("it is an MCP message that holds no receipt".into())
}

/// A receipt whose signature and proofs hold, and which has not come before in its file.
pub(super) struct Genuine<'a> {
    pub(super) line: usize,
    pub(super) body: ReceiptBody,
    pub(super) card: &'a Card,
}

/// Receipts and their openings, with no ledger. `path` is the file's name in a fault.
pub fn check_receipts(
    card: &Arc<Card>,
    documents: Documents,
    path: &Path,
    openings: &[Opening],
    findings: &mut Findings,
) -> io::Result<()> {
    findings.rest_on(card);
    let mut wanted: HashMap<_, _> = openings
        .iter()
        .map(|opening| (opening.nullifier, None))
        .collect();
    let mut faults = Faults::default();
    verify_file(card, &[], documents, path, &mut faults, |receipt| {
        findings.count_receipt(&receipt.body);
        if let Some(place) = wanted.get_mut(&receipt.body.nullifier) {
            *place = Some(receipt.body);
        }
    })?;
    findings.receipt_faults = faults;
    for opening in openings {
        let opened = match wanted.get(&opening.nullifier) {
            Some(Some(body)) => opening.open_receipt(card, body),
            _ => Err(Fault::Opening(
                "no valid receipt here has its nullifier; that of a refused call is checked with --ledger"
                    .into(),
            )),
        };
        let decision = opened.map(|opened| OpenedDecision {
            outcome: Outcome::Allowed,
            code: None,
            opened,
        });
        findings.open(opening, decision);
    }
    Ok(())
}

/// Each receipt is verified against the one of `others` that it names, or else against `card`.
pub(super) fn verify_file(
    card: &Card,
    others: &[Arc<Card>],
    documents: Documents,
    path: &Path,
    faults: &mut Faults,
    keep: impl FnMut(Genuine),
) -> io::Result<()> {
    let others = others
        .iter()
        .map(|other| (other.commitment(), other.as_ref()));
    let mut checker = Checker {
        card,
        others: others.collect(),
        faults,
        keep,
        seen: HashMap::new(),
    };
    let mut batch = Vec::new();
    let mut bytes = 0;
    let mut any = false;
    let mut damage = None;
    for document in documents {
        match document {
            Ok(document) => {
                bytes += document.json.get().len();
                batch.push(document);
            }
            Err(error) if any => damage = Some(format!("{error}; nothing after it was checked")),
            Err(error) => return Err(error),
        }
        any = true;
        if batch.len() >= BATCH_RECEIPTS || bytes >= BATCH_BYTES {
            checker.check(&std::mem::take(&mut batch));
            bytes = 0;
        }
    }
    checker.check(&batch);
    if let Some(damage) = damage {
        faults.push(damage);
    }
    if !any {
        faults.push(format!("{}: it holds no receipt", path.display()));
    }
    Ok(())
}

struct Checker<'a, Keep> {
    card: &'a Card,
    others: HashMap<Digest, &'a Card>,
    faults: &'a mut Faults,
    keep: Keep,
    /// The line of each nullifier. A proof can be re-randomized, so bytes do not tell receipts apart.
    seen: HashMap<Digest, usize>,
}

impl<'a, Keep: FnMut(Genuine)> Checker<'a, Keep> {
    fn check(&mut self, documents: &[Document]) {
        let extracted: Vec<_> = documents
            .par_iter()
            .map(|document| extract_receipt(&document.json))
            .collect();
        let mut verdicts = self.verify(extracted.iter().flatten());
        for (Document { line, .. }, receipt) in documents.iter().zip(&extracted) {
            match receipt {
                Ok(receipt) => {
                    let body = receipt.body();
                    let verdict = verdicts
                        .get_mut(&body.policy_commitment)
                        .and_then(Iterator::next);
                    let unchecked = Err(Fault::OtherCard(body.policy_commitment));
                    self.take(*line, body, verdict.unwrap_or(unchecked));
                }
                Err(why) => self.faults.push(format!("line {line}: {why}")),
            }
        }
    }

    /// For each card that the receipts name, the verdicts on its own, in their order.
    fn verify<'r>(
        &self,
        receipts: impl Iterator<Item = &'r Receipt>,
    ) -> HashMap<Digest, std::vec::IntoIter<Result<(), Fault>>> {
        let mut by_card: HashMap<_, Vec<_>> = HashMap::new();
        for receipt in receipts {
            let named = receipt.body().policy_commitment;
            by_card.entry(named).or_default().push(receipt);
        }
        by_card
            .into_iter()
            .map(|(named, receipts)| {
                let verdicts = verify_receipts(self.card_for(named), &receipts);
                (named, verdicts.into_iter())
            })
            .collect()
    }

    fn card_for(&self, commitment: Digest) -> &'a Card {
        self.others.get(&commitment).copied().unwrap_or(self.card)
    }

    fn take(&mut self, line: usize, body: ReceiptBody, verdict: Result<(), Fault>) {
        let nullifier = body.nullifier;
        let card = self.card_for(body.policy_commitment);
        match (verdict, self.seen.entry(nullifier)) {
            (Ok(()), Entry::Vacant(first)) => {
                first.insert(line);
                (self.keep)(Genuine { line, body, card });
            }
            (Ok(()), Entry::Occupied(first)) => self.faults.push(format!(
                "line {line}: the same receipt twice: it has the id of line {}, {nullifier}",
                first.get()
            )),
            (Err(fault), _) => self
                .faults
                .push(format!("line {line}, receipt {nullifier}: {fault}")),
        }
    }
}
