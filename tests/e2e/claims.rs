//! Claims over past calls, from `claim prove` to `verify`. What a claim means is tested in the
//! compiler, and what a proof may not be in `evidence`.

use serde_json::{Value, json};

use crate::{
    assert_has,
    released::releases,
    site::{CARD, Ran, Site},
};

const PAY: &str = "payments.transfer";

fn at_most(amount: u32) -> String {
    format!(
        "permit (principal, action, resource);
         forbid (principal, action == firm::Action::\"{PAY}\", resource)
         when {{ context.input.amount > {amount} }};"
    )
}

impl Site {
    /// Writes `claim.cedar` and `proof.jsonl`, and gives what the operator is told.
    #[track_caller]
    fn prove(&self, claim: &str, flags: &str, status: i32) -> String {
        self.write("claim.cedar", claim);
        let Ran { code, out, err } = self.run(&format!("claim prove claim.cedar {flags}"));
        assert_eq!(code, status, "{err}");
        self.write("proof.jsonl", out);
        err
    }

    /// The answer to the auditor's question, on a new export.
    #[track_caller]
    fn answer(&self, flags: &str, status: i32) -> Value {
        self.write("ledger.jsonl", self.ok("ledger export"));
        let verify = format!("verify --card {CARD} --ledger ledger.jsonl --proof proof.jsonl");
        let Ran { code, out, err } = self.run(&format!("{verify} {flags} --json"));
        assert_eq!(code, status, "{out}{err}");
        let mut verdict: Value = serde_json::from_str(&out).unwrap();
        let mut answer = verdict["questions"]["claim"].take();
        answer["faults"] = verdict["faults"].take();
        answer
    }

    /// How many calls are proved, failing, pruned, unenforced, and later than the proof.
    #[track_caller]
    fn counts(&self, status: i32) -> [u64; 5] {
        let answer = self.answer("--claim claim.cedar", status);
        ["proved", "failing", "pruned", "unenforced", "later"]
            .map(|count| answer["found"]["calls"][count].as_u64().unwrap())
    }

    /// Gives the ids of the calls.
    fn pay(&self, amounts: &[u32]) -> Vec<String> {
        let wire = self.wrap("firm");
        let pay = |amount| wire.allowed(PAY, json!({ "payee": "Lee", "amount": amount }));
        let ids = amounts.iter().map(|amount| pay(amount).nullifier().into());
        let ids = ids.collect();
        wire.finish();
        ids
    }
}

#[test]
fn a_claim_is_proved_for_the_calls_that_keep_to_it_and_the_others_are_named() {
    let site = Site::firm();
    let ids = site.pay(&[100, 2753, 300]);
    let told = site.prove(&at_most(3000), "", 0);
    assert_has(told, "holds facts.toml");
    assert_eq!(site.counts(0), [3, 0, 0, 0, 0]);
    assert!(!site.read("proof.jsonl").contains("Lee"));
    let state = site.path("zkmcp/state").read_dir().unwrap();
    let names: Vec<_> = state.map(|file| file.unwrap().file_name()).collect();
    assert!(!format!("{names:?}").contains("claim"), "{names:?}");

    let told = site.prove(&at_most(1000), "", 1);
    assert_has(&told, &format!("{}  amount = 2753", ids[1]));
    assert_has(told, "ledger disclose");
    assert_eq!(site.counts(1), [2, 1, 0, 0, 0]);
    let verify = format!("verify --card {CARD} --ledger ledger.jsonl --claim claim.cedar");
    site.fails(&format!("{verify} --proof proof.jsonl"), 1, &ids[1]);
    site.fails(&format!("{verify} --proof claim.cedar"), 2, "expected JSON");
    site.fails(&verify, 2, "--proof");
}

#[test]
fn an_operator_who_rewrites_an_opening_or_the_cards_facts_is_caught() {
    let site = Site::firm();
    site.pay(&[2753]);
    site.alter_ledger("UPDATE openings SET arguments = replace(arguments, '2753', '1')");
    assert_has(
        site.prove(&at_most(1000), "", 1),
        "does not fit its receipt",
    );
    assert_eq!(site.counts(1), [0, 1, 0, 0, 0]);

    // Under facts that do not read the amount, the policy can allow any. The claim is not passed by that.
    let facts = site.read("zkmcp/facts.toml");
    site.write("zkmcp/facts.toml", "[servers.firm.tools.\"*\"]");
    site.write("zkmcp/floor.cedar", "permit (principal, action, resource);");
    site.compile("permit (principal, action, resource);");
    let wire = site.wrap("firm");
    wire.allowed(PAY, json!({ "payee": "Lee", "amount": 9999 }));
    wire.allowed("documents.read", json!({ "matterId": "matter-17" }));
    wire.finish();
    site.write("zkmcp/facts.toml", facts);
    site.json("policy compile");
    site.pay(&[5]);
    let told = site.prove(&at_most(1000), "", 1);
    assert_has(told, "do not record `context.input.amount`");
    assert_eq!(site.counts(1), [2, 2, 0, 0, 0]);
}

#[test]
fn a_card_that_reads_the_amount_from_another_argument_is_pointed_out() {
    let site = Site::firm();
    site.pay(&[5]);
    let facts = site.read("zkmcp/facts.toml");
    site.write("zkmcp/facts.toml", facts.replace("/amount", "/fee"));
    site.json("policy compile");
    let wire = site.wrap("firm");
    wire.allowed(PAY, json!({ "payee": "Lee", "fee": 1 }));
    wire.finish();
    site.prove(&at_most(1000), "", 0);
    site.write("ledger.jsonl", site.ok("ledger export"));
    let report = site.ok(&format!(
        "verify --card {CARD} --ledger ledger.jsonl --claim claim.cedar --proof proof.jsonl"
    ));
    assert_has(&report, "The definitions of the facts changed");
    assert_has(report, "/fee");
}

#[test]
fn a_proof_goes_on_from_a_cut_file_or_a_journal_and_covers_what_has_come_since() {
    let site = Site::firm();
    site.pay(&[1, 2, 3]);
    site.prove(&at_most(1000), "", 0);
    let first = site.read("proof.jsonl");
    let lines: Vec<_> = first.lines().collect();
    site.pay(&[4]);
    assert_eq!(site.counts(1), [3, 0, 0, 0, 1]);

    site.write("cut.jsonl", &first[..first.len() - 40]);
    let told = site.prove(&at_most(1000), "--resume cut.jsonl", 0);
    assert_has(told, "2 calls came from an earlier run");
    assert!(site.read("proof.jsonl").contains(&lines[1..3].join("\n")));
    assert_eq!(site.counts(0), [4, 0, 0, 0, 0]);
    assert_has(
        site.prove(&at_most(999), "--resume cut.jsonl", 2),
        "another claim",
    );

    // A killed run leaves this. Its first line has another call's proofs, and its last is cut.
    site.prove(&at_most(1000), "", 0);
    let found = site.answer("--claim claim.cedar", 0)["found"].take();
    let id = found["id"].as_str().unwrap();
    let keys = found["keys"]["fingerprint"].as_str().unwrap();
    let journal = format!("zkmcp/state/claim-{id:.18}-{keys:.18}.jsonl");
    let mut wrong: Value = serde_json::from_str(lines[1]).unwrap();
    wrong["proofs"] = serde_json::from_str::<Value>(lines[2]).unwrap()["proofs"].take();
    site.write(&journal, format!("{wrong}\n{}\n{:.99}", lines[2], lines[3]));
    assert_has(
        site.prove(&at_most(1000), "", 0),
        "1 call came from an earlier run",
    );
    assert_eq!(site.counts(0), [4, 0, 0, 0, 0]);
    assert!(!site.path(&journal).exists());
}

#[test]
fn pruned_and_unenforced_calls_are_counted_and_the_answer_is_no() {
    let site = Site::firm();
    site.pay(&[1]);
    site.alter_ledger("UPDATE decisions SET time = time - 7200");
    site.ok("ledger prune --older-than 1h");
    site.pay(&[2]);
    let wire = site.wire(&mut site.command("wrap --server firm --mode audit"));
    wire.call(PAY, json!({ "payee": "Lee", "amount": 3 }));
    wire.passed();
    wire.finish();
    assert_has(site.prove(&at_most(1000), "", 1), "1 call unenforced");
    assert_eq!(site.counts(1), [1, 0, 1, 1, 0]);
}

#[test]
fn a_claim_reaches_effects_and_folders_and_an_undisclosed_pattern_is_refused() {
    let site = Site::new(
        "[servers.box.tools.exec]\neffects = [{ type = \"shell\", from = [\"/command\"] }]",
        "permit (principal, action, resource);",
    );
    for n in 0..20 {
        site.write(&format!("repo/src/{n}.rs"), "");
    }
    site.write("repo/src/private/key", "");
    let wire = site.wire(&mut site.command("wrap --server box --workspace repo"));
    wire.allowed("exec", json!({ "command": "grep -r x src" }));
    wire.allowed("exec", json!({ "command": "cat src/1.rs" }));
    wire.finish();
    let never_reads = |pattern: &str| {
        format!(
            "permit (principal, action, resource);
             forbid (principal, action == Effect::Action::\"read\", resource)
             when {{ context.input.path like \"{pattern}\" }};"
        )
    };
    site.prove(&never_reads("$WORKSPACE/docs/*"), "", 0);
    assert_eq!(site.counts(0), [2, 0, 0, 0, 0]);
    let told = site.prove(&never_reads("$WORKSPACE/src/private/*"), "", 1);
    assert_has(told, "a whole folder");
    assert_eq!(site.counts(1), [1, 1, 0, 0, 0]);

    site.write("claim.cedar", never_reads("*key*"));
    let answer = site.answer("--claim claim.cedar", 1);
    assert_has(answer, "no policy disclosed that pattern");
    let told = site.prove(&never_reads("*key*"), "", 1);
    assert_has(told, "no policy disclosed that pattern");
    assert_eq!(site.read("proof.jsonl"), "");
}

#[test]
fn each_releases_calls_take_a_claim_and_are_proved_again_under_newer_keys() {
    for site in releases() {
        // The template's keys and tables stand in for those of a ceremony.
        let ceremony = Site::with_keys();
        let newer = ceremony.proving_key();
        let older = site.proving_key();
        let name = newer.file_name().unwrap();
        std::fs::copy(&newer, older.with_file_name(name)).unwrap();
        std::fs::remove_file(older).unwrap();
        let keys = "zkmcp/keys/verifying.json";
        site.write(keys, ceremony.read(keys));
        for file in ceremony.path("zkmcp/state").read_dir().unwrap() {
            let tables = file.unwrap();
            let link = site.path("zkmcp/state").join(tables.file_name());
            std::os::unix::fs::symlink(tables.path(), link).unwrap();
        }

        let told = site.prove(&at_most(5000), "", 0);
        assert_has(site.answer("--claim claim.cedar", 1), "on no card");
        let (_, newer) = told.split_once("`--keys ").unwrap();
        let card = site.json(&format!("verify --card {CARD} receipt.json"));
        let older = card["cards"][0]["keys"].as_str().unwrap();
        let pinned = format!("--keys {older} --keys {newer:.66}");
        site.answer(&format!("--claim claim.cedar {pinned}"), 0);

        site.write("proof.jsonl", site.ok("claim prove --own-policy"));
        assert!(!site.read("proof.jsonl").contains("payments"));
        let answer = site.answer(&format!("--own-policy {pinned}"), 0);
        let allowed = site.json("ledger list --outcome allowed");
        let calls = allowed.as_array().unwrap().len();
        assert_eq!(answer["found"]["calls"]["proved"], calls);
        let answer = site.answer(&format!("--claim claim.cedar {pinned}"), 1);
        assert_has(answer, "own policies");
    }
}
