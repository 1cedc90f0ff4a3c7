//! The manifest, the test vectors, and changing keys. A ceremony is tested with snarkjs itself.

use serde_json::{Value, json};

use crate::{
    assert_has,
    site::{CARD, Site},
};

#[test]
fn the_source_gives_what_is_pinned() {
    assert_has(Site::empty().ok("keys check"), "are as pinned");
}

#[test]
fn the_vectors_verify_and_no_spoilt_one_does() {
    let (site, vectors): (_, Value) = (
        Site::empty(),
        serde_json::from_str(zkmcp_keys::manifest::VECTORS).unwrap(),
    );
    ["card", "receipt", "opening"]
        .into_iter()
        .for_each(|name| site.write(name, &vectors[name]));
    let owner = vectors["owner"].as_str().unwrap();
    let keys = vectors["keys"].as_str().unwrap();
    assert_has(
        site.ok(&format!(
            "verify --card card --owner {owner} --keys {keys} --opening opening receipt"
        )),
        "signed by: partner",
    );
    assert!(vectors["badReceipts"].as_object().unwrap().len() > 10);
    for receipt in vectors["badReceipts"].as_object().unwrap().values() {
        site.write("bad", receipt);
        site.fails("verify --card card bad", 1, "INVALID");
    }
}

#[test]
fn new_keys_are_a_new_card_for_a_running_gateway_and_old_receipts_still_verify() {
    let site = Site::open();
    let wire = site.wrap("any");
    let old_keys = site.json("keys check")["keys"].clone();
    site.write("old.json", wire.allowed("yes", "{}").result);
    site.write("old-card.json", site.read(CARD));
    let old_proving_key = std::fs::read(site.proving_key()).unwrap();
    assert_has(site.ok("keys build"), "Card 2 has them");
    site.write("new.json", wire.allowed("yes", "{}").result);
    site.ok("verify --card old-card.json old.json");
    site.ok(&format!("verify --card {CARD} new.json"));
    assert_eq!(site.audit()["outcomes"]["allowed"], 2);
    let [old, new] = [old_keys, site.json("keys check")["keys"].clone()]
        .map(|keys| format!("--keys {}", keys.as_str().unwrap()));
    site.fails(
        &format!("verify --card {CARD} --ledger ledger.jsonl {new}"),
        1,
        "verifying key",
    );
    site.ok(&format!(
        "verify --card {CARD} --ledger ledger.jsonl {new} {old}"
    ));

    std::fs::write(site.proving_key(), &old_proving_key).unwrap();
    site.fails("keys check", 1, "not the proving key of the card");
    std::fs::write(site.proving_key(), &old_proving_key[..100_000]).unwrap();
    site.fails("keys check", 1, "cut short");
    site.write(CARD, site.read("old-card.json"));
    site.fails("keys check", 1, "other keys than");
}

#[test]
fn an_opening_cannot_drop_a_check_by_making_it_too_large() {
    use zkmcp_receipt::{Card, Opening};
    let groups: Vec<_> = (0..40).map(|n| format!("g{n}")).collect();
    let facts = format!(
        "groups = {groups:?}\n[servers.any.tools.read]\nfacts.path = {{ type = \"path\", from = [\"/paths\"] }}"
    );
    let site = Site::new(&facts, "permit (principal, action, resource);");
    let passed = site
        .wrap("any")
        .allowed("read", json!({ "paths": ["/a", "/b/c/d/e/f/g/h/i"] }));
    let card = Card::parse(&site.read(CARD)).unwrap();
    let mut opening =
        Opening::parse(&site.ok(&format!("ledger disclose {}", passed.nullifier()))).unwrap();

    // A dishonest gateway claims so many groups that only the short path's check fits, and proves that alone.
    opening.context.groups = groups.into_iter().take(35).collect();
    let normalizer = opening.normalizer.open(&card).unwrap();
    let checks = normalizer
        .read(&opening.call)
        .unwrap()
        .unwrap()
        .checks(&opening.context)
        .unwrap();
    let [Ok(short), Err(_)] = [0, 1].map(|at| checks[at].atoms()) else {
        panic!("the test needs one check that fits")
    };
    let mut body = zkmcp_receipt::Receipt::parse(&passed.receipt().to_string())
        .unwrap()
        .body();
    body.execution_commitment = opening.execution_commitment().unwrap();
    body.facts_commitments = vec![short.commitment(opening.facts_salt(1))];
    assert_has(
        opening.open_receipt(&card, &body).unwrap_err(),
        "too many groups",
    );
}

fn attestation_key_files(site: &Site) -> Vec<std::path::PathBuf> {
    let files = site.path("zkmcp/keys").read_dir().unwrap();
    let files = files.map(|file| file.unwrap().path());
    files
        .filter(|path| path.to_str().unwrap().contains("/attestation-"))
        .collect()
}

#[test]
fn keys_for_attestations_are_made_only_when_asked_and_leave_the_card_alone() {
    let site = Site::open();
    let card = site.read(CARD);
    site.ok("keys export --out out");
    assert!(site.path("out/attestation.r1cs").exists());
    assert!(!site.path("out/attestation_key.json").exists());
    assert!(attestation_key_files(&site).is_empty());

    site.ok("keys build --circuit attestation");
    let [first] = <[_; 1]>::try_from(attestation_key_files(&site)).unwrap();
    let first_key = std::fs::read(&first).unwrap();
    let said = site.ok("keys build --circuit attestation");
    let [second] = <[_; 1]>::try_from(attestation_key_files(&site)).unwrap();
    assert_ne!(first, second);
    assert_eq!(site.read(CARD), card);
    let checked = site.json("keys check --circuit attestation");
    assert_has(said, checked["attestation"]["keys"].as_str().unwrap());
    site.ok("keys export --out out");
    assert_has(site.read("out/attestation_key.json"), "\"nPublic\": 139");

    std::fs::write(second, first_key).unwrap();
    site.fails(
        "keys check --circuit attestation",
        1,
        "not the proving key of keys/attestation.json",
    );
}

#[test]
fn two_first_attestations_at_once_use_the_same_keys() {
    let site = Site::firm();
    site.write(
        "claim.cedar",
        include_str!("../../examples/claims/firm/daily-budget.cedar"),
    );
    let attest = || site.ok("claim attest claim.cedar");
    let both = std::thread::scope(|scope| {
        let running = [scope.spawn(attest), scope.spawn(attest)];
        running.map(|thread| thread.join().unwrap())
    });
    let stored: Value = serde_json::from_str(&site.read("zkmcp/keys/attestation.json")).unwrap();
    for attestation in both {
        let header: Value = serde_json::from_str(attestation.lines().next().unwrap()).unwrap();
        assert_eq!(header["verifyingKey"], stored["verifyingKey"]);
    }
    assert_eq!(attestation_key_files(&site).len(), 1);
}
