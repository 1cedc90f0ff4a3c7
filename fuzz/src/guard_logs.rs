//! A guard's log. It is also signed afresh, so that what lies behind its signatures is reached.

use std::sync::{Arc, LazyLock};

use zkmcp_facts::Json;
use zkmcp_receipt::*;

use crate::released;

const VECTOR: &str = include_str!("../../receipt/vectors/guard-log.jsonl");

static CARD: LazyLock<Arc<Card>> =
    LazyLock::new(|| Arc::new(Card::parse(released!("zkmcp/card.json")).unwrap()));
static GUARD: LazyLock<SecretKey> = LazyLock::new(|| {
    SecretKey::from_file_text(&format!("zkmcp-secret-key-1:{}", Digest([7; 32]))).unwrap()
});
static WATCHED: LazyLock<GuardAudit> = LazyLock::new(|| {
    let mut audit = GuardAudit::new(vec![GUARD.public().fingerprint()]);
    let ledger = Documents::new(released!("ledger.jsonl").as_bytes()).unwrap();
    let mut findings = Findings::default();
    check_ledger(
        &CARD,
        ledger,
        Expectations::default(),
        &mut [&mut audit],
        &mut findings,
    )
    .unwrap();
    audit
});

fn check(bytes: &[u8]) -> Option<GuardFindings> {
    let documents = Documents::new(bytes).ok()?;
    let cards = std::slice::from_ref(&*CARD);
    WATCHED.clone().check_log(documents, cards).ok()
}

fn documents(bytes: &[u8]) -> impl Iterator<Item = Document> {
    Documents::new(bytes).unwrap().map_while(Result::ok)
}

fn entries(bytes: &[u8]) -> Vec<String> {
    let mut lines: Vec<_> = documents(bytes)
        .skip(1)
        .map(|document| Json::parse(document.json.get()).unwrap().canonical())
        .collect();
    lines.pop();
    lines
}

pub(crate) fn guard_logs(bytes: &[u8]) {
    if check(bytes).is_some() {
        assert_eq!(entries(bytes), entries(VECTOR.as_bytes()));
    }
    let mut frontier = Frontier::default();
    let lines: Vec<_> = documents(bytes)
        .filter_map(|document| serde_json::from_str::<Entry<GuardEvent>>(document.json.get()).ok())
        .filter_map(|entry| {
            Entry::append(
                &mut frontier,
                jiff::Timestamp::UNIX_EPOCH,
                entry.event,
                &GUARD,
            )
            .ok()
        })
        .collect();
    let Some(first) = lines.first() else {
        return;
    };
    let checkpoint = Checkpoint::of_log(LogKind::Guard, first, &frontier);
    let footer = export_footer(&checkpoint.sign(&GUARD).unwrap());
    let log = [LogKind::Guard.export_header(), lines.join("\n"), footer].join("\n");
    if let Some(found) = check(log.as_bytes()) {
        assert_eq!(found.entries, frontier.size());
        assert!(found.unanswered <= found.recorded);
    }
}
