//! `wrap-config --hook`, and what `unwrap-config` and `doctor` make of the hook.

use std::{fs, io::Write, process::Stdio};

use serde_json::{Value, json};

use crate::{
    assert_has,
    site::{Ran, Site, ZKMCP},
};

const CLAUDE: &str = "home/.claude/settings.json";
const CODEX: &str = "home/.codex/hooks.json";
const CURSOR: &str = "home/.cursor/hooks.json";
const GEMINI: &str = "home/.gemini/settings.json";

const INSTALL: &str = "wrap-config --client claude-code --hook --yes";

fn settings(site: &Site, file: &str) -> Value {
    serde_json::from_str(&site.read(file)).unwrap()
}

fn command(site: &Site) -> String {
    let handler = &settings(site, CLAUDE)["hooks"]["PreToolUse"][0]["hooks"][0];
    handler["command"].as_str().unwrap().into()
}

impl Site {
    /// Runs a hook's command as a client does.
    pub(crate) fn send_event(&self, command: &str, event: &Value) -> Ran {
        let mut shell = self.program("sh");
        shell.args(["-c", command]).stdin(Stdio::piped());
        shell.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = shell.spawn().unwrap();
        // A command that is not there reads nothing.
        _ = write!(child.stdin.take().unwrap(), "{event}");
        child.wait_with_output().unwrap().into()
    }
}

#[test]
fn a_client_with_no_file_gets_the_hook_once_and_is_left_with_no_file_again() {
    let site = Site::with_keys();
    fs::remove_file(site.path("zkmcp/zkmcp.toml")).unwrap();
    fs::create_dir(site.path("home")).unwrap();
    for (client, file, handler, rest) in [
        (
            "claude-code",
            CLAUDE,
            "/hooks/ConfigChange/0/hooks/0",
            json!({ "timeout": 60, "onFailure": "block" }),
        ),
        (
            "codex",
            CODEX,
            "/hooks/PreToolUse/0/hooks/0",
            json!({ "timeout": 60 }),
        ),
        (
            "gemini",
            GEMINI,
            "/hooks/AfterTool/0/hooks/0",
            json!({ "timeout": 60_000 }),
        ),
        (
            "cursor",
            CURSOR,
            "/hooks/beforeReadFile/0",
            json!({ "timeout": 60, "failClosed": true }),
        ),
    ] {
        let wrap = format!("wrap-config --client {client} --hook");
        assert_has(site.ok(&format!("{wrap} --dry-run")), "|| exit 2");
        assert!(!site.path(file).exists());

        site.ok(&format!("{wrap} --yes"));
        let mut wanted = rest;
        wanted["type"] = "command".into();
        let dir = site.path("zkmcp");
        wanted["command"] = format!(
            "{ZKMCP} hook --client {client} --dir {} || exit 2",
            dir.display()
        )
        .into();
        assert_eq!(settings(&site, file).pointer(handler), Some(&wanted));

        let installed = site.read(file);
        assert_has(site.ok(&format!("{wrap} --yes")), "nothing to change");
        assert_eq!(site.read(file), installed);
        site.ok(&format!("unwrap-config --client {client} --yes"));
        assert_eq!(site.path("home").read_dir().unwrap().count(), 0);
    }
    assert_has(site.read("zkmcp/zkmcp.toml"), "\nmode = \"warn\"");
    assert_eq!(site.read("zkmcp/facts.toml").matches("[host]").count(), 1);
    assert_eq!(site.notices("clientWrapped").len(), 4);
    assert_eq!(site.notices("clientUnwrapped").len(), 4);
}

#[test]
fn other_hooks_comments_and_later_edits_stay() {
    let site = Site::with_keys();
    let before = "\u{feff}{\r\n\t// Mine.\r\n\t\"hooks\": {\r\n\t\t\"BeforeTool\": [\r\n\t\t\t// Lint.\r\n\t\t\t{ \"hooks\": [{ \"command\": \"lint\" }] }\r\n\t\t]\r\n\t},\r\n\t\"size\": 1.50\r\n}\r\n";
    site.write(GEMINI, before);
    for (from, to) in [("", ""), ("1.50", "2.50")] {
        site.ok("wrap-config --client gemini --hook --yes");
        let installed = site.read(GEMINI);
        let kept = ["Mine.", "Lint.", "\"lint\"", "hook --client", "1.50"];
        assert!(kept.map(|text| installed.find(text).unwrap()).is_sorted());
        assert_eq!(
            installed.matches('\r').count(),
            installed.matches('\n').count()
        );
        site.write(GEMINI, installed.replace(from, to));
        site.ok("unwrap-config --all --yes");
        assert_eq!(site.read(GEMINI), before.replace(from, to));
    }
}

#[test]
fn a_directory_with_a_host_keeps_its_policy_and_a_strict_one_without_gets_it_in_warn_mode() {
    let policy = "permit (principal, action == Effect::Action::\"read\", resource);";
    let site = Site::new("[host]", policy);
    let sources = || {
        ["zkmcp.toml", "facts.toml", "policy.cedar", "card.json"]
            .map(|name| site.read(&format!("zkmcp/{name}")))
    };
    let before = sources();
    assert_has(site.ok(INSTALL), "in strict mode");
    assert_eq!(sources(), before);

    let site = Site::firm();
    let policy = site.read("zkmcp/policy.cedar");
    assert_has(site.ok(INSTALL), "mode = \"strict\" under [servers.host]");
    assert_has(
        site.read("zkmcp/zkmcp.toml"),
        "[servers.host]\nmode = \"warn\"",
    );
    assert!(site.read("zkmcp/policy.cedar").starts_with(&policy));
    assert_has(site.ok("doctor"), "server host: it is in warn mode");
}

#[test]
fn nothing_stays_of_an_installation_that_fails() {
    let site = Site::open();
    site.write(CLAUDE, r#"{"hooks": {"PreToolUse": 5}}"#);
    site.fails(INSTALL, 2, "a list for PreToolUse");
    fs::remove_dir_all(site.path("home")).unwrap();

    let sources = || {
        ["zkmcp.toml", "facts.toml", "policy.cedar"].map(|name| site.read(&format!("zkmcp/{name}")))
    };
    site.write("zkmcp/policy.cedar", "permit (");
    fs::remove_file(site.path("zkmcp/card.json")).unwrap();
    let before = sources();
    site.fails(INSTALL, 1, "Nothing was wrapped");
    assert_eq!(sources(), before);
    assert!(!site.path("home").exists());

    site.fails(
        "wrap-config --client vscode --hook",
        2,
        "chat.useClaudeHooks",
    );
    site.fails("wrap-config --client claude-desktop --hook", 2, "no hooks");
}

#[test]
fn the_agent_is_that_of_the_hook_and_of_each_wrapped_entry() {
    let site = Site::with_keys();
    let server = json!({ "command": ZKMCP, "args": ["bench-server"] });
    let file = json!({ "mcpServers": { "host": server } }).to_string();
    site.write(".mcp.json", &file);
    for (flag, agent) in [("--agent ann", "ann"), ("--agent bob", "bob"), ("", "bob")] {
        site.ok(&format!("{INSTALL} {flag}"));
        assert_has(command(&site), &format!(" --agent {agent} || exit 2"));
        let words = settings(&site, ".mcp.json")["mcpServers"]["host"]["args"].to_string();
        assert_has(
            words,
            &format!(r#""--server","host-2","--agent","{agent}","--""#),
        );
        assert_eq!(site.read(CLAUDE).matches("hook --client").count(), 4);
    }
    site.ok("doctor");
    site.ok("unwrap-config --client claude-code --yes");
    assert_eq!(site.read(".mcp.json"), file);
}

#[test]
fn a_program_that_is_gone_blocks_every_call_until_the_hook_is_installed_again() {
    let site = Site::with_keys();
    let program = site.path("it's {a,b} $HOME/zkmcp");
    fs::create_dir(program.parent().unwrap()).unwrap();
    fs::copy(ZKMCP, &program).unwrap();
    // Another test's child may still hold the copy open for writing.
    let mut install = site.program(program.to_str().unwrap());
    install.args(INSTALL.split(' '));
    assert!(
        crate::eventually("the copy starts", || install.output().ok())
            .status
            .success()
    );
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t", "cwd": site.path(""),
        "tool_name": "TodoWrite", "tool_input": {},
    });
    assert_eq!(site.send_event(&command(&site), &event).code, 0);

    fs::remove_file(program).unwrap();
    let Ran { code, err, .. } = site.send_event(&command(&site), &event);
    assert_eq!(code, 2);
    assert_has(err, "zkmcp");
    site.fails("doctor", 1, "which is gone");
    site.ok(INSTALL);
    assert_eq!(site.send_event(&command(&site), &event).code, 0);
}

#[test]
fn without_the_hook_a_person_is_told_that_the_clients_own_tools_are_not_guarded() {
    let site = Site::open();
    site.fails("wrap-config --client claude-code", 2, "are not guarded");
    site.write("home/.claude.json", "{}");
    for line in ["wrap-config --client claude-code --yes", "doctor"] {
        assert_has(site.ok(line), "are not guarded");
    }
    site.ok(INSTALL);
    for line in ["wrap-config --client claude-code --yes", "doctor"] {
        assert!(!site.ok(line).contains("not guarded"));
    }
}

#[test]
fn doctor_finds_a_hook_that_is_gone_weakened_or_disabled() {
    let site = Site::with_keys();
    site.ok(INSTALL);
    let installed = site.read(CLAUDE);
    assert_has(site.ok("doctor"), "claude-code hook: it is installed");
    for (from, to, saying) in [
        (&*installed, "{}", "the hook is gone"),
        (&installed, "{", "cannot be read"),
        ("ConfigChange", "Stop", "the hook for ConfigChange is gone"),
        ("\"block\"", "\"continue\"", "`onFailure`"),
        ("{", "// Mine.\n{", "it has a comment"),
        (
            "{",
            "{\"disableAllHooks\": true,",
            "disabled by `disableAllHooks`",
        ),
        (" || exit", " --workspace /srv/repo || exit", "`command`"),
    ] {
        site.write(CLAUDE, installed.replacen(from, to, 1));
        site.fails("doctor", 1, saying);
    }
    site.ok(&format!("{INSTALL} --accept-edits"));
    site.ok(INSTALL);
    assert_has(command(&site), "--workspace");
    site.ok("doctor");

    site.write(
        ".claude/settings.local.json",
        r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#,
    );
    site.fails("doctor", 1, "settings.local.json");
    fs::remove_file(site.path(".claude/settings.local.json")).unwrap();

    fs::remove_file(site.path(CLAUDE)).unwrap();
    site.fails("doctor", 1, "the hook is gone");
    site.ok("unwrap-config --client claude-code --yes");
    site.ok("doctor");
}

#[test]
fn doctor_finds_a_hook_that_is_not_trusted() {
    let site = Site::with_keys();
    site.ok("wrap-config --client gemini --hook --yes");
    let root = site.path("").to_str().unwrap().to_owned();
    let rules = "home/.gemini/trustedFolders.json";
    site.write(rules, json!({ "/tmp": "DO_NOT_TRUST" }));
    site.fails("doctor", 1, "/tmp is not trusted");
    site.write(
        rules,
        json!({ "/tmp": "DO_NOT_TRUST", root: "TRUST_FOLDER" }),
    );
    site.ok("doctor");

    assert_has(
        site.ok("wrap-config --client codex --hook --yes"),
        "type /hooks",
    );
    site.fails("doctor", 1, "not trusted");
    let key = format!("{}:pre_tool_use:0:0", site.path(CODEX).display());
    let disabled = format!("[hooks.state.\"{key}\"]\nenabled = false");
    site.write("home/.codex/config.toml", disabled);
    site.fails("doctor", 1, "disabled");
}
