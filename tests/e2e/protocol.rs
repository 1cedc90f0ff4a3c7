//! What passes through `wrap`, and what does not.

use serde_json::{Value, json};

use crate::{DENIED, INVALID, RECEIPT, UNANSWERED, assert_has, site::Site, wire::refusal};

#[test]
fn a_call_in_a_batch_or_without_an_id_is_never_forwarded() {
    let site = Site::open();
    let wire = site.wrap("any");
    let call = r#""method":"tools/call","params":{"name":"yes"}"#;
    for (line, saying) in [
        (format!(r#"[{{"jsonrpc":"2.0","id":1,{call}}}]"#), "batches"),
        (format!(r#"{{"jsonrpc":"2.0",{call}}}"#), "needs an id"),
        (
            format!(r#"{{"jsonrpc":"2.0","id":null,{call}}}"#),
            "an id must be",
        ),
        (
            format!(r#"{{"jsonrpc":"2.0","id":1,"method":"ping",{call}}}"#),
            "twice",
        ),
        (format!(r#"{{"id":1,{call}}}"#), "jsonrpc"),
        (
            r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":["yes"]}}"#.into(),
            "`name`",
        ),
        (
            r#"{"jsonrpc":"2.0","id":1,"method":"Tools/Call","params":{"name":"yes"}}"#.into(),
            "not known",
        ),
        ("not JSON".into(), "refused"),
    ] {
        wire.client.send(line);
        wire.assert_refusal(INVALID, saying);
    }
    wire.client.send_bytes(
        b"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\",\"params\":{\"a\":\"\xff\"}}",
    );
    wire.assert_refusal(INVALID, "UTF-8");
}

#[test]
fn a_byte_order_mark_crlf_and_blank_lines_change_nothing() {
    let site = Site::open();
    let wire = site.wrap("any");
    wire.client.send("\u{feff}{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"yes\"}}\r\n\r\n");
    assert!(wire.passed().receipt().is_object());
    wire.assert_quiet();
}

#[test]
fn resources_and_prompts_are_guarded_too() {
    let site = Site::new(
        "[servers.any.prompts.greet]",
        "permit (principal, action == any::Action::\"prompts/greet\", resource);\n\
         permit (principal, action == any::Action::\"resources/read\", resource)\n\
         when { context.input.uri like \"file:///public/*\" };",
    );
    let wire = site.wrap("any");
    for (method, allowed, denied) in [
        (
            "prompts/get",
            json!({ "name": "greet" }),
            json!({ "name": "other" }),
        ),
        (
            "resources/read",
            json!({ "uri": "file:///public/a" }),
            json!({ "uri": "file:///private/a" }),
        ),
    ] {
        wire.client.request(1, method, allowed);
        assert!(wire.passed().receipt().is_object());
        wire.client.request(1, method, denied);
        let response = wire.client.receive();
        assert!(response.get("result").is_none());
        assert_eq!(refusal(&response, DENIED, "does not allow")["status"], 403);
        wire.assert_quiet();
    }
}

#[test]
fn unknown_meta_passes_progress_comes_back_and_undefined_parameters_are_dropped() {
    let site = Site::open();
    let mut wire = site.wrap("any");
    let meta = json!({ "progressToken": "p", "example.com/trace": [1], RECEIPT: "forged", "IO.ZKMCP/opening": 1 });
    wire.client.request(
        7,
        "tools/call",
        json!({ "name": "yes", "_meta": meta, "Arguments": { "a": 1 } }),
    );
    let request = wire.server.receive();
    let keys = |object: &Value| {
        object
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(keys(&request["params"]), ["name", "_meta"]);
    assert_eq!(
        keys(&request["params"]["_meta"]),
        ["progressToken", "example.com/trace", RECEIPT]
    );
    assert!(request["params"]["_meta"][RECEIPT].is_object());
    assert_has(wire.gateway.says("dropped parameters"), "Arguments");

    let progress = json!({ "progressToken": "p", "progress": 1 });
    wire.server
        .notify("notifications/progress", progress.clone());
    assert_eq!(wire.client.receive()["params"], progress);
}

#[test]
fn a_result_comes_back_byte_for_byte_with_our_receipt_in_place_of_the_servers() {
    let site = Site::open();
    let wire = site.wrap("any");
    wire.call("yes", "{}");
    let request = wire.server.receive();
    let body = r#"{ "content" : [], "n": [1.0, 1e400, 12345678901234567890123], "s": "\u00e9", "#;
    let result = format!(r#"{body}"_meta": {{"{RECEIPT}": "forged", "theirs": 1}}}}"#);
    wire.server.send(format!(
        r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#,
        request["id"]
    ));
    let line = wire.client.next().unwrap();
    assert_has(&line, body);
    assert_has(
        &line,
        &format!(
            r#"{{"theirs":1,"{RECEIPT}":{}}}"#,
            request["params"]["_meta"][RECEIPT]
        ),
    );
}

#[test]
fn every_page_of_a_list_passes_in_order() {
    let site = Site::open();
    let wire = site.wrap("any");
    for (cursor, next) in [(None, Some("2")), (Some("2"), Some("3")), (Some("3"), None)] {
        wire.client
            .request(1, "tools/list", json!({ "cursor": cursor }));
        let request = wire.server.receive();
        assert_eq!(request["params"]["cursor"], json!(cursor));
        let page = json!({ "tools": [{ "name": format!("{cursor:?}") }], "nextCursor": next });
        wire.server.answer(&request, page.clone());
        assert_eq!(wire.client.receive()["result"], page);
    }
}

#[test]
fn calls_run_concurrently_and_each_gets_its_own_result() {
    let site = Site::open();
    let wire = site.wrap("any");
    (0..20).for_each(|id| {
        wire.client
            .request(id, "tools/call", json!({ "name": format!("tool{id}") }))
    });
    let requests: Vec<_> = (0..20).map(|_| wire.server.receive()).collect();
    wire.client
        .request(3, "tools/call", json!({ "name": "again" }));
    refusal(&wire.client.receive(), INVALID, "in flight");
    for request in requests.iter().rev() {
        wire.server.answer(
            request,
            json!({ "content": [], "ran": request["params"]["name"] }),
        );
        let response = wire.client.receive();
        assert_eq!(response["result"]["ran"], format!("tool{}", response["id"]));
        assert_eq!(
            response["result"]["_meta"][RECEIPT],
            request["params"]["_meta"][RECEIPT]
        );
    }
}

#[test]
fn the_servers_requests_and_both_sides_cancellations_pass() {
    let site = Site::open();
    let wire = site.wrap("any");
    wire.call("yes", "{}");
    let call = wire.server.receive();
    wire.server
        .request("s1", "elicitation/create", json!({ "message": "Sure?" }));
    let question = wire.client.receive();
    assert_eq!(question["params"]["message"], "[Server \"any\"] Sure?");
    wire.client
        .answer(&question, json!({ "action": "decline" }));
    assert_eq!(
        wire.server.receive(),
        json!({ "jsonrpc": "2.0", "id": "s1", "result": { "action": "decline" } })
    );

    wire.server
        .request("s2", "sampling/createMessage", json!({}));
    wire.server
        .notify("notifications/cancelled", json!({ "requestId": "s2" }));
    let asked = wire.client.receive();
    assert_eq!(wire.client.receive()["params"]["requestId"], asked["id"]);

    wire.client
        .notify("notifications/cancelled", json!({ "requestId": "c" }));
    assert_eq!(wire.server.receive()["params"]["requestId"], call["id"]);
    wire.server.answer(&call, json!({ "content": [] }));
    wire.assert_quiet();

    wire.server.request("s3", "shell/run", json!({}));
    assert_eq!(wire.server.receive()["error"]["code"], -32601);
    wire.finish();
    assert_eq!(site.decisions("answer"), ["cancelled"]);
}

#[test]
fn a_server_whose_facts_have_a_base_gets_no_roots() {
    let facts = "[servers.files.tools.read]\nfacts.path = { type = \"path\", from = [\"/path\"], base = \"/srv\" }";
    let site = Site::new(facts, "permit (principal, action, resource);");
    let wire = site.wrap("files");
    let capabilities = json!({ "roots": {}, "sampling": {} });
    wire.client.request(
        1,
        "initialize",
        json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities }),
    );
    assert_eq!(
        wire.server.receive()["params"]["capabilities"],
        json!({ "sampling": {} })
    );
    wire.server.request("r", "roots/list", json!({}));
    assert_has(&wire.server.receive()["error"]["message"], "no roots");
}

#[test]
fn a_large_result_arrives_whole_and_one_above_the_limit_fails_that_call_alone() {
    let site = Site::open();
    let wire = site.wrap("any");
    let text = |mebibytes: usize| json!({ "content": [{ "type": "text", "text": "x".repeat(mebibytes << 20) }] });
    wire.call("yes", "{}");
    wire.server.answer(&wire.server.receive(), text(10));
    assert!(wire.client.receive()["result"]["content"] == text(10)["content"]);

    wire.call("yes", "{}");
    let request = wire.server.receive();
    wire.server.send(format!(
        r#"{{"jsonrpc":"2.0","result":{},"id":{}}}"#,
        text(17),
        request["id"]
    ));
    let response = wire.client.receive();
    refusal(&response, UNANSWERED, "16 MiB");
    assert_eq!(
        response["result"]["_meta"][RECEIPT],
        request["params"]["_meta"][RECEIPT]
    );
    wire.allowed("yes", "{}");
}

#[test]
fn a_request_past_a_limit_is_refused_and_one_within_it_is_not() {
    let site = Site::open();
    let wire = site.wrap("any");
    let nested = |depth: usize| format!("{{\"a\":{}{}}}", "[".repeat(depth), "]".repeat(depth));
    wire.refused(
        "yes",
        json!({ "a": "x".repeat(17 << 20) }),
        INVALID,
        "16 MiB",
    );
    wire.refused("yes", nested(1_000_000), INVALID, "1000 levels");
    wire.call("yes", nested(997));
    assert_has(wire.server.next().unwrap(), &nested(997));

    (1..1000).for_each(|id| wire.client.request(id, "tools/list", json!({})));
    let requests: Vec<_> = (1..1000).map(|_| wire.server.receive()).collect();
    wire.client
        .request(1000, "tools/call", json!({ "name": "yes" }));
    assert_eq!(
        refusal(&wire.client.receive(), "gateway.OVERLOADED", "try again")["retryable"],
        true
    );
    wire.server.answer(&requests[0], json!({ "tools": [] }));
    assert_eq!(wire.client.receive()["id"], 1);
    wire.assert_quiet();
}
