//! `strict`, `warn` and `audit`, and what holds in all three.

use serde_json::json;
use zkmcp_gate::{Failure, Mode};
use zkmcp_receipt::{Code, Outcome};

use crate::{
    agent::{Agent, Expect, PAY},
    assert_has, block_on, log,
    site::{CARD, DAY, Site},
};

#[test]
fn strict_mode_computes_no_proof_for_a_denial() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm");
    agent
        .call(
            "email.send",
            json!({ "to": ["a@firm.example", "b@other.example"] }),
        )
        .denied();
    assert_eq!(site.shelf.proofs_made(), 0);
    agent
        .call("documents.read", json!({ "matterId": "matter-17" }))
        .allowed();
    assert_eq!(site.shelf.proofs_made(), 1);
}

#[test]
fn warn_mode_proves_what_it_can_and_permits_the_rest_with_what_strict_would_have_said() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm").in_mode(Mode::Warn);
    assert!(agent.pay(1).allowed().warning().is_none());
    for (amount, code) in [(8000, Code::Denied), (4500, Code::ApprovalRequired)] {
        let permit = agent.pay(amount).unenforced();
        assert_eq!(permit.warning().unwrap().failure.code, code);
        assert_has(log::take(), "strict mode would refuse it");
        site.set_clock(2 * DAY);
    }
    assert!(site.waiting().is_empty());
    assert_eq!(site.audit().outcomes[&Outcome::Unenforced], 2);
}

#[test]
fn audit_mode_proves_nothing_and_records_everything() {
    let site = Site::open();
    let agent = Agent::new(&site, "any").in_mode(Mode::Audit);
    for tool in ["yes", "no"] {
        assert!(agent.call(tool, "{}").unenforced().warning().is_none());
    }
    assert_eq!(site.shelf.proofs_made(), 0);
    assert_eq!(site.decisions(|row| row.outcome), [Outcome::Unenforced; 2]);
}

#[test]
fn no_mode_lets_through_a_barred_call_or_a_secret_without_a_proof() {
    let site = Site::open();
    for mode in [Mode::Strict, Mode::Warn, Mode::Audit] {
        let agent = Agent::new(&site, "any").in_mode(mode);
        let mut barred = agent.attempt("yes", "{}");
        barred.barred = Some(Failure::invalid("it is malformed"));
        agent
            .authorize(barred)
            .refused(Code::InvalidRequest, "it is malformed");

        let with_secret = |tool| {
            let mut attempt = agent.attempt(tool, json!({ "key": "vault://key" }));
            attempt.secret_arguments = vec![vec!["key".into()]];
            agent.authorize(attempt)
        };
        with_secret("yes").allowed();
        with_secret("no").denied();
    }
}

#[test]
fn the_floor_overrides_the_private_policy() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm");
    let fee = |amount| agent.call(PAY, json!({ "payee": "District Court", "amount": amount }));
    fee(5000).allowed();
    fee(5001).refused(Code::Denied, "the floor says");
    assert_has(site.read(CARD), "5000");
}

#[test]
fn a_tool_might_be_allowed_unless_the_policy_never_lets_this_agent_call_it() {
    let site = Site::new(
        r#"groups = ["ops"]
           servers.any.tools = { mine = {}, ops = {}, approved = {}, never = {}, "*" = {} }"#,
        r#"permit (principal == Agent::"me", action == any::Action::"mine", resource);
           permit (principal in Group::"ops", action == any::Action::"ops", resource);
           permit (principal, action == any::Action::"approved", resource)
           when { context.approvals >= 1 };
           permit (principal, action == any::Action::"*", resource)
           when { context.input.name == "named" };"#,
    );
    let all = ["mine", "ops", "approved", "never", "named", "unnamed"].map(str::to_owned);
    let possible = |agent: &Agent| -> Vec<&str> {
        let answers = block_on(agent.gate.might_allow("any", &agent.caller, &all)).unwrap();
        all.iter()
            .zip(answers)
            .filter(|(_, might)| *might)
            .map(|(tool, _)| tool.as_str())
            .collect()
    };
    assert_eq!(
        possible(&Agent::new(&site, "any").named("me")),
        ["mine", "approved", "named"]
    );
    let mut you = Agent::new(&site, "any").named("you");
    you.caller.groups.insert("ops".into());
    assert_eq!(possible(&you), ["ops", "approved", "named"]);
}
