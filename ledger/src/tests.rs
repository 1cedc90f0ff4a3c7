//! What happens to a ledger in a file: losses, floods of refusals, and pruning.

mod pages;

use std::{fs, path::PathBuf};

use jiff::Timestamp;
use serde_json::{json, value::to_raw_value};
use zkmcp_receipt::{Card, Code, Digest, Notice, Opening, Outcome, SecretKey};

use crate::{allowance::REFUSALS, *};

const CARD: &str = include_str!("../../tests/released/0.1.0/zkmcp/card.json");
const OPENING: &str = include_str!("../../tests/released/0.1.0/opening.json");

struct Place {
    folder: tempfile::TempDir,
    location: Location,
}

impl Place {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let marks = MarkFiles(vec![
            folder.path().join("state/mark"),
            folder.path().join("ledger.mark"),
        ]);
        let location = Location {
            file: folder.path().join("state/ledger.sqlite"),
            server: None,
            marks,
        };
        Self { folder, location }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    async fn open(&self) -> Ledger {
        let ledger = Ledger::open(&self.location, SecretKey::generate()).unwrap();
        let normalizer = Opening::parse(OPENING).unwrap().normalizer;
        ledger
            .offer_card(Some(InForce {
                card: Card::parse(CARD).unwrap(),
                normalizer,
            }))
            .await
            .unwrap();
        ledger
    }

    fn reader(&self) -> Reader {
        Reader::open(&self.location).unwrap()
    }

    /// The files as `kill -9` would leave them now.
    fn crashed(&self) -> Self {
        let copy = Self::new();
        fs::create_dir(copy.path("state")).unwrap();
        for name in [
            "state/ledger.sqlite",
            "state/ledger.sqlite-wal",
            "state/mark",
            "ledger.mark",
        ] {
            fs::copy(self.path(name), copy.path(name)).unwrap();
        }
        copy
    }

    fn cut(&self, name: &str, length: u64) {
        fs::File::options()
            .write(true)
            .open(self.path(name))
            .unwrap()
            .set_len(length)
            .unwrap();
    }

    fn bytes(&self) -> u64 {
        let length = |name| fs::metadata(self.path(name)).map_or(0, |file| file.len());
        length("state/ledger.sqlite") + length("state/ledger.sqlite-wal")
    }

    fn decision(&self, nullifier: Digest) -> zkmcp_receipt::DecisionEntry {
        let query =
            "SELECT entry FROM entries JOIN decisions USING (position) WHERE nullifier = ?1";
        let entry: String = self
            .reader()
            .sql
            .one(query, crate::sql::params![nullifier.0])
            .unwrap();
        match serde_json::from_str::<zkmcp_receipt::Entry>(&entry)
            .unwrap()
            .event
        {
            zkmcp_receipt::Event::Decision(decision) => *decision,
            other => panic!("{other:?}"),
        }
    }

    fn notices(&self) -> Vec<Notice> {
        let mut kinds = Vec::new();
        self.reader()
            .notices(&Filter::default(), |_, note| kinds.push(note.kind))
            .unwrap();
        kinds
    }
}

/// A gateway's decision on a call with so many bytes of text.
fn decision(
    agent: &str,
    bytes: usize,
    verdict: impl FnOnce(AgentCall) -> Disposition,
) -> DecisionRecord {
    let mut opening = Opening::parse(OPENING).unwrap();
    opening.nullifier = Digest::random();
    opening.context.agent = agent.into();
    opening.call.arguments = to_raw_value(&json!({ "text": "a".repeat(bytes) })).unwrap();
    let subject = AgentCall::new(agent, Digest::random());
    DecisionRecord {
        verdict: verdict(subject),
        policy_commitment: Card::parse(CARD).unwrap().commitment(),
        opening: CommittedOpening::new(opening).unwrap(),
        premises: Some(Premises {
            subject,
            holder: Digest::random(),
            now: 0,
            meters: vec![],
            client: String::new(),
            ended: vec![],
            burnt: vec![],
            warrants: vec![],
        }),
        took: None,
    }
}

fn forwarded(bytes: usize) -> DecisionRecord {
    decision("ann", bytes, |_| Disposition::Unenforced(None))
}

fn denied(agent: &str, bytes: usize) -> DecisionRecord {
    decision(agent, bytes, |_| Disposition::Denied(Code::Denied))
}

type Harm = (&'static str, fn(&Place));

#[tokio::test]
async fn a_writer_whose_files_are_deleted_replaced_or_cut_records_nothing_more() {
    let harms: [Harm; 6] = [
        ("folder", |place| {
            fs::remove_dir_all(place.path("state")).unwrap()
        }),
        ("database", |place| {
            fs::remove_file(&place.location.file).unwrap()
        }),
        ("log", |place| {
            fs::remove_file(place.path("state/ledger.sqlite-wal")).unwrap()
        }),
        ("replaced", |place| {
            fs::rename(&place.crashed().location.file, &place.location.file).unwrap()
        }),
        ("emptied", |place| place.cut("state/ledger.sqlite", 0)),
        ("log emptied", |place| {
            place.cut("state/ledger.sqlite-wal", 0)
        }),
    ];
    for (name, harm) in harms {
        let place = Place::new();
        let ledger = place.open().await;
        ledger.record(forwarded(1)).await.unwrap();
        harm(&place);
        assert!(
            matches!(ledger.record(forwarded(1)).await, Err(LedgerError::Lost(_))),
            "{name}"
        );
        assert!(
            matches!(ledger.probe().await, Err(LedgerError::Lost(_))),
            "{name}"
        );
    }
}

#[tokio::test]
async fn a_ledger_that_is_gone_shorter_or_damaged_opens_only_once_it_is_begun_again() {
    let harms: [Harm; 6] = [
        ("folder", |place| {
            fs::remove_dir_all(place.path("state")).unwrap()
        }),
        ("emptied", |place| place.cut("state/ledger.sqlite", 0)),
        ("log", |place| {
            fs::remove_file(place.path("state/ledger.sqlite-wal")).unwrap()
        }),
        ("bit", |place| {
            let mut log = fs::read(place.path("state/ledger.sqlite-wal")).unwrap();
            *log.last_mut().unwrap() ^= 1;
            fs::write(place.path("state/ledger.sqlite-wal"), log).unwrap();
        }),
        ("garbage", |place| {
            fs::remove_file(place.path("state/ledger.sqlite-wal")).unwrap();
            fs::write(&place.location.file, [7; 8192]).unwrap();
        }),
        ("no mark in the directory", |place| {
            fs::remove_file(place.path("ledger.mark")).unwrap();
            fs::remove_file(&place.location.file).unwrap();
        }),
    ];
    let live = Place::new();
    let ledger = live.open().await;
    ledger.record(forwarded(1)).await.unwrap();
    for (name, harm) in harms {
        let place = live.crashed();
        harm(&place);
        for _ in 0..2 {
            assert!(
                matches!(Reader::if_any(&place.location), Err(LedgerError::Lost(_))),
                "{name}"
            );
        }
        place.location.begin_again(&SecretKey::generate()).unwrap();
        place.open().await.record(forwarded(1)).await.unwrap();
        assert_eq!(place.notices(), [Notice::BegunAgain], "{name}");
    }
}

#[tokio::test]
async fn a_mark_that_a_crash_left_behind_or_unreadable_raises_no_alarm() {
    let live = Place::new();
    let ledger = live.open().await;
    let early = fs::read(live.path("ledger.mark")).unwrap();
    ledger.record(forwarded(1)).await.unwrap();
    for mark in [&early[..], &early[..40], &[0; 169], &[]] {
        let place = live.crashed();
        fs::write(place.path("ledger.mark"), mark).unwrap();
        place.open().await.record(forwarded(1)).await.unwrap();
        let again = place.location.begin_again(&SecretKey::generate());
        assert!(matches!(again, Err(LedgerError::Refused(_))));
    }
}

#[tokio::test]
async fn past_an_agents_allowance_a_denial_commits_to_an_excerpt_and_a_small_one_is_still_whole() {
    let place = Place::new();
    let ledger = place.open().await;
    let is_whole = async |agent, bytes| {
        let record = denied(agent, bytes);
        let nullifier = record.opening.nullifier;
        ledger.record(record).await.unwrap();
        let opening = place.reader().opening(nullifier).unwrap().unwrap();
        assert_eq!(
            opening.execution_commitment().unwrap(),
            place.decision(nullifier).execution_commitment
        );
        !opening.call.is_quoted()
    };
    assert!(!is_whole("ann", 2 << 20).await);
    for number in 1..=10 {
        assert_eq!(is_whole("ann", 1_000_000).await, number <= 8);
    }
    assert!(is_whole("ann", 500).await);
    assert!(is_whole("bob", 1_000_000).await);
}

#[tokio::test]
async fn past_its_count_an_agents_refusals_leave_one_notice_and_its_other_calls_go_on() {
    let place = Place::new();
    let ledger = place.open().await;
    REFUSALS
        .charge(
            &place.reader().sql,
            &denied("ann", 1).opening,
            REFUSALS.limit as usize - 1,
        )
        .unwrap();
    ledger.record(denied("ann", 1)).await.unwrap();
    for _ in 0..3 {
        assert!(matches!(
            ledger.record(denied("ann", 1)).await,
            Err(LedgerError::Flooded)
        ));
    }
    assert_eq!(place.notices(), [Notice::Flood]);
    ledger.record(forwarded(1)).await.unwrap();
    ledger.record(denied("bob", 1)).await.unwrap();
}

#[tokio::test]
async fn an_agents_waiting_calls_are_bounded_in_bytes() {
    let place = Place::new();
    let ledger = place.open().await;
    for (bytes, outcome) in [
        (11 << 20, Outcome::Held),
        (11 << 20, Outcome::Denied),
        (1, Outcome::Held),
    ] {
        let held = decision("ann", bytes, |subject| {
            Disposition::Held(Hold {
                subject,
                need: zkmcp_receipt::Need::plain(1),
                most: 9,
            })
        });
        let nullifier = held.opening.nullifier;
        ledger.record(held).await.unwrap();
        assert_eq!(place.decision(nullifier).outcome, outcome);
    }
}

#[tokio::test]
async fn pruning_gives_space_back_beside_a_writer_also_in_a_file_that_could_not_shrink() {
    for mode in ["INCREMENTAL", "NONE"] {
        let place = Place::new();
        let ledger = place.open().await;
        place
            .reader()
            .sql
            .batch(&format!("PRAGMA auto_vacuum = {mode}; VACUUM"), "")
            .unwrap();
        for _ in 0..6 {
            ledger.record(forwarded(1 << 20)).await.unwrap();
        }
        assert!(place.bytes() > 6 << 20);
        let pruned = place
            .location
            .prune(Timestamp::MAX, Rewrite::IfQuick)
            .unwrap();
        assert_eq!(pruned.openings, 6);
        assert_eq!(pruned.space, Space::GivenBack);
        assert!(place.bytes() < 256 << 10, "{mode}: {}", place.bytes());
        ledger.record(forwarded(1)).await.unwrap();
    }
}
