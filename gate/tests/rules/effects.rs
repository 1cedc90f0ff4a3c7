//! Calls that are judged by what they do.

use std::fs;

use serde_json::{Value, json};
use zkmcp_gate::{Decision, Mode, Question};
use zkmcp_receipt::Code;

use crate::{
    agent::{Agent, Expect},
    assert_has, block_on,
    site::Site,
};

pub(crate) const FACTS: &str = r#"
[servers.box.tools.exec]
effects = [{ type = "shell", from = ["/command"] }]
[servers.box.tools.read]
effects = [{ type = "read", from = ["/path"] }]
[servers.box.tools.tree]
classes = ["bulk"]
effects = [{ type = "read", from = ["/path"], subtree = true }]
[servers.box.tools.query]
effects = [{ type = "sql", from = ["/sql"], dialect = "postgres" }]
[servers.box.tools.head]
effects = [{ type = "read", from = ["/path"] }]
facts.lines = { type = "integer", from = ["/lines"] }
[usage.reads]
tools = ["box/read"]
window = "24h"
"#;

const READ: &str = r#"(principal, action == Effect::Action::"read", resource)"#;

/// It may read in the workspace, and run `cat` and `grep`.
fn policy(more: &str) -> String {
    format!(
        r#"permit {READ} when {{ context.input.path like "$WORKSPACE/*" }};
           permit (principal, action == Effect::Action::"run", resource == Server::"box")
           when {{ ["cat", "grep"].contains(context.input.program) }};
           {more}"#
    )
}

fn forbid(test: &str) -> String {
    format!("forbid {READ} when {{ context.input.path {test} }};")
}

/// `repo/src` has 300 files in each of the folders `a` and `b`.
fn site(more: &str) -> Site {
    let site = Site::new(FACTS, &policy(more));
    for folder in ["repo/src/a", "repo/src/b"] {
        fs::create_dir_all(site.path(folder)).unwrap();
        for n in 0..300 {
            fs::write(site.path(&format!("{folder}/{n}.rs")), "").unwrap();
        }
    }
    site
}

fn agent(site: &Site) -> Agent {
    Agent::new(site, "box")
}

fn exec(agent: &Agent, command: &str) -> Decision {
    agent.call("exec", json!({ "command": command }))
}

fn tree(agent: &Agent, path: &str) -> Decision {
    agent.call("tree", json!({ "path": path }))
}

/// Those of an allowed call, as an auditor sees them.
#[track_caller]
fn checks(site: &Site, decision: Decision) -> Vec<Value> {
    let opened = site.opened(decision.allowed().decision());
    assert_eq!(opened.disagreement, None);
    opened.checks.iter().map(|check| json!(check)).collect()
}

#[test]
fn one_private_rule_keeps_a_secret_from_a_file_tool_from_cat_and_from_a_search() {
    let site = site(&forbid(r#"like "*/.env""#));
    let agent = agent(&site);
    assert_eq!(checks(&site, exec(&agent, "grep -r x src")).len(), 3);
    assert_eq!(checks(&site, exec(&agent, "cat src/*/*.rs")).len(), 2);

    site.write("repo/src/b/.env", "");
    let named = "the policy does not allow it: it would read `$WORKSPACE/src/b/.env`.";
    let by_tool = agent.call("read", json!({ "path": "src/b/.env" }));
    by_tool.refused(Code::Denied, named);
    for command in ["cat src/b/.env", "cd src && cat b/.e*", "grep -r x src"] {
        exec(&agent, command).refused(Code::Denied, named);
    }
    exec(&agent, "grep -r --exclude=.env x src").allowed();
    exec(&agent, "rm src/a/1.rs").refused(Code::Denied, "it would write `$WORKSPACE/src/a/1.rs`");
    exec(&agent, "id -u").refused(Code::Denied, "it would run `id -u`");
}

#[test]
fn each_distinct_effect_is_one_check_and_a_tool_with_facts_keeps_its_own() {
    let site = site(
        r#"permit (principal, action == box::Action::"head", resource) when { context.input.lines <= 5 };
           permit (principal, action == Effect::Action::"sql", resource) when { context.input.verb == "select" };"#,
    );
    let agent = agent(&site);
    let read = json!({ "effect": "read", "path": "$WORKSPACE/a" });
    let run = json!({ "effect": "run", "program": "cat", "command": "cat a ./a" });
    assert_eq!(
        checks(&site, exec(&agent, "cat a ./a")),
        [read.clone(), run]
    );

    let head = |path, lines| agent.call("head", json!({ "path": path, "lines": lines }));
    assert_eq!(checks(&site, head("a", 5)), [json!({ "lines": 5 }), read]);
    head("a", 6).denied();
    head("/etc/passwd", 5).denied();

    let query = |sql| agent.call("query", json!({ "sql": sql }));
    let select = json!({ "effect": "sql", "verb": "select", "table": "public.notes" });
    assert_eq!(
        checks(&site, query("/* why */ SELECT * FROM Notes")),
        [select]
    );
    query("SELECT 1; DROP TABLE notes").refused(Code::Denied, "`drop` on `public.notes`");
}

#[test]
fn a_folder_above_a_forbidden_one_is_split_and_tells_no_name_from_it() {
    let site = site(&forbid(r#"like "$WORKSPACE/src/keys/*""#));
    let agent = agent(&site);
    let folders: Vec<_> = checks(&site, tree(&agent, "src"))
        .iter()
        .filter_map(|check| Some(check["folder"].as_str()?.to_owned()))
        .collect();
    assert_eq!(
        folders,
        [
            "$WORKSPACE/src/*",
            "$WORKSPACE/src/a/*",
            "$WORKSPACE/src/b/*"
        ]
    );

    site.write("repo/src/keys/bank/merger.pem", "");
    let refusal = tree(&agent, "src/keys/bank").denied();
    assert!(!refusal.failure.told.contains("merger"), "{refusal:?}");
    tree(&agent, "src").denied();
}

#[test]
fn a_refusal_confirms_no_guess_at_a_name_that_only_the_disk_knows() {
    let site = site(&forbid(r#"like "$WORKSPACE/keys/*""#));
    site.write("repo/keys/bank/merger/a", "");
    std::os::unix::fs::symlink("../keys/bank/merger/a", site.path("repo/src/link")).unwrap();
    // The agent may list `keys`, and no folder in it.
    let agent = agent(&site);
    let told = |command: &str| exec(&agent, command).denied().failure.told;
    for command in [
        "cat src/link",
        "cat src/link src/a",
        "grep 'merger a keys/bank/merger/a' src/link",
        "cat src/link keys/bank/merger/z*",
    ] {
        assert_has(
            told(command),
            "it would read something below `$WORKSPACE/keys/bank`",
        );
    }
    assert_has(
        told("cat keys/*/*/*"),
        "something below `$WORKSPACE/keys/bank`",
    );
    // One of these sorts before the link's target, and one after it.
    for guess in ["keys/a", "keys/z"] {
        let named = format!("it would read `$WORKSPACE/{guess}`");
        assert_has(told(&format!("cat src/link {guess}")), &named);
    }
    let escaped = agent.call("exec", r#"{"command":"ls src/a/29\u002a"}"#);
    escaped.refused(Code::Denied, "it would run `ls`");
}

#[test]
fn a_folder_that_cannot_be_checked_within_the_limit_is_denied_until_its_rule_is_disclosed() {
    let rule = forbid(r#"like "*/secret.rs""#);
    let site = site(&rule);
    let agent = agent(&site);
    tree(&agent, "src").refused(Code::Denied, "602 paths below `$WORKSPACE/src`");
    site.compile(&policy(&format!("@disclose {rule}")));
    assert_eq!(checks(&site, tree(&agent, "src")).len(), 2);
}

#[test]
fn the_floor_holds_for_every_path_of_a_folder() {
    let mut site = site("");
    site.floor = Some(
        r#"permit (principal, action, resource);
           forbid (principal, action == Effect::Action::"read", resource)
           when { context.input.path like "*.pem" || context.input.path == "$WORKSPACE/src/b/77.rs" };"#,
    );
    site.compile(&policy(""));
    let agent = agent(&site);
    assert_eq!(checks(&site, tree(&agent, "src/a")).len(), 2);
    tree(&agent, "src/b").refused(Code::Denied, "it would read `$WORKSPACE/src/b/77.rs`");
    site.write("repo/src/a/z.pem", "");
    tree(&agent, "src/a").refused(Code::Denied, "the floor says");
}

#[test]
fn a_large_folder_that_needs_approval_is_held_and_then_runs() {
    let site = site(&format!(
        r#"forbid {READ} when {{ context.input.path like "$WORKSPACE/src/b/*" && context.approvals < 1 }};"#
    ));
    let agent = agent(&site);
    site.approve(tree(&agent, "src").held(), "ann").unwrap();
    assert_eq!(checks(&site, tree(&agent, "src")).len(), 2);
}

#[test]
fn an_approval_covers_what_is_unknown_and_not_what_is_forbidden_beside_it() {
    let site = site(
        r#"permit (principal, action == Effect::Action::"unknown", resource) when { context.approvals >= 1 };"#,
    );
    let agent = agent(&site);
    let Decision::Question(Question::Held(held)) = exec(&agent, "cat $FILE") else {
        panic!("it was not held");
    };
    assert_has(held.explain().sentence, "its effect is unknown (");
    exec(&agent, "cat $FILE /etc/passwd").refused(Code::Denied, "it would read `/etc/passwd`");

    let mut parts = site.gate_parts();
    parts.approvals.conceal = true;
    let agent = Agent::with_parts(&site, "box", parts);
    let told = |command| exec(&agent, command).denied().failure.told;
    assert_eq!(told("cat $FILE"), told("cat /etc/passwd"));
}

#[test]
fn a_budget_on_a_tool_is_seen_by_the_rules_on_its_effects() {
    let site = site(&format!(
        "forbid {READ} when {{ context.usage.reads > 1 }};"
    ));
    let agent = agent(&site);
    agent.call("read", json!({ "path": "a" })).allowed();
    agent.call("read", json!({ "path": "a" })).denied();
}

#[test]
fn a_forbid_of_a_tool_or_its_class_holds_although_the_tool_has_no_check() {
    let site = site(
        r#"forbid (principal, action == box::Action::"exec", resource);
           forbid (principal == Agent::"intern", action in Class::Action::"bulk", resource);"#,
    );
    exec(&agent(&site), "cat a").denied();
    tree(&agent(&site), "src").allowed();
    let intern = agent(&site).named("intern");
    tree(&intern, "src").denied();
    intern.call("read", json!({ "path": "a" })).allowed();
}

#[test]
fn a_tool_is_offered_if_its_effects_might_be_allowed() {
    let site = site("");
    let agent = agent(&site);
    let tools = ["exec", "query", "read", "head"].map(str::to_owned);
    let offered = block_on(agent.gate.might_allow("box", &agent.caller, &tools));
    assert_eq!(offered.unwrap(), [true, false, true, false]);
}

#[test]
fn no_mode_lets_a_command_into_our_own_directory() {
    let site = site("");
    let agent = agent(&site).in_mode(Mode::Warn);
    exec(&agent, "cat /etc/passwd").unenforced();
    exec(&agent, "cat ../zkmcp/card.json").denied();
}
