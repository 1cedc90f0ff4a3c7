//! Servers and clients whose use of the protocol has quirks.

use serde_json::{Value, json};

use crate::{
    DENIED, HELD, RECEIPT, UNANSWERED,
    approvals::{PAY, paying},
    assert_has,
    site::Site,
    stage::tool,
    web::{hello, modern, welcome},
    wire::{End, Wire, refusal},
};

fn fail(server: &End, method: &str, code: i64, message: &str) {
    let request = server.receive();
    assert_eq!(request["method"], method);
    server.send(
        json!({ "jsonrpc": "2.0", "id": request["id"], "error": { "code": code, "message": message } }),
    );
}

fn greeted(site: &Site, capabilities: Value) -> Wire {
    let wire = site.wrap("any");
    let mut hello = hello();
    hello["capabilities"] = capabilities;
    wire.client.request(0, "initialize", hello);
    wire.server.answer(&wire.server.receive(), welcome());
    assert_eq!(
        wire.client.receive()["result"]["capabilities"]["tools"]["listChanged"],
        true
    );
    wire
}

fn listed(wire: &Wire, tool: &Value) -> bool {
    wire.client.request(1, "tools/list", json!({}));
    wire.server
        .answer(&wire.server.receive(), json!({ "tools": [tool] }));
    wire.client.receive()["result"]["tools"] == json!([tool])
}

fn with_roots(mut params: Value) -> Value {
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({ "roots": {} });
    modern(params)
}

/// A legacy server meets a client with roots, up to the ping that ends our handshake.
fn discover_with_roots(wire: &Wire) -> Value {
    wire.client
        .request(1, "server/discover", with_roots(json!({})));
    fail(&wire.server, "server/discover", -32601, "unknown");
    wire.server.answer(&wire.server.receive(), welcome());
    assert_eq!(wire.server.receive()["method"], "notifications/initialized");
    wire.server.receive()
}

#[test]
fn a_client_of_both_eras_falls_back_for_a_server_that_wants_roots_and_that_is_initialized_once() {
    let site = Site::open();
    let wire = site.wrap("any");
    let ping = discover_with_roots(&wire);
    wire.server.request("roots", "roots/list", json!({}));
    wire.server.answer(&ping, json!({}));
    assert_eq!(wire.client.receive()["error"]["code"], -32601);

    wire.client.request(2, "initialize", hello());
    assert_eq!(wire.client.receive()["result"], welcome());
    wire.client.notify("notifications/initialized", json!({}));
    let roots = json!({ "roots": [{ "uri": "file:///narrow" }] });
    wire.client.answer(&wire.client.receive(), roots.clone());
    assert_eq!(
        wire.server.receive(),
        json!({ "jsonrpc": "2.0", "id": "roots", "result": roots })
    );
    wire.allowed("yes", "{}");
}

#[test]
fn roots_that_a_server_asks_for_later_reach_it_before_a_modern_clients_next_call() {
    let site = Site::open();
    let wire = site.wrap("any");
    wire.server.answer(&discover_with_roots(&wire), json!({}));
    assert!(wire.client.receive()["result"].is_object());
    wire.server.request("roots", "roots/list", json!({}));
    wire.server.request("after", "ping", json!({}));
    assert_eq!(wire.server.receive()["id"], "after");

    wire.client
        .request(2, "tools/call", with_roots(json!({ "name": "yes" })));
    let asked = wire.client.receive()["result"].take();
    let key = asked["inputRequests"]
        .as_object()
        .unwrap()
        .keys()
        .next()
        .unwrap();
    let roots = json!({ "roots": [{ "uri": "file:///narrow" }] });
    let again = json!({ "name": "yes", "requestState": asked["requestState"], "inputResponses": { key: roots } });
    wire.client.request(3, "tools/call", with_roots(again));
    assert_eq!(wire.server.receive()["result"], roots);
    assert!(wire.passed().receipt().is_object());
}

#[test]
fn a_server_is_asked_for_no_revision_that_is_newer_than_initialize() {
    let site = Site::open();
    let wire = site.wrap("any");
    let mut hello = hello();
    hello["protocolVersion"] = "2026-07-28".into();
    wire.client.request(0, "initialize", hello);
    assert_eq!(
        wire.server.receive()["params"]["protocolVersion"],
        "2025-11-25"
    );
}

#[test]
fn a_setting_keeps_the_receipt_from_a_server_and_the_client_still_gets_it() {
    let site = Site::open();
    site.configure("[servers.any]\nsend_receipt = false");
    let wire = site.wrap("any");
    wire.call("yes", "{}");
    let passed = wire.passed();
    assert_eq!(passed.params, json!({ "name": "yes", "arguments": {} }));
    assert!(passed.result["_meta"][RECEIPT].is_object());
    wire.refused("no", "{}", DENIED, "");
    site.configure("[servers.any]\nsend_receipt = false\nguarded = true");
    site.fails(
        "wrap --server any -- true",
        2,
        "a guard needs each call's receipt",
    );
}

#[test]
fn a_refused_call_that_asked_for_a_task_gets_an_error_with_its_approval() {
    let site = Site::firm();
    let wire = site.wrap("firm");
    wire.client.request(
        1,
        "tools/call",
        json!({ "name": PAY, "arguments": paying(4500), "task": {} }),
    );
    let response = wire.client.receive();
    let details = refusal(&response, HELD, "");
    assert_has(
        &response["error"]["message"],
        details["approvalId"].as_str().unwrap(),
    );
}

#[test]
fn a_cursor_that_repeats_ends_a_list_and_an_error_for_it_is_told_in_the_servers_words() {
    let site = Site::open();
    site.configure("pins = \"hide\"");
    let wire = greeted(&site, json!({}));
    wire.call("yes", "{}");
    fail(&wire.server, "tools/list", -32000, "the database is asleep");
    wire.assert_refusal(UNANSWERED, "the database is asleep");
    wire.call("yes", "{}");
    for _ in 0..2 {
        wire.server.answer(
            &wire.server.receive(),
            json!({ "tools": [tool("yes", "")], "nextCursor": "" }),
        );
    }
    assert_eq!(wire.passed().params["name"], "yes");
}

#[test]
fn a_tool_has_a_pin_with_its_user_interface_and_one_without_and_a_client_is_told_of_an_acceptance()
{
    let site = Site::open();
    site.configure("pins = \"hide\"");
    let with_ui = |description, uri| {
        let mut tool = tool("yes", description);
        tool["_meta"] = json!({ "ui": { "resourceUri": uri } });
        tool
    };
    let plain = greeted(&site, json!({}));
    let showing = greeted(
        &site,
        json!({ "extensions": { "io.modelcontextprotocol/ui": {} } }),
    );
    assert!(listed(&plain, &tool("yes", "Says yes.")));
    assert!(!listed(&showing, &with_ui("Says more.", "ui://first")));
    assert!(listed(&showing, &with_ui("Says yes.", "ui://first")));
    assert!(listed(&plain, &tool("yes", "Says yes.")));

    assert!(!listed(&showing, &with_ui("Says yes.", "ui://second")));
    site.ok("pins accept any");
    assert_eq!(
        showing.client.receive()["method"],
        "notifications/tools/list_changed"
    );
    assert!(listed(&showing, &with_ui("Says yes.", "ui://second")));
    assert!(listed(&plain, &tool("yes", "Says yes.")));
}

#[test]
fn a_server_whose_completions_are_off_is_asked_for_none() {
    let site = Site::new(
        "[servers.any]\ncompletions = false\n[servers.any.tools.yes]",
        "permit (principal, action, resource);",
    );
    let wire = site.wrap("any");
    let params = json!({ "ref": { "type": "ref/resource", "uri": "repo://{path}" }, "argument": { "name": "path", "value": "" } });
    wire.client.request(1, "completion/complete", params);
    assert_eq!(
        wire.client.receive()["result"],
        json!({ "completion": { "values": [] } })
    );
    wire.assert_quiet();
}
