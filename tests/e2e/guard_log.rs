//! `zkmcp guard export`, and `verify --guard-log`. Their rules are tested in the gate.

use serde_json::{Value, json};
use zkmcp_facts::Digest;

use crate::{
    REPLAYED, assert_has,
    guard::{OPENING, guard, guarded, send},
    site::{CARD, Site},
};

const FLAGS: &str = "--server any --max-age 1h";
const STATE: &str = "--card card.json --server any";

/// Takes the log as its keeper would, and gives the flags that an auditor would add to `verify`.
fn take_log(site: &Site, keeper: &Site, state: &str, name: &str) -> String {
    site.write(name, keeper.ok(&format!("guard export {state}")));
    let fingerprint = keeper.ok(&format!("guard fingerprint {state}"));
    format!("--guard-log {name} --guard {}", fingerprint.trim())
}

fn verify(flags: &str) -> String {
    format!("verify --card {CARD} --ledger ledger.jsonl {flags}")
}

fn found(site: &Site, flags: &str) -> Value {
    site.json(&verify(flags))["questions"]["guard"]["found"].clone()
}

#[test]
fn an_auditor_learns_which_calls_a_guard_checked_and_none_of_their_contents() {
    let (site, gateway, keeper) = guarded();
    let sent = gateway.allowed("yes", json!({ "to": "Zebedee" })).params;
    gateway.allowed("yes", "{}");
    let wire = guard(&keeper, FLAGS);
    send(&wire, &sent);
    let result = wire.passed().result;
    let said = wire.finish();
    let flags = take_log(&site, &keeper, STATE, "guard.jsonl");
    assert_has(said, flags.rsplit(' ').next().unwrap());
    site.audit();

    let found = found(&site, &flags);
    assert_eq!(
        (&found["checked"], &found["unchecked"]),
        (&json!(1), &json!(1))
    );
    assert_eq!(found["logs"][0]["unanswered"], 0);
    let report = site.ok(&verify(&flags));
    assert_has(&report, "1 went through a guard, and 1 did not");
    assert_has(&report, "logs do not cover 1 forwarded call");

    let log = site.read("guard.jsonl");
    assert!(!log.contains("Zebedee") && !log.contains("yes\""), "{log}");
    let salt: Digest = sent["_meta"][OPENING]["salt"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    let salt = Digest::labelled("result-salt", &[&salt.0, b""]);
    let hash = Digest::labelled("result", &[&salt.0, result.to_string().as_bytes()]);
    assert_has(log, &format!(r#""result":"{hash}""#));
}

#[test]
fn a_call_whose_guard_is_killed_before_it_ends_is_spent_and_only_reported() {
    let (site, gateway, keeper) = guarded();
    let sent = gateway.allowed("yes", "{}").params;
    let mut wire = guard(&keeper, FLAGS);
    send(&wire, &sent);
    wire.server.receive();
    wire.gateway.signal(rustix::process::Signal::KILL);
    assert_eq!(wire.gateway.exit_code(), None);
    let restarted = guard(&keeper, FLAGS);
    send(&restarted, &sent);
    restarted.assert_refusal(REPLAYED, "has been used");

    let flags = take_log(&site, &keeper, STATE, "guard.jsonl");
    site.audit();
    let log = &found(&site, &flags)["logs"][0];
    assert_eq!((&log["ran"], &log["unanswered"]), (&json!(1), &json!(1)));
}

#[test]
fn verify_takes_several_guards_and_passes_none_that_is_missing_unpinned_or_ahead_of_the_ledger() {
    let (site, gateway, keeper) = guarded();
    gateway.allowed("yes", "{}");
    site.audit();
    let [one, two] = ["one", "two"].map(|name| {
        let state = format!("--state {name}.sqlite");
        let wire = guard(&keeper, &format!("{FLAGS} {state}"));
        send(&wire, &gateway.allowed("yes", "{}").params);
        wire.passed();
        take_log(&site, &keeper, &state, name)
    });
    site.fails(&verify(&one), 1, "exported before the guard's log");

    site.audit();
    assert_eq!(found(&site, &format!("{one} {two}"))["checked"], 2);
    let pin_of_two = two.strip_prefix("--guard-log two").unwrap();
    site.fails(
        &verify(&format!("{one} {pin_of_two}")),
        1,
        "no sound log of the guard",
    );
    site.fails(
        &verify(&format!("{one} --guard-log two")),
        1,
        "not one that was given",
    );
    site.fails(&verify(&format!("{one} {one}")), 2, "the same log");
    site.fails(&verify("--guard-log none"), 2, "none");
    assert_has(
        site.ok(&verify("--guard-log one")),
        "operator could have written",
    );
    assert_ne!(
        site.json(&verify("--guard-log one"))["questions"]["guard"]["answer"],
        "yes"
    );
}

#[test]
fn verify_says_whether_a_budget_held_at_the_guard() {
    let site = Site::new(
        "[servers.any.tools.yes]\n[usage.calls]\ntools = [\"any/yes\"]\nwindow = \"1h\"",
        "permit (principal, action, resource) when { context.usage.calls <= 1 };",
    );
    site.configure("[servers.any]\nguarded = true");
    let keeper = Site::empty();
    keeper.write("card.json", site.read(CARD));
    let wire = guard(&keeper, FLAGS);
    let run_and_audit = || {
        send(&wire, &site.wrap("any").allowed("yes", "{}").params);
        wire.passed();
        let flags = take_log(&site, &keeper, STATE, "guard.jsonl");
        site.audit();
        verify(&flags)
    };
    assert_eq!(
        site.json(&run_and_audit())["questions"]["budget"]["answer"],
        "yes"
    );
    // The ledger stays whole and has both calls. Only the count beside it is wiped.
    site.alter_ledger("DELETE FROM usage");
    site.fails(&run_and_audit(), 1, "more than the gateway stated");
}

#[test]
fn export_makes_no_state_and_a_server_or_its_program_may_be_named_export() {
    let (_site, _gateway, keeper) = guarded();
    keeper.fails(&format!("guard export {STATE}"), 2, "no guard's log");
    assert!(!keeper.path("state").exists());
    keeper.fails("guard export --card card.json", 2, "--server");
    keeper.fails("guard --card card.json -- cat", 2, "--server");
    keeper.run("guard --card card.json --server export -- export");
    assert_has(
        keeper.ok("guard export --card card.json --server export"),
        r#""server":"export""#,
    );
}
