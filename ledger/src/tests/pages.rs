//! Finding decisions through the index, and following them.

use super::*;
use crate::{postings::BLOCK, sql::params};

const START: i64 = 1_700_000_000;

/// Agents, tools and outcomes come in cycles of different lengths, and the clock sometimes steps back.
fn nth(n: i64) -> DecisionRecord {
    let mut opening = Opening::clone(&forwarded(1).opening);
    opening.context.agent = match n % 150 {
        7 => "rare".into(),
        _ => format!("agent-{}", n % 3),
    };
    opening.call.server = format!("server-{}", n % 2);
    opening.call.name = format!("tool-{}", n % 5);
    opening.context.time.unix = START + if n % 97 == 0 { n - 300 } else { n };
    DecisionRecord {
        verdict: match n % 7 {
            0 => Disposition::Denied(Code::Denied),
            _ => Disposition::Unenforced(None),
        },
        opening: CommittedOpening::new(opening).unwrap(),
        premises: None,
        ..forwarded(1)
    }
}

async fn fill(ledger: &Ledger, numbers: std::ops::Range<i64>) {
    let mut appends = tokio::task::JoinSet::new();
    for n in numbers {
        let ledger = ledger.clone();
        appends.spawn(async move { ledger.record(nth(n)).await.map(drop).unwrap() });
    }
    appends.join_all().await;
}

fn filters() -> Vec<Filter> {
    let second = |n| Timestamp::from_second(START + n).ok();
    let mut filters = Vec::new();
    for agent in [None, Some("agent-1"), Some("rare"), Some("nobody")] {
        for (server, name) in [
            (None, None),
            (Some("server-1"), None),
            (None, Some("tool-2")),
            (Some("server-1"), Some("tool-2")),
        ] {
            for outcome in [None, Some(Outcome::Denied)] {
                for (since, until) in [(None, None), (second(180), second(290))] {
                    filters.push(Filter {
                        agent: agent.map(Into::into),
                        server: server.map(Into::into),
                        name: name.map(Into::into),
                        outcome,
                        since,
                        until,
                        ..Filter::default()
                    });
                }
            }
        }
    }
    filters
}

#[track_caller]
fn assert_pages_hold_what_a_scan_finds(reader: &Reader) {
    for filter in filters() {
        let mut scanned = Vec::new();
        let keep = |row: Listed| {
            scanned.insert(0, row.index);
            Ok::<_, LedgerError>(())
        };
        reader.list(&filter, keep).unwrap();
        let mut paged = Vec::new();
        let mut before = None;
        loop {
            let page = reader.page(&filter, before, 70).unwrap();
            assert!(page.rows.len() == 70 || page.next.is_none());
            assert!(!page.rows.is_empty() || before.is_none());
            paged.extend(page.rows.iter().map(|row| row.index));
            before = page.next;
            if before.is_none() {
                break;
            }
        }
        assert_eq!(paged, scanned);
    }
}

fn postings_of_first_block(reader: &Reader) -> u32 {
    let count = "SELECT count(*) FROM postings WHERE block = ?1";
    reader.sql.one(count, params![0u32]).unwrap()
}

#[tokio::test]
async fn pages_hold_what_a_scan_finds_for_any_filter_before_and_after_pruning() {
    let place = Place::new();
    let ledger = place.open().await;
    fill(&ledger, 0..3 * BLOCK + 50).await;
    let reader = place.reader();
    assert_eq!(postings::end(&reader.sql).unwrap(), 3 * BLOCK);
    assert_pages_hold_what_a_scan_finds(&reader);

    assert!(postings_of_first_block(&reader) > 100);
    let time = Timestamp::from_second(START + 250).unwrap();
    place.location.prune(time, Rewrite::IfQuick).unwrap();
    // Only those of no filter and of the two outcomes are left, so no key tells who called what.
    assert_eq!(postings_of_first_block(&reader), 3);
    assert_pages_hold_what_a_scan_finds(&reader);
}

#[tokio::test]
async fn a_ledger_from_before_the_index_is_paged_and_catches_up() {
    let place = Place::new();
    let ledger = place.open().await;
    fill(&ledger, 0..2 * BLOCK - 10).await;
    let reader = place.reader();
    reader
        .sql
        .batch("DELETE FROM blocks; DELETE FROM postings", "")
        .unwrap();
    assert_pages_hold_what_a_scan_finds(&reader);
    fill(&ledger, 0..20).await;
    assert_eq!(postings::end(&reader.sql).unwrap(), 2 * BLOCK);
}

#[tokio::test]
async fn a_feed_goes_on_from_a_cursor_of_its_own_ledger_and_of_no_other() {
    let [place, other] = [Place::new(), Place::new()];
    let ledger = place.open().await;
    fill(&ledger, 0..5).await;
    fill(&other.open().await, 0..9).await;
    let reader = place.reader();
    let indexes = |batch: &Batch| Vec::from_iter(batch.decisions.iter().map(|row| row.index));

    let mut feed = Feed::after(None);
    let first = feed.read(&reader).unwrap();
    assert_eq!(indexes(&first), [1, 2, 3, 4, 5]);
    assert!(first.is_last && feed.read(&reader).unwrap().decisions.is_empty());
    fill(&ledger, 5..7).await;
    assert_eq!(indexes(&feed.read(&reader).unwrap()), [6, 7]);

    let cursor = Cursor::from(&first.decisions[3]).to_string();
    let resumed = || Feed::after(Some(cursor.parse().unwrap()));
    let all = Timestamp::now();
    place.location.prune(all, Rewrite::IfQuick).unwrap();
    assert_eq!(indexes(&resumed().read(&reader).unwrap()), [5, 6, 7]);
    let foreign = resumed().read(&other.reader()).err().unwrap();
    assert!(foreign.to_string().contains("another ledger"), "{foreign}");

    fs::remove_dir_all(place.path("state")).unwrap();
    assert!(feed.read(&reader).is_err());
}
