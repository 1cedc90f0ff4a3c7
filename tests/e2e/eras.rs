//! Clients and servers of either era, and calls that take more than one request.

use serde_json::{Value, json};

use crate::{
    RECEIPT, UNANSWERED, assert_has,
    front::{assert_proved, before_remote},
    site::{Site, ZKMCP},
    web::{discovered, hello, modern, welcome},
    wire::{End, Wire, refusal},
};

fn fail(server: &End, method: &str, error: Value) {
    let request = server.receive();
    assert_eq!(request["method"], method);
    server.send(json!({ "jsonrpc": "2.0", "id": request["id"], "error": error }));
}

fn unknown() -> Value {
    json!({ "code": -32601, "message": "unknown" })
}

fn wants_input(state: &str) -> Value {
    let requests =
        json!({ "sure": { "method": "elicitation/create", "params": { "message": "Sure?" } } });
    json!({ "resultType": "input_required", "inputRequests": requests, "requestState": state })
}

/// A modern client's call, as a legacy server gets it.
fn call_old_server(wire: &Wire) -> Value {
    wire.client
        .request(1, "tools/call", modern(json!({ "name": "yes" })));
    fail(&wire.server, "server/discover", unknown());
    let initialize = wire.server.receive();
    assert_eq!(
        initialize["params"]["capabilities"],
        json!({ "elicitation": {}, "extensions": {} })
    );
    wire.server.answer(&initialize, welcome());
    assert_eq!(wire.server.receive()["method"], "notifications/initialized");
    wire.server.receive()
}

#[test]
fn a_legacy_servers_request_becomes_a_round_of_input_and_the_call_is_sent_once() {
    let site = Site::open();
    let wire = site.wrap("any");
    let call = call_old_server(&wire);
    assert_eq!(
        call["params"]["_meta"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        [RECEIPT]
    );
    wire.server
        .request("no", "sampling/createMessage", json!({}));
    assert_has(&wire.server.receive()["error"]["message"], "declared");
    wire.server
        .request(5, "elicitation/create", json!({ "message": "Sure?" }));
    let mut asked = wire.client.receive()["result"].clone();
    let key = asked["inputRequests"]
        .as_object()
        .unwrap()
        .keys()
        .next()
        .unwrap()
        .clone();

    wire.client.request(
        2,
        "tools/call",
        modern(json!({ "name": "yes", "requestState": asked["requestState"] })),
    );
    asked = wire.client.receive()["result"].clone();
    assert_eq!(
        asked["inputRequests"][&key]["params"]["message"],
        "[Server \"any\"] Sure?"
    );
    let responses = json!({ key: { "action": "accept" } });
    wire.client.request(
        3,
        "tools/call",
        modern(json!({ "name": "yes", "requestState": asked["requestState"], "inputResponses": responses })),
    );
    assert_eq!(
        wire.server.receive(),
        json!({ "jsonrpc": "2.0", "id": 5, "result": { "action": "accept" } })
    );
    wire.server.answer(&call, json!({ "content": [] }));
    let response = wire.client.receive();
    assert_eq!(
        (&response["id"], &response["result"]["resultType"]),
        (&json!(3), &json!("complete"))
    );
    assert_eq!(
        response["result"]["_meta"][RECEIPT],
        call["params"]["_meta"][RECEIPT]
    );
    wire.finish();
    assert_eq!(site.decisions("answer"), ["result"]);
}

#[test]
fn a_modern_servers_rounds_become_requests_to_a_legacy_client_under_one_receipt() {
    let site = Site::open();
    let wire = site.wrap("any");
    wire.client.request(0, "initialize", hello());
    fail(&wire.server, "initialize", unknown());
    wire.server.answer(&wire.server.receive(), discovered());
    assert_eq!(
        wire.client.receive()["result"]["protocolVersion"],
        "2025-11-25"
    );

    wire.call("yes", "{}");
    let first = wire.server.receive();
    wire.server.answer(&first, wants_input("theirs"));
    wire.client
        .answer(&wire.client.receive(), json!({ "action": "accept" }));
    let second = wire.server.receive();
    assert_eq!(
        second["params"]["inputResponses"],
        json!({ "sure": { "action": "accept" } })
    );
    assert_eq!(
        (
            &second["params"]["requestState"],
            &second["params"]["_meta"]
        ),
        (&json!("theirs"), &first["params"]["_meta"])
    );
    wire.server.answer(
        &second,
        json!({ "resultType": "complete", "content": [], "structuredContent": [1] }),
    );
    let result = json!({ "content": [], "_meta": { RECEIPT: first["params"]["_meta"][RECEIPT] } });
    assert_eq!(wire.client.receive()["result"], result);
    assert_eq!(site.decisions("outcome"), ["allowed"]);
}

#[test]
fn a_handle_is_good_once_for_the_same_call_and_the_same_agent() {
    let (site, ann, remote, _gateway) = before_remote("");
    let sent = ann.ask(
        "tools/call",
        json!({ "name": "yes", "arguments": { "a": 1, "b": 2 } }),
    );
    remote.greet(json!([]));
    remote.answer("tools/call", wants_input("theirs"));
    let handle = sent.json()["result"]["requestState"].clone();
    assert!(handle.is_string() && handle != "theirs");
    let retry = json!({ "name": "yes", "arguments": { "b": 2, "a": 1 }, "requestState": handle });

    let by_bob = site.agent(&ann, "bob").ask("tools/call", retry.clone());
    remote.greet(json!([]));
    assert_eq!(by_bob.json()["error"]["code"], -32602);
    for (pointer, value) in [
        ("/name", json!("no")),
        ("/arguments/a", json!(3)),
        ("/requestState", json!("theirs")),
    ] {
        let mut other = retry.clone();
        *other.pointer_mut(pointer).unwrap() = value;
        assert_eq!(ann.ask("tools/call", other).json()["error"]["code"], -32602);
    }
    let sent = ann.ask("tools/call", retry.clone());
    let seen = remote.answer(
        "tools/call",
        json!({ "resultType": "complete", "content": [] }),
    );
    assert_eq!(seen["params"]["requestState"], "theirs");
    assert_proved(&sent.json());
    assert_eq!(ann.ask("tools/call", retry).json()["error"]["code"], -32602);
    assert_eq!(site.decisions("outcome"), ["allowed"]);
    remote.assert_quiet();
}

#[test]
fn a_task_is_its_callers_alone_and_its_result_has_the_receipt_even_after_a_restart() {
    let (site, ann, remote, gateway) = before_remote("");
    let sent = ann.call("yes");
    remote.greet(json!([]));
    let call = remote.answer(
        "tools/call",
        json!({ "resultType": "task", "taskId": "t1", "status": "working" }),
    );
    assert_eq!(sent.json()["result"]["taskId"], "t1");
    drop(gateway);

    let (client, _gateway) = site.serve();
    let ann = site.agent(&client, "ann");
    let bob = site.agent(&client, "bob");
    let task = json!({ "taskId": "t1" });
    let sent = ann.ask("tasks/get", task.clone());
    remote.answer("server/discover", discovered());
    remote.answer(
        "tasks/get",
        json!({ "taskId": "t1", "result": { "content": [], "_meta": { RECEIPT: "forged" } } }),
    );
    assert_eq!(
        sent.json()["result"]["result"]["_meta"][RECEIPT],
        call["params"]["_meta"][RECEIPT]
    );

    let listening = bob.ask(
        "subscriptions/listen",
        json!({ "notifications": { "taskIds": ["t1"] } }),
    );
    remote.answer("server/discover", discovered());
    assert_eq!(listening.json()["error"]["code"], -32602);
    for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
        assert_eq!(
            bob.ask(method, task.clone()).json()["error"]["message"],
            "there is no such task"
        );
    }
    remote.assert_quiet();
}

#[test]
fn a_guarded_read_is_never_cacheable_across_callers() {
    let (_site, ann, remote, _gateway) = before_remote("");
    let sent = ann.ask("resources/read", json!({ "uri": "file:///a" }));
    remote.answer("server/discover", discovered());
    remote.answer(
        "resources/read",
        json!({ "contents": [], "ttlMs": 1000, "cacheScope": "public" }),
    );
    assert_eq!(sent.json()["result"]["cacheScope"], "private");
}

#[test]
fn a_server_with_no_revision_in_common_is_refused_before_anything_is_spent() {
    let site = Site::open();
    let wire = site.wrap("any");
    wire.client
        .request(1, "tools/call", modern(json!({ "name": "yes" })));
    fail(
        &wire.server,
        "server/discover",
        json!({ "code": -32022, "message": "no", "data": { "supported": ["2099-01-01"] } }),
    );
    refusal(
        &wire.client.receive(),
        UNANSWERED,
        "no revision of MCP in common: it speaks [\"2099-01-01\"]",
    );
    wire.client.request(2, "initialize", hello());
    wire.server.answer(
        &wire.server.receive(),
        json!({ "protocolVersion": "2023-01-01" }),
    );
    refusal(
        &wire.client.receive(),
        UNANSWERED,
        "no revision of MCP in common",
    );
    assert!(site.decisions("outcome").is_empty());
}

#[test]
fn a_legacy_server_that_dies_of_the_probe_or_ignores_it_still_serves_a_modern_client() {
    let site = Site::open();
    for script in [
        "test -e probed || { read -r _; touch probed; exit 1; }; exec \"$0\" bench-server",
        "read -r _; exec \"$0\" bench-server",
    ] {
        let (client, _gateway) = site.connect(
            site.command("wrap --server any -- sh -c")
                .args([script, ZKMCP]),
        );
        client.request(1, "tools/call", modern(json!({ "name": "yes" })));
        assert_proved(&client.receive());
    }
}

#[test]
fn a_modern_server_whose_facts_have_a_base_gets_no_roots_asked_or_unasked() {
    let facts = "[servers.any.tools.yes]\nfacts.path = { type = \"path\", from = [\"/path\"], base = \"/srv\" }";
    let site = Site::new(facts, "permit (principal, action, resource);");
    let wire = site.wrap("any");
    let meta = json!({ "io.modelcontextprotocol/clientCapabilities": { "roots": {} } });
    let responses = json!({ "r": { "roots": [{ "uri": "file:///" }] } });
    wire.client.request(1, "tools/call", modern(json!({ "name": "yes", "arguments": { "path": "a" }, "inputResponses": responses, "_meta": meta })));
    wire.server.answer(&wire.server.receive(), discovered());
    let call = wire.server.receive();
    assert!(!call.to_string().contains("roots"), "{call}");
    wire.server.answer(
        &call,
        json!({ "resultType": "input_required", "inputRequests": { "r": { "method": "roots/list" } } }),
    );
    refusal(&wire.client.receive(), UNANSWERED, "no roots");
}

#[test]
fn a_modern_client_gets_no_url_that_it_has_not_declared_and_no_code_of_the_old_era() {
    let site = Site::open();
    let wire = site.wrap("any");
    let call = call_old_server(&wire);
    let url = json!({ "mode": "url", "elicitationId": "e", "message": "Sign in.", "url": "https://login.example/" });
    wire.server.request(5, "elicitation/create", url.clone());
    assert_has(&wire.server.receive()["error"]["message"], "declared");
    let error = json!({ "code": -32042, "message": "First.", "data": { "elicitations": [url] } });
    wire.server
        .send(json!({ "jsonrpc": "2.0", "id": call["id"], "error": error }));
    let error = wire.client.receive()["error"].take();
    assert_eq!(error["code"], -32603);
    assert_eq!(
        error["message"],
        "First.\n[Server \"any\"] Sign in.\nhttps://login.example/"
    );
}

#[test]
fn a_legacy_client_gets_no_request_that_it_has_not_declared_and_no_result_of_a_strange_kind() {
    let site = Site::open();
    let wire = site.wrap("any");
    wire.client.request(0, "initialize", hello());
    fail(&wire.server, "initialize", unknown());
    wire.server.answer(&wire.server.receive(), discovered());
    wire.client.receive();

    wire.call("yes", "{}");
    let roots = json!({ "resultType": "input_required", "inputRequests": { "r": { "method": "roots/list" } } });
    wire.server.answer(&wire.server.receive(), roots);
    refusal(&wire.client.receive(), UNANSWERED, "has not declared");
    wire.call("yes", "{}");
    wire.server.answer(
        &wire.server.receive(),
        json!({ "resultType": "draft", "content": [] }),
    );
    assert_has(&wire.client.receive()["error"]["message"], "of a kind");
}
