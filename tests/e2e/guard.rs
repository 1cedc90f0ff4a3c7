//! `zkmcp guard`, and agents that go round the gateway.

use serde_json::{Value, json};

use crate::{
    RECEIPT, REPLAYED, UNVERIFIED,
    site::{CARD, Site},
    wire::Wire,
};

const OPENING: &str = "io.zkmcp/opening";

/// A site whose gateway sends openings, and a machine that has only its card.
fn guarded() -> (Site, Wire, Site) {
    let site = Site::open();
    let upstream = Site::empty();
    site.configure("[servers.any]\nguarded = true");
    upstream.write("card.json", site.read(CARD));
    let gateway = site.wrap("any");
    (site, gateway, upstream)
}

fn guard(upstream: &Site, flags: &str) -> Wire {
    upstream.wire(&mut upstream.command(&format!("guard --card card.json {flags}")))
}

fn send(guard: &Wire, params: &Value) {
    guard.client.request(1, "tools/call", params.clone());
}

#[test]
fn a_guard_runs_a_proved_call_once_across_restarts_and_strips_the_opening() {
    let (_site, gateway, upstream) = guarded();
    let sent = gateway.allowed("yes", json!({ "n": 1 }));
    let first = guard(&upstream, "--server any --max-age 1h");
    assert!(sent.params["_meta"][OPENING].is_object() && sent.result["_meta"][OPENING].is_null());
    send(&first, &sent.params);
    assert_eq!(
        first.passed().params,
        json!({ "name": "yes", "arguments": { "n": 1 }, "_meta": { RECEIPT: sent.receipt() } })
    );
    send(&first, &sent.params);
    first.assert_refusal(REPLAYED, "has been used");
    drop(first);
    let restarted = guard(&upstream, "--server any --max-age 1h");
    send(&restarted, &sent.params);
    restarted.assert_refusal(REPLAYED, "has been used");
}

#[test]
fn a_guard_refuses_a_receipt_that_is_missing_or_is_for_anything_else() {
    let (_site, gateway, upstream) = guarded();
    let [sent, other] = [1, 2].map(|n| gateway.allowed("yes", json!({ "n": n })).params);
    let wire = guard(&upstream, "--server any --max-age 1h");
    let receipt = &sent["_meta"][RECEIPT];
    let opening = &sent["_meta"][OPENING];
    for (pointer, value, saying) in [
        ("/_meta", json!({}), "has no receipt"),
        ("/_meta", json!({ RECEIPT: receipt }), "guarded = true"),
        ("/_meta", json!({ RECEIPT: other["_meta"][RECEIPT], OPENING: opening }), "another decision"),
        ("/arguments/n", json!(2), "does not verify for this call"),
        ("/name", json!("no"), "does not verify for this call"),
        ("/_meta/io.zkmcp~1opening/context/agent", json!("root"), "does not verify for this call"),
        (
            "/_meta/io.zkmcp~1authorization-receipt/checks/0/proofs",
            other["_meta"][RECEIPT]["checks"][0]["proofs"].clone(),
            "proof",
        ),
    ] {
        let mut changed = sent.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        send(&wire, &changed);
        wire.assert_refusal(UNVERIFIED, saying);
    }
    for (flags, saying) in
        [("--server other --max-age 1h", "for this call"), ("--server any --max-age 0s", "not fresh")]
    {
        let elsewhere = guard(&upstream, flags);
        send(&elsewhere, &sent);
        elsewhere.assert_refusal(UNVERIFIED, saying);
    }
    send(&wire, &sent);
    wire.passed();
}

#[test]
fn a_guard_follows_the_current_card_and_never_goes_back() {
    let (site, gateway, upstream) = guarded();
    let old_card = site.read(CARD);
    let old = gateway.allowed("yes", "{}").params;
    let wire = guard(&upstream, "--server any --max-age 1h");
    wire.assert_quiet();
    site.json("policy compile");
    upstream.write("card.json", site.read(CARD));
    send(&wire, &gateway.allowed("yes", "{}").params);
    wire.passed();
    upstream.write("card.json", old_card);
    for wire in [wire, guard(&upstream, "--server any --max-age 1h")] {
        send(&wire, &old);
        wire.assert_refusal(UNVERIFIED, "another card");
    }
    upstream.fails(
        &format!("guard --card card.json --server any --owner {} -- cat", "0".repeat(64)),
        2,
        "the owner",
    );
}

#[test]
fn a_server_that_is_not_marked_guarded_gets_no_opening() {
    let site = Site::open();
    assert!(site.wrap("any").allowed("yes", "{}").params["_meta"][OPENING].is_null());
}
