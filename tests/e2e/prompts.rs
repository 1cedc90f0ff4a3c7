//! Approval through a trusted client's own dialog, in both eras.

use serde_json::{Value, json};

use crate::{
    DECLINED, HELD, RECEIPT, UNVERIFIED,
    approvals::{PAY, paying},
    assert_has,
    site::{CARD, Site},
    web::{discovered, hello, modern, welcome},
    wire::{Wire, refusal},
};

const TRUSTED: &str =
    "[servers.firm]\nguarded = true\n[agents.default]\ntrusted_clients = [\"test\"]\n";

fn yes() -> Value {
    json!({ "action": "accept", "content": { "approve": true } })
}

fn greeted(site: &Site, hello: Value) -> Wire {
    let wire = site.wrap("firm");
    wire.client.request(0, "initialize", hello);
    wire.server.answer(&wire.server.receive(), welcome());
    wire.client.receive();
    wire
}

fn question(wire: &Wire) -> Value {
    wire.call(PAY, paying(4500));
    let question = wire.client.receive();
    assert_eq!(question["method"], "elicitation/create", "{question}");
    assert_has(&question["params"]["message"], "amount = 4500");
    question
}

#[test]
fn a_legacy_client_is_asked_and_only_a_ticked_box_approves() {
    let site = Site::firm();
    site.configure(TRUSTED);
    let wire = greeted(&site, hello());
    for answer in [
        json!({ "action": "decline" }),
        json!({ "action": "accept", "content": { "approve": false } }),
    ] {
        wire.client.answer(&question(&wire), answer);
        wire.assert_refusal(DECLINED, "did not approve");
    }
    wire.client
        .answer(&question(&wire), json!({ "action": "cancel" }));
    wire.assert_refusal(HELD, "approval 0x");
    wire.client.answer(&question(&wire), yes());
    let passed = wire.passed();
    let opened = site.opened(passed.nullifier());
    assert_has(&opened, "the gateway's word, and no signature");
    assert_has(opened, "usage.paid = 4500");
    assert!(site.waiting().is_empty());

    let guard = |flag: &str| {
        let guard = site.wire(&mut site.command(&format!(
            "guard --card {CARD} --server firm --max-age 1h {flag}"
        )));
        guard.client.request(1, "tools/call", passed.params.clone());
        guard
    };
    guard("").assert_refusal(UNVERIFIED, "wants a signature");
    guard("--allow-elicited").passed();
}

#[test]
fn no_answer_in_time_is_a_refusal_and_a_client_that_is_not_trusted_or_cannot_ask_is_not_asked() {
    let site = Site::firm();
    greeted(&site, hello()).refused(PAY, paying(4500), HELD, "");
    site.configure(&format!("{TRUSTED}[approvals]\nprompt_timeout = \"50ms\""));
    for (key, value) in [
        ("capabilities", json!({})),
        ("clientInfo", json!({ "name": "other", "version": "1" })),
    ] {
        let mut hello = hello();
        hello[key] = value;
        greeted(&site, hello).refused(PAY, paying(4500), HELD, "");
    }
    let wire = greeted(&site, hello());
    let unanswered = question(&wire);
    assert_eq!(
        wire.client.receive()["params"]["requestId"],
        unanswered["id"]
    );
    wire.client.answer(&unanswered, yes());
    wire.assert_refusal(DECLINED, "in time");
}

#[test]
fn a_modern_client_is_asked_and_its_answer_is_good_once_for_that_call() {
    let site = Site::firm();
    site.configure(TRUSTED);
    let wire = site.wrap("firm");
    let send = |amount, state: &Value, answer: Option<Value>| {
        let mut params = modern(json!({ "name": PAY, "arguments": paying(amount) }));
        params["_meta"]["io.modelcontextprotocol/clientInfo"] = hello()["clientInfo"].clone();
        if let Some(answer) = answer {
            params["inputResponses"] = json!({ "zkmcp-approval": answer });
        }
        if state.is_string() {
            params["requestState"] = state.clone();
        }
        wire.client.request(1, "tools/call", params);
    };
    let state = || {
        let result = wire.client.receive()["result"].clone();
        assert_eq!(
            result["inputRequests"]["zkmcp-approval"]["method"], "elicitation/create",
            "{result}"
        );
        result["requestState"].clone()
    };
    // An answer that nobody asked for approves nothing.
    send(4500, &Value::Null, Some(yes()));
    wire.server.answer(&wire.server.receive(), discovered());
    send(4500, &state(), Some(json!({ "action": "decline" })));
    refusal(&wire.client.receive(), DECLINED, "did not approve");
    send(4500, &Value::Null, None);
    send(4999, &state(), Some(yes()));
    assert!(wire.client.receive()["error"].is_object());

    send(4500, &Value::Null, None);
    let asked = state();
    send(4500, &asked, Some(yes()));
    let params = wire.passed().params;
    assert!(
        params["_meta"][RECEIPT].is_object()
            && params["inputResponses"].is_null()
            && params["requestState"].is_null()
    );
    send(4500, &asked, Some(yes()));
    assert!(wire.client.receive()["error"].is_object());
    assert_eq!(site.audit()["outcomes"]["allowed"], 1);
}
