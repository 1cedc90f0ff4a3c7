//! A guard's log and meter, and operators who have every key but the guard's.

use std::{fs, path::PathBuf, sync::Arc, thread};

use jiff::SignedDuration;
use serde_json::Value;
use zkmcp_gate::{Decision, GateParts, Guard, GuardParts};
use zkmcp_ledger::{GuardState, Reader};
use zkmcp_receipt::{
    Answer, Card, Code, Discrepancy, Documents, Expectations, Findings, GuardAudit, GuardFindings,
    Warrant, check_ledger,
};

use crate::{
    agent::{Agent, Expect, PAY, paying, tool_call},
    block_on,
    guard::{ask, open, parts, sent},
    site::{ALLOW_ALL, CARD, DAY, MINUTE, Site, firm_policy},
    warrants::{pay_showing, sign},
};

const STATE: &str = "guard.sqlite";

fn ledger_file(site: &Site, ledger: &str) -> PathBuf {
    site.path(ledger).join("ledger.sqlite")
}

/// A gateway with the operator's keys, on the ledger of that name.
fn gateway(site: &Site, ledger: &str) -> Agent {
    let parts = GateParts {
        ledger: ledger_file(site, ledger).into(),
        ..site.gate_parts()
    };
    Agent::with_parts(site, "firm", parts)
}

fn payment(gateway: &Agent, amount: i64) -> Value {
    sent(&gateway.pay(amount).allowed())
}

fn export_ledger(site: &Site, ledger: &str) -> Vec<u8> {
    let mut export = Vec::new();
    let reader = Reader::open(&ledger_file(site, ledger).into()).unwrap();
    reader.export(&site.gateway_key, &mut export).unwrap();
    export
}

/// What an auditor finds in the logs of these states. The ledger by itself must be sound.
fn audit_each(site: &Site, ledger: &[u8], states: &[&str]) -> Vec<GuardFindings> {
    let states: Vec<_> = states
        .iter()
        .map(|state| GuardState::open(&site.path(state)).unwrap())
        .collect();
    let mut audit = GuardAudit::new(states.iter().map(GuardState::fingerprint).collect());
    let card = Arc::new(Card::parse(&site.read(CARD)).unwrap());
    let mut findings = Findings::default();
    let ledger = Documents::new(ledger).unwrap();
    check_ledger(
        &card,
        ledger,
        Expectations::default(),
        &mut [&mut audit],
        &mut findings,
    )
    .unwrap();
    assert!(findings.is_valid());
    let check = |state: &GuardState| {
        let mut log = Vec::new();
        state.export(&mut log).unwrap();
        let log = Documents::new(log.as_slice()).unwrap();
        audit.check_log(log, &findings.cards).unwrap()
    };
    states.iter().map(check).collect()
}

fn audit(site: &Site, ledger: &str) -> GuardFindings {
    audit_each(site, &export_ledger(site, ledger), &[STATE]).remove(0)
}

fn discrepancies(found: &GuardFindings) -> Vec<Discrepancy> {
    let calls = found.unrecorded.listed().iter();
    calls.map(|call| call.discrepancy).collect()
}

fn with_window(window: &str) -> Site {
    let facts = include_str!("../../../examples/firm/facts.toml");
    Site::new(&facts.replace("24h", window), ALLOW_ALL)
}

#[test]
fn an_honest_gateways_calls_are_all_in_its_ledger_across_cards_and_restarts() {
    let site = Site::firm();
    let gateway = gateway(&site, "shown");
    let guard = open(parts(&site));
    let first = payment(&gateway, 4000);
    let permit = ask(&guard, &first).allowed();
    guard.settle(permit.decision(), Answer::Result, None);
    block_on(guard.flush());
    ask(&guard, &first).refused(Code::Replay, "has been used");

    site.compile(&firm_policy());
    ask(&guard, &payment(&gateway, 4000)).allowed();
    let restarted = open(parts(&site));
    let read = gateway.call("documents.read", r#"{"matterId":"matter-17"}"#);
    ask(&restarted, &sent(&read.allowed())).allowed();

    let found = audit(&site, "shown");
    assert_eq!(found.guard, restarted.fingerprint());
    assert_eq!((found.ran(), found.recorded, found.unanswered), (3, 3, 2));
    assert_eq!((found.metered, found.understated.count()), (2, 0));
}

#[test]
fn a_receipt_from_a_second_ledger_is_caught_and_so_is_the_usage_that_it_understates() {
    let site = Site::firm();
    let shown = gateway(&site, "shown");
    let guard = open(parts(&site));
    ask(&guard, &payment(&shown, 4000)).allowed();
    let hidden = ask(&guard, &payment(&gateway(&site, "hidden"), 4000)).allowed();
    site.set_clock(MINUTE);
    ask(&guard, &payment(&shown, 4000)).allowed();

    let found = audit(&site, "shown");
    assert_eq!(discrepancies(&found), [Discrepancy::Absent]);
    assert_eq!(
        found.unrecorded.listed()[0].call.nullifier,
        hidden.decision()
    );
    assert_eq!((found.recorded, found.after_ledger), (2, 0));
    assert_eq!(found.understated.count(), 2);
}

#[test]
fn a_ledger_that_was_put_back_from_a_backup_is_caught() {
    let site = Site::firm();
    let first = gateway(&site, "first");
    let guard = open(parts(&site));
    ask(&guard, &payment(&first, 1)).allowed();
    fs::create_dir(site.path("restored")).unwrap();
    for file in ["ledger.sqlite", "ledger.sqlite-wal"] {
        fs::copy(
            site.path("first").join(file),
            site.path("restored").join(file),
        )
        .unwrap();
    }
    ask(&guard, &payment(&first, 4000)).allowed();
    site.set_clock(MINUTE);
    ask(&guard, &payment(&gateway(&site, "restored"), 1)).allowed();

    let found = audit(&site, "restored");
    assert_eq!(discrepancies(&found), [Discrepancy::Absent]);
    assert_eq!((found.recorded, found.understated.count()), (2, 1));
}

#[test]
fn a_call_after_the_ledgers_export_is_still_missing_from_it() {
    let site = Site::firm();
    let gateway = gateway(&site, "shown");
    let guard = open(parts(&site));
    let too_early = export_ledger(&site, "shown");
    ask(&guard, &payment(&gateway, 1)).allowed();

    let found = audit_each(&site, &too_early, &[STATE]).remove(0);
    assert_eq!((found.unrecorded.count(), found.after_ledger), (1, 1));
    assert!(audit(&site, "shown").unrecorded.is_empty());
}

#[test]
fn another_call_in_the_ledger_under_the_same_nullifier_does_not_pass_for_the_one_that_ran() {
    let site = Site::firm();
    let token = sign(&site, &site.approvers["ann"], "default", 4500);
    pay_showing(&gateway(&site, "shown"), &token, 4500).allowed();
    let hidden = pay_showing(&gateway(&site, "hidden"), &token, 4500).allowed();
    ask(&open(parts(&site)), &sent(&hidden)).allowed();
    assert_eq!(
        discrepancies(&audit(&site, "shown")),
        [Discrepancy::Replaced]
    );
}

#[test]
fn a_call_under_a_card_that_the_auditor_never_sees_is_caught() {
    let site = Site::firm();
    let shown_card = site.read(CARD);
    payment(&gateway(&site, "shown"), 1);
    site.compile(ALLOW_ALL);
    ask(&open(parts(&site)), &payment(&gateway(&site, "hidden"), 1)).allowed();
    site.write(CARD, &shown_card);
    assert_eq!(
        discrepancies(&audit(&site, "shown")),
        [Discrepancy::UnknownCard]
    );
}

#[test]
fn calls_that_arrive_in_another_order_or_never_raise_no_alarm() {
    let site = with_window("3s");
    let gateway = gateway(&site, "shown");
    let calls = [(0, 4), (0, 1), (2, 3), (3, 2), (5, 9)].map(|(second, amount)| {
        site.set_clock(second);
        payment(&gateway, amount)
    });
    let guard = open(parts(&site));
    for at in [3, 1, 4, 0] {
        ask(&guard, &calls[at]).allowed();
    }
    let found = audit(&site, "shown");
    assert_eq!((found.metered, found.understated.count()), (4, 0));
}

#[test]
fn the_meter_counts_a_window_from_its_first_second_to_its_last() {
    for (window, first, second, alarms) in [
        ("day", 0, 0, 1),
        ("day", DAY - 1, DAY, 0),
        ("1s", 0, 0, 1),
        ("10s", 0, 9, 1),
        ("10s", 0, 10, 0),
    ] {
        let site = with_window(window);
        let guard = open(parts(&site));
        for (ledger, time) in [("shown", first), ("hidden", second)] {
            site.set_clock(time);
            ask(&guard, &payment(&gateway(&site, ledger), 5)).allowed();
        }
        let found = audit(&site, "shown");
        assert_eq!(
            found.understated.count(),
            alarms,
            "{window}, {first} and {second}"
        );
    }
}

#[test]
fn each_agent_has_a_meter_of_its_own_which_a_new_card_does_not_clear() {
    let site = with_window("24h");
    let guard = open(parts(&site));
    for agent in ["one", "two"] {
        ask(&guard, &payment(&gateway(&site, "shown").named(agent), 5)).allowed();
    }
    assert!(audit(&site, "shown").understated.is_empty());
    site.compile(ALLOW_ALL);
    ask(&guard, &payment(&gateway(&site, "hidden").named("one"), 5)).allowed();
    assert_eq!(audit(&site, "shown").understated.count(), 1);
}

#[test]
fn a_receipt_that_is_dated_ahead_cannot_make_a_guard_forget_a_warrant() {
    let site = Site::firm();
    let call = tool_call("firm", PAY, paying(4500));
    let expires = site.clock().now() + SignedDuration::from_secs(DAY);
    let warrant = Warrant::sign(&site.approvers["ann"], "default", &call, expires).unwrap();
    let token = warrant.to_token().to_string();
    let approved = |ledger| sent(&pay_showing(&gateway(&site, ledger), &token, 4500).allowed());
    let guard = open(parts(&site));
    ask(&guard, &approved("shown")).allowed();

    site.set_clock(DAY - 1);
    let again = approved("hidden");
    site.set_clock(DAY - 1 + 2 * MINUTE);
    let ahead = payment(&gateway(&site, "shown"), 1);
    let fresh_token = sign(&site, &site.approvers["ann"], "default", 4600);
    let fresh = sent(&pay_showing(&gateway(&site, "shown"), &fresh_token, 4600).allowed());
    site.set_clock(DAY - 1 + MINUTE);
    ask(&guard, &ahead).allowed();
    ask(&guard, &again).refused(Code::Replay, "has been used");
    ask(&guard, &fresh).allowed();
}

#[test]
fn guards_that_start_together_on_one_state_keep_one_log_and_run_each_call_once() {
    let site = Site::firm();
    let gateway = gateway(&site, "shown");
    let calls = [1, 2, 3].map(|amount| payment(&gateway, amount));
    let run_all = |parts: GuardParts| {
        let guard: Arc<Guard> = open(parts);
        for call in &calls {
            if let Decision::Permit(permit) = ask(&guard, call) {
                guard.settle(permit.decision(), Answer::Result, None);
            }
        }
        block_on(guard.flush());
    };
    thread::scope(|scope| {
        for _ in 0..4 {
            let parts = parts(&site);
            scope.spawn(|| run_all(parts));
        }
    });
    let found = audit(&site, "shown");
    assert_eq!((found.ran(), found.recorded, found.unanswered), (3, 3, 0));
    assert_eq!(
        (found.entries, found.understated.count()),
        (4 + 1 + 3 + 3, 0)
    );
}

#[test]
fn a_receipt_that_two_guards_with_states_of_their_own_both_ran_is_caught() {
    let site = Site::firm();
    let call = payment(&gateway(&site, "shown"), 1);
    let states = [STATE, "other.sqlite"];
    for state in states {
        let parts = GuardParts {
            state: site.path(state),
            ..parts(&site)
        };
        ask(&open(parts), &call).allowed();
    }
    let found = audit_each(&site, &export_ledger(&site, "shown"), &states);
    assert_eq!(discrepancies(&found[0]), []);
    assert_eq!(discrepancies(&found[1]), [Discrepancy::RanAgain]);
}
