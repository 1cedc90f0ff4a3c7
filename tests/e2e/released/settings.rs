//! The files that people wrote, and what was written into their clients' files.

use serde_json::json;

use super::{assert_includes, release};
use crate::{
    approvals::{PAY, paying},
    assert_has,
    site::{CARD, Ran},
};

#[test]
fn the_sources_still_pass_their_tests_and_their_kept_claim() {
    let site = release("0.1.1");
    let mut test = site.command("policy test --workspace .");
    let ran = Ran::from(test.current_dir(site.path("project")).output().unwrap());
    assert_has(ran.out, "6 passed, 0 failed");

    let policy = site.read("zkmcp/policy.cedar");
    site.write(
        "zkmcp/policy.cedar",
        policy.replace("*@firm.example", "*@rival.example"),
    );
    site.fails("policy compile", 1, "mail.cedar: the claim is false");
}

#[test]
fn the_sources_still_compile_to_the_same_facts_and_floor() {
    let site = release("0.1.1");
    let floor = site.stored(CARD)["floor"].clone();
    let normalizer = site.stored("disclosure.json")["normalizer"]["definition"].clone();
    assert!(normalizer["facts"]["fleet"].is_object());

    site.ok("policy compile");
    site.write("new.json", site.ok("policy disclose"));
    assert_includes(&site.stored(CARD)["floor"], &floor);
    let new = site.stored("new.json");
    assert_includes(
        &new["normalizer"]["definition"]["facts"],
        &normalizer["facts"],
    );
}

#[test]
fn a_projects_file_still_tightens_the_settings() {
    let site = release("0.1.1");
    site.turn_off_pins();
    let mut wrap = site.command("wrap --server firm --mode audit");
    let wire = site.wire(wrap.current_dir(site.path("project")));
    wire.refused(PAY, paying(1), "delegation.TOKEN_REQUIRED", "");
}

#[test]
fn managed_settings_still_give_a_client_their_servers() {
    let site = release("0.1.1");
    let flags = "--client claude-code --managed managed.toml --program /usr/local/bin/zkmcp";
    let files = site.json(&format!("managed-config {flags}"));
    let (_, servers) = files
        .as_object()
        .unwrap()
        .iter()
        .find(|(place, _)| place.ends_with("managed-mcp.json"))
        .unwrap();
    site.write("managed-mcp.json", servers.as_str().unwrap());
    let entries = json!({
        "box": { "args": ["wrap", "--server", "box"] },
        "db": { "args": ["wrap", "--server", "db"] },
    });
    assert_includes(&site.stored("managed-mcp.json")["mcpServers"], &entries);
}

#[test]
fn a_wrapped_server_and_an_installed_hook_can_still_be_taken_out() {
    let site = release("0.1.1");
    let settings = "home/.claude/settings.json";
    site.write(settings, site.read("hook/settings.json"));
    let record = site
        .read("zkmcp/clients.json")
        .replace("/home/ann", site.path("home").to_str().unwrap())
        .replace(
            "/srv/firm/mcp.json",
            site.path("mcp.json").to_str().unwrap(),
        );
    site.write("zkmcp/clients.json", record);

    site.ok("unwrap-config --all --yes");
    let backup = "zkmcp/backups/cursor-20261226T164501Z-0xb1168b9f";
    assert_eq!(site.read("mcp.json"), site.read(backup));
    // The hook's installation had made this folder.
    assert!(!site.path("home/.claude").exists());
}
