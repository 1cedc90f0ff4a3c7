//! The index by which decisions are found, however many there are and however few match.
//!
//! An index of the database for each combination of agent, server, name and outcome would cost every append
//! a page of each. So the log is indexed a block at a time, once the block is full. A *posting* says which of
//! one block's decisions have one combination of values, and `blocks` says which blocks can hold a time.
//! Both only give candidates: whoever reads them holds each row against the filter.

use std::{collections::BTreeMap, ops::Range};

use zkmcp_receipt::{Digest, Outcome};

use crate::{
    error::LedgerError,
    filter::Filter,
    sql::{Param, Sql, from_row, params},
};

/// The entries in a block. A place in it fits in a byte.
pub(crate) const BLOCK: i64 = 200;

/// A ledger from before there was an index catches up by so many blocks each time that it fills one.
const BLOCKS_AT_ONCE: usize = 16;

/// The most positions that a search gives at a time.
pub(crate) const CANDIDATES: usize = 64;

/// The postings in one statement.
const ROWS_AT_ONCE: usize = 32;

/// An agent, a server, a name and an outcome, each if it is given.
type Traits<'a> = [Option<&'a str>; 4];

/// A decision. Its agent, server and name are gone once its opening is pruned.
struct Indexed {
    position: i64,
    time: i64,
    agent: Option<String>,
    server: Option<String>,
    name: Option<String>,
    outcome: String,
}

from_row!(Indexed: position, time, agent, server, name, outcome);

struct Posting {
    block: i64,
    /// In ascending order.
    places: Vec<u8>,
}

from_row!(Posting: block, places);

fn key(traits: Traits) -> i64 {
    let given = traits.map(|value| u8::from(value.is_some()));
    let mut parts = vec![given.as_slice()];
    parts.extend(traits.iter().flatten().map(|value| value.as_bytes()));
    let [a, b, c, d, e, f, g, h, ..] = Digest::labelled("posting", &parts).0;
    i64::from_be_bytes([a, b, c, d, e, f, g, h])
}

/// The traits of every filter that a decision with these would match.
fn combinations(traits: Traits) -> Vec<Traits> {
    let mut combinations = vec![Traits::default()];
    for (at, value) in traits.into_iter().enumerate() {
        if value.is_none() {
            continue;
        }
        for mut longer in combinations.clone() {
            if let Some(place) = longer.get_mut(at) {
                *place = value;
            }
            combinations.push(longer);
        }
    }
    combinations
}

/// The first position that is not indexed.
pub(crate) fn end(sql: &Sql) -> Result<i64, LedgerError> {
    let last: Option<i64> = sql.one("SELECT max(block) FROM blocks", &[])?;
    Ok(last.map_or(0, |last| (last + 1) * BLOCK))
}

/// Indexes the full blocks of a log of this size. The caller holds the write lock.
pub(crate) fn extend(sql: &Sql, size: i64) -> Result<(), LedgerError> {
    for block in (end(sql)? / BLOCK..size / BLOCK).take(BLOCKS_AT_ONCE) {
        let decisions = read(sql, block)?;
        post(sql, block, &decisions)?;
        date(sql, block, &decisions)?;
    }
    Ok(())
}

/// Indexes these positions afresh, so that no key outlasts the opening that it was made from.
pub(crate) fn renew(sql: &Sql, positions: Range<i64>) -> Result<(), LedgerError> {
    let last = positions.end.min(end(sql)?) - 1;
    for block in positions.start / BLOCK..=last.div_euclid(BLOCK) {
        sql.execute("DELETE FROM postings WHERE -block = ?1", params![-block])?;
        post(sql, block, &read(sql, block)?)?;
    }
    Ok(())
}

fn read(sql: &Sql, block: i64) -> Result<Vec<Indexed>, LedgerError> {
    sql.all(
        "SELECT decisions.position, time, agent, server, name, outcome
         FROM decisions LEFT JOIN openings ON openings.position = decisions.position
           AND openings.position >= ?1 AND openings.position < ?2
         WHERE decisions.position >= ?1 AND decisions.position < ?2",
        params![block * BLOCK, (block + 1) * BLOCK],
    )
}

fn post(sql: &Sql, block: i64, decisions: &[Indexed]) -> Result<(), LedgerError> {
    let mut alike = BTreeMap::<Traits, Vec<u8>>::new();
    for decision in decisions {
        let traits = [
            decision.agent.as_deref(),
            decision.server.as_deref(),
            decision.name.as_deref(),
            Some(&decision.outcome),
        ];
        let place = (decision.position % BLOCK) as u8;
        alike.entry(traits).or_default().push(place);
    }
    let mut postings = BTreeMap::<i64, Vec<u8>>::new();
    for (traits, places) in alike {
        for combination in combinations(traits) {
            let posting = postings.entry(key(combination)).or_default();
            posting.extend(&places);
        }
    }
    postings.values_mut().for_each(|places| places.sort());

    let tuples: Vec<_> = (1..=ROWS_AT_ONCE)
        .map(|row| format!("(?1, ?{}, ?{})", 2 * row, 2 * row + 1))
        .collect();
    let insert = format!(
        "INSERT INTO postings (block, key, places) VALUES {} ON CONFLICT DO NOTHING",
        tuples.join(", ")
    );
    for rows in Vec::from_iter(postings).chunks(ROWS_AT_ONCE) {
        let mut values = vec![block.value()];
        // One statement serves for all, since each is prepared and kept. So the last rows are repeated.
        for (key, places) in rows.iter().cycle().take(ROWS_AT_ONCE) {
            values.extend([key.value(), places.value()]);
        }
        sql.execute(&insert, &values)?;
    }
    Ok(())
}

/// Clocks differ and step back, so times are not in the order of the log. But `latest` is of all blocks up to
/// this one, and `earliest` of all from this one on, so those two are.
fn date(sql: &Sql, block: i64, decisions: &[Indexed]) -> Result<(), LedgerError> {
    let times = || decisions.iter().map(|decision| decision.time);
    let before: Option<i64> = sql.one("SELECT max(latest) FROM blocks", &[])?;
    let latest = times().chain(before).max().unwrap_or(i64::MIN);
    let earliest = times().min().unwrap_or(i64::MAX);
    sql.execute(
        "UPDATE blocks SET earliest = ?1 WHERE earliest > ?1",
        params![earliest],
    )?;
    sql.execute(
        "INSERT INTO blocks (block, earliest, latest) VALUES (?1, ?2, ?3)",
        params![block, earliest, latest],
    )?;
    Ok(())
}

/// A walk back through the indexed positions that may match a filter.
pub(crate) struct Search {
    key: i64,
    left: Range<i64>,
}

impl Search {
    pub(crate) fn new(sql: &Sql, filter: &Filter, before: i64) -> Result<Self, LedgerError> {
        let mut left = 0..before;
        if let Some(since) = filter.since {
            let first: Option<i64> = sql.optional(
                "SELECT block FROM blocks WHERE latest >= ?1 ORDER BY latest, block LIMIT 1",
                params![since.as_second()],
            )?;
            left.start = first.map_or(before, |first| first * BLOCK);
        }
        if let Some(until) = filter.until {
            let last: Option<i64> = sql.optional(
                "SELECT block FROM blocks WHERE earliest < ?1 ORDER BY earliest DESC, block DESC LIMIT 1",
                params![until.as_second()],
            )?;
            left.end = last.map_or(0, |last| before.min((last + 1) * BLOCK));
        }
        // A concealed call is listed under another outcome than it has here.
        let outcome = filter.outcome.filter(|_| !filter.conceal);
        let key = key([
            filter.agent.as_deref(),
            filter.server.as_deref(),
            filter.name.as_deref(),
            outcome.map(Outcome::as_str),
        ]);
        Ok(Self { key, left })
    }

    /// The next candidates, latest first. There are none at the end.
    pub(crate) fn next(&mut self, sql: &Sql) -> Result<Vec<i64>, LedgerError> {
        if self.left.is_empty() {
            return Ok(Vec::new());
        }
        // All of the first posting may be behind us, so one more is read.
        let query = format!(
            "SELECT block, places FROM postings WHERE key = ?1 AND block >= ?2 AND block <= ?3
             ORDER BY block DESC LIMIT {}",
            CANDIDATES + 1
        );
        let first = self.left.start / BLOCK;
        let last = (self.left.end - 1) / BLOCK;
        let postings: Vec<Posting> = sql.all(&query, params![self.key, first, last])?;
        let positions = postings.iter().flat_map(|Posting { block, places }| {
            let places = places.iter().rev();
            places.map(move |place| block * BLOCK + i64::from(*place))
        });
        let candidates: Vec<_> = positions
            .filter(|position| self.left.contains(position))
            .take(CANDIDATES)
            .collect();
        self.left.end = match candidates.last() {
            Some(last) if candidates.len() == CANDIDATES => *last,
            _ => self.left.start,
        };
        Ok(candidates)
    }
}
