//! A running gateway, while `policy compile` makes cards. Which card is in force is tested in the gate.

use crate::{
    DENIED, assert_has,
    site::{CARD, Site},
};

const ONLY_NO: &str = "permit (principal, action == any::Action::\"no\", resource);";

#[test]
fn a_compiled_card_is_taken_up_and_the_old_one_is_kept_for_its_receipts() {
    let site = Site::open();
    let old = site.read(CARD);
    let wire = site.wrap("any");
    let first = wire.allowed("yes", "{}");
    let second = site.compile(ONLY_NO)["policyCommitment"].clone();
    assert_eq!(
        wire.allowed("no", "{}").receipt()["policyCommitment"],
        second
    );

    // A prover that starts beside the old card still finds the rules of the one in force.
    site.write(CARD, &old);
    let restarted = site.wrap("any");
    restarted.refused("yes", "{}", DENIED, "");
    assert_eq!(
        restarted.allowed("no", "{}").receipt()["policyCommitment"],
        second
    );

    site.write("first.json", first.receipt());
    let commitment = first.receipt()["policyCommitment"].as_str().unwrap();
    site.ok(&format!(
        "verify --card zkmcp/cards/{commitment}.json first.json"
    ));
    assert_eq!(site.compile(ONLY_NO)["serial"], 3);
}

#[test]
fn with_a_broken_card_a_running_gateway_goes_on_and_no_other_starts() {
    let site = Site::open();
    let mut wire = site.wrap("any");
    wire.assert_quiet();
    site.write(
        CARD,
        site.read(CARD).replace("\"serial\": 1", "\"serial\": 9"),
    );
    wire.allowed("yes", "{}");
    assert_has(
        wire.gateway.says("signature does not verify"),
        "card 1 stays in force",
    );
    site.fails("wrap --server any -- cat", 2, "signature does not verify");
    std::fs::remove_file(site.path(CARD)).unwrap();
    wire.allowed("yes", "{}");
}

#[test]
fn a_policy_with_errors_changes_nothing_and_the_gateway_says_that_it_is_not_in_force() {
    let site = Site::open();
    let card = site.read(CARD);
    let mut wire = site.wrap("any");
    wire.allowed("yes", "{}");
    site.write(
        "zkmcp/policy.cedar",
        "\n\npermit (principal, action == any::Action::\"noo\", resource);",
    );
    site.fails(
        "policy compile",
        1,
        "line 3: facts.toml declares no action `noo`",
    );
    site.fails("policy compile", 1, "did you mean `no`");
    assert_eq!(site.read(CARD), card);
    wire.allowed("yes", "{}");
    wire.gateway.says("policy.cedar is newer than the card");
}

#[test]
fn no_call_fails_while_the_policy_changes_under_load() {
    let site = Site::open();
    let policy = site.read("zkmcp/policy.cedar");
    let wires = [site.wrap("any"), site.wrap("any")];
    let done = &std::sync::atomic::AtomicBool::new(false);
    std::thread::scope(|scope| {
        for wire in wires {
            scope.spawn(move || {
                while !done.load(std::sync::atomic::Ordering::Relaxed) {
                    wire.allowed("yes", "{}");
                }
            });
        }
        for _ in 0..6 {
            site.compile(&policy);
        }
        done.store(true, std::sync::atomic::Ordering::Relaxed);
    });
    assert_eq!(site.audit()["outcomes"]["denied"], 0);
}
