//! The commands and settings of the queue of approvals. Its rules are tested in the gate.

use serde_json::{Value, json};

use crate::{
    DECLINED, DENIED, HELD, assert_has,
    site::{CARD, Site},
    web::Remote,
    wire::Wire,
};

pub(crate) const PAY: &str = "payments.transfer";

pub(crate) fn paying(amount: i64) -> Value {
    json!({ "payee": "Ann", "amount": amount })
}

impl Site {
    pub(crate) fn with_approvers(self, names: &[&str]) -> Self {
        self.write("passphrase", "correct horse battery\n");
        for name in names {
            self.ok(&format!("approver add {name} --passphrase-file passphrase"));
        }
        self
    }

    pub(crate) fn approve(&self, id: &str, name: &str) -> String {
        self.ok(&format!(
            "queue approve {id} --as {name} --passphrase-file passphrase"
        ))
    }

    pub(crate) fn waiting(&self) -> Vec<Value> {
        self.json("queue list").as_array().unwrap().clone()
    }

    /// What `verify` says of a decision's opening, against the whole ledger.
    pub(crate) fn opened(&self, id: &str) -> String {
        self.audit();
        self.write("opening.json", self.ok(&format!("ledger disclose {id}")));
        self.ok(&format!(
            "verify --card {CARD} --ledger ledger.jsonl --opening opening.json"
        ))
    }
}

impl Wire {
    /// Its id in the queue.
    #[track_caller]
    pub(crate) fn held(&self, tool: &str, arguments: impl ToString) -> String {
        self.refused(tool, arguments, HELD, "retry exactly the same call later")["approvalId"]
            .as_str()
            .unwrap()
            .into()
    }
}

#[test]
fn a_call_waits_until_a_person_approves_it_at_the_command_line() {
    let site = Site::firm().with_approvers(&["ann"]);
    let first = site.wrap("firm");
    let id = first.held(PAY, paying(4500));
    first.call_with(
        PAY,
        &paying(4500),
        json!({ "approvals": 1, "io.zkmcp/approvals": 1 }),
    );
    first.assert_refusal(HELD, "");
    first.refused(PAY, paying(8000), DENIED, "the floor");
    let [waiting] = site.waiting().try_into().unwrap();
    assert_eq!(
        waiting["sentence"],
        r#"The agent default asks to run payments.transfer on firm, with amount = 4500, payee = "Ann"."#
    );
    site.fails(
        &format!("policy explain {id}"),
        1,
        "held for approval: with 1 approval it is permitted",
    );

    site.write("guess", "wrong");
    site.fails(
        &format!("queue approve {id} --as ann --passphrase-file guess"),
        1,
        "passphrase is wrong",
    );
    site.fails(&format!("queue approve {id} --as ann"), 2, "no terminal");
    site.fails(
        &format!("queue approve {id} --as anne --passphrase-file passphrase"),
        2,
        "did you mean `ann`",
    );
    first.held(PAY, paying(4500));
    site.write("passphrase", "\u{feff}correct horse battery\r\n\r\n");
    assert_has(
        site.approve(&id[..10], "Ann"),
        "it runs when the agent retries it",
    );
    drop(first);

    let paid = site.wrap("firm").allowed(PAY, paying(4500));
    assert_has(site.opened(paid.nullifier()), "signed by: ann");
}

#[test]
fn one_person_cannot_approve_twice_or_be_added_twice() {
    let site = Site::new(
        "[servers.any.tools.launch]",
        "permit (principal, action, resource) when { context.approvals >= 2 };",
    )
    .with_approvers(&["ann"]);
    let wire = site.wrap("any");
    let id = wire.held("launch", "{}");
    assert_has(site.approve(&id, "ann"), "it needs 1 more");
    site.fails(
        &format!("queue approve {id} --as ann --passphrase-file passphrase"),
        2,
        "a second person",
    );

    let ann = site.read("zkmcp/approvers/ann.pub");
    site.fails(
        &format!("approver add twin --public-key={ann}"),
        1,
        "cannot count as two",
    );
    site.fails(
        "approver add ANN --passphrase-file passphrase",
        1,
        "already",
    );
    site.fails(
        "approver add ../x --passphrase-file passphrase",
        2,
        "letters",
    );
    assert!(
        !site
            .read("zkmcp/keys/approvers/ann.age")
            .contains("zkmcp-secret")
    );
}

#[test]
fn a_new_approver_brings_no_edit_into_force_and_a_removed_one_counts_for_nothing() {
    let site = Site::firm();
    let wire = site.wrap("firm");
    site.write(
        "zkmcp/policy.cedar",
        "permit (principal, action, resource);",
    );
    let site = site.with_approvers(&["ann"]);
    site.approve(&wire.held(PAY, paying(4500)), "ann");
    site.ok("approver remove ann");
    wire.held(PAY, paying(4500));
    assert_eq!(site.json("approver list"), json!([]));
}

#[test]
fn a_setting_bounds_the_queue_and_commands_deny_and_prune_its_calls() {
    let site = Site::firm();
    site.configure("[approvals]\nmax_waiting = 2");
    let wire = site.wrap("firm");
    let [id, _] = [4001, 4002].map(|amount| wire.held(PAY, paying(amount)));
    wire.refused(PAY, paying(4003), "approval.QUEUE_FULL", "too many");
    site.ok(&format!("queue deny {id}"));
    site.fails(&format!("queue deny {id}"), 2, "no call with the id");
    wire.refused(PAY, paying(4001), DECLINED, "a person has refused it");

    site.alter_ledger("UPDATE held SET since = since - 2");
    site.ok("ledger prune --older-than 0s");
    assert!(site.waiting().is_empty());
    assert_eq!(site.audit()["codes"][DECLINED], 2);
}

#[test]
fn a_concealed_hold_looks_like_any_denial_and_can_still_be_approved() {
    let site = Site::firm().with_approvers(&["ann"]);
    site.configure("decisions_tool = true\n[approvals]\nconceal = true");
    let wire = site.wrap("firm");
    let [held, denied] = [
        (PAY, paying(4500)),
        ("documents.read", json!({ "matterId": "no" })),
    ]
    .map(|(tool, arguments)| {
        wire.call(tool, arguments);
        let answer = wire.client.receive();
        answer.to_string().replace(
            answer["result"]["_meta"][crate::ERROR]["decisionId"]
                .as_str()
                .unwrap(),
            "",
        )
    });
    assert_eq!(held, denied);
    site.approve(site.waiting()[0]["approvalId"].as_str().unwrap(), "ann");
    wire.call("zkmcp_decisions", "{}");
    let history = wire.client.receive().to_string().to_lowercase();
    assert!(
        history.contains(PAY) && !history.contains("held") && !history.contains("approv"),
        "{history}"
    );
    wire.allowed(PAY, paying(4500));
}

#[test]
fn control_and_direction_characters_are_shown_and_not_obeyed() {
    let site = Site::firm();
    let id = site.wrap("firm").held(
        PAY,
        json!({ "memo": "\u{1b}[2K\rok\u{9b}", "payee": "A\u{202e}nn\u{200b}", "amount": 4500 }),
    );
    for shown in [site.ok("queue list"), site.ok(&format!("queue show {id}"))] {
        assert!(
            shown
                .chars()
                .all(|letter| letter == '\n' || (' '..='~').contains(&letter)),
            "{shown:?}"
        );
        assert_has(shown, r#"payee = "A\u{202e}nn\u{200b}""#);
    }
}

#[test]
fn a_webhook_is_told_once_with_a_signature_and_without_the_arguments() {
    use base64::{Engine, prelude::BASE64_STANDARD};
    let site = Site::firm();
    let hook = Remote::new();
    let secret = "a secret of at least 24 bytes";
    site.configure(&format!(
        "[approvals]\nwebhook = {{ url = \"{}\", secret = \"${{ZKMCP_HOOK}}\" }}",
        hook.url
    ));
    site.fails("wrap --server firm -- true", 2, "ZKMCP_HOOK is not set");
    let wire = site.wire(site.command("wrap --server firm").env("ZKMCP_HOOK", secret));
    let [id, _] = [4567; 2].map(|amount| wire.held(PAY, paying(amount)));
    hook.expect("POST").0.respond("503 Busy", "");
    let (request, body) = hook.expect("POST");
    assert_eq!(
        body["data"],
        json!({
            "approvalId": id,
            "agent": "default",
            "server": "firm",
            "method": "tools/call",
            "name": PAY,
            "approvalsNeeded": 1,
        })
    );
    assert!(!body.to_string().contains("payee"));
    let signed = format!(
        "{}.{}.{body}",
        request.header("webhook-id").unwrap(),
        request.header("webhook-timestamp").unwrap()
    );
    let tag = ring::hmac::sign(
        &ring::hmac::Key::new(ring::hmac::HMAC_SHA256, secret.as_bytes()),
        signed.as_bytes(),
    );
    assert_eq!(
        request.header("webhook-signature").unwrap(),
        format!("v1,{}", BASE64_STANDARD.encode(tag))
    );
    request.respond("204 No Content", "");
    wire.finish();
    hook.assert_quiet();
}
