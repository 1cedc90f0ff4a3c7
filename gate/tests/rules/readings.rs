//! A call is judged as its server will read it.

use serde_json::{Value, json};
use zkmcp_receipt::Code::{Denied, InvalidRequest};

use crate::{
    agent::{Agent, Expect},
    site::Site,
};

#[test]
fn git_stages_a_forbidden_file_under_no_spelling_and_a_packed_list_of_others_passes() {
    let site = Site::new(
        include_str!("../../../examples/git/facts.toml"),
        r#"permit (principal, action, resource);
           forbid (principal, action == git::Action::"git_add", resource)
           when { context.input.file == ".env" };"#,
    );
    site.write("repo/.env", "");
    let agent = Agent::new(&site, "git");
    let repo = site.path("repo");
    let add = |files: Value| agent.call("git_add", json!({ "repo_path": repo, "files": files }));
    add(json!(r#"[".env"]"#)).denied();
    for file in ["./.env", "a/../.env", ".", ".e*"] {
        add(json!([file])).denied();
    }
    add(json!(r#"[".env", NaN]"#)).refused(InvalidRequest, "`files`");

    let packed = json!(r#"["a", "b"]"#);
    let decision = add(packed.clone()).allowed().decision();
    assert_eq!(
        json!(site.opened(decision).call)["arguments"]["files"],
        packed
    );
    assert_eq!(
        json!(site.opening(decision))["normalizer"]["definition"]["version"],
        2
    );
    agent
        .call(
            "git_commit",
            json!({ "repo_path": repo, "message": r#"[".env"]"# }),
        )
        .allowed();
}

#[test]
fn a_forbid_on_githubs_files_branches_and_repositories_holds_for_each_spelling() {
    let site = Site::new(
        include_str!("../../../examples/github/facts.toml"),
        r#"permit (principal, action, resource);
           forbid (principal, action == github::Action::"create_or_update_file", resource)
           when {
             context.input.file like ".github/*" ||
             context.input.branch == "main" ||
             context.input.repo == "vault"
           };"#,
    );
    let agent = Agent::new(&site, "github");
    let plain = json!({
        "owner": "acme",
        "repo": "widgets",
        "branch": "fix",
        "path": "/src/a.rs",
        "content": "[]",
    });
    for (key, value, code) in [
        ("path", "/.github/workflows/x.yml", Denied),
        ("path", "%2Egithub/workflows/x.yml", Denied),
        ("branch", "refs/heads/main", Denied),
        ("repo", "Vault", Denied),
        ("repo", "widgets/contents/.github", InvalidRequest),
    ] {
        let mut arguments = plain.clone();
        arguments[key] = value.into();
        agent
            .call("create_or_update_file", arguments)
            .refused(code, "");
    }
    agent.call("create_or_update_file", plain).allowed();
}

#[test]
#[cfg(target_os = "linux")]
fn where_the_disk_ignores_case_a_secret_has_no_other_spelling_and_the_opening_says_so() {
    let site = Site::files();
    let agent = Agent::new(&site, "files");
    let source = site.path("repo/src");
    let write = |name: &str| {
        agent.call(
            "write_file",
            json!({ "path": source.join(name), "content": "" }),
        )
    };
    write("key.PEM").allowed();

    // One file under both spellings is what such a disk shows.
    site.write("repo/src/.env", "");
    std::fs::hard_link(source.join(".env"), source.join(".ENV")).unwrap();
    write(".ENV").denied();
    write("key.PEM").denied();
    assert!(
        site.opened(write("README.md").allowed().decision())
            .context
            .caseless
    );
}
