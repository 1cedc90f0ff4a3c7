//! The proof of a claim, held against the ledger of the first release.

use std::sync::{Arc, LazyLock};

use zkmcp_evidence::{CallLine, ClaimCheck, ClaimSource};
use zkmcp_receipt::{Card, Documents, Expectations, Findings, Pins, check_ledger};

use crate::released;

const CLAIM: &str = include_str!("../../evidence/vectors/claim/claim.cedar");
const PROOF: &str = include_str!("../../evidence/vectors/claim/proof.jsonl");

static CARD: LazyLock<Arc<Card>> =
    LazyLock::new(|| Arc::new(Card::parse(released!("zkmcp/card.json")).unwrap()));

/// The counts add up, and no proof holds with other lines than those that were made.
pub(crate) fn proofs(bytes: &[u8]) {
    let source = ClaimSource::new(CLAIM);
    let Ok(mut check) = ClaimCheck::begin(Some(&source), Documents::new(bytes).unwrap()) else {
        return;
    };
    let export = Documents::new(released!("ledger.jsonl").as_bytes()).unwrap();
    let mut findings = Findings::new(Pins::default());
    let expected = Expectations::default();
    check_ledger(&CARD, export, expected, &mut [&mut check], &mut findings).unwrap();
    let found = check.finish(&Pins::default());
    assert_eq!(found.counts.total(), 2);
    if found.holds() {
        assert_eq!(lines(bytes), lines(PROOF.as_bytes()));
    }
}

/// Those of the export's two calls.
fn lines(bytes: &[u8]) -> Vec<CallLine> {
    let documents = Documents::new(bytes).unwrap().skip(1).take(2);
    documents
        .map(|document| CallLine::parse(document.unwrap().json.get()).unwrap())
        .collect()
}
