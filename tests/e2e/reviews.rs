//! A reviewed policy, as an operator and an auditor use it.

use serde_json::json;

use crate::{
    assert_has,
    site::{CARD, Site},
};

#[test]
fn an_auditor_reads_a_cards_policy_and_learns_which_calls_of_a_ledger_it_covers() {
    let site = Site::firm();
    let read = |calls| {
        let wire = site.wrap("firm");
        for _ in 0..calls {
            wire.allowed("documents.read", json!({ "matterId": "matter-17" }));
        }
        wire.finish();
    };
    read(1);
    site.write("first-card", site.read(CARD));
    site.write("first", site.ok("policy disclose"));
    let said = site.ok(&format!("verify --card {CARD} --policy first"));
    for part in [
        "[\"matter-17\", \"matter-23\"].contains(context.input.matter)",
        "never allow firm/payments.transfer",
        "usage.paid.window = \"24h\"",
    ] {
        assert_has(&said, part);
    }

    site.compile("permit (principal, action, resource);");
    read(2);
    site.audit();
    let current = format!("verify --card {CARD}");
    site.fails(
        &format!("{current} --policy first"),
        1,
        "not that of card 2",
    );
    assert_eq!(site.ok("policy disclose --serial 1"), site.read("first"));
    site.fails("policy disclose --serial 3", 2, "it has no card 3");

    let line = "verify --card first-card --ledger ledger.jsonl --policy first";
    assert_has(site.ok(line), "not reviewed the policy of card 2");
    site.write("second", site.ok("policy disclose"));
    let coverage = |line: &str| site.json(line)["questions"]["policy"]["found"]["ledger"].clone();
    assert_eq!(
        coverage(line),
        json!({
            "coveredCards": [1], "coveredCalls": 1, "otherCards": [2], "otherCalls": 2, "unenforcedCalls": 0,
        })
    );
    assert_eq!(
        coverage(&format!("{line} --policy second"))["coveredCalls"],
        3
    );
}

#[test]
fn a_changed_disclosure_is_invalid_and_one_that_is_cut_or_too_large_is_unreadable() {
    let site = Site::firm();
    let whole = site.ok("policy disclose");
    let line = format!("verify --card {CARD} --policy given");
    site.write("given", format!("\u{feff}{}\r\n\r\n", whole.trim_end()));
    site.ok(&line);
    site.write("given", whole.replace("<= 4000", "<= 400"));
    site.fails(&line, 1, "its rules are not those of its source");
    site.write("given", &whole[..whole.len() / 2]);
    site.fails(&line, 2, "not a whole policy");
    let file = std::fs::File::create(site.path("given")).unwrap();
    file.set_len(129 << 20).unwrap();
    site.fails(&line, 2, "128 MiB");
}
