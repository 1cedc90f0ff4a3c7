//! An attestation, held against the card and the claim of its test vector.

use std::sync::LazyLock;

use serde_json::Value;
use zkmcp_evidence::{Attestation, ClaimSource};
use zkmcp_receipt::{Card, Documents};

const CLAIM: &str = include_str!("../../evidence/vectors/attestation/claim.cedar");
const PROOF: &str = include_str!("../../evidence/vectors/attestation/attestation.jsonl");

static CARD: LazyLock<Card> = LazyLock::new(|| {
    Card::parse(include_str!("../../evidence/vectors/attestation/card.json")).unwrap()
});

/// None verifies with other contents than those that were made.
pub(crate) fn attestations(bytes: &[u8]) {
    let documents = Documents::new(bytes).unwrap();
    let opened = Attestation::open(&CARD, &ClaimSource::new(CLAIM), documents);
    if opened.and_then(Attestation::verify).is_ok() {
        assert_eq!(contents(bytes), contents(PROOF.as_bytes()));
    }
}

/// The owner's signature stands for the rest of the header.
fn contents(bytes: &[u8]) -> Vec<Value> {
    let mut contents = Vec::new();
    for document in Documents::new(bytes).unwrap() {
        let object: Value = serde_json::from_str(document.unwrap().json.get()).unwrap();
        contents.extend(["leaves", "signature", "proof"].map(|field| object[field].clone()));
    }
    contents
}
