//! A call is judged as its server will read it.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

use crate::{
    DENIED, INVALID, assert_has,
    site::{CARD, Site, ZKMCP},
    wire::Passed,
};

const GIT: &str = include_str!("../../examples/git/facts.toml");

/// The opening of a call, which must verify offline.
fn verified_opening(site: &Site, passed: &Passed) -> Value {
    site.write("receipt.json", passed.receipt());
    site.write("opening.json", site.ok(&format!("ledger disclose {}", passed.nullifier())));
    site.ok(&format!("verify --card {CARD} receipt.json --opening opening.json"));
    serde_json::from_str(&site.read("opening.json")).unwrap()
}

#[test]
fn git_stages_a_forbidden_file_under_no_spelling_and_a_packed_list_of_others_passes() {
    let site = Site::new(
        GIT,
        r#"permit (principal, action, resource);
           forbid (principal, action == git::Action::"git_add", resource) when { context.input.file == ".env" };"#,
    );
    site.write("repo/.env", "");
    let wire = site.wrap("git");
    let adding = |files: Value| json!({ "repo_path": site.path("repo"), "files": files });
    for files in [json!("[\".env\"]"), json!(["./.env"]), json!(["a/../.env"]), json!(["."]), json!([".e*"])]
    {
        wire.refused("git_add", adding(files), DENIED, "does not allow");
    }
    wire.refused("git_add", adding(json!("[\".env\", NaN]")), INVALID, "`files`");
    let passed = wire.allowed("git_add", adding(json!("[\"a\", \"b\"]")));
    assert_eq!(passed.params["arguments"]["files"], "[\"a\", \"b\"]");
    assert_eq!(verified_opening(&site, &passed)["normalizer"]["definition"]["version"], 2);
    wire.allowed("git_commit", json!({ "repo_path": site.path("repo"), "message": "[\".env\"]" }));
}

#[test]
fn a_released_card_refuses_what_it_would_misread_until_it_is_compiled_again() {
    let mut site = Site::empty();
    site.ledger = None;
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/0.1.0/.");
    assert!(Command::new("cp").arg("-R").args([released, site.path("")]).status().unwrap().success());
    let config = site.read("zkmcp/zkmcp.toml").replace("\"zkmcp\"", &json!(ZKMCP).to_string());
    site.write("zkmcp/zkmcp.toml", config);
    let packed =
        r#"call --server firm --tool payments.transfer --arguments {"payee":"[\"Ann\"]","amount":1}"#;
    site.set_clock(2 * 24 * 60 * 60);
    site.fails(packed, 1, "zkmcp policy compile");
    let id = site.decisions("nullifier").pop().unwrap();
    site.fails(&format!("policy explain {}", id.as_str().unwrap()), 1, "argument `payee`");
    site.json("policy compile");
    assert_has(site.ok(packed), "Paid 1");
}

#[test]
fn a_forbid_on_githubs_files_branches_and_repositories_holds_for_each_spelling() {
    let site = Site::new(
        include_str!("../../examples/github/facts.toml"),
        r#"permit (principal, action, resource);
           forbid (principal, action == github::Action::"create_or_update_file", resource)
           when { context.input.file like ".github/*" || context.input.branch == "main" || context.input.repo == "vault" };"#,
    );
    let wire = site.wrap("github");
    let plain =
        json!({ "owner": "acme", "repo": "widgets", "branch": "fix", "path": "/src/a.rs", "content": "[]" });
    for (key, value, code) in [
        ("path", "/.github/workflows/x.yml", DENIED),
        ("path", "%2Egithub/workflows/x.yml", DENIED),
        ("branch", "refs/heads/main", DENIED),
        ("repo", "Vault", DENIED),
        ("repo", "widgets/contents/.github", INVALID),
    ] {
        let mut arguments = plain.clone();
        arguments[key] = value.into();
        wire.refused("create_or_update_file", arguments, code, "");
    }
    wire.allowed("create_or_update_file", plain);
}

#[test]
#[cfg(target_os = "linux")]
fn where_the_disk_ignores_case_a_secret_has_no_other_spelling_and_the_opening_says_so() {
    let site = Site::files();
    let wire = site.wrap("files");
    let writing = |name: &str| json!({ "path": site.path("repo/src").join(name), "content": "" });
    wire.allowed("write_file", writing("key.PEM"));

    // One file under both spellings is what such a disk shows.
    site.write("repo/src/.env", "");
    fs::hard_link(site.path("repo/src/.env"), site.path("repo/src/.ENV")).unwrap();
    for name in [".ENV", "key.PEM"] {
        wire.refused("write_file", writing(name), DENIED, "does not allow");
    }
    let passed = wire.allowed("write_file", writing("README.md"));
    assert_eq!(verified_opening(&site, &passed)["context"]["caseless"], true);
}

#[test]
fn check_warns_of_a_tool_of_which_the_policy_sees_no_argument() {
    let site = Site::new("[servers.firm.tools.\"documents.read\"]", "permit (principal, action, resource);");
    site.configure(&format!("[servers.firm]\ncommand = [{ZKMCP:?}, \"demo-server\", \"deeds.log\"]"));
    assert_has(site.ok("policy check"), "firm/documents.read: its only argument, `matterId`, is free");
}

#[test]
fn replay_fails_on_a_change_only_when_it_is_asked_to() {
    let site = Site::open();
    site.wrap("any").allowed("yes", "{}");
    site.write("draft.cedar", "");
    site.ok("policy replay --fail-on-change");
    site.ok("policy replay --policy draft.cedar");
    site.fails("policy replay --policy draft.cedar --fail-on-change", 1, "1 that went through");
    site.fails("policy replay --policy draft.cedar --fail-on-change --json", 1, "newlyRefused");
}
