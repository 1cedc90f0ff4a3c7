//! `verify` on receipts and openings, with no directory.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use crate::{
    DENIED, assert_has,
    site::{CARD, Site},
};

/// An auditor's folder with the card alone, and two results from the site that made it.
fn auditor() -> (Site, Site, [Value; 2]) {
    let site = Site::firm();
    let auditor = Site::empty();
    let wire = site.wrap("firm");
    let results = [
        wire.allowed(
            "email.send",
            json!({ "to": "a@firm.example", "cc": "b@firm.example" }),
        ),
        wire.allowed(
            "payments.transfer",
            json!({ "payee": "Ann", "amount": 2750 }),
        ),
    ];
    auditor.write("card.json", site.read(CARD));
    (site, auditor, results.map(|passed| passed.result))
}

fn receipt(result: &Value) -> Value {
    result["_meta"][crate::RECEIPT].clone()
}

#[test]
fn a_receipt_verifies_in_every_form_that_people_save_it() {
    let (_site, auditor, [mail, payment]) = auditor();
    let pretty = serde_json::to_string_pretty(&receipt(&mail)).unwrap();
    for (text, count) in [
        (receipt(&mail).to_string(), 1),
        (
            format!("\u{feff}{}\r\n\r\n", pretty.replace('\n', "\r\n")),
            1,
        ),
        (
            json!({ "jsonrpc": "2.0", "id": 1, "result": mail }).to_string(),
            1,
        ),
        (format!("{mail}\n\n{}\n", receipt(&payment)), 2),
    ] {
        auditor.write("receipts", text);
        assert_eq!(
            auditor.json("verify --card card.json receipts")["receipts"],
            count
        );
    }
    let mut piped = auditor.command("verify --card card.json -");
    let output = piped
        .stdin(std::fs::File::open(auditor.path("receipts")).unwrap())
        .output()
        .unwrap();
    let said = String::from_utf8(output.stdout).unwrap();
    for words in [
        "VALID: 2 receipts",
        "That the facts match the call",
        "only vouches for itself",
    ] {
        assert_has(&said, words);
    }
    assert!(!auditor.path("zkmcp").exists());
}

#[test]
fn any_change_to_a_receipt_makes_it_invalid() {
    let (_site, auditor, results) = auditor();
    let [mail, payment] = results.each_ref().map(receipt);
    let upper = mail["nullifier"]
        .as_str()
        .unwrap()
        .to_uppercase()
        .replace("0X", "0x");
    for (pointer, value, cause) in [
        ("/nullifier", payment["nullifier"].clone(), "signature"),
        ("/nullifier", json!(upper), "lower-case"),
        (
            "/executionCommitment",
            payment["executionCommitment"].clone(),
            "signature",
        ),
        (
            "/policyCommitment",
            payment["nullifier"].clone(),
            "another card",
        ),
        ("/issuedAt", json!("2020-01-01T00:00:00Z"), "signature"),
        ("/signature", payment["signature"].clone(), "signature"),
        ("/checks", json!([]), "this one has 0"),
        ("/checks", json!([mail["checks"][0]]), "signature"),
        ("/checks/1/proofs", json!([]), "has 0 proofs"),
        (
            "/checks/1/proofs",
            mail["checks"][0]["proofs"].clone(),
            "check 2, part 1",
        ),
        (
            "/checks/0/proofs",
            payment["checks"][0]["proofs"].clone(),
            "check 1, part 1",
        ),
        ("/version", json!(2), "upgrade"),
    ] {
        let mut changed = mail.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        auditor.write("receipts", format!("{payment}\n{changed}"));
        auditor.fails("verify --card card.json receipts", 1, cause);
        auditor.fails("verify --card card.json receipts", 1, "line 2");
    }
    auditor.write("receipts", "");
    auditor.fails("verify --card card.json receipts", 1, "holds no receipt");
    auditor.fails("verify --card card.json missing", 2, "missing");
}

#[test]
fn a_rerandomized_proof_beside_its_original_is_the_same_receipt_twice() {
    let (site, auditor, [_, payment]) = auditor();
    let original = receipt(&payment);
    let mut copy = receipt(&payment);
    let key = zkmcp_keys::decode(&std::fs::read(site.proving_key()).unwrap()).unwrap();
    let proof = &mut copy["checks"][0]["proofs"][0];
    let bytes = URL_SAFE_NO_PAD
        .decode(proof.as_str().unwrap())
        .unwrap()
        .try_into()
        .unwrap();
    *proof = URL_SAFE_NO_PAD
        .encode(
            zkmcp_prover::StockProver::new(key)
                .verifier()
                .rerandomize(&bytes)
                .unwrap(),
        )
        .into();
    assert_ne!(copy, original);
    auditor.write("copy", &copy);
    auditor.ok("verify --card card.json copy");
    auditor.write("both", format!("{original}\n{copy}"));
    auditor.fails("verify --card card.json both", 1, "the same receipt twice");
}

#[test]
fn verify_holds_the_card_against_the_fingerprints_that_it_is_given() {
    let (site, auditor, [mail, _]) = auditor();
    auditor.write("receipt", mail);
    let compiled = site.json("policy compile");
    let [owner, keys] = ["owner", "keys"].map(|name| compiled[name].as_str().unwrap());
    let said = auditor.ok(&format!(
        "verify --card card.json --owner {owner} --keys {keys} receipt"
    ));
    assert_eq!(said.matches("the one that you gave").count(), 2);
    auditor.fails(
        &format!("verify --card card.json --owner {keys} receipt"),
        1,
        "the owner of card 1",
    );
    auditor.fails(
        &format!("verify --card card.json --keys {owner} receipt"),
        1,
        "the verifying key of card 1",
    );
}

#[test]
fn an_opening_shows_the_exact_call_and_fits_no_other() {
    let (site, auditor, [mail, payment]) = auditor();
    let opening = site.ok(&format!(
        "ledger disclose {}",
        receipt(&payment)["nullifier"].as_str().unwrap()
    ));
    let verify = "verify --card card.json --opening opening receipt";
    auditor.write("receipt", &payment);
    auditor.write("opening", &opening);
    assert_eq!(
        auditor.json(verify)["opened"][0]["checks"],
        json!([{ "amount": 2750, "payee": "ann" }])
    );
    for (old, new, cause) in [
        ("2750", "2751", "not the one that was committed to"),
        (
            "\"agent\": \"default\"",
            "\"agent\": \"other\"",
            "not the one that was committed to",
        ),
        ("\"/amount\"", "\"/memo\"", "its normalizer"),
    ] {
        auditor.write("opening", opening.replace(old, new));
        auditor.fails(verify, 1, cause);
    }
    auditor.write("opening", &opening);
    auditor.write("receipt", mail);
    auditor.fails(verify, 1, "no valid receipt here has its nullifier");
}

#[test]
fn a_refusal_is_not_a_receipt() {
    let site = Site::open();
    let wire = site.wrap("any");
    wire.call("no", "{}");
    let response = wire.client.receive();
    crate::wire::refusal(&response, DENIED, "");
    site.write("refusal", response);
    site.fails(
        &format!("verify --card {CARD} refusal"),
        1,
        "it is a refusal",
    );
}
