//! What a report says of the cards: whose they are, their keys, and their floors.

use std::{collections::BTreeSet, sync::Arc};

use zkmcp_receipt::{Card, Findings, KeysOrigin, Pins, Summary};

use super::{
    answer::Detail,
    words::{floor_rules, moment, some_of},
};

pub(super) fn warnings(given: &Card, findings: &Findings) -> Vec<String> {
    let mut warnings = Vec::from_iter(unpinned(&findings.pins));
    if let Some(ledger) = &findings.ledger {
        if !ledger.has_card(given) {
            let serials = ledger
                .cards
                .iter()
                .map(|card| format!("card {}", card.serial()));
            warnings.push(format!(
                "The card that you gave, card {}, is not in the ledger, so no call here was decided under it. The ledger has the same owner's {}.",
                given.serial(),
                some_of(serials, ledger.cards.len() as u64)
            ));
        }
        warnings.extend(floor_changes(ledger));
    }
    warnings
}

fn unpinned(pins: &Pins) -> Option<String> {
    let (what, flags) = match (pins.owner.is_some(), pins.keys.is_empty()) {
        (true, false) => return None,
        (true, true) => ("which keys its proofs should use", "`--keys`"),
        (false, false) => ("whose it should be", "`--owner`"),
        (false, true) => (
            "whose it should be, or which keys its proofs should use",
            "`--owner` and `--keys`",
        ),
    };
    Some(format!(
        "The card is not pinned: you did not say {what}. A card only vouches for itself, and anyone can make one. Get its fingerprints from a source that you trust, and give {flags}."
    ))
}

fn floor_changes(ledger: &Summary) -> Option<String> {
    let changes: Vec<_> = ledger
        .cards
        .array_windows()
        .filter(|[before, after]| before.floor() != after.floor())
        .map(|[before, after]| {
            let what = match (before.floor(), after.floor()) {
                (_, None) => "dropped the floor",
                (None, _) => "brought in a floor where there was none",
                _ => "changed the floor",
            };
            let time = ledger.card_times.get(&after.serial()).copied();
            let time = time.map(moment).unwrap_or_default();
            format!("card {} {what} at {time}", after.serial())
        })
        .collect();
    let count = changes.len() as u64;
    (count > 0).then(|| {
        format!(
            "The floor, which is the public part of the policy, was not the same throughout: {}.",
            some_of(changes, count)
        )
    })
}

/// What no flag can show while these keys are in use.
pub(super) fn limit(findings: &Findings) -> Option<String> {
    let is_local = |card: &Arc<Card>| *card.keys_origin() == KeysOrigin::Local;
    findings.cards.iter().any(is_local).then(|| {
        "That the operator did not forge proofs. One party made the proofs' keys alone, and could. Keys from a ceremony with a party that you trust rule that out.".into()
    })
}

pub(super) fn details(findings: &Findings) -> Vec<Detail> {
    let source = |is_pinned| {
        if is_pinned {
            "which is the one that you gave"
        } else {
            "taken from the card"
        }
    };
    let pins = &findings.pins;
    let mut details = Vec::new();
    if let Some(card) = findings.cards.first() {
        let source = source(pins.owner == Some(card.owner()));
        details.push(Detail::labelled(
            "Owner",
            format_args!("{}, {source}", card.owner()),
        ));
    }
    let mut said = BTreeSet::new();
    for card in &findings.cards {
        let key = card.verifying_key().fingerprint();
        if said.insert(key) {
            let source = source(pins.keys.contains(&key));
            details.push(Detail::labelled(
                "Verifying key",
                format_args!("{key}, {source}"),
            ));
            details.extend(origin(card.keys_origin(), "the card"));
        }
    }
    for card in &findings.cards {
        let since = findings
            .ledger
            .as_ref()
            .and_then(|ledger| ledger.card_times.get(&card.serial()))
            .map(|time| format!(", in force from {}", moment(*time)));
        details.push(Detail::labelled(
            format_args!("Card {}", card.serial()),
            format_args!("{}{}", card.commitment(), since.unwrap_or_default()),
        ));
    }
    details
}

/// `source` is who says so.
pub(super) fn origin(origin: &KeysOrigin, source: &str) -> Vec<Detail> {
    let KeysOrigin::Ceremony { contributions } = origin else {
        return vec![Detail::labelled(
            "Made by",
            "one party alone, who could forge proofs",
        )];
    };
    let mut details = vec![Detail::labelled(
        "Made by",
        format_args!(
            "a ceremony, says {source}; `zkmcp keys check` on its .zkey gives the fingerprint that bears that out"
        ),
    )];
    for (contribution, number) in contributions.iter().zip(1..) {
        details.push(Detail::labelled(
            format_args!("Contribution {number}"),
            contribution,
        ));
    }
    details
}

/// Each floor, with the cards that had it. There is nothing to say if no card had one.
pub(super) fn floors(cards: &[Arc<Card>]) -> Vec<Detail> {
    if cards.iter().all(|card| card.floor().is_none()) {
        return Vec::new();
    }
    cards
        .chunk_by(|a, b| a.floor() == b.floor())
        .filter_map(|run| run.first().zip(run.last()))
        .map(|(first, last)| Detail::Listing {
            title: if first.serial() == last.serial() {
                format!("Card {}", first.serial())
            } else {
                format!("Cards {} to {}", first.serial(), last.serial())
            },
            text: floor_rules(first).join("\n"),
        })
        .collect()
}
