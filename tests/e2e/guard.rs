//! `zkmcp guard`: its flags, and what it takes from `_meta`. Its rules are tested in the gate.

use serde_json::{Value, json};

use crate::{
    RECEIPT, REPLAYED, UNVERIFIED,
    site::{CARD, Site},
    wire::Wire,
};

pub(crate) const OPENING: &str = "io.zkmcp/opening";

/// A site whose gateway sends openings, and a machine that has only its card.
pub(crate) fn guarded() -> (Site, Wire, Site) {
    let site = Site::open();
    let upstream = Site::empty();
    site.configure("[servers.any]\nguarded = true");
    upstream.write("card.json", site.read(CARD));
    let gateway = site.wrap("any");
    (site, gateway, upstream)
}

pub(crate) fn guard(upstream: &Site, flags: &str) -> Wire {
    upstream.wire(&mut upstream.command(&format!("guard --card card.json {flags}")))
}

pub(crate) fn send(guard: &Wire, params: &Value) {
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
    drop(first);
    let restarted = guard(&upstream, "--server any --max-age 1h");
    send(&restarted, &sent.params);
    restarted.assert_refusal(REPLAYED, "has been used");
}

#[test]
fn a_guard_wants_a_receipt_and_an_opening_for_its_server_age_and_owner() {
    let (_site, gateway, upstream) = guarded();
    let sent = gateway.allowed("yes", "{}").params;
    let wire = guard(&upstream, "--server any --max-age 1h");
    for (meta, saying) in [
        (json!({}), "has no receipt"),
        (json!({ RECEIPT: sent["_meta"][RECEIPT] }), "guarded = true"),
    ] {
        send(
            &wire,
            &json!({ "name": "yes", "arguments": {}, "_meta": meta }),
        );
        wire.assert_refusal(UNVERIFIED, saying);
    }
    for (flags, saying) in [
        ("--server other --max-age 1h", "for this call"),
        ("--server any --max-age 0s", "not fresh"),
    ] {
        let elsewhere = guard(&upstream, flags);
        send(&elsewhere, &sent);
        elsewhere.assert_refusal(UNVERIFIED, saying);
    }
    let pinned = format!(
        "guard --card card.json --server any --owner {} -- cat",
        "0".repeat(64)
    );
    upstream.fails(&pinned, 2, "the owner");
}

#[test]
fn a_server_that_is_not_marked_guarded_gets_no_opening() {
    let site = Site::open();
    assert!(site.wrap("any").allowed("yes", "{}").params["_meta"][OPENING].is_null());
}
