//! Taint through real clients, and tools that are hidden. Their rules are tested in the gate.

use serde_json::{Value, json};

use crate::{
    HELD, RECEIPT, assert_has,
    site::{Site, ZKMCP},
    wire::refusal,
};

const MAIL: &str = r#"{"to": "ann@example.com"}"#;
const PAGE: &str = r#"{"url": "https://docs.rs/"}"#;
const TWO_IDLE_HOURS: &str = "UPDATE taints SET active = active - 7200";

fn reading() -> Site {
    let site = Site::with_keys();
    site.write(
        "zkmcp/facts.toml",
        include_str!("../../examples/reading/facts.toml"),
    );
    site.compile(include_str!("../../examples/reading/policy.cedar"));
    site
}

#[test]
fn after_reading_the_web_mail_needs_approval_until_a_reset() {
    let site = reading();
    site.write(
        "zkmcp/policy.tests.toml",
        include_str!("../../examples/reading/policy.tests.toml"),
    );
    assert_has(site.ok("policy test"), "4 passed, 0 failed");
    let mail = site.wrap("mail");
    site.wrap("web").allowed("fetch", PAGE);
    mail.held("send", MAIL);
    // This client lives on, so time does not end it.
    site.alter_ledger(TWO_IDLE_HOURS);
    mail.held("send", MAIL);
    assert_has(site.ok("reset default"), "no longer tainted");
    mail.allowed("send", MAIL);
    assert_has(site.ok("reset default"), "was not tainted");
    site.audit();
}

#[test]
fn taint_ends_with_the_client_that_started_the_wrapper() {
    let site = Site::new(
        "[servers.firm.tools.\"*\"]",
        "permit (principal, action, resource) unless { context.tainted };",
    );
    site.configure(&format!(
        "[servers.firm]\nuntrusted = true\ncommand = [{ZKMCP:?}, \"demo-server\", \"deeds.log\"]"
    ));
    let read = r#""$0" call --server firm --tool documents.read --arguments '{"matterId":"m"}' >/dev/null; printf $?"#;
    for _ in 0..2 {
        let client = site
            .program("sh")
            .args(["-c", &format!("{read}; {read}"), ZKMCP])
            .output()
            .unwrap();
        assert_eq!(
            client.stdout,
            b"01",
            "{}",
            String::from_utf8_lossy(&client.stderr)
        );
    }
}

#[test]
fn over_http_taint_ends_after_an_idle_hour() {
    let site = Site::new(
        "[servers.any.tools.\"*\"]\n[servers.any.tools.read_text_file]\nuntrusted = true",
        "permit (principal, action, resource) when { !context.tainted || context.approvals >= 1 };",
    );
    site.configure(&format!(
        "[servers.any]\ncommand = [{ZKMCP:?}, \"bench-server\"]"
    ));
    let (client, _gateway) = site.serve();
    let agent = site.agent(&client, "reader");
    let is_proved = |tool| agent.call(tool).json()["result"]["_meta"][RECEIPT].is_object();
    assert!(is_proved("write_file") && is_proved("write_file") && is_proved("read_text_file"));
    refusal(&agent.call("write_file").json(), HELD, "");
    site.alter_ledger(TWO_IDLE_HOURS);
    assert!(is_proved("write_file"));
}

#[test]
fn only_tools_that_the_policy_never_lets_this_agent_call_are_hidden() {
    let site = Site::new(
        "groups = [\"ops\"]\n[servers.any.tools]\nmine = {}\nops = {}\napproved = {}\nnever = {}\n\"*\" = {}",
        r#"permit (principal == Agent::"me", action == any::Action::"mine", resource);
           permit (principal in Group::"ops", action == any::Action::"ops", resource);
           permit (principal, action == any::Action::"approved", resource) when { context.approvals >= 1 };
           permit (principal, action == any::Action::"*", resource) when { context.input.name == "named" };"#,
    );
    let all = ["mine", "ops", "approved", "never", "named", "unnamed"];
    let listed = |agent: &str| {
        let wire = site.wrap(&format!("any --agent {agent}"));
        wire.client.request(1, "tools/list", json!({}));
        wire.server.answer(
            &wire.server.receive(),
            json!({ "tools": all.map(|name| json!({ "name": name })), "nextCursor": "2" }),
        );
        let result = wire.client.receive()["result"].clone();
        assert_eq!(result["nextCursor"], "2");
        result["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].clone())
            .collect::<Vec<Value>>()
    };
    assert_eq!(listed("me"), all);
    site.configure("hide_tools = true\n[agents.you]\ngroups = [\"ops\"]");
    assert_eq!(listed("you"), ["ops", "approved", "named"]);
}
