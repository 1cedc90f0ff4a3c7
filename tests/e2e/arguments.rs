//! Arguments on their way through the gateway. How they are judged is tested in the gate.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use crate::{DENIED, INVALID, assert_has, site::Site};

#[test]
fn a_link_out_of_the_allowed_folder_is_followed_on_the_servers_disk() {
    let site = Site::files();
    fs::create_dir(site.path("elsewhere")).unwrap();
    symlink(site.path("elsewhere"), site.path("repo/src/link")).unwrap();
    let arguments = json!({ "path": site.path("repo/src/link/a"), "content": "" });
    site.wrap("files")
        .refused("write_file", arguments, DENIED, "does not allow");
}

#[test]
fn allowed_arguments_reach_the_server_as_they_were_written() {
    let site = Site::firm();
    let wire = site.wrap("firm");
    let arguments = r#"{"payee": "Änn", "amount": 2750.0}"#;
    wire.call("payments.transfer", arguments);
    assert_has(wire.server.next().unwrap(), arguments);
    let beyond_a_float = r#"{"payee": "Ann", "amount": 1e400}"#;
    site.wrap("firm")
        .refused("payments.transfer", beyond_a_float, INVALID, "`amount`");
}

#[test]
fn a_key_that_comes_twice_or_in_another_case_is_refused() {
    let site = Site::files();
    let wire = site.wrap("files");
    for (arguments, saying) in [
        (r#"{"path": "/repo/src/a", "Path": "/etc/passwd"}"#, "Path"),
        (r#"{"path": "/repo/src/a", "path": "/etc/passwd"}"#, "twice"),
        (
            r#"{"path": "/repo/src/a", "p\u0061th": "/etc/passwd"}"#,
            "twice",
        ),
        (
            r#"{"path": "/repo/src/a", "content": {"a": 1, "a": 2}}"#,
            "twice",
        ),
    ] {
        wire.refused("write_file", site.moved(arguments), INVALID, saying);
    }
}

#[test]
fn even_in_audit_mode_no_path_reaches_the_directory_itself() {
    let facts = "[servers.files.tools.read]\nfacts.path = { type = \"path\", from = [\"/path\"] }";
    let site = Site::new(facts, "permit (principal, action, resource);");
    let arguments = json!({ "path": site.path("zkmcp/policy.cedar") });
    site.wrap("files --mode audit")
        .refused("read", arguments, DENIED, "does not allow");
}

#[test]
fn a_tool_gets_no_permission_from_its_name_or_its_hints() {
    let site = Site::files();
    let wire = site.wrap("files");
    wire.client.request(1, "tools/list", json!({}));
    let tool =
        json!({ "name": "get_report", "inputSchema": {}, "annotations": { "readOnlyHint": true } });
    wire.server
        .answer(&wire.server.receive(), json!({ "tools": [tool] }));
    assert_eq!(
        wire.client.receive()["result"]["tools"],
        Value::from(vec![tool])
    );
    wire.refused("get_report", "{}", DENIED, "does not allow");
}
