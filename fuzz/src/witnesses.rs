//! Cosigned exports, witnesses' answers and their keys.

use std::sync::{Arc, LazyLock};

use zkmcp_receipt::*;

use crate::released;

static CARD: LazyLock<Arc<Card>> =
    LazyLock::new(|| Card::parse(released!("zkmcp/card.json")).unwrap().into());
static WITNESS: LazyLock<WitnessKey> = LazyLock::new(|| {
    let key = include_str!("../../receipt/vectors/witness.key");
    key.parse().unwrap()
});
static COSIGNED: LazyLock<Seen> =
    LazyLock::new(|| witnessed(include_str!("../../receipt/vectors/cosigned.jsonl")).unwrap());

fn witnessed(export: &str) -> Option<Seen> {
    let mut testimony = Testimony::new(std::slice::from_ref(&WITNESS), None);
    let mut findings = Findings::default();
    let documents = Documents::new(export.as_bytes()).ok()?;
    let expected = Expectations::default();
    check_ledger(
        &CARD,
        documents,
        expected,
        &mut [&mut testimony],
        &mut findings,
    )
    .ok()?;
    findings.ledger.and(testimony.witnessed)
}

/// Nothing is witnessed but what the witness cosigned.
pub(crate) fn witnesses(text: &str) {
    if let Ok(key) = text.parse::<WitnessKey>() {
        assert_eq!(key.to_string().parse(), Ok(key));
    }
    if let Some(seen) = witnessed(text) {
        assert!(seen.size <= COSIGNED.size && seen.time <= COSIGNED.time);
    }
    let unseen = Checkpoint::of("another log", &Frontier::default());
    let answer = read_cosignature(&WITNESS, &unseen, text);
    assert!(!matches!(answer, Ok(Some(_))));
}
