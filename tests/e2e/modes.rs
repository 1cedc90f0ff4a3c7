//! The modes in the log, in `_meta` and in the commands. Their rules are tested in the gate.

use serde_json::json;

use crate::{DENIED, INVALID, RECEIPT, assert_has, site::Site};

#[test]
fn strict_mode_logs_one_line_for_each_decision_and_none_of_its_arguments() {
    let site = Site::firm();
    let wire = site.wire(site.command("wrap --server firm").env("ZKMCP_LOG", "debug"));
    let denial = wire.refused(
        "email.send",
        json!({ "to": ["a@firm.example", "b@other.example"] }),
        DENIED,
        "",
    );
    let passed = wire.allowed("documents.read", json!({ "matterId": "matter-17" }));
    let log = wire.finish();
    assert_eq!(log.matches("stage proof").count(), 1);
    let lines: Vec<_> = log
        .lines()
        .filter(|line| line.contains("decision"))
        .collect();
    assert_eq!(lines.len(), 2, "{log}");
    assert_has(
        lines[0],
        &format!(
            "denied tools/call firm/email.send for default, decision {}",
            denial["decisionId"].as_str().unwrap()
        ),
    );
    assert_has(
        lines[1],
        &format!(
            "allowed tools/call firm/documents.read for default, decision {}",
            passed.nullifier()
        ),
    );
    assert!(
        !log.contains("matter-17") && !log.contains("other.example"),
        "{log}"
    );
}

#[test]
fn warn_mode_proves_what_it_can_and_forwards_the_rest_without_a_receipt() {
    let site = Site::open();
    let wire = site.wrap("any --mode warn");
    wire.allowed("yes", "{}");
    wire.call("no", "{}");
    let passed = wire.passed();
    assert!(passed.receipt().is_null() && passed.params["_meta"][RECEIPT].is_null());
    assert_eq!(
        passed.result["_meta"]["io.zkmcp/authorization-warning"]["code"],
        DENIED
    );
    wire.refused("yes", r#"{"a": 1, "a": 2}"#, INVALID, "twice");
    assert_has(wire.finish(), "strict mode would refuse it");
    assert_eq!(
        site.decisions("outcome"),
        ["allowed", "unenforced", "denied"]
    );
    assert_eq!(site.audit()["outcomes"]["unenforced"], 1);
}

#[test]
fn replay_lists_what_a_draft_would_change_in_calls_that_audit_mode_recorded() {
    let site = Site::firm();
    site.configure("mode = \"audit\"");
    let wire = site.wrap("firm");
    for matter in ["matter-17", "matter-99", "matter-23"] {
        wire.call("documents.read", json!({ "matterId": matter }));
        assert!(wire.passed().receipt().is_null());
    }
    wire.finish();
    let wire = site.wrap("firm --mode strict");
    wire.refused(
        "documents.read",
        json!({ "matterId": "matter-99" }),
        DENIED,
        "",
    );
    wire.finish();
    let ids = site.decisions("nullifier");
    let changed = |line: &str| {
        let changes = site.json(line)["changes"].as_array().unwrap().clone();
        changes
            .iter()
            .map(|change| {
                (
                    change["recorded"]["nullifier"].clone(),
                    change["verdict"].clone(),
                )
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(changed("policy replay"), [(ids[1].clone(), json!("deny"))]);
    site.write(
        "draft.cedar",
        site.read("zkmcp/policy.cedar")
            .replace("matter-23", "matter-99"),
    );
    assert_eq!(
        changed("policy replay --policy draft.cedar"),
        [
            (ids[2].clone(), json!("deny")),
            (ids[3].clone(), json!("allow"))
        ]
    );
}

#[test]
fn an_agent_reads_its_own_decisions_only_when_the_config_says_so() {
    let site = Site::firm();
    let listed = |wire: &crate::wire::Wire| {
        wire.client.request(1, "tools/list", json!({}));
        wire.server
            .answer(&wire.server.receive(), json!({ "tools": [] }));
        wire.client.receive()["result"]["tools"].clone()
    };
    let off = site.wrap("firm --agent other");
    assert_eq!(listed(&off), json!([]));
    off.refused("zkmcp_decisions", "{}", DENIED, "does not allow");

    site.configure("decisions_tool = true");
    let on = site.wrap("firm");
    assert_eq!(listed(&on)[0]["name"], "zkmcp_decisions");
    let passed = on.allowed("documents.read", json!({ "matterId": "matter-17" }));
    on.call("zkmcp_decisions", "{}");
    let decisions = on.client.receive()["result"]["structuredContent"]["decisions"].clone();
    assert_eq!(decisions.as_array().unwrap().len(), 1);
    assert_eq!(decisions[0]["decisionId"], passed.nullifier());
    on.refused(
        "zkmcp_decisions",
        json!({ "agent": "other" }),
        INVALID,
        "agent",
    );
}
