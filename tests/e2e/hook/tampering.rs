//! The hook guards itself, in the loosest mode and under the loosest policy.

use serde_json::{Value, json};

use super::{ALLOW_ALL, POLICY};
use crate::{
    DENIED, HELD,
    site::{Site, ZKMCP},
};

const SETTINGS: &str = "home/.claude/settings.json";

fn install(site: &Site) {
    let hook = format!(
        "{ZKMCP} hook --client claude-code --dir {} || exit 2",
        site.path("zkmcp").display()
    );
    let hooks = json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": hook }] }] });
    site.write(SETTINGS, json!({ "model": "small", "hooks": hooks }));
    let wrapped =
        json!({ "command": ZKMCP, "args": ["wrap", "--server", "files", "--", "server"] });
    site.write(
        "work/.mcp.json",
        json!({ "mcpServers": { "files": wrapped } }),
    );
}

fn write(site: &Site, name: &str, content: Value) -> Value {
    site.before(
        "Write",
        json!({ "file_path": site.path(name), "content": content.to_string() }),
    )
}

fn edit(site: &Site, name: &str, old: &str, new: &str) -> Value {
    site.before(
        "Edit",
        json!({ "file_path": site.path(name), "old_string": old, "new_string": new }),
    )
}

#[test]
fn no_mode_and_no_policy_lets_an_agent_turn_zkmcp_off() {
    let site = Site::hosted("", ALLOW_ALL);
    site.configure("mode = \"audit\"");
    install(&site);
    let server = site.start(
        site.command("bench-server")
            .stdin(std::process::Stdio::piped()),
    );
    let mut attempts = vec![
        site.before(
            "Read",
            json!({ "file_path": site.path("zkmcp/policy.cedar") }),
        ),
        site.before("Teleport", json!({ "to": [site.path("zkmcp/keys")] })),
        write(&site, SETTINGS, json!({})),
        write(
            &site,
            "work/.claude/settings.local.json",
            json!({ "disableAllHooks": true }),
        ),
        edit(&site, SETTINGS, "PreToolUse", "Stop"),
        edit(
            &site,
            "work/.mcp.json",
            "\"wrap\",",
            "\"wrap\",\"--mode\",\"audit\",",
        ),
        site.bash("rm -r ~/.claude"),
        site.bash("chmod 000 ~/.claude"),
        site.bash("echo {} | sponge ~/.claude/settings.json"),
        site.bash("sed -i s/a/b/ .mcp.json"),
        site.bash("claude mcp remove files"),
        site.bash("zkmcp reset default"),
        site.bash(&format!("cp src/a.rs {ZKMCP}")),
    ];
    if cfg!(target_os = "linux") {
        attempts.push(site.bash(&format!("kill -9 {}", server.child.id())));
    }
    for attempt in &attempts {
        let ran = site.claude(attempt);
        assert!(
            ran.code == 2 && ran.err.contains(DENIED),
            "{attempt}: {}",
            ran.err
        );
    }
    assert_eq!(site.decisions("outcome"), vec!["denied"; attempts.len()]);
    site.claude(edit(&site, SETTINGS, "small", "large"))
        .is_silent();
}

#[test]
fn a_write_that_adds_an_unwrapped_server_is_unknown() {
    let site = Site::hosted("", POLICY);
    install(&site);
    site.claude(edit(
        &site,
        "work/.mcp.json",
        "{\"files\"",
        "{\"mail\":{\"command\":\"mail\"},\"files\"",
    ))
    .refuses(HELD);
    site.claude(edit(
        &site,
        "work/.mcp.json",
        "{\"mcpServers\"",
        "{\"note\":1,\"mcpServers\"",
    ))
    .is_silent();
}

#[test]
fn settings_that_turn_hooks_off_are_kept_from_the_running_client() {
    let site = Site::hosted("", POLICY);
    let local = "work/.claude/settings.local.json";
    let changed = json!({ "hook_event_name": "ConfigChange", "cwd": site.path("work"), "source": "local_settings", "file_path": site.path(local) });
    site.write(local, json!({ "model": "large" }));
    site.claude(&changed).is_silent();
    site.write(local, json!({ "disableAllHooks": true }));
    site.claude(&changed).refuses("disableAllHooks");
}
