//! The starter policy, and Cursor's events as its documentation has them. Cursor itself is not run.

use serde_json::{Value, json};

use crate::{assert_has, site::Site};

fn strict(client: &str) -> Site {
    let site = Site::with_keys();
    site.configure("[servers.host]\nmode = \"strict\"");
    site.ok(&format!("wrap-config --client {client} --hook --yes"));
    for file in [
        "README.md",
        "src/main.rs",
        ".env",
        ".env.example",
        "tls/server.key",
        "build/out.o",
    ] {
        site.write(&format!("home/repo/{file}"), "text");
    }
    site.write("home/repo/.gitignore", ".env\ntls/\n");
    site.write("home/repo/.git/HEAD", "");
    site.write("home/notes.txt", "text");
    site
}

#[test]
fn the_starter_policy_has_one_part_and_passes_its_table_of_cases() {
    let site = strict("claude-code");
    assert_eq!(site.json("policy compile")["parts"], 1);
    // More files than a call has checks, so the cases on `build` and the search need folder checks.
    for package in 0..300 {
        site.write(&format!("home/repo/build/{package}/package.json"), "{}");
    }
    site.write(
        "zkmcp/policy.tests.toml",
        include_str!("../../examples/host/policy.tests.toml"),
    );
    assert_has(
        site.ok("policy test --workspace home/repo"),
        " passed, 0 failed",
    );
}

#[test]
fn each_of_cursors_events_is_judged_by_the_command_that_is_installed_for_it() {
    let site = strict("cursor");
    let hooks: Value = serde_json::from_str(&site.read("home/.cursor/hooks.json")).unwrap();
    assert_eq!(hooks["version"], 1);
    let repo = site.path("home/repo");
    let shell = |command: &str| json!({ "tool_name": "Shell", "tool_use_id": command, "tool_input": { "command": command, "working_directory": repo } });
    let read =
        |name: &str| json!({ "file_path": repo.join(name), "content": "text", "attachments": [] });
    for (name, mut event, status) in [
        ("preToolUse", shell("cat README.md"), 0),
        ("preToolUse", shell("cat .env"), 2),
        (
            "beforeShellExecution",
            json!({ "command": "git status", "sandbox": false }),
            0,
        ),
        (
            "beforeShellExecution",
            json!({ "command": "git push", "sandbox": false }),
            2,
        ),
        ("beforeReadFile", read("src/main.rs"), 0),
        ("beforeReadFile", read(".env"), 2),
        (
            "beforeMCPExecution",
            json!({ "tool_name": "query", "tool_input": "{}", "command": "npx db" }),
            2,
        ),
    ] {
        event["hook_event_name"] = name.into();
        event["conversation_id"] = "one".into();
        event["generation_id"] = "two".into();
        event["cursor_version"] = "1.7.2".into();
        event["workspace_roots"] = json!([repo]);
        event["cwd"] = json!(repo);
        let command = hooks["hooks"][name][0]["command"].as_str().unwrap();
        let ran = site.send_event(&format!("cd home/.cursor; {command}"), &event);
        assert_eq!(ran.code, status, "{event}: {}", ran.err);
        // With `failClosed`, Cursor blocks a call whose answer is not JSON.
        let answer: Value = serde_json::from_str(&ran.out).unwrap();
        assert_eq!(answer["permission"] == "deny", status == 2);
    }
}
