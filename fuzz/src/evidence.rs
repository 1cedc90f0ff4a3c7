//! Cards, receipts, openings and exports. Each is also signed afresh, so that what lies behind its signature is reached.

use std::{collections::HashSet, sync::LazyLock};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Map, Value, json};
use zkmcp_facts::{Json, Normalizer};
use zkmcp_receipt::*;

use crate::released;

static CARD: LazyLock<Card> = LazyLock::new(|| Card::parse(released!("zkmcp/card.json")).unwrap());
static RECEIPT: LazyLock<Receipt> =
    LazyLock::new(|| Receipt::parse(released!("receipt.json")).unwrap());
static OPENING: LazyLock<Opening> =
    LazyLock::new(|| Opening::parse(released!("opening.json")).unwrap());
static OWNER: LazyLock<SecretKey> =
    LazyLock::new(|| SecretKey::from_file_text(released!("zkmcp/keys/owner.key")).unwrap());
static GATEWAY: LazyLock<SecretKey> =
    LazyLock::new(|| SecretKey::from_file_text(released!("zkmcp/keys/gateway.key")).unwrap());

static TEAM_CARD: LazyLock<Card> = LazyLock::new(|| {
    let vectors: Value = serde_json::from_str(include_str!("../../receipt/vectors.json")).unwrap();
    Card::parse(&vectors["card"].to_string()).unwrap()
});
const ENROLMENT: &str = include_str!("../seeds/receipts/enrolment");

pub(crate) fn cards(text: &str) {
    let Ok(mut object) = serde_json::from_str::<Map<String, Value>>(text) else {
        return assert!(Card::parse(text).is_err());
    };
    object.shift_remove("signature");
    let Ok(unsigned) = Json::canonical_of(&object) else {
        return;
    };
    let signature = SigningKey::from_bytes(OWNER.expose_seed())
        .sign(&Digest::labelled("card", &[unsigned.as_bytes()]).0);
    object.insert(
        "signature".into(),
        BASE64_URL_SAFE_NO_PAD.encode(signature.to_bytes()).into(),
    );
    if let Ok(card) = Card::parse(&json!(object).to_string()) {
        assert_eq!(
            Card::parse(&card.to_json().unwrap()).unwrap().commitment(),
            card.commitment()
        );
        assert_eq!(
            RECEIPT.verify(&card).is_ok(),
            card.commitment() == CARD.commitment()
        );
        _ = OPENING.open_receipt(&card, &RECEIPT.body());
    }
}

/// Nothing verifies but what was made.
pub(crate) fn receipts(text: &str) {
    if let Ok(receipt) = Receipt::parse(text) {
        assert_eq!(
            receipt.verify(&CARD).is_ok(),
            json!(receipt) == json!(*RECEIPT)
        );
    }
    if let Ok(opening) = Opening::parse(text) {
        if opening.open_receipt(&CARD, &RECEIPT.body()).is_ok() {
            assert_eq!(Json::canonical_of(&opening), Json::canonical_of(&*OPENING));
        }
        if let Ok(commitment) = opening.execution_commitment() {
            _ = opening.open_decision(&CARD, opening.nullifier, commitment);
            _ = opening.approvers(&CARD);
        }
    }
    _ = Warrant::from_token(text);
    _ = Normalizer::from_json(text);
    passkeys(text);
}

/// An enrolment has no signature, so it is the way to the readers that an assertion shares with it.
fn passkeys(text: &str) {
    if let Ok(warrant) = serde_json::from_str::<Warrant>(text) {
        assert_eq!(
            json!(warrant),
            json!(serde_json::from_value::<Warrant>(json!(warrant)).unwrap())
        );
        _ = warrant.check(&TEAM_CARD, warrant.agent(), warrant.call(), 0);
    }
    let site = RelyingParty::new("https://mcp.firm.example", "mcp.firm.example").unwrap();
    let challenge = Digest([0; 32]);
    let spelt = BASE64_URL_SAFE_NO_PAD.encode(text);
    let with_part = |part: &str| {
        let mut enrolment: Value = serde_json::from_str(ENROLMENT).unwrap();
        enrolment[part] = spelt.as_str().into();
        enrolment.to_string()
    };
    let with_each_part = ["publicKey", "authenticatorData", "clientData"].map(with_part);
    for enrolment in with_each_part.iter().map(String::as_str).chain([text]) {
        if let Ok(enrolment) = serde_json::from_str(enrolment)
            && let Ok(passkey) = Passkey::enrol(&enrolment, &site, challenge)
        {
            assert_eq!(
                serde_json::from_value::<Passkey>(json!(passkey)).unwrap(),
                passkey
            );
        }
    }
}

fn audit(bytes: &[u8]) -> Option<Summary> {
    let mut audit = Audit::new(CARD.owner(), Vec::new(), HashSet::new(), None);
    Documents::new(bytes)
        .ok()?
        .try_for_each(|document| audit.feed(document.ok()?).ok())?;
    audit.finish().ok()
}

pub(crate) fn exports(bytes: &[u8]) {
    _ = str::from_utf8(bytes).map(UnverifiedCheckpoint::parse);
    let documents = || Documents::new(bytes).unwrap().map_while(Result::ok);
    let canonical = |bytes: &[u8]| {
        Vec::from_iter(
            Documents::new(bytes)
                .unwrap()
                .flatten()
                .map(|document| Json::parse(document.json.get()).map(|json| json.canonical())),
        )
    };
    if audit(bytes).is_some() {
        let [found, made] = [bytes, released!("ledger.jsonl").as_bytes()].map(canonical);
        assert_eq!(found[1..found.len() - 1], made[1..made.len() - 1]);
    }
    let mut frontier = Frontier::default();
    let entries =
        documents().filter_map(|document| serde_json::from_str::<Entry>(document.json.get()).ok());
    let lines: Vec<_> = entries
        .filter_map(|entry| {
            Entry::append(&mut frontier, jiff::Timestamp::now(), entry.event, &GATEWAY).ok()
        })
        .collect();
    if let Some(first) = lines.first() {
        let footer = export_footer(&Checkpoint::of(first, &frontier).sign(&GATEWAY).unwrap());
        audit(
            [export_header(), lines.join("\n"), footer]
                .join("\n")
                .as_bytes(),
        );
    }
}
