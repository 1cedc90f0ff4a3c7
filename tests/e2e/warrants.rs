//! A warrant's way from an approver's machine to a guard and an auditor. Its rules are tested in the gate.

use serde_json::{Value, json};

use crate::{
    REPLAYED,
    approvals::{PAY, paying},
    assert_has,
    site::{CARD, Site},
    wire::Wire,
};

const PREFIX: &str = "zkmcp-warrant.";

/// A firm, and the machine of its approver, which has only a key.
pub(crate) fn firm_and_laptop() -> (Site, Site) {
    let site = Site::firm();
    let laptop = Site::empty().with_approvers(&[]);
    laptop.write(
        "ann.pub",
        laptop.ok("approver keygen --key ann.age --passphrase-file passphrase"),
    );
    site.ok(&format!(
        "approver add ann --public-key={}",
        laptop.read("ann.pub")
    ));
    (site, laptop)
}

pub(crate) fn sign(laptop: &Site, agent: &str, amount: i64) -> String {
    let call = format!(
        "--agent {agent} --server firm --tool {PAY} --arguments {}",
        paying(amount)
    );
    laptop
        .ok(&format!(
            "approver sign --key ann.age --passphrase-file passphrase {call}"
        ))
        .trim()
        .into()
}

pub(crate) fn show(wire: &Wire, token: &str, amount: i64) {
    wire.call_with(
        PAY,
        &paying(amount),
        json!({ "io.zkmcp/approval-token": token }),
    );
}

#[test]
fn a_warrant_from_another_machine_runs_its_call_once_and_is_never_logged() {
    let (site, laptop) = firm_and_laptop();
    let wire = site.wire(site.command("wrap --server firm").env("ZKMCP_LOG", "debug"));
    laptop.write(
        "call.json",
        site.ok(&format!(
            "queue show {} --json",
            wire.held(PAY, paying(4500))
        )),
    );
    let token = laptop.ok("approver sign call.json --key ann.age --passphrase-file passphrase");
    show(&wire, &token, 4500);
    let passed = wire.passed();
    assert!(passed.receipt().is_object() && !passed.params.to_string().contains(PREFIX));
    show(&wire, &token, 4500);
    wire.assert_refusal(REPLAYED, "has been used");

    let token = token.trim();
    let written = wire.finish() + &site.ok("ledger export") + &site.ok("queue list --json");
    assert!(!written.contains(&token[token.len() - 20..]), "{written}");
    laptop.fails(
        "approver keygen --key ann.age --passphrase-file passphrase",
        2,
        "never overwritten",
    );
}

#[test]
fn a_guard_strips_the_signatures_and_an_auditor_checks_them() {
    let (site, laptop) = firm_and_laptop();
    site.configure("[servers.firm]\nguarded = true");
    let gateway = site.wrap("firm");
    show(&gateway, &sign(&laptop, "default", 4500), 4500);
    let passed = gateway.passed();
    let guard =
        site.wire(&mut site.command(&format!("guard --card {CARD} --server firm --max-age 1h")));
    guard.client.request(1, "tools/call", passed.params.clone());
    assert!(!guard.passed().params.to_string().contains("warrants"));

    assert_has(site.opened(passed.nullifier()), "signed that exact call");
    let mut opening: Value = serde_json::from_str(&site.read("opening.json")).unwrap();
    opening["warrants"][0]["expires"] = "2099-01-01T00:00:00Z".into();
    site.write("opening.json", opening);
    site.write("result.json", passed.result);
    site.fails(
        &format!("verify --card {CARD} --opening opening.json result.json"),
        1,
        "not signed by an approver",
    );
}
