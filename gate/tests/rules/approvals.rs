//! The queue of approvals, and those who sign.

use serde_json::json;
use zkmcp_ledger::Rewrite;
use zkmcp_receipt::{Code, Outcome};

use crate::{
    agent::{Agent, Expect, PAY},
    assert_has,
    site::{HOUR, MINUTE, Site, firm_policy},
};

#[test]
fn a_call_waits_for_a_person_and_then_runs_once_through_any_gate() {
    let site = Site::firm();
    let first = Agent::new(&site, "firm");
    first.pay(2750).allowed();
    let id = first.pay(4500).held();
    assert_eq!(
        first
            .call(PAY, r#"{"amount": 4500.0, "payee": "Ann"}"#)
            .held(),
        id
    );
    let claiming = json!({ "payee": "Ann", "amount": 4500, "approvals": 1 });
    first
        .call(PAY, claiming)
        .refused(Code::InvalidRequest, "approvals");
    first.pay(8000).refused(Code::Denied, "the floor");
    assert_eq!(site.waiting().len(), 1);

    site.approve(id, "ann").unwrap();
    assert_ne!(first.pay(4501).held(), id);
    drop(first);

    let second = Agent::new(&site, "firm");
    let third = Agent::new(&site, "firm");
    let paid = second.pay(4500).allowed();
    assert_eq!(
        site.opened(paid.decision()).approvers,
        ["ann".into()].into()
    );
    site.set_clock(25 * HOUR);
    assert_ne!(third.pay(4500).held(), id);
}

#[test]
fn two_approvals_take_two_people_and_both_must_be_fresh() {
    let site = Site::new(
        "[servers.any.tools.launch]",
        "permit (principal, action, resource) when { context.approvals >= 2 };",
    );
    let agent = Agent::new(&site, "any");
    let launch = || agent.call("launch", "{}");
    let id = launch().held();
    site.approve(id, "ann").unwrap();
    assert_has(site.approve(id, "ann").unwrap_err(), "a second person");
    assert_eq!(launch().held(), id);

    site.set_clock(10 * MINUTE + 1);
    site.approve(id, "bob").unwrap();
    assert_eq!(launch().held(), id);
    site.approve(id, "ann").unwrap();
    let opened = site.opened(launch().allowed().decision());
    assert_eq!(opened.approvers, ["ann".into(), "bob".into()].into());
    launch().held();
    assert_eq!(site.audit().outcomes[&Outcome::Approved], 3);
}

#[test]
fn the_approval_of_someone_whom_the_card_no_longer_names_counts_for_nothing() {
    let mut site = Site::firm();
    let agent = Agent::new(&site, "firm");
    site.approve(agent.pay(4500).held(), "ann").unwrap();
    site.approvers.remove("ann");
    site.compile(&firm_policy());
    agent.pay(4500).held();
}

#[test]
fn a_denied_call_is_not_queued_again_for_a_while_and_the_queue_is_bounded() {
    let site = Site::firm();
    let mut parts = site.gate_parts();
    parts.approvals.max_waiting = 2;
    let agent = Agent::with_parts(&site, "firm", parts);
    let id = agent.pay(4001).held();
    agent.pay(4002).held();
    agent.pay(4003).refused(Code::QueueFull, "too many");

    site.deny(id).unwrap();
    assert_has(site.deny(id).unwrap_err(), "no call with the id");
    agent
        .pay(4001)
        .refused(Code::Declined, "a person has refused it");
    assert_eq!(site.waiting().len(), 1);

    site.set_clock(1);
    site.location()
        .prune(site.clock().now(), Rewrite::IfQuick)
        .unwrap();
    assert!(site.waiting().is_empty());
    agent
        .pay(4001)
        .refused(Code::Declined, "a person has refused it");

    site.set_clock(10 * MINUTE + 1);
    agent.pay(4001).held();
    assert_eq!(site.audit().codes[&Outcome::Denied][&Code::Declined], 3);
}

#[test]
fn a_denial_stands_until_it_lapses_even_if_the_call_no_longer_needs_a_person() {
    let site = Site::new(
        "[servers.any.tools.launch]",
        "permit (principal, action, resource) when { context.approvals >= 1 };",
    );
    let agent = Agent::new(&site, "any");
    let launch = || agent.call("launch", "{}");
    site.deny(launch().held()).unwrap();
    site.compile("permit (principal, action, resource);");
    launch().refused(Code::Declined, "a person has refused it");
    site.set_clock(10 * MINUTE + 1);
    launch().allowed();
}

#[test]
fn an_approved_call_stays_in_the_queue_for_as_long_as_it_can_run() {
    let site = Site::firm();
    let agent = Agent::new(&site, "firm");
    let id = agent.pay(4500).held();
    site.set_clock(24 * HOUR - MINUTE);
    site.approve(id, "ann").unwrap();
    site.set_clock(24 * HOUR + MINUTE);
    assert_eq!(site.waiting().len(), 1);

    site.location()
        .prune(site.clock().now(), Rewrite::IfQuick)
        .unwrap();
    assert!(site.waiting().is_empty());
    agent.pay(4500).held();
}

#[test]
fn a_concealed_queue_answers_only_with_denials_and_its_calls_can_still_be_approved() {
    let site = Site::firm();
    let mut parts = site.gate_parts();
    parts.approvals.conceal = true;
    parts.approvals.max_waiting = 1;
    let agent = Agent::with_parts(&site, "firm", parts);
    let told = |decision| {
        let refusal = Expect::denied(decision);
        let explanation = refusal.explain();
        let all = format!("{} {:?}", explanation.sentence, explanation.details);
        all.replace(&refusal.decision.to_string(), "")
    };
    let denial = told(agent.call("documents.read", json!({ "matterId": "no" })));
    assert_eq!(told(agent.pay(4001)), denial, "held");
    assert_eq!(told(agent.pay(4500)), denial, "the queue is full");
    site.deny(site.waiting()[0].id).unwrap();
    assert_eq!(told(agent.pay(4001)), denial, "declined");

    agent.pay(4500).denied();
    site.approve(site.waiting()[0].id, "ann").unwrap();
    agent.pay(4500).allowed();
}
