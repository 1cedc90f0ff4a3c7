//! The commands for delegation tokens, and the ways to show one. Their rules are tested in the gate.

use jiff::Timestamp;
use serde_json::json;

use crate::{DENIED, assert_has, site::Site, wire::Wire};

const KEY: &str = "io.zkmcp/delegation-token";
const OUT_OF_SCOPE: &str = "delegation.OUT_OF_SCOPE";
const REVOKED: &str = "delegation.TOKEN_REVOKED";

fn site() -> Site {
    let site = Site::open();
    site.configure("[agents.default]\nneeds_delegation = true");
    site
}

fn delegate(site: &Site, flags: &str) -> String {
    site.ok(&format!("delegate {flags}")).trim().into()
}

fn show<'a>(wire: &'a Wire, token: &str, tool: &str) -> &'a Wire {
    wire.call_with(tool, &json!({}), json!({ KEY: token }));
    wire
}

#[test]
fn a_token_comes_in_meta_or_as_an_argument_and_is_neither_forwarded_nor_kept() {
    let site = site();
    let wire = site.wrap("any");
    let token = delegate(&site, "--agent default --scope resolve,search --ttl 2h");
    wire.refused("resolve", "{}", "delegation.TOKEN_REQUIRED", "");
    let expires: Timestamp = site.json("delegate list")[0]["expires"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    assert!((100..=120).contains(&Timestamp::now().duration_until(expires).as_mins()));
    assert!(show(&wire, &token, "search").passed().params["_meta"][KEY].is_null());
    show(&wire, &token, "resolver").assert_refusal(OUT_OF_SCOPE, "search");
    show(
        &wire,
        &delegate(&site, "--agent default --scope * --ttl 1h --server other"),
        "resolve",
    )
    .assert_refusal(OUT_OF_SCOPE, "");

    let passed = wire.allowed("resolve", json!({ "q": 1, "_proof": token }));
    assert_eq!(passed.params["arguments"], json!({ "q": 1 }));
    assert_has(site.opened(passed.nullifier()), "delegation: 0x");
    wire.client.send(format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"a","name":"a","arguments":{{"_proof":"{token}"}}}}}}"#));
    let malformed = wire.assert_refusal(crate::INVALID, "");
    let written = site.read("opening.json")
        + &site
            .run(&format!(
                "ledger disclose {}",
                malformed["decisionId"].as_str().unwrap()
            ))
            .out;
    assert!(!(written + &wire.finish()).contains(&token[token.len() - 40..]));
}

#[test]
fn a_token_narrows_on_a_machine_with_no_directory() {
    let site = site();
    let holder = Site::empty();
    let wire = site.wrap("any");
    let token = delegate(&site, "--agent default --scope resolve,search --ttl 2h");
    holder.write("token", format!("\u{feff}{token}\r\n"));
    let narrow = delegate(
        &holder,
        "narrow token --scope resolve.entity,admin --ttl 9h",
    );
    show(&wire, &narrow, "resolve.entity").passed();
    show(&wire, &narrow, "resolve").assert_refusal(OUT_OF_SCOPE, "");
    show(&wire, "admin", "admin").assert_refusal("delegation.INVALID_TOKEN", "");
}

#[test]
fn a_token_in_a_file_is_revoked_by_its_file_or_by_the_start_of_an_id() {
    let site = site();
    let wire = site.wrap("any --token-file token");
    delegate(&site, "--agent default --scope a,b --ttl 1h --out wide");
    delegate(&site, "narrow wide --scope a --out token");
    wire.allowed("a", "{}");
    site.ok("delegate revoke --token-file token");
    wire.refused("a", "{}", REVOKED, "");
    delegate(&site, "narrow wide --scope b --out token");
    site.ok(&format!(
        "delegate revoke {:.12}",
        site.json("delegate list")[0]["id"].as_str().unwrap()
    ));
    wire.refused("b", "{}", REVOKED, "");
    assert_eq!(site.json("delegate list")[0]["revoked"], true);
}

#[test]
fn a_setting_turns_refusals_into_errors() {
    let site = Site::open();
    site.configure("refusals_as_errors = true");
    let wire = site.wrap("any");
    wire.call("no", "{}");
    let answer = wire.client.receive();
    crate::wire::refusal(&answer, DENIED, "");
    assert_eq!(answer["error"]["code"], -32600);
}
