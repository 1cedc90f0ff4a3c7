//! Entries go on working when the program that wrote them is upgraded, or its cache is emptied.

use std::{fs, os::unix::fs::symlink, path::Path};

use serde_json::{Value, json};

use crate::{
    assert_has, eventually,
    site::{Ran, Site, ZKMCP},
};

const WRAP: &str = "wrap-config --client claude-code --hook --yes";
const SERVERS: &str = "home/.claude.json";
const SETTINGS: &str = "home/.claude/settings.json";
const CACHED: &str = "cache/_npx/node_modules/zkmcp";

fn site_with_a_server() -> Site {
    let site = Site::with_keys();
    let server = json!({ "command": ZKMCP, "args": ["bench-server"] });
    let servers = json!({ "mcpServers": { "echo": server } });
    site.write(SERVERS, servers.to_string());
    site
}

fn install(site: &Site, place: &str) {
    let program = site.path(place);
    fs::create_dir_all(program.parent().unwrap()).unwrap();
    fs::copy(ZKMCP, program).unwrap();
}

/// The site's `bin` is first on the `PATH`.
fn run(site: &Site, place: &str, line: &str) -> Ran {
    let mut command = site.program(site.path(place).to_str().unwrap());
    let search_path = format!("{}:/usr/bin:/bin", site.path("bin").display());
    command.env("PATH", search_path).args(line.split(' '));
    // Another test's child may still hold the program open for writing.
    let ran = Ran::from(eventually("the program starts", || command.output().ok()));
    assert_eq!(ran.code, 0, "{}", ran.err);
    ran
}

fn assert_entries_run(site: &Site, place: &str) {
    let text_at = |file, pointer| {
        let value: Value = serde_json::from_str(&site.read(file)).unwrap();
        value.pointer(pointer).unwrap().as_str().unwrap().to_owned()
    };
    let program = text_at(SERVERS, "/mcpServers/echo/command");
    assert_eq!(Path::new(&program), site.path(place));
    let hook = text_at(SETTINGS, "/hooks/PreToolUse/0/hooks/0/command");
    assert!(hook.starts_with(&format!("{program} hook ")), "{hook}");
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t", "cwd": site.path(""),
        "tool_name": "TodoWrite", "tool_input": {},
    });
    assert_eq!(site.send_event(&hook, &event).code, 0);
}

#[test]
fn entries_written_from_a_runners_cache_run_a_copy_that_a_later_version_replaces() {
    let site = site_with_a_server();
    install(&site, CACHED);
    run(&site, CACHED, &WRAP.replace("--yes", "--dry-run"));
    assert!(!site.path("zkmcp/bin").exists());

    assert_has(run(&site, CACHED, WRAP).out, "Clients run a copy");
    fs::remove_dir_all(site.path("zkmcp/bin")).unwrap();
    run(&site, CACHED, WRAP);
    fs::remove_dir_all(site.path("cache")).unwrap();
    assert_entries_run(&site, "zkmcp/bin/zkmcp");

    site.write("zkmcp/bin/zkmcp", "an earlier version");
    site.write("zkmcp/bin/version", "0.0.9\n");
    install(&site, CACHED);
    assert_has(run(&site, CACHED, "ledger list").err, "is now this version");
    assert_entries_run(&site, "zkmcp/bin/zkmcp");
}

#[test]
fn entries_that_name_a_versioned_folder_are_moved_to_the_link_that_an_upgrade_keeps() {
    let site = site_with_a_server();
    install(&site, "plain/zkmcp");
    run(&site, "plain/zkmcp", WRAP);
    for file in [SERVERS, SETTINGS, "zkmcp/clients.json"] {
        site.write(file, site.read(file).replace("/plain/", "/1.0/"));
    }
    fs::rename(site.path("plain"), site.path("1.0")).unwrap();
    fs::create_dir(site.path("bin")).unwrap();
    symlink("../1.0/zkmcp", site.path("bin/zkmcp")).unwrap();
    run(&site, "bin/zkmcp", WRAP);

    fs::rename(site.path("1.0"), site.path("1.1")).unwrap();
    fs::remove_file(site.path("bin/zkmcp")).unwrap();
    symlink("../1.1/zkmcp", site.path("bin/zkmcp")).unwrap();
    assert_entries_run(&site, "bin/zkmcp");
    assert!(!site.path("zkmcp/bin").exists());
}
