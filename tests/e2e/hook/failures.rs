//! Whatever goes wrong, the hook exits with 2 and gives a reason.

use std::fs;

use serde_json::json;

use super::{ALLOW_ALL, with};
use crate::site::{Ran, Site};

const FAILED: &str = "its hook failed";

#[test]
fn an_event_that_cannot_be_read_is_refused_in_every_mode() {
    let site = Site::hosted("", ALLOW_ALL);
    site.configure("mode = \"audit\"");
    let ls = site.bash("ls");
    for event in [
        String::new(),
        "[]".into(),
        "{}".into(),
        "[".repeat(100_000),
        ls.to_string()
            .replace("\"ls\"", "\"rm x\",\"command\":\"ls\""),
        with(ls.clone(), "hook_event_name", "BeforeTool").to_string(),
        with(ls.clone(), "tool_name", 1).to_string(),
        with(ls.clone(), "tool_input", "ls").to_string(),
    ] {
        site.claude(event).refuses(FAILED);
    }
    site.claude(site.before("Read", json!({ "file_path": 1 })))
        .refuses("`file_path` is not text");
    site.claude(format!("\u{feff}{ls}\r\n")).is_silent();
}

#[test]
fn a_wrong_flag_is_a_refusal() {
    let site = Site::hosted("", ALLOW_ALL);
    for (flags, saying) in [
        ("emacs", "invalid value"),
        ("codex --fast", "--fast"),
        ("claude-desktop", "has no hooks"),
        ("codex --workspace /", FAILED),
    ] {
        site.hook(flags, site.bash("ls")).refuses(saying);
    }
}

#[test]
fn a_broken_directory_is_a_refusal_that_quotes_none_of_it() {
    let site = Site::hosted("", ALLOW_ALL);
    site.claude(site.bash("ls")).is_silent();
    for name in [
        "zkmcp.toml",
        "card.json",
        "clients.json",
        "keys/gateway.key",
    ] {
        let path = site.path("zkmcp").join(name);
        let whole = fs::read(&path);
        fs::write(&path, "token = hunter2").unwrap();
        let refused = site.claude(site.bash("ls"));
        refused.refuses(FAILED);
        assert!(!refused.err.contains("hunter2"), "{}", refused.err);
        whole
            .map_or_else(|_| fs::remove_file(&path), |bytes| fs::write(&path, bytes))
            .unwrap();
    }
    fs::remove_dir_all(site.path("zkmcp/private")).unwrap();
    site.claude(site.bash("ls"))
        .refuses("zkMCP refused this call");
    fs::remove_dir_all(site.path("zkmcp")).unwrap();
    site.claude(site.bash("ls")).refuses(FAILED);
}

#[test]
fn without_a_host_table_strict_mode_allows_nothing() {
    let site = Site::open();
    site.write("work/a", "");
    site.claude(site.bash("ls")).refuses("no [host] table");
}

#[test]
fn a_hook_that_reaches_no_decision_refuses_at_its_deadline() {
    let site = Site::empty();
    site.write("work/a", "");
    let mut hook = site.start_hook("codex --deadline 1s");
    let _never_closed = hook.stdin.take();
    Ran::from(hook.wait_with_output().unwrap()).refuses("no decision in 1s");
}

#[cfg(target_os = "linux")]
#[test]
fn a_hook_that_crashes_or_is_told_to_stop_refuses() {
    use rustix::process::{Pid, Signal, kill_process};

    let site = Site::empty();
    site.write("work/a", "");
    for saying in ["it crashed", "told to stop"] {
        let mut hook = site.start_hook("codex");
        let _never_closed = hook.stdin.take();
        let children = format!("/proc/{0}/task/{0}/children", hook.id());
        let worker = crate::eventually("the worker starts", || {
            Pid::from_raw(fs::read_to_string(&children).ok()?.trim().parse().ok()?)
        });
        match saying {
            "it crashed" => kill_process(worker, Signal::KILL),
            _ => kill_process(Pid::from_child(&hook), Signal::TERM),
        }
        .unwrap();
        Ran::from(hook.wait_with_output().unwrap()).refuses(saying);
    }
}
