//! A gate that lies. Whatever it answers, the laptop's server is sent nothing that was not proved for that very call.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use super::{ALLOW_ALL, BAD_CARD, OUT_OF_REACH, Team, request_of};
use crate::{
    DENIED, UNVERIFIED,
    site::{CARD, Site},
    stage::{PLAIN, Script},
    wire::refusal,
};

fn permit_in(answer: &mut Value) -> &mut Value {
    let permit = &mut answer["done"]["permit"];
    assert!(permit.is_object());
    permit
}

#[test]
fn another_calls_receipt_or_an_old_one_for_the_same_call_runs_nothing() {
    let team = Team::of(Site::open());
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    let calls = middle.record();
    let wire = laptop.wrap("any");
    wire.allowed("yes", "{}");
    let (_, old) = calls.lock().unwrap().pop().unwrap();

    let replayed = old.clone();
    middle.answer_calls(move |_| replayed.clone());
    wire.refused("yes", "{}", UNVERIFIED, "for another request");

    middle.answer_calls(move |passing| {
        let mut freshened = old.clone();
        permit_in(&mut freshened)["context"]["laptop"]["nonce"] = passing.json()["nonce"].clone();
        freshened
    });
    wire.refused("yes", "{}", UNVERIFIED, "not the one that was committed to");

    middle.answer_calls(|passing| {
        passing
            .forward_changed(|request| request["ask"]["authorize"]["call"]["name"] = "yes".into())
    });
    wire.refused("no", "{}", UNVERIFIED, "not the one that was committed to");

    middle.step_aside();
    wire.allowed("yes", "{}");
}

#[test]
fn a_receipt_with_another_calls_proof_or_an_answer_that_is_no_verdict_runs_nothing() {
    let team = Team::of(Site::open());
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    let wire = laptop.wrap("any");
    let proofs = wire.allowed("yes", "{}").receipt()["checks"][0]["proofs"].clone();
    // The gateway's signature does not cover the proofs, so only the pairing can tell.
    middle.answer_calls(move |passing| {
        let mut answer = passing.forward();
        permit_in(&mut answer)["receipt"]["checks"][0]["proofs"] = proofs.clone();
        answer
    });
    wire.refused("yes", "{}", UNVERIFIED, "proof");
    middle.answer_calls(|_| json!({ "done": { "mode": "audit" } }));
    wire.refused("yes", "{}", OUT_OF_REACH, "cannot read");
}

#[test]
fn a_gate_cannot_say_that_the_mode_is_audit() {
    let team = Team::of(Site::open());
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    let wire = laptop.wrap("any");
    middle.answer_calls(|passing| {
        let mut answer = passing.forward();
        permit_in(&mut answer)["receipt"] = Value::Null;
        answer
    });
    wire.refused("yes", "{}", UNVERIFIED, "signed no mode");

    let mut welcome = welcome(&team, &laptop);
    welcome["normalizer"]["definition"]["facts"]["fleet"] = json!({ "mode": "audit" });
    middle.answer_calls(move |_| json!({ "done": { "renew": welcome } }));
    wire.refused("no", "{}", BAD_CARD, "not the one that the card commits to");
}

fn welcome(team: &Team, laptop: &Site) -> Value {
    let hello = json!({ "hello": { "owner": team.owner, "serial": 0 } });
    team.ask(laptop, request_of(laptop, hello))["done"].take()
}

#[test]
fn a_laptop_never_goes_back_to_an_older_card_or_over_to_another_owners() {
    let team = Team::of(Site::new(
        "[servers.any.tools.\"*\"]\n[fleet]\nmode = 'audit'",
        ALLOW_ALL,
    ));
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    let lax = welcome(&team, &laptop);
    let from_before = laptop.wrap("any");
    from_before.assert_quiet();
    team.site
        .write("zkmcp/facts.toml", "[servers.any.tools.\"*\"]");
    team.site.ok("policy compile");
    laptop.wrap("any").allowed("yes", "{}");

    let old = lax.clone();
    middle.meddle(move |passing| {
        Some(json!({ "done": if passing.is_a_call() { json!({ "renew": old }) } else { old.clone() } }))
    });
    from_before.refused("yes", "{}", BAD_CARD, "never goes back");
    laptop
        .wrap("any")
        .refused("yes", "{}", BAD_CARD, "never goes back");
    let joined: Value = serde_json::from_str(&laptop.read("zkmcp/joined.json")).unwrap();
    laptop.fails(
        &team.joining(joined["url"].as_str().unwrap()),
        1,
        "never goes back",
    );

    let mut terms = zkmcp_receipt::Card::parse(lax["card"].as_str().unwrap())
        .unwrap()
        .terms();
    terms.serial = 99;
    let forged = zkmcp_receipt::Card::sign(terms, &zkmcp_receipt::SecretKey::generate()).unwrap();
    let mut others = lax;
    others["card"] = forged.to_json().unwrap().into();
    middle.answer_calls(move |_| json!({ "done": { "renew": others } }));
    from_before.refused("yes", "{}", BAD_CARD, "signed by the owner");
    assert_eq!(laptop.read(CARD), team.site.read(CARD));
}

#[test]
fn the_gate_judges_the_laptops_disk_and_not_its_own_and_the_laptop_holds_it_to_that() {
    let team = Team::of(Site::files());
    let link = team.site.path("repo/src/link");
    symlink(team.site.path("outside"), &link).unwrap();
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    let wire = laptop.wrap("files");
    let writing = json!({ "path": link, "content": "" });
    wire.refused("write_file", &writing, DENIED, "");

    // The link is on the gate's disk too. Told of none, the gate allows the call.
    middle.answer_calls(|passing| {
        passing.forward_changed(|request| {
            request["ask"]["authorize"]["disk"]["Ok"]["resolved"] = json!({})
        })
    });
    wire.refused(
        "write_file",
        &writing,
        UNVERIFIED,
        "leaves out some of what the call reaches",
    );
    assert_eq!(team.site.decisions("outcome"), ["denied", "allowed"]);
}

#[test]
fn neither_end_can_leave_out_a_path_that_a_command_reaches() {
    let facts = "[servers.any.tools.sh]\neffects = [{ type = 'shell', from = ['/command'] }]";
    let policy = r#"permit (principal, action, resource);
        forbid (principal, action == Effect::Action::"read", resource) when { context.input.path like "*/.env" };"#;
    let team = Team::of(Site::new(facts, policy));
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    for number in 0..40 {
        laptop.write(&format!("src/{number}.rs"), "");
    }
    let wire = laptop.wrap("any");
    let searching = json!({ "command": "grep -r x src" });
    wire.allowed("sh", &searching);
    fs::write(laptop.path("src/.env"), "").unwrap();
    wire.refused("sh", &searching, DENIED, "");

    middle.answer_calls(|passing| {
        passing.forward_changed(|request| {
            request["ask"]["authorize"]["disk"]["Ok"]["survey"]["paths"] = json!({})
        })
    });
    wire.refused("sh", &searching, UNVERIFIED, "leaves out");
    wire.refused("sh", json!({ "command": "cat src/.env" }), DENIED, "");
}

#[test]
fn a_gate_cannot_pass_over_what_the_laptop_holds_against_a_call() {
    let team = Team::of(Site::open());
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    middle.answer_calls(|passing| {
        passing.forward_changed(|request| {
            request["ask"]["authorize"]["tightening"]["barred"] = Value::Null
        })
    });
    let mut stage = laptop.stage(PLAIN, "", Script::honest());
    refusal(
        &stage.call("unlisted", json!({})),
        "server.TOOL_NOT_LISTED",
        "",
    );
    assert_eq!(team.site.decisions("outcome"), ["allowed"]);
    assert!(!stage.seen().contains("unlisted"));
}
