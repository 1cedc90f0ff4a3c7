//! Servers that die, and clients and gateways that are killed.

use std::process::{Command, Stdio};

use rustix::process::Signal;
use serde_json::json;

use crate::{
    RECEIPT, UNANSWERED, assert_has, eventually,
    site::{Site, ZKMCP},
    wire::refusal,
};

/// It ignores the end of its input and SIGTERM, and so does the process that it starts.
const STUBBORN: &str = "trap '' TERM; sleep 600 & echo $$ $! >pids.part; mv pids.part pids; wait";

fn assert_no_server_is_left(site: &Site, end: impl FnOnce()) {
    let pids = eventually("the server starts", || {
        std::fs::read_to_string(site.path("pids")).ok()
    });
    let running = || {
        let states = Command::new("ps")
            .args(["-o", "stat=", "-p", &pids.trim().replace(' ', ",")])
            .output();
        String::from_utf8(states.unwrap().stdout)
            .unwrap()
            .lines()
            .filter(|state| !state.contains('Z'))
            .count()
    };
    assert_eq!(running(), 2);
    end();
    eventually("the server's processes end", || {
        (running() == 0).then_some(())
    });
    std::fs::remove_file(site.path("pids")).unwrap();
}

#[test]
fn no_server_outlives_its_gateway_however_that_ends() {
    let site = Site::open();
    for signal in [Signal::KILL, Signal::TERM] {
        let (_client, gateway) =
            site.connect(site.command("wrap --server any -- sh -c").arg(STUBBORN));
        assert_no_server_is_left(&site, || gateway.signal(signal));
    }
}

#[test]
fn no_server_outlives_a_client_that_is_killed() {
    let site = Site::open();
    let mut client = site.start(site.program("sleep").arg("600").stdout(Stdio::piped()));
    let mut wrap = site.command("wrap --server any -- sh -c");
    let _gateway = site.start(
        wrap.arg(STUBBORN)
            .stdin(client.child.stdout.take().unwrap())
            .stdout(Stdio::null()),
    );
    assert_no_server_is_left(&site, || client.signal(Signal::KILL));
}

#[test]
fn a_call_whose_server_dies_gets_an_error_with_its_receipt() {
    let site = Site::open();
    let mut wire = site.wrap("any");
    wire.call("yes", "{}");
    let request = wire.server.receive();
    wire.server.close();
    let response = wire.client.receive();
    assert_eq!(
        refusal(&response, UNANSWERED, "the server ended")["status"],
        502
    );
    assert_eq!(
        response["result"]["_meta"][RECEIPT],
        request["params"]["_meta"][RECEIPT]
    );
    wire.gateway.exit_code();
    assert_eq!(site.decisions("answer"), ["lost"]);
}

#[test]
fn the_server_gets_its_environment_and_its_error_output_and_exit_code_pass_through() {
    let site = Site::open();
    let script = "echo \"$OURS $THEIRS ${ZKMCP_DIR-unset}\" >&2; exit 7";
    site.configure(&format!(
        "[servers.any]\ncommand = {}\nenv = {{ THEIRS = \"b\" }}",
        json!(["sh", "-c", script])
    ));
    let (_client, mut gateway) = site.connect(site.command("wrap --server any").env("OURS", "a"));
    assert_eq!(gateway.exit_code(), Some(7));
    assert_has(gateway.log(), "a b unset");
    site.fails(
        "wrap --server any -- /no/such/server",
        2,
        "cannot start the server `/no/such/server`",
    );
    site.fails("wrap --server ani", 2, "did you mean `any`");
}

#[test]
fn calls_piped_in_are_answered_before_the_gateway_ends() {
    let site = Site::open();
    let (mut client, mut gateway) = site.connect(
        site.command("wrap --server any --")
            .args([ZKMCP, "bench-server"]),
    );
    (0..5).for_each(|id| client.request(id, "tools/call", json!({ "name": "yes" })));
    client.close();
    assert_eq!(
        std::iter::from_fn(|| client.next())
            .filter(|line| line.contains("\"proofs\""))
            .count(),
        5
    );
    assert_eq!(gateway.exit_code(), Some(0));
}
