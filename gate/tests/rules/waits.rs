//! A caller that is kept waiting for its held call.

use std::time::Duration;

use zkmcp_gate::{Approvals, Decision, GateParts, Held, Question, Waited};
use zkmcp_receipt::Code;

use crate::{
    agent::{Agent, Expect},
    block_on,
    site::{PATIENCE, Site},
};

fn patient(site: &Site) -> Agent {
    let parts = site.gate_parts();
    let approvals = Approvals {
        wait: Some(PATIENCE),
        max_waiting: 2,
        ..parts.approvals
    };
    Agent::with_parts(site, "firm", GateParts { approvals, ..parts })
}

#[track_caller]
fn held(decision: Decision) -> Held {
    let Decision::Question(Question::Held(held)) = decision else {
        panic!("it was not held");
    };
    held
}

#[test]
fn two_callers_that_wait_for_one_approval_run_the_call_once_and_hold_up_no_other() {
    let site = Site::firm();
    let agents = [patient(&site), patient(&site)];
    let [first, second] = agents.each_ref().map(|agent| {
        let wait = agent.gate.wait("default", PATIENCE).unwrap();
        (wait, held(agent.pay(4500)))
    });
    // It adds to the same budget.
    agents[0].pay(1).allowed();
    site.approve(first.1.approval, "ann").unwrap();

    let [first, second] = [first, second].map(|(mut wait, held)| {
        assert_eq!(block_on(wait.for_answer(&held)), Waited::Answered);
        held.into_attempt()
    });
    agents[0].authorize(first).allowed();
    agents[1].authorize(second).held();
}

#[test]
fn a_denial_ends_a_wait() {
    let site = Site::firm();
    let agent = patient(&site);
    let held = held(agent.pay(4500));
    let mut wait = agent.gate.wait("default", PATIENCE).unwrap();
    site.deny(held.approval).unwrap();
    assert_eq!(block_on(wait.for_answer(&held)), Waited::Answered);
    let again = agent.authorize(held.into_attempt());
    again.refused(Code::Declined, "refused");
}

#[test]
fn a_wait_ends_with_its_time_or_its_gate_and_the_call_stays_in_the_queue() {
    let site = Site::firm();
    let agent = patient(&site);
    let held = held(agent.pay(4500));
    let mut short = agent.gate.wait("default", Duration::ZERO).unwrap();
    assert_eq!(block_on(short.for_answer(&held)), Waited::InVain);
    let mut long = agent.gate.wait("default", PATIENCE).unwrap();
    agent.gate.stop_waiting();
    assert_eq!(block_on(long.for_answer(&held)), Waited::InVain);
    assert_eq!(site.waiting().len(), 1);
}

#[test]
fn nothing_waits_by_default_and_an_agent_has_only_so_many_waits() {
    let site = Site::firm();
    let plain = Agent::new(&site, "firm");
    assert!(plain.gate.wait("default", PATIENCE).is_none());
    let gate = patient(&site).gate;
    let mut waits = Vec::from_iter((0..5).map_while(|_| gate.wait("ann", PATIENCE)));
    assert_eq!(waits.len(), 2);
    assert!(gate.wait("bob", PATIENCE).is_some());
    waits.pop();
    assert!(gate.wait("ann", PATIENCE).is_some());
}
