//! The format of a guard's log, on the ledger and the receipt of a release. What a real guard writes is tested in
//! the gate.

#![expect(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    reason = "the fixtures fail a test by panicking, as the tests do"
)]

use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use zkmcp_receipt::*;

const VECTOR: &str = include_str!("../vectors/guard-log.jsonl");
const LEDGER: &str = include_str!("../../tests/released/0.1.0/ledger.jsonl");

static CARD: LazyLock<Arc<Card>> = LazyLock::new(|| {
    Arc::new(Card::parse(include_str!("../../tests/released/0.1.0/zkmcp/card.json")).unwrap())
});

fn key(seed: u8) -> SecretKey {
    SecretKey::from_file_text(&format!("zkmcp-secret-key-1:{}", Digest([seed; 32]))).unwrap()
}

fn receipt() -> Receipt {
    Receipt::parse(include_str!("../../tests/released/0.1.0/receipt.json")).unwrap()
}

/// Those of the vector, as JSON, so that a test can change them.
fn events() -> Vec<Value> {
    let opening = Opening::parse(include_str!("../../tests/released/0.1.0/opening.json")).unwrap();
    let started = Started {
        guard_key: key(7).public(),
        server: opening.call.server.clone(),
        owner: Some(CARD.owner()),
        keys: Vec::new(),
        max_age: 60,
        allow_elicited: false,
    };
    let ran = Ran::new(&receipt(), opening.also_spent(), Metering::Held);
    let answered = GuardEvent::Answered {
        nullifier: opening.nullifier,
        answer: Answer::Result,
        result: Some(ResultSalt::of(&opening).commit(r#"{"content":[]}"#)),
    };
    vec![
        json!(GuardEvent::Started(Box::new(started))),
        json!(GuardEvent::Card(CARD.commitment())),
        json!(GuardEvent::Ran(Box::new(ran))),
        json!(answered),
    ]
}

fn signed(events: &[Value], key: &SecretKey) -> String {
    let time = receipt().body().issued_at;
    let mut frontier = Frontier::default();
    let mut entries = Vec::new();
    for event in events {
        let event: GuardEvent = serde_json::from_value(event.clone()).unwrap();
        entries.push(Entry::append(&mut frontier, time, event, key).unwrap());
    }
    let checkpoint = Checkpoint::of_log(LogKind::Guard, &entries[0], &frontier);
    let header = LogKind::Guard.export_header();
    let footer = export_footer(&checkpoint.sign(key).unwrap());
    format!("{header}\n{}\n{footer}\n", entries.join("\n"))
}

fn check(log: &str) -> Result<GuardFindings, GuardLogError> {
    static WATCHED: LazyLock<GuardAudit> = LazyLock::new(|| {
        let mut audit = GuardAudit::new(vec![key(7).public().fingerprint()]);
        let mut findings = Findings::default();
        let ledger = Documents::new(LEDGER.as_bytes()).unwrap();
        check_ledger(
            &CARD,
            ledger,
            Expectations::default(),
            &mut [&mut audit],
            &mut findings,
        )
        .unwrap();
        assert!(findings.is_valid());
        audit
    });
    let documents = Documents::new(log.as_bytes()).unwrap();
    WATCHED
        .clone()
        .check_log(documents, std::slice::from_ref(&CARD))
}

#[track_caller]
fn assert_refused(log: &str, saying: &str) {
    let refusal = check(log).unwrap_err().to_string();
    assert!(
        refusal.contains(saying),
        "expected {saying:?} in: {refusal}"
    );
}

#[test]
fn the_vector_is_what_is_written_today_and_agrees_with_the_released_ledger() {
    assert_eq!(signed(&events(), &key(7)), VECTOR);
    let as_saved = format!("\u{feff}{}", VECTOR.replace('\n', "\r\n\r\n"));
    for log in [VECTOR, &as_saved] {
        let found = check(log).unwrap();
        assert_eq!((found.entries, found.ran(), found.recorded), (4, 1, 1));
        assert_eq!((found.unanswered, found.metered), (0, 1));
    }
}

#[test]
fn a_log_that_is_cut_anywhere_is_refused() {
    for (length, _) in VECTOR.trim_end().char_indices() {
        assert!(check(&VECTOR[..length]).is_err(), "cut at {length}");
    }
}

#[test]
fn a_changed_dropped_or_repeated_line_is_refused_where_it_is() {
    let lines: Vec<_> = VECTOR.lines().collect();
    for (order, saying) in [
        (
            &[0, 1, 2, 4, 5][..],
            "line 4, where entry 2 belongs: entry 3 stands here",
        ),
        (&[0, 1, 2, 2, 3, 4, 5], "repeated or moved"),
        (&[0, 1, 2, 5], "covers 4 entries, and the export has 2"),
        (&[0, 1, 2, 3, 4], "its end was cut off"),
        (&[0, 1, 2, 3, 4, 5, 4], "follows the final checkpoint"),
        (&[0, 2, 3, 4, 5], "begins with `started`"),
        (&[1, 2, 3, 4, 5], "the header of a guard's log"),
        (&[], "empty"),
    ] {
        let log: String = order
            .iter()
            .map(|line| format!("{}\n", lines[*line]))
            .collect();
        assert_refused(&log, saying);
    }
    let changed = VECTOR.replace(r#""meterHeld":true"#, r#""meterHeld":false"#);
    assert_refused(
        &changed,
        "entry 2 belongs: it was changed: the guard's signature",
    );
    assert_refused(
        &VECTOR.replace(r#""version":1"#, r#""version":2"#),
        "format version 2",
    );
    assert_refused(LEDGER, "the header of a guard's log");
}

#[test]
fn an_oversized_or_deep_entry_is_refused() {
    let huge = format!(r#"{{"pad":"{}","event""#, "x".repeat(1 << 20));
    assert_refused(
        &VECTOR.replacen(r#"{"event""#, &huge, 1),
        "larger than 1 MiB",
    );
    let deep = format!(
        r#"{{"pad":{}{},"event""#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    assert_refused(
        &VECTOR.replacen(r#"{"event""#, &deep, 1),
        "not a well-formed",
    );
}

#[test]
fn an_operator_cannot_sign_a_log_in_the_guards_place() {
    let gateway = include_str!("../../tests/released/0.1.0/zkmcp/keys/gateway.key");
    let gateway = SecretKey::from_file_text(gateway).unwrap();
    let mut events = events();
    assert_refused(&signed(&events, &gateway), "the guard's signature");
    events[0]["started"]["guardKey"] = json!(gateway.public());
    assert_refused(&signed(&events, &gateway), "not one that was given");

    let shorter = signed(&self::events()[..2], &gateway);
    let mut lines: Vec<_> = VECTOR.lines().take(3).collect();
    lines.push(shorter.lines().last().unwrap());
    assert_refused(&lines.join("\n"), "checkpoint's signature");
}

#[test]
fn a_signed_log_that_no_guard_would_write_is_refused() {
    let [started, card, ran, answered] = &events()[..] else {
        unreachable!()
    };
    let mut other_key = started.clone();
    other_key["started"]["guardKey"] = json!(key(8).public());
    let mut bad_name = started.clone();
    bad_name["started"]["server"] = json!("\u{1b}[2J");
    for (events, saying) in [
        (vec![started, ran], "card that the guard had in force"),
        (vec![started, card, answered], "did not run"),
        (vec![started, card, ran, answered, answered], "twice"),
        (vec![started, &other_key], "another key"),
        (vec![&bad_name], "not a server's name"),
    ] {
        let events: Vec<_> = events.into_iter().cloned().collect();
        assert_refused(&signed(&events, &key(7)), saying);
    }
}

#[test]
fn a_gateway_is_not_blamed_for_what_it_did_not_sign() {
    for field in ["nullifier", "executionCommitment"] {
        let mut events = events();
        events[2]["ran"][field] = json!(Digest([1; 32]));
        let found = check(&signed(&events, &key(7))).unwrap();
        assert_eq!(
            found.unrecorded.listed()[0].discrepancy,
            Discrepancy::Unsigned
        );
    }
}

#[test]
fn a_call_whose_further_warrants_the_ledger_did_not_spend_is_not_the_ledgers() {
    let mut events = events();
    events[2]["ran"]["alsoSpent"] = json!([Digest([1; 32])]);
    let found = check(&signed(&events, &key(7))).unwrap();
    assert_eq!(
        found.unrecorded.listed()[0].discrepancy,
        Discrepancy::Replaced
    );
}

#[test]
fn a_log_of_several_batches_is_counted_whole_and_lists_only_its_first_faults() {
    let mut events = events();
    events.extend(std::iter::repeat_n(events[2].clone(), 2100));
    let found = check(&signed(&events, &key(7))).unwrap();
    assert_eq!((found.recorded, found.unrecorded.count()), (1, 2100));
    assert_eq!(found.unrecorded.listed().len(), 100);
}
