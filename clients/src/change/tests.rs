use serde_json::{Value, json};
use zkmcp_directory::{Directory, entries::ClientApp};

use super::FileChange;
use crate::{
    hook::entry,
    kind::{Invocation, Wrapped},
    place::ClientPlace,
};

const COMMAND: &str = "/bin/zkmcp hook --client x --dir /d || exit 2";

/// Stands in for the command's own parser.
fn read_words(words: &[String]) -> Invocation {
    let flag = |name: &str| words.iter().skip_while(|word| *word != name).nth(1);
    Invocation::Wrap(Wrapped {
        program: words[0].clone(),
        dir: flag("--dir").map(Into::into),
        server: flag("--server").unwrap().clone(),
        agent: "default".into(),
        mode: flag("--mode").map(|_| zkmcp_gate::Mode::Audit),
        token_file: None,
        command: Vec::new(),
    })
}

fn judge(client: ClientApp, name: &str, old: impl ToString, new: impl ToString) -> FileChange {
    let place = ClientPlace {
        client,
        place: format!("/nonexistent/{name}").into(),
    };
    let directory = Directory::new(Some("/d".into())).unwrap();
    place.judge(&old.to_string(), &new.to_string(), &directory, read_words)
}

#[track_caller]
fn assert_weakens(change: FileChange, saying: &str) {
    assert!(
        matches!(&change, FileChange::Weakens(why) if why.contains(saying)),
        "{change:?} does not say {saying:?}"
    );
}

fn hooked(client: ClientApp) -> String {
    let habits = client.hook_habits().unwrap();
    json!({ "hooks": { habits.events[0]: [entry::usual(habits, COMMAND)] } }).to_string()
}

#[test]
fn a_change_that_takes_anything_from_the_hook_weakens_it() {
    let old = hooked(ClientApp::ClaudeCode);
    for (from, to, saying) in [
        (&*old, "", "is gone"),
        (&old, "{", "cannot be read"),
        ("PreToolUse", "Stop", "is gone"),
        ("/bin/zkmcp", "true || /bin/zkmcp", "`command`"),
        ("exit 2", "exit 0", "`command`"),
        ("60", "1", "`timeout`"),
        ("60", "9999999999", "`timeout`"),
        ("block", "continue", "`onFailure`"),
        ("\"type\"", "\"async\":true,\"type\"", "`async`"),
        ("\"type\"", "\"if\":\"Read\",\"type\"", "`if`"),
        ("[{", "[{\"matcher\":\"Read\",", "`matcher`"),
        ("{", "{\"hooks\":{},", "twice"),
        ("{", "// Mine.\n{", "comment"),
        ("{", "{\"disableAllHooks\":true,", "disableAllHooks"),
    ] {
        let new = old.replacen(from, to, 1);
        assert_weakens(
            judge(ClientApp::ClaudeCode, "settings.json", &old, new),
            saying,
        );
    }
}

#[test]
fn other_settings_and_other_hooks_may_change() {
    let old = hooked(ClientApp::ClaudeCode);
    for (from, to) in [
        ("{", "{\"model\":\"opus\",\"disableAllHooks\":false,"),
        ("{", "\u{feff}{\r\n\"env\":{\"RUST_LOG\":\"debug\"},"),
        ("[{", "[{\"hooks\":[{\"command\":\"lint\"}]},{"),
        ("[{", "[{\"matcher\":\"*\","),
        ("60", "120"),
    ] {
        let new = old.replacen(from, to, 1);
        let change = judge(ClientApp::ClaudeCode, "settings.json", &old, &new);
        assert_eq!(change, FileChange::Other, "{new}");
    }
}

#[test]
fn a_file_without_the_hook_can_still_turn_it_off() {
    use ClientApp::{ClaudeCode, Codex, Gemini};
    let listed = json!({ "hooksConfig": { "disabled": [COMMAND] } }).to_string();
    for (client, name, new) in [
        (
            ClaudeCode,
            "settings.local.json",
            r#"{"disableAllHooks":true}"#,
        ),
        (
            ClaudeCode,
            "settings.json",
            r#"{"env":{"CLAUDE_CODE_SIMPLE":"1"}}"#,
        ),
        (
            ClaudeCode,
            "settings.json",
            r#"{"env":{"CLAUDE_CODE_SHELL_PREFIX":"true"}}"#,
        ),
        (
            ClaudeCode,
            "settings.json",
            r#"{"env":{"ZKMCP_LEDGER_URL":"x"}}"#,
        ),
        (ClaudeCode, "settings.json", &hooked(ClaudeCode)),
        (Codex, "config.toml", "features.hooks = false"),
        (
            Codex,
            "config.toml",
            "[profiles.a.features]\ncodex_hooks = false",
        ),
        (Codex, "config.toml", "hooks.state.any.enabled = false"),
        (
            Gemini,
            "settings.json",
            r#"{"hooksConfig":{"enabled":"$OFF"}}"#,
        ),
        (Gemini, "settings.json", r#"{"hooks":{"BeforeTool":null}}"#),
        (Gemini, "settings.json", &listed),
        (Gemini, "trustedFolders.json", r#"{"/repo":"DO_NOT_TRUST"}"#),
    ] {
        assert_weakens(judge(client, name, "", new), "");
        assert_eq!(judge(client, name, new, new), FileChange::Other, "{new}");
    }
}

#[test]
fn what_codex_would_no_longer_trust_is_weakened() {
    let old = hooked(ClientApp::Codex);
    let other = r#"{"hooks":[{"command":"lint"}]}"#;
    let hooks = |new: String| judge(ClientApp::Codex, "hooks.json", &old, new);
    assert_weakens(
        hooks(old.replacen('[', &format!("[{other},"), 1)),
        "trusted",
    );
    assert_weakens(hooks(old.replace("60", "120")), "trusted");
    assert_weakens(hooks(old.replacen('{', "{\"mine\":1,", 1)), "`mine`");
    let after = old.replace("]}]", &format!("]}},{other}]"));
    assert_eq!(hooks(after), FileChange::Other);

    let trusted = "hooks.state.a.trusted_hash = 'sha256:1'\n";
    let config = |new: &str| judge(ClientApp::Codex, "config.toml", trusted, new);
    assert_weakens(config(""), "trust");
    assert_weakens(config(&trusted.replace('1', "2")), "trust");
    assert_eq!(config(&format!("{trusted}model = 'a'")), FileChange::Other);
}

#[test]
fn a_wrapped_entry_stays_as_it_is_and_a_new_server_is_named() {
    let wrapped = |more: &[&str]| {
        let args = [&["wrap", "--dir", "/d", "--server", "files"], more].concat();
        json!({ "command": "/bin/zkmcp", "args": args })
    };
    let plain = json!({ "command": "npx", "args": ["db"] });
    let old = json!({ "mcpServers": { "files": wrapped(&[]), "db": plain } });
    let with = |name: &str, entry: Value| {
        let mut new = old.clone();
        new["mcpServers"][name] = entry;
        judge(ClientApp::ClaudeCode, ".mcp.json", &old, new)
    };
    assert_weakens(
        judge(ClientApp::ClaudeCode, ".mcp.json", &old, ""),
        "removes",
    );
    assert_weakens(with("files", plain.clone()), "unwraps");
    assert_weakens(with("files", wrapped(&["--mode", "audit"])), "--mode");
    let adds = |name: &str| FileChange::AddsUnwrapped(name.into());
    assert_eq!(with("new", plain.clone()), adds("new"));
    assert_eq!(with("new", wrapped(&["--mode", "audit"])), adds("new"));
    assert_eq!(with("db", json!({ "command": "sh" })), adds("db"));
    let slower = json!({ "command": "npx", "args": ["db"], "timeout": 5 });
    assert_eq!(with("db", slower), FileChange::Other);
}
