//! Delegation tokens.

use biscuit_auth::{UnverifiedBiscuit, builder::BlockBuilder};
use serde_json::json;

use crate::{DENIED, assert_has, site::Site, wire::Wire};

const KEY: &str = "io.zkmcp/delegation-token";
const OUT_OF_SCOPE: &str = "delegation.OUT_OF_SCOPE";
const INVALID_TOKEN: &str = "delegation.INVALID_TOKEN";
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
fn a_call_needs_the_token_and_the_policy_both() {
    let site = site();
    let wire = site.wrap("any");
    let token = delegate(&site, "--agent default --scope resolve,search,no --ttl 2h");
    wire.refused("resolve", "{}", "delegation.TOKEN_REQUIRED", "");
    for tool in ["resolve", "resolve.entity", "search"] {
        assert!(show(&wire, &token, tool).passed().params["_meta"][KEY].is_null());
    }
    for tool in ["resolver", "Resolve", "x.resolve", "*"] {
        show(&wire, &token, tool).assert_refusal(OUT_OF_SCOPE, "search");
    }
    show(&wire, &token, "no").assert_refusal(DENIED, "");
    show(&wire, &delegate(&site, "--agent default --scope * --ttl 1h"), "anything").passed();
    show(&wire, &delegate(&site, "--agent default --scope * --ttl 1h --server other"), "resolve")
        .assert_refusal(OUT_OF_SCOPE, "");

    let passed = wire.allowed("resolve", json!({ "q": 1, "_proof": token }));
    assert_eq!(passed.params["arguments"], json!({ "q": 1 }));
    assert_has(site.opened(passed.nullifier()), "delegation: 0x");
    wire.client.send(format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"a","name":"a","arguments":{{"_proof":"{token}"}}}}}}"#));
    let malformed = wire.assert_refusal(crate::INVALID, "");
    let written = site.read("opening.json")
        + &site.run(&format!("ledger disclose {}", malformed["decisionId"].as_str().unwrap())).out;
    assert!(!(written + &wire.finish()).contains(&token[token.len() - 40..]));
}

#[test]
fn a_token_narrows_offline_and_does_not_widen() {
    let site = site();
    let holder = Site::empty();
    let wire = site.wrap("any");
    let token = delegate(&site, "--agent default --scope resolve,search --ttl 2h");
    holder.write("token", format!("\u{feff}{token}\r\n"));
    let narrow = delegate(&holder, "narrow token --scope resolve.entity,admin --ttl 9h");
    show(&wire, &narrow, "resolve.entity").passed();
    for tool in ["resolve", "search", "admin"] {
        show(&wire, &narrow, tool).assert_refusal(OUT_OF_SCOPE, "");
    }
    let widening = BlockBuilder::new().fact(r#"covered_by("resolve")"#).unwrap();
    let widened =
        UnverifiedBiscuit::from_base64(&token).unwrap().append(widening).unwrap().to_base64().unwrap();
    let minted = delegate(&self::site(), "--agent default --scope * --ttl 1h");
    let others = delegate(&site, "--agent other --scope * --ttl 1h");
    for token in [&widened, &minted, &others, "admin", &token[..token.len() - 8]] {
        show(&wire, token, "admin").assert_refusal(INVALID_TOKEN, "");
    }
    site.set_clock(7201);
    show(&wire, &narrow, "admin");
    let expired = wire.client.receive().to_string();
    assert!(expired.contains("delegation.TOKEN_EXPIRED") && !expired.contains("resolve"), "{expired}");
}

#[test]
fn a_token_file_is_read_at_every_call_and_revoking_reaches_what_was_narrowed() {
    let site = site();
    let wire = site.wrap("any --token-file token");
    wire.refused("a", "{}", "delegation.TOKEN_REQUIRED", "");
    delegate(&site, "--agent default --scope a,b --ttl 1h --out wide");
    delegate(&site, "narrow wide --scope a --out token");
    wire.allowed("a", "{}");
    site.ok("delegate revoke --token-file token");
    wire.refused("a", "{}", REVOKED, "");
    delegate(&site, "narrow wide --scope b --out token");
    wire.allowed("b", "{}");
    site.ok(&format!("delegate revoke {:.12}", site.json("delegate list")[0]["id"].as_str().unwrap()));
    wire.refused("b", "{}", REVOKED, "");
    assert_eq!(site.json("delegate list")[0]["revoked"], true);
    site.write("zkmcp/delegation.json", "{");
    wire.refused("b", "{}", INVALID_TOKEN, "");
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
