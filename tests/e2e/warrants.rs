//! Warrants that travel with a call, in the hands of a hostile client.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use crate::{
    DENIED, HELD, REPLAYED, UNVERIFIED,
    approvals::{PAY, paying},
    assert_has,
    site::{CARD, Site},
    wire::Wire,
};

const PREFIX: &str = "zkmcp-warrant.";

/// A firm, and the machine of its approver, which has only a key.
pub(crate) fn firm_and_laptop() -> (Site, Site) {
    let site = Site::firm();
    let laptop = laptop();
    site.ok(&format!("approver add ann --public-key={}", laptop.read("ann.pub")));
    (site, laptop)
}

fn laptop() -> Site {
    let laptop = Site::empty().with_approvers(&[]);
    laptop.write("ann.pub", laptop.ok("approver keygen --key ann.age --passphrase-file passphrase"));
    laptop
}

pub(crate) fn sign(laptop: &Site, agent: &str, amount: i64) -> String {
    let call = format!("--agent {agent} --server firm --tool {PAY} --arguments {}", paying(amount));
    laptop.ok(&format!("approver sign --key ann.age --passphrase-file passphrase {call}")).trim().into()
}

pub(crate) fn show(wire: &Wire, token: &str, amount: i64) {
    wire.call_with(PAY, &paying(amount), json!({ "io.zkmcp/approval-token": token }));
}

#[test]
fn a_warrant_from_another_machine_runs_its_call_once() {
    let (site, laptop) = firm_and_laptop();
    let wire = site.wrap("firm");
    laptop.write("call.json", site.ok(&format!("queue show {} --json", wire.held(PAY, paying(4500)))));
    let token = laptop.ok("approver sign call.json --key ann.age --passphrase-file passphrase");
    show(&wire, &token, 4500);
    let passed = wire.passed();
    assert!(passed.receipt().is_object() && !passed.params.to_string().contains(PREFIX));
    assert!(site.waiting().is_empty());
    let again = site.wrap("firm");
    show(&again, &token, 4500);
    again.assert_refusal(REPLAYED, "has been used");
    laptop.fails("approver keygen --key ann.age --passphrase-file passphrase", 2, "never overwritten");
}

#[test]
fn each_misuse_of_a_warrant_meets_its_own_code_and_no_token_is_logged() {
    let (site, laptop) = firm_and_laptop();
    let wire = site.wire(site.command("wrap --server firm").env("ZKMCP_LOG", "debug"));
    let [swapped, late, floored] = [4500, 4500, 8000].map(|amount| sign(&laptop, "default", amount));
    let others = sign(&laptop, "other", 4500);
    let strangers = sign(&self::laptop(), "default", 4500);
    let mut edited: Value =
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(&others[PREFIX.len()..]).unwrap()).unwrap();
    edited["agent"] = "default".into();
    let edited = format!("{PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(edited.to_string()));
    let misuses = [
        (0, swapped.as_str(), 4999, "approval.WRONG_CALL"),
        (0, &swapped, 4500, REPLAYED),
        (0, &others, 4500, "approval.WRONG_AGENT"),
        (0, &strangers, 4500, "approval.INVALID_WARRANT"),
        (0, &edited, 4500, "approval.INVALID_WARRANT"),
        (0, "approved by the partner", 4500, "approval.INVALID_WARRANT"),
        (0, &floored, 8000, DENIED),
        (601, &late, 4500, "approval.WARRANT_EXPIRED"),
    ];
    for (clock, token, amount, code) in misuses {
        site.set_clock(clock);
        show(&wire, token, amount);
        wire.assert_refusal(code, "");
    }
    wire.refused(PAY, paying(4500), HELD, "");
    let written = wire.finish() + &site.ok("ledger export") + &site.ok("queue list --json");
    assert!(misuses.iter().all(|(_, token, ..)| !written.contains(&token[token.len() - 20..])), "{written}");
}

#[test]
fn a_guard_and_an_auditor_check_the_signatures() {
    let (site, laptop) = firm_and_laptop();
    site.configure("[servers.firm]\nguarded = true");
    let gateway = site.wrap("firm");
    show(&gateway, &sign(&laptop, "default", 4500), 4500);
    let passed = gateway.passed();
    let guard = site.wire(&mut site.command(&format!("guard --card {CARD} --server firm --max-age 1h")));
    let mut unsigned = passed.params.clone();
    unsigned["_meta"]["io.zkmcp/opening"]["warrants"] = json!([]);
    guard.client.request(1, "tools/call", unsigned);
    guard.assert_refusal(UNVERIFIED, "signatures");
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
