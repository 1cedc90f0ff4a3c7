use std::path::{Path, PathBuf};

use jiff::SignedDuration;
use serde_json::Value;
use zkmcp_receipt::{Card, Digest, Pins, Receipt};

use super::{GuardState, GuardTerms, Run, StatedUsage, schema::STEPS, spent::Spending};
use crate::{
    error::LedgerError,
    sql::{Sql, params},
};

const DAY: i64 = 24 * 60 * 60;
const MINUTE: SignedDuration = SignedDuration::from_mins(1);

fn folder_and_file() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("guard.sqlite");
    (folder, file)
}

fn card() -> Card {
    Card::parse(include_str!(
        "../../../tests/released/0.1.0/zkmcp/card.json"
    ))
    .unwrap()
}

fn receipt() -> Receipt {
    Receipt::parse(include_str!("../../../tests/released/0.1.0/receipt.json")).unwrap()
}

fn start(file: &Path) -> GuardState {
    let terms = GuardTerms {
        server: "firm",
        pins: &Pins::default(),
        max_age: MINUTE,
        allows_elicited: false,
    };
    GuardState::start(file, &terms, receipt().body().issued_at).unwrap()
}

fn spend(state: &GuardState) -> Result<(), LedgerError> {
    let run = Run {
        card: &card(),
        receipt: &receipt(),
        warrants: &[],
        usages: &[],
        max_age: MINUTE,
        now: receipt().body().issued_at,
    };
    state.spend(&run).map(drop)
}

fn events(state: &GuardState) -> Vec<String> {
    let mut export = Vec::new();
    state.export(&mut export).unwrap();
    let lines = serde_json::Deserializer::from_slice(&export).into_iter::<Value>();
    lines
        .filter_map(|line| {
            line.unwrap()
                .get("event")?
                .as_object()?
                .keys()
                .next()
                .cloned()
        })
        .collect()
}

#[test]
fn a_state_from_before_the_log_keeps_its_card_and_used_receipts_and_stops_the_old_guard() {
    let (_folder, file) = folder_and_file();
    let old = Sql::sqlite(&file, &STEPS[..1]).unwrap();
    let body = receipt().body();
    let spend_as_before = |nullifier: Digest| {
        let insert = "INSERT OR IGNORE INTO spent (issued, nullifier) VALUES (?1, ?2)";
        old.execute(insert, params![body.issued_at.as_second(), nullifier])
    };
    old.execute(
        "INSERT INTO card VALUES (0, ?1, ?2)",
        params![card().serial().cast_signed(), card().to_json().unwrap()],
    )
    .unwrap();

    let refusal = GuardState::open(&file).err().unwrap();
    assert!(refusal.to_string().contains("no guard's log"), "{refusal}");
    spend_as_before(body.nullifier).unwrap();

    let state = start(&file);
    assert!(matches!(spend(&state), Err(LedgerError::Replay)));
    assert_eq!(events(&state), ["started", "card"]);
    spend_as_before(Digest::random()).unwrap_err();
}

#[test]
fn a_state_keeps_its_key_and_one_that_is_begun_again_has_another() {
    let (_folder, file) = folder_and_file();
    let (_other_folder, other_file) = folder_and_file();
    GuardState::open(&file).err().unwrap();
    assert!(!file.exists());
    let fingerprint = start(&file).fingerprint();
    assert_eq!(start(&file).fingerprint(), fingerprint);
    assert_eq!(GuardState::open(&file).unwrap().fingerprint(), fingerprint);
    assert_ne!(start(&other_file).fingerprint(), fingerprint);
}

#[test]
fn a_receipt_is_not_spent_unless_its_call_is_logged() {
    let (_folder, file) = folder_and_file();
    let state = start(&file);
    state
        .offer_card(card(), receipt().body().issued_at)
        .unwrap();
    let other = Sql::sqlite(&file, &STEPS).unwrap();
    let failing =
        "CREATE TRIGGER failing BEFORE INSERT ON entries BEGIN SELECT RAISE(FAIL, 'no'); END";
    other.batch(failing, "").unwrap();
    spend(&state).unwrap_err();
    other.batch("DROP TRIGGER failing", "").unwrap();
    spend(&state).unwrap();
    assert!(matches!(spend(&state), Err(LedgerError::Replay)));
    assert_eq!(events(&state), ["started", "card", "ran"]);
}

#[test]
fn no_call_is_run_once_the_log_has_been_deleted() {
    let (_folder, file) = folder_and_file();
    let state = start(&file);
    state
        .offer_card(card(), receipt().body().issued_at)
        .unwrap();
    std::fs::remove_file(&file).unwrap();
    let refusal = spend(&state).unwrap_err().to_string();
    assert!(refusal.contains("stop the guard"), "{refusal}");
}

#[test]
fn a_process_with_a_small_maximum_age_cannot_forget_a_warrant_for_one_with_a_large_one() {
    let (_folder, file) = folder_and_file();
    let sql = Sql::sqlite(&file, &STEPS).unwrap();
    let warrant = Digest::random();
    let with_warrant = |issued| {
        let spending = Spending {
            issued,
            nullifier: warrant,
            warrants: &[warrant],
        };
        spending.spend(&sql)
    };
    with_warrant(DAY).unwrap();
    let later = Spending {
        issued: 2 * DAY + 10,
        nullifier: Digest::random(),
        warrants: &[],
    };
    later.forget_old(&sql, 1).unwrap();
    assert!(!sql.exists("SELECT 1 FROM nullifiers", &[]).unwrap());
    assert!(matches!(
        with_warrant(2 * DAY - 1),
        Err(LedgerError::Replay)
    ));
}

const WINDOW: i64 = 10;

#[derive(Clone, Copy, Debug)]
struct Stated {
    second: i64,
    adds: i64,
    stated: i64,
}

fn stated(second: i64, adds: i64, stated: i64) -> Stated {
    Stated {
        second,
        adds,
        stated,
    }
}

fn usage(meter: Digest, call: Stated) -> StatedUsage<'static> {
    StatedUsage {
        meter,
        adds: call.adds,
        stated: call.stated,
        window_start: Box::new(|second| second - WINDOW + 1),
    }
}

/// Whether a new meter holds for each, as they arrive in this order.
fn verdicts(sql: &Sql, calls: &[Stated]) -> Vec<bool> {
    let meter = Digest::random();
    let open = sql.write().unwrap();
    (0..)
        .zip(calls)
        .map(|(position, call)| {
            usage(meter, *call)
                .count(&open, call.second, position)
                .unwrap()
        })
        .collect()
}

#[test]
fn one_call_that_overstates_its_usage_does_not_cover_for_others() {
    let (_folder, file) = folder_and_file();
    let sql = Sql::sqlite(&file, &STEPS).unwrap();
    let calls = [stated(0, 1, i64::MAX), stated(1, 5, 6), stated(2, 5, 6)];
    assert_eq!(verdicts(&sql, &calls), [true, true, false]);
}

#[test]
fn calls_that_are_each_dated_before_the_last_are_counted_together() {
    let (_folder, file) = folder_and_file();
    let sql = Sql::sqlite(&file, &STEPS).unwrap();
    let calls = [stated(WINDOW - 1, 5, 5), stated(0, 5, 5)];
    assert_eq!(verdicts(&sql, &calls), [true, false]);
    let a_window_apart = [stated(WINDOW, 5, 5), stated(0, 5, 5)];
    assert_eq!(verdicts(&sql, &a_window_apart), [true, true]);
}

#[test]
fn amounts_whose_sum_is_beyond_any_usage_neither_wrap_nor_raise_an_alarm() {
    let (_folder, file) = folder_and_file();
    let sql = Sql::sqlite(&file, &STEPS).unwrap();
    let most = stated(0, i64::MAX, i64::MAX);
    let calls = [most, most, most, stated(0, 2, 1)];
    assert_eq!(verdicts(&sql, &calls), [true, true, true, false]);
}

/// The meter's definition, by trying every set that has the last of `calls` in it.
fn holds_by_definition(calls: &[Stated]) -> bool {
    let (last, earlier) = calls.split_last().unwrap();
    (0..1 << earlier.len()).all(|chosen: u32| {
        let set: Vec<_> = (0..)
            .zip(earlier)
            .filter(|(bit, _)| chosen >> bit & 1 == 1)
            .map(|(_, call)| call)
            .chain([last])
            .collect();
        let seconds = || set.iter().map(|call| call.second);
        let fits_a_window = seconds().max().unwrap() - seconds().min().unwrap() < WINDOW;
        let added: i64 = set.iter().map(|call| call.adds).sum();
        !fits_a_window || set.iter().any(|call| call.stated >= added)
    })
}

#[test]
fn the_meter_agrees_with_its_definition_and_holds_for_an_honest_gateway_in_any_order() {
    let (_folder, file) = folder_and_file();
    let sql = Sql::sqlite(&file, &STEPS).unwrap();
    let mut drawn = 0_u64;
    let mut below = |bound: u8| {
        drawn += 1;
        i64::from(Digest::labelled("test", &[&drawn.to_be_bytes()]).0[0] % bound)
    };
    let mut alarms = 0;
    for _ in 0..100 {
        // The gateways' clocks differ, so what is recorded later may be dated earlier.
        let mut honest: Vec<Stated> = Vec::new();
        for _ in 0..8 {
            let second = below(25);
            let adds = 1 + below(5);
            let in_window = honest.iter().filter(|call| call.second > second - WINDOW);
            let spent: i64 = in_window.map(|call| call.adds).sum();
            honest.push(stated(second, adds, spent + adds));
        }
        honest.sort_by_cached_key(|_| below(255));
        assert_eq!(verdicts(&sql, &honest), [true; 8], "{honest:?}");

        let lies: Vec<_> = (0..8)
            .map(|_| stated(below(25), 1 + below(5), below(20)))
            .collect();
        let expected: Vec<_> = (1..=8).map(|n| holds_by_definition(&lies[..n])).collect();
        assert_eq!(verdicts(&sql, &lies), expected, "{lies:?}");
        alarms += expected.iter().filter(|held| !**held).count();
    }
    assert!((100..700).contains(&alarms), "{alarms}");
}

#[test]
fn the_meter_forgets_only_what_no_fresh_call_is_counted_with() {
    let (_folder, file) = folder_and_file();
    let sql = Sql::sqlite(&file, &STEPS).unwrap();
    let open = sql.write().unwrap();
    let meter = Digest::random();
    for second in 0..100 {
        let honest = usage(meter, stated(second, 1, WINDOW.min(second + 1)));
        assert!(honest.count(&open, second, second).unwrap());
        honest.forget_old(&open, second).unwrap();
    }
    let kept: i64 = open.one("SELECT count(*) FROM metered_calls", &[]).unwrap();
    assert_eq!(kept, WINDOW);
    let one_more = usage(meter, stated(99, 1, WINDOW));
    assert!(!one_more.count(&open, 99, 100).unwrap());
}
