//! Approval by the person at a trusted client.

use serde_json::{Value, json};
use zkmcp_gate::{Decision, DialogAnswer};
use zkmcp_receipt::Code;

use crate::{
    agent::{Agent, Expect, PAY, paying},
    assert_has,
    site::Site,
};

fn offering_a_dialog(agent: &Agent, tool: &str, arguments: Value) -> Decision {
    let mut attempt = agent.attempt(tool, arguments);
    attempt.allow_dialog();
    agent.authorize(attempt)
}

pub(crate) fn pay_and_answer(agent: &Agent, answer: DialogAnswer) -> Decision {
    let dialog = offering_a_dialog(agent, PAY, paying(4500)).dialog();
    assert_has(dialog.text(), "amount = 4500");
    agent.authorize(dialog.answered(answer))
}

#[test]
fn only_a_yes_approves_and_a_dismissed_dialog_leaves_the_call_to_the_queue() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm");
    pay_and_answer(&agent, DialogAnswer::Declined).refused(Code::Declined, "did not approve");
    pay_and_answer(&agent, DialogAnswer::TooLate).refused(Code::Declined, "in time");
    assert!(site.waiting().is_empty());
    pay_and_answer(&agent, DialogAnswer::Unasked).held();

    let paid = pay_and_answer(&agent, DialogAnswer::Approved).allowed();
    let opened = site.opened(paid.decision());
    assert!(opened.context.elicited && opened.approvers.is_empty());
    assert_eq!(opened.context.usage["paid"], 4500);
    assert!(site.waiting().is_empty());
}

#[test]
fn a_dialog_does_not_overrule_an_approver_who_has_refused() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm");
    let dialog = offering_a_dialog(&agent, PAY, paying(4500)).dialog();
    site.deny(agent.pay(4500).held()).unwrap();
    let approved = dialog.answered(DialogAnswer::Approved);
    agent
        .authorize(approved)
        .refused(Code::Declined, "a person has refused it");
}

#[test]
fn a_call_that_is_too_long_takes_a_secret_or_needs_two_people_goes_to_the_queue() {
    let site = Site::new(
        "[servers.any.tools]\none = {}\ntwo = {}",
        r#"permit (principal, action == any::Action::"one", resource) when { context.approvals >= 1 };
           permit (principal, action, resource) when { context.approvals >= 2 };"#,
    );
    let agent = Agent::new(&site, "any");
    offering_a_dialog(&agent, "one", json!({})).dialog();
    offering_a_dialog(&agent, "one", json!({ "text": "a".repeat(400) })).held();
    offering_a_dialog(&agent, "two", json!({})).held();

    let mut attempt = agent.attempt("one", json!({ "key": "vault://key" }));
    attempt.secret_arguments = vec![vec!["key".into()]];
    attempt.allow_dialog();
    agent.authorize(attempt).held();
}

#[test]
fn a_dialog_keeps_no_large_credentials_and_is_shown_once() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm");
    let mut attempt = agent.attempt(PAY, paying(4500));
    attempt.credentials.opening = Some("a".repeat(1 << 20));
    attempt.allow_dialog();
    let dialog = agent.authorize(attempt).dialog();

    let mut dismissed = dialog.answered(DialogAnswer::Unasked);
    assert!(dismissed.credentials.opening.is_none());
    dismissed.allow_dialog();
    agent.authorize(dismissed).held();
}
