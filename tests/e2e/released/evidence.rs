//! What an auditor was given, and the state of a guard.

use serde_json::{Value, json};
use zkmcp_directory::{Directory, attestation_keys::AttestationKeysFile};

use super::release;
use crate::{
    REPLAYED, assert_has,
    guard::send,
    site::{CARD, Site},
};

const GUARD: &str = "--card guard/card.json --server firm";
/// The stored receipts are fresh for a thousand years.
const MAX_AGE: &str = "--max-age 8766000h";

/// What `verify` found, for a question that it must answer with yes.
#[track_caller]
fn found(site: &Site, question: &str, flags: &str) -> Value {
    let verdict = site.json(&format!("verify --card {CARD} {flags}"));
    let answer = &verdict["questions"][question];
    assert_eq!(answer["answer"], "yes", "{answer}");
    answer["found"].clone()
}

fn with_the_guards_log(site: &Site) -> String {
    let fingerprint = site.read("guard/fingerprint");
    format!("--ledger ledger.jsonl --guard-log guard/log.jsonl --guard {fingerprint}")
}

#[test]
fn the_receipt_of_a_hooks_call_still_opens_to_its_command_and_effects() {
    let site = release("0.1.1");
    let flags = "hook/receipt.json --opening hook/opening.json --ledger ledger.jsonl";
    let told = site.ok(&format!("verify --card {CARD} {flags}"));
    assert_has(told, "grep -r fn src");

    let receipt = site.stored("hook/receipt.json");
    let id = receipt["nullifier"].as_str().unwrap();
    let disclosed = site.ok(&format!("ledger disclose {id}"));
    site.write("disclosed.json", disclosed);
    assert_eq!(
        site.stored("disclosed.json"),
        site.stored("hook/opening.json")
    );
}

#[test]
fn a_disclosed_policy_is_still_that_of_its_card() {
    let site = release("0.1.1");
    let told = site.ok(&format!("verify --card {CARD} --policy disclosure.json"));
    assert_has(told, "large payments need two people");

    let flags = "--ledger ledger.jsonl --policy disclosure.json";
    let verdict = site.json(&format!("verify --card {CARD} {flags}"));
    let coverage = &verdict["questions"]["policy"]["found"]["ledger"];
    assert_eq!(coverage["coveredCards"], json!([6, 7]));
    assert_eq!(coverage["coveredCalls"], 6);
}

#[test]
fn the_proof_of_a_claim_still_covers_every_allowed_call() {
    let site = release("0.1.1");
    let flags = "--ledger ledger.jsonl --claim claim.cedar --proof proof.jsonl";
    assert_eq!(found(&site, "claim", flags)["calls"]["proved"], 8);
}

#[test]
fn an_attestation_still_verifies_under_the_keys_that_its_directory_named() {
    let site = release("0.1.1");
    site.write(
        "zkmcp/keys/attestation.json",
        site.read("attestation-keys.json"),
    );
    let directory = Directory::new(Some(site.path("zkmcp"))).unwrap();
    let keys = AttestationKeysFile::read(&directory).unwrap().unwrap();

    let flags = "--claim zkmcp/claims/mail.cedar --proof attestation.jsonl";
    assert_eq!(
        found(&site, "attestation", flags)["keys"]["fingerprint"],
        keys.verifying_key.fingerprint().to_string()
    );
}

#[test]
fn a_witnesss_cosignatures_still_cover_the_whole_export() {
    let site = release("0.1.1");
    let flags = format!(
        "--ledger ledger.jsonl --witness {}",
        site.read("witness.key")
    );
    let found = found(&site, "witnesses", &flags);
    assert_eq!(found["witnessedEntries"], 200);
    assert_eq!(found["witnesses"][0]["checkpoints"], 2);
}

#[test]
fn a_guards_log_still_agrees_with_the_ledger_and_its_budget() {
    let site = release("0.1.1");
    let flags = with_the_guards_log(&site);
    let verdict = site.json(&format!("verify --card {CARD} {flags}"));
    assert_eq!(verdict["questions"]["guard"]["found"]["checked"], 1);
    assert_eq!(verdict["questions"]["budget"]["answer"], "yes");
}

#[test]
fn a_guard_keeps_its_key_its_log_and_its_spent_receipts_and_takes_an_unspent_one() {
    let site = release("0.1.1");
    let exporting = format!("guard export {GUARD}");
    assert_eq!(site.ok(&exporting), site.read("guard/log.jsonl"));
    assert_eq!(
        site.ok(&format!("guard fingerprint {GUARD}")),
        site.read("guard/fingerprint")
    );

    let wire = site.wire(&mut site.command(&format!("guard {GUARD} {MAX_AGE}")));
    send(&wire, &site.stored("guard/ran.json"));
    wire.assert_refusal(REPLAYED, "has been used");
    send(&wire, &site.stored("guard/unseen.json"));
    assert_eq!(wire.passed().params["arguments"]["amount"], 100);
    wire.finish();

    site.write("guard/log.jsonl", site.ok(&exporting));
    let flags = with_the_guards_log(&site);
    let verdict = site.json(&format!("verify --card {CARD} {flags}"));
    assert_eq!(verdict["questions"]["guard"]["found"]["checked"], 2);
}
