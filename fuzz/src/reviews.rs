//! Disclosed policies.

use std::sync::LazyLock;

use serde_json::Value;
use zkmcp_evidence::Disclosure;
use zkmcp_receipt::Card;

use crate::released;

static CARD: LazyLock<Card> = LazyLock::new(|| Card::parse(released!("zkmcp/card.json")).unwrap());
static MADE: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../evidence/vectors/disclosure.json")).unwrap()
});

/// The source may be respelt, and nothing else that is printed or proved may differ.
pub(crate) fn disclosures(text: &str) {
    let Ok(reviewed) = Disclosure::parse(text).and_then(|file| file.review(&CARD)) else {
        return;
    };
    let given: Value = serde_json::from_str(text).unwrap();
    for key in ["rules", "seed", "filler", "normalizer"] {
        assert_eq!(given[key], MADE[key]);
    }
    let is_unsafe = |letter: char| {
        letter != '\n' && letter.is_control() || ('\u{2028}'..='\u{202e}').contains(&letter)
    };
    assert!(!reviewed.source.contains(is_unsafe));
}
