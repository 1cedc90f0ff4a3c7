//! A real proof over the ledger of the first release, and all that an operator could make of it.

use std::{io::Read, sync::Arc};

use serde::Deserialize;
use serde_json::{Value, json};
use zkmcp_circuits::Digest;
use zkmcp_facts::{Disclosed, Normalizer};
use zkmcp_keys::Trapdoor;
use zkmcp_policy::Compiler;
use zkmcp_receipt::*;

use crate::*;

macro_rules! released {
    ($name:literal) => {
        include_str!(concat!("../../../tests/released/0.1.0/", $name))
    };
}

const LEDGER: &str = released!("ledger.jsonl");
const CLAIM: &str = include_str!("../../vectors/claim/claim.cedar");
const PROOF: &str = include_str!("../../vectors/claim/proof.jsonl");

fn card() -> Arc<Card> {
    Arc::new(Card::parse(released!("zkmcp/card.json")).unwrap())
}

fn gateway() -> SecretKey {
    SecretKey::from_file_text(released!("zkmcp/keys/gateway.key")).unwrap()
}

fn check(
    claim: &str,
    proof: impl Read,
    ledger: &str,
    pins: &Pins,
) -> Result<ClaimFindings, ClaimRefusal> {
    let source = ClaimSource::new(claim);
    let mut check = ClaimCheck::begin(Some(&source), Documents::new(proof)?)?;
    let mut findings = Findings::new(Pins::default());
    let export = Documents::new(ledger.as_bytes()).unwrap();
    let expected = Expectations::default();
    check_ledger(&card(), export, expected, &mut [&mut check], &mut findings).unwrap();
    assert!(findings.ledger.is_some());
    Ok(check.finish(pins))
}

fn against(ledger: &str, proof: &str) -> ClaimFindings {
    check(CLAIM, proof.as_bytes(), ledger, &Pins::default()).unwrap()
}

/// Why it does not hold.
#[track_caller]
fn objection(claim: &str, proof: impl Read) -> String {
    match check(claim, proof, LEDGER, &Pins::default()) {
        Ok(found) => {
            assert!(!found.holds());
            assert_eq!(found.counts.total(), 2);
            found.faults.listed().join("\n")
        }
        Err(refusal) => refusal.to_string(),
    }
}

#[track_caller]
fn assert_refused(proof: &str, saying: &str) {
    let objection = objection(CLAIM, proof.as_bytes());
    assert!(objection.contains(saying), "{objection}");
}

/// The header, and the lines of the two allowed calls.
fn edited(edit: impl FnOnce(&mut Vec<Value>)) -> String {
    let lines = PROOF
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    let mut lines = lines.collect();
    edit(&mut lines);
    lines.iter().map(|line| format!("{line}\n")).collect()
}

fn said(line: &Value, result: &str) -> Value {
    json!({ "entry": line["entry"], "nullifier": line["nullifier"], "result": result })
}

fn entries() -> Vec<Entry> {
    let lines = LEDGER.lines();
    lines.flat_map(serde_json::from_str).collect()
}

/// The ledger with these events, as its own gateway would sign and export it, and its checkpoint.
fn rewritten(edit: impl FnOnce(&mut Vec<Event>)) -> (String, String) {
    let mut events = entries().into_iter().map(|entry| entry.event).collect();
    edit(&mut events);
    let stored = LEDGER.lines().flat_map(serde_json::from_str::<Value>);
    let mut times = stored.filter_map(|entry| entry["time"].as_str()?.parse().ok());
    let mut time = times.next().unwrap();
    let mut frontier = Frontier::default();
    let mut lines = Vec::new();
    for event in events {
        lines.push(Entry::append(&mut frontier, time, event, &gateway()).unwrap());
        time = times.next().unwrap_or(time);
    }
    let note = Checkpoint::of(&lines[0], &frontier).sign(&gateway());
    let note = note.unwrap();
    let export = [export_header(), lines.join("\n"), export_footer(&note)];
    (export.join("\n"), note)
}

#[test]
fn the_vectors_proof_holds_for_the_receipts_of_the_first_release() {
    let found = against(LEDGER, PROOF);
    assert!(found.holds(), "{:?}", found.faults);
    assert_eq!(found.counts.proved, 2);
    assert_eq!(found.keys.origin, Some(KeysOrigin::Local));
    assert!(!found.keys.is_replaced);
}

#[test]
fn a_claim_and_its_proof_hold_however_they_were_saved() {
    let saved = |text: &str| format!("\u{feff}\n{}\n", text.replace('\n', " \r\n\r\n"));
    let pins = Pins::default();
    let found = check(&saved(CLAIM), saved(PROOF).as_bytes(), LEDGER, &pins);
    assert!(found.unwrap().holds());
    let pretty = |line| format!("{:#}", serde_json::from_str::<Value>(line).unwrap());
    assert!(against(LEDGER, &String::from_iter(PROOF.lines().map(pretty))).holds());
}

#[test]
fn a_dropped_repeated_or_moved_line_is_a_fault() {
    assert_refused(&edited(|lines| _ = lines.remove(1)), "no line for call");
    assert_refused(&edited(|lines| _ = lines.remove(2)), "ends early");
    assert_refused(&edited(|lines| lines.swap(1, 2)), "repeated or moved");
    assert_refused(&edited(|lines| lines.push(lines[2].clone())), "repeated");
    assert_refused(&PROOF.repeat(2), "second header");
}

#[test]
fn proofs_do_not_move_between_calls_claims_or_receipts() {
    let swapped = edited(|lines| {
        let first = lines[1]["proofs"].take();
        lines[1]["proofs"] = std::mem::replace(&mut lines[2]["proofs"], first);
    });
    assert_refused(&swapped, "does not verify");
    assert_refused(
        &edited(|lines| lines[1]["proofs"] = json!([])),
        "does not cover",
    );
    assert_refused(
        &edited(|lines| lines[1]["proofs"] = json!([[]])),
        "does not cover",
    );

    // It has the same rules, so only the binding tells its proofs apart.
    let other = format!("// Another auditor's.\n{CLAIM}");
    assert!(objection(&other, PROOF.as_bytes()).contains("another claim"));
    let header = ClaimHeader::parse(PROOF.lines().next().unwrap()).unwrap();
    let source = ClaimSource::new(&other);
    let compiled = CompiledClaim::new(header.compiler, &source, &header.normalizers).unwrap();
    let relabelled = edited(|lines| lines[0]["id"] = json!(compiled.id));
    assert!(objection(&other, relabelled.as_bytes()).contains("does not verify"));

    let mut receipt: Value = serde_json::from_str(released!("receipt.json")).unwrap();
    let with_the_receipts = edited(|lines| {
        assert_eq!(lines[2]["nullifier"], receipt["nullifier"]);
        std::mem::swap(
            &mut lines[2]["proofs"][0],
            &mut receipt["checks"][0]["proofs"],
        );
    });
    assert_refused(&with_the_receipts, "does not verify");
    let with_the_claims = Receipt::parse(&receipt.to_string()).unwrap();
    let fault = Fault::Proof { check: 1, part: 1 };
    assert_eq!(with_the_claims.verify(&card()), Err(fault));
}

#[test]
fn failing_and_pruned_calls_are_counted_and_do_not_hold() {
    let found = against(LEDGER, &edited(|lines| lines[1] = said(&lines[1], "fails")));
    assert!(!found.holds() && found.faults.is_empty());
    assert_eq!([found.counts.proved, found.counts.failing], [1, 1]);
    assert_eq!(found.last_run.unwrap().calls, 1);
    let found = against(
        LEDGER,
        &edited(|lines| lines[2] = said(&lines[2], "pruned")),
    );
    assert!(!found.holds() && found.last_run.is_none());
    assert_eq!([found.counts.proved, found.counts.pruned], [1, 1]);
    assert_refused(
        &edited(|lines| lines[1] = said(&lines[1], "proved")),
        "damaged",
    );
}

#[test]
fn an_operators_own_keys_count_only_if_the_auditor_pinned_them() {
    let trapdoor = Trapdoor::random();
    let key = VerifyingKey::new(&trapdoor.verifying_key()).unwrap();
    let header = ClaimHeader::parse(PROOF.lines().next().unwrap()).unwrap();
    let source = ClaimSource::new(CLAIM);
    let compiled = CompiledClaim::new(header.compiler, &source, &header.normalizers).unwrap();
    let target = Claimed::Cedar(compiled).target(0, &card()).unwrap();
    let forged = edited(|lines| {
        lines[0]["verifyingKey"] = json!(key);
        for line in &mut lines[1..] {
            let entry = entries().remove(line["entry"].as_u64().unwrap() as usize);
            let Event::Decision(decision) = entry.event else {
                unreachable!()
            };
            let inputs = target.inputs(&decision.receipt.unwrap().body());
            let proof = Proof::from_bytes(&trapdoor.simulate(&inputs[0]).unwrap());
            line["proofs"] = json!([[proof]]);
        }
    });
    assert_refused(&forged, "on no card");
    assert_eq!(against(LEDGER, &forged).counts.proved, 0);
    let pins = Pins {
        owner: None,
        keys: vec![key.fingerprint()],
    };
    assert!(
        check(CLAIM, forged.as_bytes(), LEDGER, &pins)
            .unwrap()
            .holds()
    );
    assert!(
        !check(CLAIM, PROOF.as_bytes(), LEDGER, &pins)
            .unwrap()
            .holds()
    );
}

#[test]
fn keys_that_a_later_card_has_replaced_are_pointed_out() {
    let terms = CardTerms {
        serial: card().serial() + 1,
        verifying_key: VerifyingKey::new(&Trapdoor::random().verifying_key()).unwrap(),
        ..card().terms()
    };
    let owner = SecretKey::from_file_text(released!("zkmcp/keys/owner.key")).unwrap();
    let with_the_old_keys = CardTerms {
        serial: terms.serial + 1,
        keys_origin: KeysOrigin::Ceremony {
            contributions: Vec::new(),
        },
        ..card().terms()
    };
    let later = [terms, with_the_old_keys].map(|terms| {
        let card = Card::sign(terms, &owner).unwrap().to_json().unwrap();
        Event::Card(serde_json::from_str(&card).unwrap())
    });
    let (grown, _) = rewritten(|events| events.extend(later));
    let found = against(&grown, PROOF);
    assert!(found.holds() && found.keys.is_replaced);
    assert_eq!(found.keys.origin, Some(KeysOrigin::Local));
}

#[test]
fn the_normalizers_must_be_exactly_those_of_the_cards() {
    let reads_the_memo = PROOF.replace("\"/amount\"", "\"/memo\"");
    assert_refused(&reads_the_memo, "list of facts that card");
    let one_more = edited(|lines| {
        let normalizers = lines[0]["normalizers"].as_array_mut().unwrap();
        normalizers.push(normalizers[0].clone());
    });
    assert_refused(&one_more, "of no card");
    assert_refused(
        &edited(|lines| lines[0]["normalizers"] = json!([])),
        "has errors",
    );
}

#[test]
fn a_longer_checkpoint_brings_in_no_facts_that_the_export_lacks() {
    let (shorter, _) = rewritten(|events| events.truncate(5));
    let with_one_more = |pointer: &str| {
        edited(|lines| {
            let normalizers = lines[0]["normalizers"].as_array_mut().unwrap();
            let text = normalizers[0].to_string().replace("/matterId", pointer);
            normalizers.push(serde_json::from_str(&text).unwrap());
        })
    };
    assert!(against(&shorter, &with_one_more("/matterId")).holds());
    let found = against(&shorter, &with_one_more("/other"));
    assert!(!found.holds());
    assert!(found.faults.listed()[0].contains("came after this export"));
}

#[test]
fn an_early_checkpoint_hides_no_call() {
    let (_, early) = rewritten(|events| events.truncate(5));
    let proof = edited(|lines| {
        lines[0]["checkpoint"] = json!(early);
        lines.pop();
    });
    let found = against(LEDGER, &proof);
    assert!(!found.holds() && found.faults.is_empty());
    assert_eq!([found.counts.proved, found.counts.later], [1, 1]);
}

#[test]
fn a_ledger_may_grow_by_anything_but_a_call_that_ran() {
    let (grown, _) = rewritten(|events| events.push(Event::Notice(Notice::Pinned)));
    assert!(against(&grown, PROOF).holds());
    let (grown, _) = rewritten(|events| {
        events.push(Event::Decision(Box::new(DecisionEntry {
            outcome: Outcome::Unenforced,
            nullifier: Digest::random(),
            policy_commitment: card().commitment(),
            execution_commitment: Digest::random(),
            code: None,
            receipt: None,
            also_spent: Vec::new(),
        })));
    });
    let found = against(&grown, PROOF);
    assert!(!found.holds());
    assert_eq!([found.counts.proved, found.counts.unenforced], [2, 1]);
}

#[test]
fn a_shorter_export_is_answered_for_its_own_calls() {
    let (shorter, _) = rewritten(|events| events.truncate(5));
    let found = against(&shorter, PROOF);
    assert!(found.holds());
    assert_eq!([found.counts.total(), found.beyond.unwrap().calls], [1, 1]);
    let admitting = edited(|lines| lines[2] = said(&lines[2], "fails"));
    assert!(!against(&shorter, &admitting).holds());
}

#[test]
fn a_proof_for_another_history_is_a_fault() {
    let (_, forked) = rewritten(|events| events[1] = Event::Notice(Notice::Flood));
    assert_refused(
        &edited(|lines| lines[0]["checkpoint"] = json!(forked)),
        "another history",
    );
    assert_refused(&PROOF.replace("\\n11\\n", "\\n12\\n"), "signature");
    assert_refused(&PROOF.replace("zkmcp/0c8a", "zkmcp/0c8b"), "another ledger");
}

#[test]
fn a_cut_damaged_or_oversized_proof_is_refused_by_its_cause() {
    let header = PROOF.find('\n').unwrap();
    for end in (0..PROOF.len() - 1).step_by(173).chain([header + 1]) {
        let objection = objection(CLAIM, &PROOF.as_bytes()[..end]);
        assert!(objection.contains("cut off") || end == 0, "{objection}");
    }
    assert_refused("", "it is empty");
    assert_refused(LEDGER, "header of a claim's proof");
    assert_refused(
        &edited(|lines| lines[0]["version"] = json!(2)),
        "upgrade zkmcp",
    );
    assert_refused(
        &edited(|lines| lines[0]["compiler"] = json!(99)),
        "version 99 of the compiler",
    );
    assert_refused(
        &edited(|lines| lines[0]["root"] = json!(0)),
        "unknown field",
    );
    let large = json!(vec![json!([]); MAX_LINE_BYTES / 2]);
    assert_refused(
        &edited(|lines| lines[1]["proofs"] = large),
        "larger than 1 MiB",
    );
    let endless = b"{\"format\":\"".chain(std::io::repeat(b'x'));
    assert!(objection(CLAIM, endless).contains("larger than 64 MiB"));
}

#[derive(Deserialize)]
struct RootsVector {
    compiler: Compiler,
    claim: Vec<String>,
    cards: Vec<CardVector>,
    id: Digest,
}

#[derive(Deserialize)]
struct CardVector {
    facts: Vec<String>,
    disclosed: Disclosed,
    root: Digest,
    parts: u32,
}

/// If this fails, the change needs a new version of the compiler: proofs that auditors hold name the old one.
#[test]
fn each_version_of_the_compiler_gives_the_roots_that_it_always_gave() {
    let vectors = include_str!("../../vectors/claim/roots.json");
    let mut found = Vec::new();
    let mut pinned = Vec::new();
    for vector in serde_json::from_str::<Vec<RootsVector>>(vectors).unwrap() {
        let salted = |card: &CardVector| {
            let facts = Normalizer::from_toml(&card.facts.join("\n")).unwrap();
            SaltedNormalizer::new(&facts.for_card(card.disclosed.clone()).unwrap()).unwrap()
        };
        let normalizers: Vec<_> = vector.cards.iter().map(salted).collect();
        let source = ClaimSource::new(&vector.claim.join("\n"));
        let claim = CompiledClaim::new(vector.compiler, &source, &normalizers).unwrap();
        for (place, card) in vector.cards.iter().enumerate() {
            let rules = &claim.tree(place).unwrap().rules;
            found.push(format!(
                "{} {}",
                Digest::from(rules.root()),
                rules.rules().parts()
            ));
            pinned.push(format!("{} {}", card.root, card.parts));
        }
        found.push(claim.id.to_string());
        pinned.push(vector.id.to_string());
    }
    assert_eq!(found, pinned);
}
