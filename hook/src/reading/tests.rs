use std::fs;

use serde_json::{Value, json};
use zkmcp_directory::entries::ClientApp::{self, ClaudeCode, Codex, Cursor, Gemini};

use super::{arguments_that_matter, deeds};
use crate::{deeds::Deeds, dialect, event::Event, paths::Bases, rewrite};

fn event(client: ClientApp, tool: &str, input: Value) -> Event {
    let name = match client {
        Gemini => "BeforeTool",
        Cursor => "preToolUse",
        _ => "PreToolUse",
    };
    let text = json!({ "hook_event_name": name, "tool_name": tool, "tool_input": input });
    Event::parse(dialect::of(client).unwrap(), &text.to_string()).unwrap()
}

fn read_in(directory: &str, client: ClientApp, tool: &str, input: Value) -> Result<Deeds, String> {
    let bases = Bases {
        directory: directory.into(),
        home: Some("/h".into()),
    };
    deeds(&event(client, tool, input), &bases)
}

/// The deeds in `/w`, as JSON and without that directory.
fn read(client: ClientApp, tool: &str, input: Value) -> Value {
    let mut deeds = json!(read_in("/w", client, tool, input).unwrap());
    deeds
        .as_object_mut()
        .unwrap()
        .retain(|key, value| key != "directory" || value != "/w");
    deeds
}

#[test]
fn every_client_reads_and_runs_in_the_same_words() {
    let file = json!({ "read": ["/w/a"] });
    assert_eq!(
        read(ClaudeCode, "Read", json!({ "file_path": "/w/a" })),
        file
    );
    assert_eq!(read(Codex, "view_image", json!({ "path": "a" })), file);
    assert_eq!(
        read(Gemini, "read_file", json!({ "file_path": "./a" })),
        file
    );
    assert_eq!(read(Cursor, "Read", json!({ "file_path": "a" })), file);
    // This one is VS Code's, sent through Claude Code's settings.
    assert_eq!(
        read(
            ClaudeCode,
            "read_file",
            json!({ "filePath": "file:///w/a" })
        ),
        file
    );

    let command = json!({ "command": "ls", "directory": "/w/sub" });
    assert_eq!(
        read(
            Gemini,
            "run_shell_command",
            json!({ "command": "ls", "dir_path": "sub" })
        ),
        command
    );
    assert_eq!(
        read(
            Cursor,
            "Shell",
            json!({ "command": "ls", "working_directory": "/w/sub", "cwd": "" })
        ),
        command
    );
}

#[test]
fn each_file_that_a_client_could_take_a_path_for_is_judged() {
    for sent in [
        " .env ",
        "%2Eenv",
        "@.env",
        "@/.env",
        ".e\0nv",
        "src/../.env",
    ] {
        let paths = read(Gemini, "read_file", json!({ "file_path": sent }));
        assert!(
            paths["read"]
                .as_array()
                .unwrap()
                .contains(&json!("/w/.env")),
            "{sent}: {paths}"
        );
    }
    assert_eq!(
        read(ClaudeCode, "Read", json!({ "file_path": "~/.ssh/id" })),
        json!({ "read": ["/h/.ssh/id"] })
    );
}

#[test]
fn a_known_tool_that_does_not_say_what_it_acts_on_is_an_error() {
    for (tool, input) in [
        ("Read", json!({})),
        ("Read", json!({ "file_path": 1 })),
        ("Bash", json!({ "command": ["ls"] })),
        ("WebFetch", json!({})),
    ] {
        assert!(read_in("/w", ClaudeCode, tool, input).is_err(), "{tool}");
    }
    assert!(read_in("/w", Codex, "apply_patch", json!({ "command": "no patch" })).is_err());
}

#[test]
fn a_patch_writes_each_file_that_it_adds_updates_moves_or_deletes() {
    let patch = "*** Begin Patch\r\n*** Add File: new\n+x\n*** Update File: old\n*** Move to: ../moved\n@@\n-a\n+b\n  *** Delete File: /gone \n*** End Patch";
    assert_eq!(
        read(Codex, "apply_patch", json!({ "command": patch })),
        json!({ "read": ["/w/old"], "write": ["/gone", "/moved", "/w/new", "/w/old"] })
    );
}

#[test]
fn a_files_new_text_is_known_only_if_the_edit_fits_it_exactly() {
    let after = |client, tool, input, text| {
        let deeds = read_in("/w", client, tool, input).unwrap();
        rewrite::apply(deeds.rewrites.values().next().unwrap(), text)
    };
    let patch = json!({ "command": "*** Update File: f\n@@\n a\n-b\n+c\n@@\n-d\n" });
    assert_eq!(
        after(Codex, "apply_patch", patch.clone(), "a\nb\nd\n").unwrap(),
        "a\nc\n"
    );
    assert_eq!(after(Codex, "apply_patch", patch, "a \nb\nd\n"), None);
    let edit =
        |all| json!({ "file_path": "f", "old_string": "a", "new_string": "b", "replace_all": all });
    assert_eq!(after(ClaudeCode, "Edit", edit(true), "a a").unwrap(), "b b");
    assert_eq!(after(ClaudeCode, "Edit", edit(false), "a a"), None);
}

#[test]
fn a_search_whose_glob_outranks_an_ignore_file_reads_what_it_brings_in() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [(".ignore", ".env\n"), (".env", ""), ("a.rs", "")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let search = |client, tool, input| {
        read_in(folder.path().to_str().unwrap(), client, tool, input).unwrap()
    };
    assert!(
        search(
            ClaudeCode,
            "Grep",
            json!({ "pattern": "x", "glob": "*.rs" })
        )
        .read
        .is_empty()
    );
    for glob in [".env", "*", "*.rs,.e*", "{a,.env}"] {
        let deeds = search(ClaudeCode, "Grep", json!({ "pattern": "x", "glob": glob }));
        assert_eq!(deeds.read, [folder.path().join(".env")].into(), "{glob}");
    }
    let deeds = search(
        Gemini,
        "grep_search",
        json!({ "pattern": "x", "no_ignore": true }),
    );
    assert_eq!(deeds.read_all, [folder.path().to_owned()].into());
}

#[test]
fn a_listing_reads_the_folder_that_its_pattern_starts_in() {
    let glob = |pattern| read(ClaudeCode, "Glob", json!({ "pattern": pattern }));
    assert_eq!(glob("**/*.rs"), json!({ "read": ["/w"] }));
    assert_eq!(glob("/etc/ssh/*"), json!({ "read": ["/etc/ssh"] }));
    assert_eq!(glob("../x/*"), json!({ "read": ["/x"] }));
    assert!(glob("*/../../*")["unknown"].is_array());
}

#[test]
fn each_url_in_a_prompt_is_fetched() {
    let prompt = "Compare https://a.example/x\u{feff}http://b.example and file:///etc/passwd";
    assert_eq!(
        read(Gemini, "web_fetch", json!({ "prompt": prompt })),
        json!({ "read": ["/etc/passwd"], "fetch": ["http://b.example", "https://a.example/x"] })
    );
}

#[test]
fn only_a_known_tools_description_is_left_out_of_its_call() {
    let input =
        json!({ "command": "ls", "description": "List", "dangerouslyDisableSandbox": true });
    let kept = |tool| {
        Value::from(arguments_that_matter(&event(
            ClaudeCode,
            tool,
            input.clone(),
        )))
    };
    assert_eq!(kept("Bash"), json!({ "dangerouslyDisableSandbox": true }));
    assert_eq!(kept("mcp__x__y"), input);
}
