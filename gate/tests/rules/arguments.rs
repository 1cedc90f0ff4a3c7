//! Arguments that gateways and servers are known to get wrong.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;
use zkmcp_gate::Mode;
use zkmcp_receipt::Code::{Denied, InvalidRequest};

use crate::{
    agent::{Agent, Expect, PAY},
    site::{ALLOW_ALL, Site},
};

#[test]
fn a_write_outside_the_allowed_folder_is_refused() {
    let site = Site::files();
    fs::create_dir(site.path("elsewhere")).unwrap();
    symlink(site.path("elsewhere"), site.path("repo/src/link")).unwrap();
    symlink(site.path("not-there-yet"), site.path("repo/src/dangling")).unwrap();
    let agent = Agent::new(&site, "files");
    let write = |path: &str| {
        let arguments = json!({ "path": path, "content": "" });
        agent.call("write_file", site.moved(&arguments.to_string()))
    };
    for path in ["/repo/src-old/a", "/repo/src/link/a", "/repo/src/dangling"] {
        write(path).denied();
    }
    for path in ["/repo/src/../README.md", "/repo/src/a\0"] {
        write(path).refused(InvalidRequest, "`path`");
    }
    write("/repo/src/new/folder/a").allowed();
}

#[test]
fn a_secret_cannot_be_read_under_any_spelling() {
    let site = Site::files();
    let agent = Agent::new(&site, "files");
    for (path, code) in [
        ("/repo/.env.production", Denied),
        ("/repo/.env/", Denied),
        ("/repo//.env", Denied),
        (".env", InvalidRequest),
        ("~/.ssh/id", InvalidRequest),
    ] {
        let arguments = site.moved(&json!({ "path": path }).to_string());
        agent
            .call("read_text_file", arguments)
            .refused(code, "refused");
    }
    let read = |arguments| agent.call("read_multiple_files", site.moved(arguments));
    read(r#"{"paths": ["/repo/a", "/repo/.env"], "path": "/repo/a"}"#)
        .refused(InvalidRequest, "`path`");
    read(r#"{"paths": ["/repo/a", "/repo/.env"]}"#).denied();
}

#[test]
fn a_permit_holds_a_path_as_it_was_sent_and_a_repeated_path_is_checked_once() {
    let site = Site::files();
    let agent = Agent::new(&site, "files");
    for path in [
        "/repo/.env.example",
        "/repo/src/./a.rs",
        "/repo/docs/Übersicht 2026.md",
    ] {
        let arguments = site.moved(&json!({ "path": path }).to_string());
        let permit = agent.call("read_text_file", &arguments).allowed();
        assert_eq!(permit.call().arguments.get(), arguments);
    }
    let several = site.moved(r#"{"paths": ["/repo/a", "/repo/b", "/repo/a"]}"#);
    let permit = agent.call("read_multiple_files", several).allowed();
    assert_eq!(permit.receipt().unwrap().body().facts_commitments.len(), 2);
}

#[test]
fn a_move_is_judged_by_both_ends_and_all_that_it_holds() {
    let site = Site::files();
    site.write("repo/src/app/config/.env", "");
    site.write("repo/src/lib/a.rs", "");
    let agent = Agent::new(&site, "files");
    let moving = |from: &str, to: &str| {
        agent.call(
            "move_file",
            json!({ "source": site.path(from), "destination": site.path(to) }),
        )
    };
    moving("repo/src/a", "repo/a").denied();
    moving("repo/a", "repo/src/a").denied();
    moving("repo/src/.ssh", "repo/src/keys").denied();
    moving("repo/src/app", "repo/src/open").denied();
    moving("repo/src/lib", "repo/src/library").allowed();
}

#[test]
fn no_mode_lets_a_path_reach_the_directory_itself() {
    let facts = r#"[servers.files.tools]
        read.facts.path = { type = "path", from = ["/path"] }
        pack.facts.path = { type = "path", from = ["/path"], subtree = true }"#;
    let site = Site::new(facts, ALLOW_ALL);
    site.write("zkmcp/keys/owner.key", "");
    symlink(site.path("zkmcp/keys"), site.path("innocent")).unwrap();
    for mode in [Mode::Strict, Mode::Warn, Mode::Audit] {
        let agent = Agent::new(&site, "files").in_mode(mode);
        for (tool, path) in [
            ("read", "zkmcp/policy.cedar"),
            ("read", "innocent/owner.key"),
            ("pack", ""),
        ] {
            agent
                .call(tool, json!({ "path": site.path(path) }))
                .denied();
        }
    }
}

#[test]
fn mail_is_judged_by_every_address_and_has_no_other_way_out() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm");
    let send = |arguments| agent.call("email.send", arguments);
    let attaching = json!({ "to": "a@firm.example", "attachments": ["x"] });
    send(attaching).refused(InvalidRequest, "`attachments`");
    send(json!({ "to": "a@firm.example", "bcc": "b@other.example" })).denied();
    send(json!({ "to": "a@firm.example; b@other.example" })).refused(InvalidRequest, "`to`");
    let ann = "Ann Lee <Ann@Firm.Example>";
    for to in [
        json!(ann),
        json!([ann, "b@firm.example"]),
        json!(format!("{ann}, b@firm.example")),
    ] {
        let arguments = json!({ "to": to });
        assert_eq!(
            send(arguments.clone()).allowed().call().arguments.get(),
            arguments.to_string()
        );
    }
}

#[test]
fn an_amount_is_a_whole_number_in_range_however_it_is_written() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm");
    let pay = |amount: &str| agent.call(PAY, format!(r#"{{"payee": "Ann", "amount": {amount}}}"#));
    for amount in ["-5", "1e400", "\"2750\"", "2750.5"] {
        pay(amount).refused(InvalidRequest, "`amount`");
    }
    pay("2750.0").allowed();
}

#[test]
fn nothing_in_the_arguments_sets_the_trusted_context() {
    let site = Site::new(
        "groups = [\"admins\"]\n[servers.any.tools.run]",
        r#"permit (principal in Group::"admins", action, resource);
           permit (principal, action, resource) when { context.approvals >= 1 };"#,
    );
    let claims = json!({
        "agent": "root",
        "groups": ["admins"],
        "approvals": 1,
        "context": { "approvals": 1 },
    });
    Agent::new(&site, "any").call("run", claims).held();
    let mut root = Agent::new(&site, "any").named("root");
    root.caller.groups.insert("admins".into());
    root.call("run", "{}").allowed();
}
