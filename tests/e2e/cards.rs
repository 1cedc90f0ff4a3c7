//! A running gateway, while cards come and go.

use crate::{
    DENIED, assert_has,
    site::{CARD, Site},
};

const ONLY_NO: &str = "permit (principal, action == any::Action::\"no\", resource);";

#[test]
fn a_new_card_is_taken_up_between_calls_and_an_old_one_never_again() {
    let site = Site::open();
    let old = site.read(CARD);
    let mut wire = site.wrap("any");
    let first = wire.allowed("yes", "{}");
    let second = site.compile(ONLY_NO)["policyCommitment"].clone();
    wire.refused("yes", "{}", DENIED, "");
    assert_eq!(wire.allowed("no", "{}").receipt()["policyCommitment"], second);

    site.write(CARD, &old);
    wire.refused("yes", "{}", DENIED, "");
    wire.gateway.says("card 1 is not newer than card 2");
    wire.finish();
    let restarted = site.wrap("any");
    restarted.refused("yes", "{}", DENIED, "");
    assert_eq!(restarted.allowed("no", "{}").receipt()["policyCommitment"], second);

    site.write("first.json", first.receipt());
    site.ok(&format!(
        "verify --card zkmcp/cards/{}.json first.json",
        first.receipt()["policyCommitment"].as_str().unwrap()
    ));
    assert_eq!(site.compile(ONLY_NO)["serial"], 3);
}

#[test]
fn a_broken_forged_or_missing_card_leaves_the_last_good_one_in_force() {
    let site = Site::open();
    let good = site.read(CARD);
    let mut wire = site.wrap("any");
    wire.allowed("yes", "{}");
    for (text, cause) in [
        (good[..good.len() / 2].to_owned(), "not a well-formed card"),
        (good.replace("\"serial\": 1", "\"serial\": 9"), "signature does not verify"),
        (good.replace("\"version\": 1", "\"version\": 2"), "upgrade zkmcp"),
    ] {
        site.write(CARD, text);
        wire.allowed("yes", "{}");
        assert_has(wire.gateway.says(cause), "card 1 stays in force");
        site.fails("wrap --server any -- cat", 2, cause);
    }
    std::fs::remove_file(site.path(CARD)).unwrap();
    wire.allowed("yes", "{}");
    wire.refused("no", "{}", DENIED, "");
}

#[test]
fn a_policy_with_errors_changes_nothing_and_the_gateway_says_that_it_is_not_in_force() {
    let site = Site::open();
    let card = site.read(CARD);
    let mut wire = site.wrap("any");
    wire.allowed("yes", "{}");
    site.write("zkmcp/policy.cedar", "\n\npermit (principal, action == any::Action::\"noo\", resource);");
    site.fails("policy compile", 1, "line 3: facts.toml declares no action `noo`");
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
        (0..6).for_each(|_| _ = site.compile(&policy));
        done.store(true, std::sync::atomic::Ordering::Relaxed);
    });
    assert_eq!(site.audit()["outcomes"]["denied"], 0);
}
