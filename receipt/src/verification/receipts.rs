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

use super::findings::Findings;
use crate::{
    card::Card,
    documents::{Document, Documents},
    entry::Outcome,
    fault::Fault,
    opening::Opening,
    receipt::{Claim, Receipt, verify_receipts},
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

struct Checker<'a> {
    card: &'a Card,
    findings: &'a mut Findings,
    /// The line of each nullifier. A proof can be re-randomized, so bytes do not tell receipts apart.
    seen: HashMap<Digest, usize>,
    /// For each opening, the claim of its valid receipt.
    claims: HashMap<Digest, Option<Claim>>,
}

/// `path` is the file's name in a fault.
pub fn check_receipts(
    card: &Arc<Card>,
    documents: Documents,
    path: &Path,
    openings: &[Opening],
    findings: &mut Findings,
) -> io::Result<()> {
    findings.rest_on(card);
    let claims = openings
        .iter()
        .map(|opening| (opening.nullifier, None))
        .collect();
    let mut checker = Checker {
        card,
        findings,
        seen: HashMap::new(),
        claims,
    };
    let mut batch = Vec::new();
    let mut bytes = 0;
    let mut any = false;
    for document in documents {
        match document {
            Ok(document) => {
                bytes += document.json.get().len();
                batch.push(document);
            }
            Err(error) if any => checker.findings.fault(error),
            Err(error) => return Err(error),
        }
        any = true;
        if batch.len() >= BATCH_RECEIPTS || bytes >= BATCH_BYTES {
            checker.check(&std::mem::take(&mut batch));
            bytes = 0;
        }
    }
    checker.check(&batch);
    if !any {
        checker
            .findings
            .fault(format_args!("{}: it holds no receipt", path.display()));
    }
    for opening in openings {
        let claim = checker
            .claims
            .get(&opening.nullifier)
            .and_then(Option::as_ref);
        let none = || {
            Fault::Opening(
                "no valid receipt here has its nullifier; that of a refused call is checked with --ledger"
                    .into(),
            )
        };
        checker.findings.open(
            opening,
            Outcome::Allowed,
            None,
            claim
                .ok_or_else(none)
                .and_then(|claim| opening.open_receipt(card, claim)),
        );
    }
    Ok(())
}

impl Checker<'_> {
    fn check(&mut self, documents: &[Document]) {
        let extracted: Vec<_> = documents
            .par_iter()
            .map(|document| extract_receipt(&document.json))
            .collect();
        let mut verdicts =
            verify_receipts(self.card, &extracted.iter().flatten().collect::<Vec<_>>()).into_iter();
        for (Document { line, .. }, receipt) in documents.iter().zip(&extracted) {
            let claim = match receipt {
                Ok(receipt) => receipt.claim(),
                Err(why) => {
                    self.findings.fault(format_args!("line {line}: {why}"));
                    continue;
                }
            };
            let nullifier = claim.nullifier;
            match (verdicts.next(), self.seen.entry(nullifier)) {
                (Some(Ok(())), Entry::Vacant(first)) => {
                    first.insert(*line);
                    self.findings.count_receipt(&claim);
                    self.claims
                        .entry(nullifier)
                        .and_modify(|wanted| *wanted = Some(claim));
                }
                (Some(Ok(())), Entry::Occupied(first)) => {
                    self.findings.fault(format_args!(
                        "line {line}: the same receipt twice: it has the nullifier of line {}, {nullifier}",
                        first.get()
                    ));
                }
                (verdict, _) => {
                    let why = verdict
                        .and_then(Result::err)
                        .map(|fault| fault.to_string())
                        .unwrap_or_default();
                    self.findings
                        .fault(format_args!("line {line}, receipt {nullifier}: {why}"));
                }
            }
        }
    }
}
