//! `vectors.json`, which other code made from the page on formats.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{Call, Card, Team, Warrant, call_digest};

fn vectors() -> Value {
    serde_json::from_str(include_str!("../vectors.json")).unwrap()
}

fn card() -> Card {
    Card::parse(&vectors()["card"].to_string()).unwrap()
}

/// The approver's name, or why there is none.
fn check(warrant: &Value) -> Result<String, String> {
    let vectors = vectors();
    let call: Call = serde_json::from_str(&vectors["call"].to_string()).unwrap();
    let time: Timestamp = vectors["time"].as_str().unwrap().parse().unwrap();
    let agent = vectors["agent"].as_str().unwrap();
    let warrant: Warrant =
        serde_json::from_value(warrant.clone()).map_err(|why| why.to_string())?;
    let warrant = Warrant::from_token(&warrant.to_token()).unwrap();
    warrant
        .check(
            &card(),
            agent,
            call_digest(&call).unwrap(),
            time.as_second(),
        )
        .map(str::to_owned)
        .map_err(|why| why.to_string())
}

#[test]
fn a_warrant_of_each_algorithm_holds_and_counts_as_the_vectors_say() {
    let vectors = vectors();
    let card = card();
    let warrants = vectors["warrants"].as_array().unwrap();
    let names = BTreeSet::from_iter(warrants.iter().map(|warrant| check(warrant).unwrap()));
    assert_eq!(json!(names), json!(["ann", "bob", "cy"]));
    let declared = ["finance".into(), "legal".into()];
    let tally = card.team().panel("assistant", &declared).tally(&names);
    assert_eq!(json!(tally.approved_by), vectors["approvedBy"]);

    let warrants: Vec<Warrant> = serde_json::from_value(json!(warrants)).unwrap();
    assert_eq!(json!(warrants), vectors["warrants"]);
    let nullifiers = Vec::from_iter(warrants.iter().map(Warrant::nullifier));
    assert_eq!(json!(nullifiers), vectors["nullifiers"]);
    let passkeys = card
        .approvers()
        .values()
        .flat_map(|person| &person.passkeys);
    let fingerprints = Vec::from_iter(passkeys.map(|passkey| passkey.fingerprint()));
    assert_eq!(json!(fingerprints), vectors["fingerprints"]);
}

#[test]
fn each_bad_warrant_is_refused_for_its_own_cause() {
    for (name, cause) in [
        ("another challenge", "another challenge"),
        ("another type", "another kind"),
        ("another origin", "another origin"),
        ("in a frame", "another site's page"),
        ("another relying party", "another relying party"),
        ("no user presence", "present"),
        ("no user verification", "did not verify its user"),
        ("another person's passkey", "not signed by an approver"),
        ("another's signature", "signature does not verify"),
        ("version 1", "`signature` in version 1"),
    ] {
        let why = check(&vectors()["badWarrants"][name]).unwrap_err();
        assert!(why.contains(cause), "{name}: {why}");
    }
    let mut later = vectors()["warrants"][0].take();
    later["version"] = 3.into();
    assert!(check(&later).unwrap_err().contains("format version 3"));
}

#[test]
fn each_bad_card_is_refused_for_its_own_cause() {
    for (name, cause) in [
        ("one passkey for two people", "cannot count as two"),
        (
            "one person's passkey as another's key",
            "cannot count as two",
        ),
        ("names that differ only by case", "but for case"),
        ("groups out of order", "one spelling"),
        ("no unattended", "`unattended`"),
        ("version 1", "`unattended`"),
    ] {
        let fault = Card::parse(&vectors()["badCards"][name].to_string()).err();
        let why = fault.unwrap().to_string();
        assert!(why.contains(cause), "{name}: {why}");
    }
}

#[test]
fn a_card_is_of_version_1_unless_its_people_need_more() {
    let owner = crate::SecretKey::generate();
    let version = |change: fn(&mut Team)| {
        let mut terms = card().terms();
        terms.approvers = [("ann".into(), owner.public())].into();
        change(&mut terms.approvers);
        let team = terms.approvers.clone();
        let card = Card::sign(terms, &owner).unwrap();
        assert_eq!(*card.team(), team);
        serde_json::from_str::<Value>(&card.to_json().unwrap()).unwrap()["version"].take()
    };
    assert_eq!(version(|_| ()), 1);
    assert_eq!(version(|team| team.people.clear()), 1);
    assert_eq!(
        version(|team| team.unattended = ["nightly".into()].into()),
        2
    );
    assert_eq!(
        version(|team| team.people.get_mut("ann").unwrap().keys.clear()),
        2
    );
    assert_eq!(
        version(|team| team.people = card().team().people.clone()),
        2
    );
}

#[test]
fn a_reason_in_the_floor_takes_version_2_since_readers_of_version_1_know_no_such_key() {
    let owner = crate::SecretKey::generate();
    let version = |reason: Option<&str>| {
        let floor = json!([{ "effect": "permit", "actions": null, "when": { "all": [] }, "reason": reason }]);
        let mut terms = card().terms();
        terms.approvers = Team::default();
        terms.floor = serde_json::from_value(floor).unwrap();
        let text = Card::sign(terms, &owner).unwrap().to_json().unwrap();
        serde_json::from_str::<Value>(&text).unwrap()["version"].take()
    };
    assert_eq!(version(None), 1);
    assert_eq!(version(Some("Ask a partner")), 2);
}
