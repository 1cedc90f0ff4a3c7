//! Attestations, from `claim attest` to `verify`, and kept claims. What a claim's goals are is tested
//! in the compiler, and what an attestation may not be in `evidence`.

use serde_json::{Value, json};

use crate::{
    assert_has,
    site::{CARD, Ran, Site},
};

const BUDGET: &str = include_str!("../../examples/claims/firm/daily-budget.cedar");

fn verifying(flags: &str) -> String {
    format!("verify --card {CARD} --claim claim.cedar --proof attestation.jsonl {flags}")
}

impl Site {
    /// Writes `claim.cedar` and `attestation.jsonl`, and gives what the owner is told.
    #[track_caller]
    fn attest(&self, claim: &str, flags: &str, status: i32) -> String {
        self.write("claim.cedar", claim);
        let Ran { code, out, err } = self.run(&format!("claim attest claim.cedar {flags}"));
        assert_eq!(code, status, "{err}");
        assert_eq!(out.is_empty(), status != 0);
        self.write("attestation.jsonl", out);
        err
    }
}

#[test]
fn a_claim_is_attested_and_verified_with_no_ledger_and_the_report_says_whose_keys_it_rests_on() {
    let site = Site::firm();
    assert_has(site.attest(BUDGET, "", 0), "binds nobody");
    assert!(!site.read("attestation.jsonl").contains("district court"));
    let told = site.ok(&verifying("--report report.html"));
    assert_has(&told, "VALID: a card and an attestation");
    assert_has(told, "keys are not pinned");
    assert_has(site.read("report.html"), "every possible call");

    let verdict = site.json(&verifying(""));
    let found = &verdict["questions"]["attestation"]["found"];
    assert_eq!(found["keys"]["isPinned"], false);
    let pin = |keys: &Value| format!("--keys {} ", keys.as_str().unwrap());
    let of_the_card = pin(&verdict["cards"][0]["keys"]);
    site.fails(&verifying(&of_the_card), 1, "not one that you pinned");
    let both = of_the_card + &pin(&found["keys"]["fingerprint"]);
    let told = site.ok(&verifying(&both));
    assert_has(&told, "Its keys are pinned");
    assert_has(told, "one party made them alone");

    site.write("claim.cedar", BUDGET.replace("20000", "2000"));
    site.fails(&verifying(""), 1, "another claim");
    site.write("claim.cedar", BUDGET);

    site.write("attested.json", site.read(CARD));
    site.json("policy compile");
    site.fails(&verifying(""), 1, "each card needs its own");
    let wire = site.wrap("firm");
    wire.allowed("payments.transfer", json!({ "payee": "Lee", "amount": 5 }));
    wire.finish();
    site.write("ledger.jsonl", site.ok("ledger export"));
    let with_the_ledger = verifying("--ledger ledger.jsonl").replace(CARD, "attested.json");
    assert_has(
        site.ok(&with_the_ledger),
        "does not cover the ledger's 1 call",
    );

    site.write("attestation.jsonl", site.ok("claim prove claim.cedar"));
    site.fails(&verifying(""), 2, "give --ledger");
}

#[test]
fn the_owner_is_told_whether_a_claim_is_false_or_beyond_the_method_and_no_keys_are_made_for_it() {
    let site = Site::firm();
    let keys = || site.path("zkmcp/keys").read_dir().unwrap().count();
    let before = keys();
    let told = site.attest(include_str!("../../examples/firm/claim.cedar"), "", 1);
    assert_has(&told, "the claim is false");
    assert_has(
        &told,
        r#"payments.transfer {"amount":4001,"payee":"district court"}"#,
    );
    assert_has(told, "@id(\"small payments, court fees");

    let claim = r#"permit (principal, action, resource);
        forbid (principal, action == firm::Action::"email.send", resource)
        when { context.input.address like "*@rival.example" };"#;
    let told = site.attest(claim, "", 1);
    assert_has(&told, "true but beyond the method");
    assert_has(&told, "Say what is allowed");
    assert_has(told, "zkmcp claim prove");
    assert_has(
        site.attest(&claim.replace("@rival", "rival"), "", 1),
        "disclosed",
    );
    assert_eq!(keys(), before);
}

#[test]
fn a_kept_claim_outlives_an_edit_of_the_policy_or_the_floor() {
    let site = Site::firm();
    let claim = include_str!("../../examples/claims/firm/no-payment-above-5000.cedar");
    assert_has(site.attest(claim, "--keep", 0), "public floor");
    assert_has(
        site.ok(&verifying("")),
        "follows from the card's public floor",
    );
    assert_has(site.attest(BUDGET, "--keep", 2), "another claim is kept");
    site.write("zkmcp/claims/Budget.CEDAR", BUDGET.replace('\n', "\r\n"));
    site.write("zkmcp/policy.tests.toml", "");
    assert_has(site.ok("policy test"), "2 passed, 0 failed");

    let card = site.read(CARD);
    for (file, limit, broken) in [
        ("zkmcp/policy.cedar", "10000", "Budget.CEDAR"),
        ("zkmcp/floor.cedar", "5000", "claim.cedar"),
    ] {
        let text = site.read(file);
        site.write(file, text.replace(limit, "90000"));
        site.fails(
            "policy compile",
            1,
            &format!("{broken}: the claim is false"),
        );
        site.fails("policy test", 1, "1 passed, 1 failed");
        site.write(file, text);
    }
    assert_eq!(site.read(CARD), card);
    site.json("policy compile");
}
