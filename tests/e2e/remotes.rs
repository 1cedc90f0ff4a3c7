//! Servers at a URL, and guards between.

use serde_json::json;

use crate::{
    RECEIPT, UNANSWERED, UNVERIFIED, assert_has,
    front::{assert_proved, before_remote},
    site::{CARD, Running, Site, ZKMCP},
    web::{Client, Remote, hello, modern, response, welcome},
    wire::{End, refusal},
};

const STREAM: &str = "200 OK\r\ncontent-type: text/event-stream";

/// Plays a legacy server's part in a handshake, up to the GET that it turns down.
pub(crate) fn open_session(remote: &Remote, id: &str) {
    let (request, body) = remote.expect("initialize");
    assert_eq!(
        (request.header("mcp-session-id"), &body["params"]),
        (None, &hello())
    );
    request.respond(
        &format!("200 OK\r\ncontent-type: application/json\r\nmcp-session-id: {id}"),
        &response(&body, welcome()),
    );
    let (request, _) = remote.expect("notifications/initialized");
    assert_eq!(
        [
            request.header("mcp-session-id"),
            request.header("mcp-protocol-version")
        ],
        [Some(id), Some("2025-11-25")]
    );
    request.respond("202 Accepted", "");
    remote.expect("GET").0.respond("405 Method Not Allowed", "");
}

/// A legacy client on `wrap`, in a session with a remote server.
pub(crate) fn in_session(site: &Site) -> (End, Remote, Running) {
    let remote = Remote::new();
    site.configure(&format!(
        "[servers.any]\nurl = \"{}\"\nheaders.X-Key = \"key ${{KEY}}\"",
        remote.url
    ));
    let (client, gateway) = site.connect(site.command("wrap --server any").env("KEY", "secret\n"));
    client.request(0, "initialize", hello());
    client.notify("notifications/initialized", json!({}));
    open_session(&remote, "first");
    assert_eq!(client.receive()["result"], welcome());
    (client, remote, gateway)
}

#[test]
fn a_broken_stream_is_resumed_and_the_session_is_deleted_at_the_end() {
    let site = Site::open();
    let (mut client, remote, mut gateway) = in_session(&site);
    client.request(1, "tools/call", json!({ "name": "yes" }));
    let (request, call) = remote.expect("tools/call");
    assert_eq!(request.header("x-key"), Some("key secret"));
    request.respond(STREAM, "id: 7\r\nretry: 1\r\ndata:\r\n\r\n");
    let (request, _) = remote.expect("GET");
    assert_eq!(request.header("last-event-id"), Some("7"));
    request.respond(
        STREAM,
        &format!(
            "id: 8\ndata: {}\n\n",
            response(&call, json!({ "content": [] }))
        ),
    );
    assert_proved(&client.receive());
    client.close();
    let (request, _) = remote.expect("DELETE");
    assert_eq!(request.header("mcp-session-id"), Some("first"));
    request.respond("200 OK", "");
    assert_eq!(gateway.exit_code(), Some(0));
    assert!(!gateway.log().contains("secret"));
}

#[test]
fn a_call_is_never_sent_twice_and_a_failure_names_its_cause() {
    let site = Site::open();
    let (client, remote, _gateway) = in_session(&site);
    let elsewhere = Remote::new();
    for (head, saying) in [
        ("401 Unauthorized", "`zkmcp login any`"),
        (
            &format!("307 Temporary Redirect\r\nlocation: {}", elsewhere.url),
            "never followed",
        ),
        ("503 Service Unavailable", "HTTP 503"),
        (STREAM, "ended without an answer"),
        ("not HTTP", "connection to the server failed"),
    ] {
        client.request(1, "tools/call", json!({ "name": "yes" }));
        let (request, call) = remote.expect("tools/call");
        request.respond(head, "");
        let response = client.receive();
        refusal(&response, UNANSWERED, saying);
        assert_eq!(
            response["result"]["_meta"][RECEIPT],
            call["params"]["_meta"][RECEIPT]
        );
    }
    remote.assert_quiet();
    elsewhere.assert_quiet();
}

#[test]
fn a_session_that_the_server_has_forgotten_is_opened_again_as_it_was() {
    let site = Site::open();
    let (client, remote, _gateway) = in_session(&site);
    client.request(1, "resources/subscribe", json!({ "uri": "file:///a" }));
    remote.answer("resources/subscribe", json!({}));
    client.receive();
    client.request(2, "tools/list", json!({}));
    remote.expect("tools/list").0.respond("404 Not Found", "");
    open_session(&remote, "second");
    assert_eq!(
        remote.answer("resources/subscribe", json!({}))["params"]["uri"],
        "file:///a"
    );
    remote.answer("tools/list", json!({ "tools": [] }));
    assert_eq!(client.receive()["result"], json!({ "tools": [] }));
}

#[test]
fn plain_http_is_refused_beyond_loopback() {
    let site = Site::open();
    site.configure("[servers.any]\nurl = \"http://mcp.invalid/mcp\"");
    site.fails("wrap --server any", 2, "must be https://");
    site.configure("");
    site.fails(
        "init --server b --url https://ann:pw@mcp.invalid/",
        2,
        "user name",
    );
}

#[test]
fn trace_context_goes_on_in_the_body_and_the_headers() {
    let (_site, ann, remote, _gateway) = before_remote("");
    let parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let _sent = ann
        .with("traceparent", parent)
        .with("tracestate", "a=b")
        .call("yes");
    remote.greet(json!([]));
    let (request, call) = remote.expect("tools/call");
    assert_eq!(
        [request.header("traceparent"), request.header("tracestate")],
        [Some(parent), Some("a=b")]
    );
    assert_eq!(call["params"]["_meta"]["traceparent"], parent);
}

#[test]
fn a_guard_over_http_takes_only_its_gateways_calls_and_keeps_its_agents_apart() {
    let site = Site::open();
    let upstream = Site::empty();
    let token = "t".repeat(32);
    upstream.write("card.json", site.read(CARD));
    upstream.write("token", &token);
    let mut command = upstream.command(
        "guard --card card.json --server any --listen 127.0.0.1:0 --token-file token -- sh -c",
    );
    let mut guard = upstream.start(
        command
            .args(["echo $$ >>pids; exec \"$0\" bench-server", ZKMCP])
            .env("ZKMCP_LOG_FORMAT", "text"),
    );
    let url = guard.says("listening on ");
    site.configure(&format!(
        "[servers.any]\nurl = \"{url}/mcp/any\"\nguarded = true\nheaders.authorization = \"Bearer {token}\""
    ));
    let (client, _gateway) = site.serve();
    for name in ["ann", "bob", "ann"] {
        assert_proved(&site.agent(&client, name).call("yes").json());
    }
    assert_eq!(upstream.read("pids").lines().count(), 2);
    assert_eq!(Client::new(&url).call("yes").response().status(), 401);
    refusal(
        &Client::new(&url).bearing(&token).call("yes").json(),
        UNVERIFIED,
        "has no receipt",
    );
}

#[test]
fn a_guard_on_stdio_reaches_a_remote_server_and_a_round_of_input_needs_no_new_receipt() {
    let site = Site::open();
    let remote = Remote::new();
    let guard = json!([
        ZKMCP, "guard", "--card", CARD, "--server", "any", "--url", remote.url
    ]);
    site.configure(&format!("[servers.any]\ncommand = {guard}\nguarded = true"));
    let (client, _gateway) = site.connect(&mut site.command("wrap --server any"));
    client.request(1, "tools/call", modern(json!({ "name": "yes" })));
    remote.answer("server/discover", crate::web::discovered());
    remote.greet(json!([]));
    let first = remote.answer(
        "tools/call",
        json!({ "resultType": "input_required", "requestState": "theirs" }),
    );
    client.request(
        2,
        "tools/call",
        modern(
            json!({ "name": "yes", "requestState": client.receive()["result"]["requestState"] }),
        ),
    );
    let second = remote.answer(
        "tools/call",
        json!({ "resultType": "complete", "content": [] }),
    );
    assert_eq!(
        (
            &second["params"]["requestState"],
            &second["params"]["_meta"]
        ),
        (&json!("theirs"), &first["params"]["_meta"])
    );
    assert_has(&second, RECEIPT);
    assert!(!first.to_string().contains("opening"));
    assert_proved(&client.receive());
}
