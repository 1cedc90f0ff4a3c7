//! What `serve` takes over HTTP, and what it turns away.

use serde_json::{Value, json};

use crate::{
    DENIED, INVALID, RECEIPT, assert_has,
    site::{Running, Site, ZKMCP},
    web::{Client, Remote, hello, modern},
    wire::{End, refusal},
};

/// `serve` before a server that answers everything, and the agent `ann`.
pub(crate) fn serving(config: &str) -> (Site, Client, Running) {
    let site = Site::open();
    site.configure(&format!(
        "{config}\n[servers.any]\ncommand = {}",
        json!([ZKMCP, "bench-server"])
    ));
    let (client, gateway) = site.serve();
    let ann = site.agent(&client, "ann");
    (site, ann, gateway)
}

/// `serve` before a remote server in the test's hands, and the agent `ann`.
pub(crate) fn before_remote(config: &str) -> (Site, Client, Remote, Running) {
    let site = Site::open();
    let remote = Remote::new();
    site.configure(&format!(
        "{config}\n[servers.any]\nurl = \"{}\"",
        remote.url
    ));
    let (client, gateway) = site.serve();
    let ann = site.agent(&client, "ann");
    (site, ann, remote, gateway)
}

#[track_caller]
pub(crate) fn assert_proved(response: &Value) {
    assert!(
        response["result"]["_meta"][RECEIPT].is_object() && response["result"]["isError"] != true,
        "{response}"
    );
}

#[test]
fn a_wrong_host_or_origin_gets_403() {
    let (_site, ann, _gateway) =
        serving("[serve]\nhosts = [\"MCP.example\"]\norigins = [\"https://app.example\"]");
    for (name, value, status) in [
        ("host", "evil.example", 403),
        ("host", "127.0.0.1.evil.example", 403),
        ("host", "", 403),
        ("origin", "https://evil.example", 403),
        ("origin", "http://127.0.0.1:1", 403),
        ("origin", "null", 403),
        ("host", "mcp.Example:443", 200),
        ("host", "LOCALHOST:1", 200),
        ("origin", "https://app.example", 200),
    ] {
        assert_eq!(
            ann.with(name, value)
                .ask("tools/list", json!({}))
                .response()
                .status(),
            status,
            "{name}: {value}"
        );
    }
    let preflight = ann
        .with("authorization", "")
        .with("origin", "https://app.example")
        .send("OPTIONS", "")
        .response();
    assert_eq!(
        (
            preflight.status(),
            preflight.header("access-control-allow-origin")
        ),
        (204, Some("https://app.example"))
    );
}

#[test]
fn routing_headers_that_disagree_with_the_body_get_400_and_nothing_is_decided() {
    let (site, ann, remote, _gateway) = before_remote("");
    let params = modern(json!({ "name": "yes", "arguments": { "region": "eu", "n": 42 } }));
    let good = ann
        .routed("tools/call", &params)
        .with("mcp-param-region", "=?base64?ZXU=?=")
        .with("mcp-param-n", "42.0");
    let properties =
        json!({ "region": { "x-mcp-header": "Region" }, "n": { "x-mcp-header": "N" } });
    let first = good
        .with("cookie", "secret")
        .with("mcp-param-other", "x")
        .request(1, "tools/call", params.clone());
    remote.greet(json!([{ "name": "yes", "inputSchema": { "properties": properties } }]));
    let (request, body) = remote.expect("tools/call");
    let seen = [
        "mcp-method",
        "mcp-name",
        "mcp-param-region",
        "mcp-param-n",
        "mcp-param-other",
        "authorization",
        "cookie",
    ];
    assert_eq!(
        seen.map(|name| request.header(name)),
        [
            Some("tools/call"),
            Some("yes"),
            Some("eu"),
            Some("42"),
            None,
            None,
            None
        ]
    );
    request.answer(&body, json!({ "content": [] }));
    assert_proved(&first.json());

    for (name, value) in [
        ("mcp-method", "tools/list"),
        ("mcp-method", ""),
        ("mcp-name", "Yes"),
        ("mcp-name", ""),
        ("mcp-protocol-version", "2025-11-25"),
        ("mcp-param-region", "us"),
        ("mcp-param-region", ""),
        ("mcp-param-n", "43"),
    ] {
        let mut response = good
            .with(name, value)
            .request(7, "tools/call", params.clone())
            .response();
        let status = response.status();
        let body = response.json();
        assert_eq!(
            (status, &body["id"], &body["error"]["code"]),
            (400, &json!(7), &json!(-32020)),
            "{name}: {value}"
        );
    }
    assert_eq!(site.decisions("outcome"), ["allowed"]);
    remote.assert_quiet();
}

#[test]
fn a_body_is_authorized_however_it_is_labelled_or_laid_out_and_a_bad_one_is_refused() {
    let (site, ann, _gateway) = serving("");
    let ann = ann
        .in_session()
        .with("content-type", "Application/JSON; charset=utf-8");
    let call = |name: &str| json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": name } });
    assert_proved(
        &ann.send(
            "POST",
            &format!("\u{feff}{:#}\n", call("yes")).replace('\n', "\r\n"),
        )
        .json(),
    );
    refusal(
        &ann.send("POST", &call("no").to_string()).json(),
        DENIED,
        "does not allow",
    );
    assert_eq!(
        ann.with("content-type", "text/plain")
            .send("POST", &call("yes").to_string())
            .response()
            .status(),
        415
    );
    for (body, status, saying) in [
        (json!([call("yes")]).to_string(), 400, "batches"),
        (
            call("yes").to_string().replace("\"id\":1,", ""),
            400,
            "needs an id",
        ),
        (call(&"x".repeat(17 << 20)).to_string(), 413, "16 MiB"),
    ] {
        let mut response = ann.send("POST", &body).response();
        assert_eq!(response.status(), status);
        refusal(&response.json(), INVALID, saying);
    }
    assert_eq!(
        site.decisions("outcome"),
        ["allowed", "denied", "denied", "denied"]
    );
}

#[test]
fn a_session_belongs_to_the_agent_that_opened_it_until_it_is_deleted() {
    let (site, ann, _gateway) = serving("");
    let ping = |client: &Client| client.request(1, "ping", json!({})).response().status();
    assert_eq!(ping(&ann), 400);
    let ann = ann.in_session();
    let bob = site.agent(&ann, "bob");
    assert_eq!(
        [
            ping(&bob),
            bob.get().status(),
            bob.send("DELETE", "").response().status(),
            ping(&ann)
        ],
        [404, 404, 404, 200]
    );
    assert_eq!(ping(&ann.with("mcp-protocol-version", "1999-01-01")), 400);
    let mut stream = ann.get();
    assert_eq!(ann.send("DELETE", "").response().status(), 200);
    assert_eq!((stream.json(), ping(&ann)), (Value::Null, 404));
}

#[test]
fn callers_with_the_same_id_and_progress_token_each_get_their_own() {
    let (site, ann, remote, _gateway) = before_remote("");
    let call = |client: &Client, name: &str| {
        client.ask(
            "tools/call",
            json!({ "name": name, "_meta": { "progressToken": 1 } }),
        )
    };
    let mut calls = Vec::new();
    for (client, name, is_new) in [
        (&ann, "a", true),
        (&ann, "b", false),
        (&site.agent(&ann, "bob"), "c", true),
    ] {
        let sent = call(client, name);
        is_new.then(|| remote.greet(json!([])));
        calls.push((sent, name, remote.expect("tools/call")));
    }
    for (sent, name, (request, body)) in calls.into_iter().rev() {
        let progress = json!({ "method": "notifications/progress", "params": { "progressToken": body["params"]["_meta"]["progressToken"], "message": name } });
        let result = crate::web::response(&body, json!({ "ran": body["params"]["name"] }));
        request.respond(
            "200 OK\r\ncontent-type: text/event-stream",
            &format!("data: {progress}\n\ndata: {result}\n\n"),
        );
        let mut response = sent.response();
        assert_eq!(
            response.json()["params"],
            json!({ "progressToken": 1, "message": name })
        );
        let answer = response.json();
        assert_eq!(
            (&answer["id"], &answer["result"]["ran"]),
            (&json!(1), &json!(name))
        );
    }
}

#[test]
fn a_legacy_session_gets_a_calls_requests_on_its_stream_and_the_rest_on_get() {
    let site = Site::open();
    let (server, words) = End::puppet(&site);
    site.configure(&format!("[servers.any]\ncommand = {}", json!(words)));
    let (client, _gateway) = site.serve();
    let ann = site.agent(&client, "ann");
    let opening = ann.request(0, "initialize", hello());
    server.answer(&server.receive(), crate::web::welcome());
    let ann = ann.with(
        "mcp-session-id",
        opening.response().header("mcp-session-id").unwrap(),
    );
    server.notify("notifications/tools/list_changed", json!({}));
    assert_eq!(
        ann.get().json()["method"],
        "notifications/tools/list_changed"
    );

    let sent = ann.request(1, "tools/call", json!({ "name": "yes" }));
    let call = server.receive();
    server.request("q", "elicitation/create", json!({ "message": "Sure?" }));
    let mut stream = sent.response();
    let answer = crate::web::response(&stream.json(), json!({ "action": "accept" }));
    assert_eq!(
        site.agent(&ann, "bob")
            .send("POST", &answer)
            .response()
            .status(),
        404
    );
    assert_eq!(ann.send("POST", &answer).response().status(), 202);
    assert_eq!(
        server.receive(),
        json!({ "jsonrpc": "2.0", "id": "q", "result": { "action": "accept" } })
    );
    server.answer(&call, json!({ "content": [] }));
    assert_proved(&stream.json());
}

#[test]
fn a_modern_client_that_hangs_up_cancels_its_call() {
    let (site, ann, remote, _gateway) = before_remote("");
    let sent = ann.call("yes");
    remote.greet(json!([]));
    let (request, _) = remote.expect("tools/call");
    drop(sent);
    request.assert_closed();
    crate::eventually("the outcome is recorded", || {
        (site.decisions("answer") == ["cancelled"]).then_some(())
    });
}

#[test]
fn tls_serves_a_gateway_that_trusts_its_certificate_and_no_other() {
    let site = Site::open();
    let outer = Site::open();
    let made = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    site.write("zkmcp/key.pem", made.signing_key.serialize_pem());
    site.write("zkmcp/cert.pem", made.cert.pem());
    site.configure(&format!(
        "[serve]\ntls_cert = \"cert.pem\"\ntls_key = \"key.pem\"\n[servers.any]\ncommand = {}",
        json!([ZKMCP, "bench-server"])
    ));
    let mut gateway = site.start(
        site.command("serve --listen 127.0.0.1:0")
            .env("ZKMCP_LOG_FORMAT", "text"),
    );
    let url = gateway
        .says("listening on ")
        .replace("127.0.0.1", "localhost");
    let table = format!(
        "[servers.any]\nurl = \"{url}/mcp/any\"\nheaders.Authorization = \"Bearer ${{TOKEN}}\"\n"
    );
    let first_answer = |config: &str| {
        outer.configure(config);
        let (client, _wrap) = outer.connect(
            outer
                .command("wrap --server any")
                .env("TOKEN", site.ok("agent add outer")),
        );
        client.request(1, "tools/call", modern(json!({ "name": "yes" })));
        client.receive()
    };
    assert_has(first_answer(&table), "certificate");
    assert_proved(&first_answer(&format!(
        "{table}ca_file = {}",
        json!(site.path("zkmcp/cert.pem"))
    )));
    outer.fails("wrap --server any", 2, "the variable TOKEN is not set");
}

#[test]
fn a_tool_whose_headers_break_the_rules_is_left_out_and_no_list_is_cached_for_others() {
    let (_site, ann, remote, _gateway) = before_remote("");
    let header = |name: &str, kind: &str| json!({ "type": kind, "x-mcp-header": name });
    let tools = [
        (
            "yes",
            json!({ "a": header("A", "string"), "x-mcp-header": { "default": header("B", "") } }),
        ),
        (
            "twice",
            json!({ "a": header("A", "string"), "b": header("a", "integer") }),
        ),
        ("token", json!({ "a": header("A b", "string") })),
        ("type", json!({ "a": header("A", "number") })),
        ("place", json!({ "a": { "items": header("A", "string") } })),
    ];
    let tools = tools.map(
        |(name, properties)| json!({ "name": name, "inputSchema": { "properties": properties } }),
    );
    let params = modern(json!({}));
    let listing = ann
        .routed("tools/list", &params)
        .request(1, "tools/list", params);
    let (request, body) = remote.expect("server/discover");
    request.answer(&body, crate::web::discovered());
    let (request, body) = remote.expect("tools/list");
    request.answer(&body, json!({ "tools": tools, "cacheScope": "public" }));
    let result = listing.json()["result"].take();
    assert_eq!(
        (&result["tools"], &result["cacheScope"]),
        (&json!([tools[0]]), &json!("private"))
    );
}
