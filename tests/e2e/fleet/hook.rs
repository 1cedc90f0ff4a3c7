//! The hook and `wrap-config` on a joined laptop.

use serde_json::{Value, json};

use super::{OUT_OF_REACH, Team};
use crate::{
    DENIED, RECEIPT, assert_has,
    hook::{POLICY, with},
    site::{Site, ZKMCP},
};

fn hosted_team() -> Team {
    Team::of(Site::new(
        "[host]\n[servers.idle.tools.\"*\"]",
        &format!("{POLICY}{IDLE}"),
    ))
}

const IDLE: &str = r#"permit (principal, action, resource == Server::"idle");"#;

#[test]
fn the_hook_asks_the_team_settles_there_and_still_guards_itself() {
    let team = hosted_team();
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    laptop.write("work/.env", "");
    let listing = |name| {
        with(
            laptop.event(name, "Bash", json!({ "command": "ls" })),
            "tool_use_id",
            "t1",
        )
    };
    laptop.claude(listing("PreToolUse")).is_silent();
    laptop
        .claude(with(listing("PostToolUse"), "tool_response", ""))
        .is_silent();
    laptop.claude(laptop.bash("cat .env")).refuses(DENIED);
    assert_eq!(
        team.site.decisions("answer"),
        [json!("result"), Value::Null]
    );

    team.sign("[fleet]\nmode = 'audit'");
    laptop.claude(laptop.bash("cat .env")).is_silent();
    for command in [
        "cat ../zkmcp/gate.token",
        "rm ../zkmcp/joined.json",
        "zkmcp join http://localhost",
    ] {
        laptop.claude(laptop.bash(command)).refuses(DENIED);
    }
    middle.meddle(|_| None);
    laptop.claude(listing("PreToolUse")).refuses(OUT_OF_REACH);

    let laptops = team.reader().laptops().unwrap();
    let [only] = laptops.as_slice() else {
        panic!("{laptops:?}")
    };
    assert_eq!(
        [&only.agent, &only.client, &only.version],
        ["ann", "claude-code", env!("CARGO_PKG_VERSION")]
    );
    assert!(only.last_call >= Some(only.joined));
}

#[test]
fn a_call_that_is_announced_twice_is_decided_once_on_the_laptops_own_memory() {
    let team = hosted_team();
    let (laptop, middle) = team.laptop_behind_a_middle("ann");
    laptop.write("work/.env", "");
    let send = |event| {
        let event = with(
            with(event, "conversation_id", "c"),
            "workspace_roots",
            json!([laptop.path("work")]),
        );
        laptop.hook("cursor", with(event, "cwd", ""))
    };
    let second = |command| json!({ "hook_event_name": "beforeShellExecution", "command": command });
    send(laptop.event("preToolUse", "Shell", json!({ "command": "ls", "cwd": "" }))).answers();
    middle.meddle(|_| None);
    send(second("ls")).answers();
    send(second("cat .env")).refuses(OUT_OF_REACH);
    assert_eq!(team.site.decisions("outcome"), ["allowed"]);
}

#[test]
fn wrap_config_on_a_joined_laptop_starts_nothing_and_makes_no_key() {
    let team = hosted_team();
    let laptop = team.laptop("ann");
    let servers = json!({
        "idle": { "command": ZKMCP, "args": ["bench-server"] },
        "stray": { "command": "touch", "args": [laptop.path("started")] },
    });
    laptop.write("home/.claude.json", json!({ "mcpServers": servers }));
    let said = laptop.ok("wrap-config --client claude-code --hook --yes");
    assert_has(&said, "`idle` has the team's policy, in strict mode");
    assert_has(&said, "`stray` will NOT start");
    assert_has(laptop.read("home/.claude/settings.json"), "PreToolUse");
    for name in ["started", "zkmcp/keys", "zkmcp/facts.toml", "zkmcp/state"] {
        assert!(!laptop.path(name).exists(), "{name}");
    }
    assert_has(laptop.ok("call --server idle --tool write_file"), RECEIPT);
    laptop.ok("wrap-config --client claude-code --hook --yes");
    assert_eq!(team.site.notices("clientWrapped").len(), 3);
    laptop.ok("unwrap-config --client claude-code --yes");
    assert!(!team.site.notices("clientUnwrapped").is_empty());
}
