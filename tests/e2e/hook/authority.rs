//! Approvals, prompts, delegation and taint, for a client's own tools.

use serde_json::json;

use super::{ALLOW_ALL, POLICY, with};
use crate::{
    DENIED, HELD, assert_has,
    site::{Site, ZKMCP},
};

const OUT_OF_SCOPE: &str = "delegation.OUT_OF_SCOPE";

fn approve_last(site: &Site) {
    site.approve(
        site.waiting().last().unwrap()["approvalId"]
            .as_str()
            .unwrap(),
        "ann",
    );
}

#[test]
fn a_warrant_is_for_one_command_in_one_checkout_however_it_is_described() {
    let site = Site::hosted("", POLICY).with_approvers(&["ann"]);
    site.write("other/x", "");
    let deploy = |words| {
        site.before(
            "Bash",
            json!({ "command": "deploy now", "description": words }),
        )
    };
    site.claude(deploy("Deploy")).refuses(HELD);
    approve_last(&site);
    site.claude(with(deploy("Deploy"), "cwd", json!(site.path("other"))))
        .refuses(HELD);
    site.claude(with(deploy("Ship it"), "session_id", "s2"))
        .is_silent();
    site.claude(deploy("Deploy")).refuses(HELD);
    site.audit();
}

#[test]
fn a_warrant_lapses_when_the_commands_effects_change() {
    let site = Site::hosted("", POLICY).with_approvers(&["ann"]);
    site.claude(site.bash("rm src/*.rs")).refuses(HELD);
    approve_last(&site);
    site.write("work/src/precious.rs", "");
    site.claude(site.bash("rm src/*.rs")).refuses(HELD);
}

#[test]
fn only_a_trusted_client_that_will_ask_is_told_to_and_that_is_no_approval() {
    let site = Site::hosted("", POLICY);
    let deploy = with(site.bash("deploy"), "tool_use_id", "d");
    site.claude(&deploy).refuses(HELD);
    site.configure("[agents.default]\ntrusted_clients = [\"claude-code\", \"codex\"]");
    site.hook("codex", &deploy).refuses(HELD);
    site.claude(with(deploy.clone(), "permission_mode", "bypassPermissions"))
        .refuses(HELD);
    site.claude(site.bash("cat .env")).refuses(DENIED);
    site.claude(site.bash("ls")).is_silent();

    assert_eq!(
        site.claude(&deploy).answers()["hookSpecificOutput"]["permissionDecision"],
        "ask"
    );
    assert_has(
        site.ok("ledger list --last 1"),
        "told to ask; it is not known to have run",
    );
    site.claude(with(deploy, "hook_event_name", "PostToolUse"))
        .is_silent();
    assert_has(site.ok("ledger list --last 1"), "told to ask, and it ran");
    assert_eq!(
        site.decisions("prompted")
            .iter()
            .filter(|prompted| **prompted == true)
            .count(),
        1
    );
    let opened = site.opened(
        site.decisions("nullifier")
            .last()
            .unwrap()
            .as_str()
            .unwrap(),
    );
    assert_has(&opened, "the client was told to ask");
    assert!(!opened.contains("approv"), "{opened}");
}

#[test]
fn a_scope_of_effects_makes_an_agent_read_only_until_it_is_revoked() {
    let site = Site::hosted("", ALLOW_ALL);
    let read = site.before("Read", json!({ "file_path": "src/a.rs" }));
    let write = site.before("Write", json!({ "file_path": "src/b.rs", "content": "" }));
    site.ok("delegate --scope effects/read --ttl 1h");
    site.claude(&read).is_silent();
    site.claude(&write).refuses(OUT_OF_SCOPE);
    site.hook("claude-code --agent other", &write).is_silent();

    site.ok("delegate --scope effects/read,effects/run --ttl 1h --out token");
    site.claude(site.bash("cat src/a.rs")).refuses(OUT_OF_SCOPE);
    site.hook(
        "claude-code --token-file ../token",
        site.bash("cat src/a.rs"),
    )
    .is_silent();
    site.hook(
        "claude-code --token-file ../token",
        site.bash("cat src/a.rs > b"),
    )
    .refuses(OUT_OF_SCOPE);

    site.ok(&format!(
        "delegate revoke {}",
        site.json("delegate list")[0]["id"].as_str().unwrap()
    ));
    site.claude(&write).is_silent();
}

#[test]
fn a_fetch_or_a_read_outside_the_trusted_folders_taints_one_client_and_its_servers() {
    let site = Site::hosted(
        "trusted_folders = [\"$HOME/manuals\"]\n[servers.any.tools.\"*\"]",
        "permit (principal, action, resource) unless { context.tainted };",
    );
    site.write("home/manuals/a", "");
    let read = |path: &str| site.before("Read", json!({ "file_path": path }));
    let server = site.wrap("any");
    site.claude(read("src/a.rs")).is_silent();
    site.claude(read("~/manuals/a")).is_silent();
    server.allowed("send", "{}");
    for tainting in [
        read("~/.profile"),
        site.before("WebFetch", json!({ "url": "https://docs.rs/" })),
    ] {
        site.claude(tainting).is_silent();
        site.claude(read("src/a.rs")).refuses(DENIED);
        server.refused("send", "{}", DENIED, "");

        // This shell is another running client of the same agent.
        site.write("event.json", site.bash("ls"));
        let mut other = site.program("sh");
        other.args([
            "-c",
            r#"cat event.json | "$0" hook --client codex --workspace work"#,
            ZKMCP,
        ]);
        assert_eq!(
            other.output().unwrap().status.success(),
            cfg!(target_os = "linux")
        );
        site.ok("reset default");
    }
}

#[test]
fn a_hook_waits_for_a_quick_yes_and_tells_the_reason_before_its_deadline() {
    let reason = r#"@reason("Deploys need a yes") forbid (principal, action == Effect::Action::"run", resource)
        when { context.input.program == "deploy" && context.approvals < 1 };"#;
    let site = Site::hosted("", &format!("{POLICY}{reason}")).with_approvers(&["ann"]);
    site.configure("[approvals]\nwait = \"10m\"");
    let deploy = site.bash("deploy now");
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| site.hook("claude-code --deadline 10m", &deploy));
        site.approve(&site.soon_waiting(), "ann");
        waiting.join().unwrap().is_silent();
    });
    let unanswered = site.hook("claude-code --deadline 9s", &deploy);
    unanswered.refuses(HELD);
    unanswered.refuses("Deploys need a yes");
}
