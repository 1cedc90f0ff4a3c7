//! Erasing what is private and old, a little at a time, so that no gateway waits long for its turn and a full
//! disk has room for each step.

use std::{ops::Range, time::Duration};

use jiff::Timestamp;
use zkmcp_receipt::LONGEST_WINDOW;

use crate::{
    error::LedgerError,
    filter::PAGE,
    head,
    location::Location,
    postings,
    reader::Reader,
    sql::{
        Params, Sql, from_row, params,
        sqlite::{self, Rewrite, Space},
    },
};

/// About how many bytes of openings one transaction erases.
const STEP_BYTES: i64 = 512 << 10;

pub struct Pruned {
    pub openings: usize,
    pub space: Space,
}

/// An opening, and how many bytes it has.
struct Measured {
    position: i64,
    length: i64,
}

from_row!(Measured: position, length);

/// A usage with several old rows, and the time of the last of them.
struct OldTotal {
    key: String,
    agent: String,
    last: i64,
}

from_row!(OldTotal: key, agent, last);

impl Location {
    /// Erases the openings of decisions made before `time`, and all else that is private and as old.
    pub fn prune(&self, time: Timestamp, rewrite: Rewrite) -> Result<Pruned, LedgerError> {
        // Even opening the ledger takes some room.
        sqlite::release_reserve(&self.file);
        prune(&Reader::open(self)?.sql, time, rewrite).map_err(|error| error.at(self))
    }
}

fn prune(sql: &Sql, time: Timestamp, rewrite: Rewrite) -> Result<Pruned, LedgerError> {
    if let Some(file) = sql.file() {
        file.prepare_to_prune()?;
    }
    let openings = erase_openings(sql, time.as_second())?;
    erase_the_rest(sql, time)?;
    let space = match sql.file() {
        Some(file) => file.finish_pruning(rewrite)?,
        // PostgreSQL vacuums by itself.
        None => Space::GivenBack,
    };
    Ok(Pruned { openings, space })
}

/// The openings from position `?1` up to `?2` whose decisions were made before `?3`.
const OLD: &str = "FROM openings WHERE position >= ?1 AND position < ?2 AND position IN
    (SELECT position FROM decisions WHERE position >= ?1 AND position < ?2 AND time < ?3)";

fn erase_openings(sql: &Sql, second: i64) -> Result<usize, LedgerError> {
    let measuring = format!(
        "SELECT position, octet_length(arguments) + octet_length(name) + octet_length(context)
         {OLD} ORDER BY 1"
    );
    let mut erased = 0;
    let first: Option<i64> = sql.one("SELECT min(position) FROM openings", &[])?;
    for start in (first.unwrap_or(i64::MAX)..head::size(sql)?).step_by(PAGE as usize) {
        let end = start + PAGE;
        let mut from = start;
        let mut bytes = 0;
        for Measured { position, length } in sql.all(&measuring, params![start, end, second])? {
            bytes += length;
            if bytes >= STEP_BYTES {
                erased += erase_old(sql, from..position + 1, second)?;
                from = position + 1;
                bytes = 0;
            }
        }
        if bytes > 0 {
            erased += erase_old(sql, from..end, second)?;
        }
    }
    Ok(erased)
}

/// What the index says of them goes in the same transaction.
fn erase_old(sql: &Sql, positions: Range<i64>, second: i64) -> Result<usize, LedgerError> {
    let open = sql.write()?;
    let bounds = params![positions.start, positions.end, second];
    let erased = open.execute(&format!("DELETE {OLD}"), bounds)?;
    postings::renew(&open, positions)?;
    open.commit()?;
    make_way(sql)?;
    Ok(erased)
}

fn erase_the_rest(sql: &Sql, time: Timestamp) -> Result<(), LedgerError> {
    let second = time.as_second();
    let now = Timestamp::now();
    // A refusal that is in force stays. It has no arguments.
    let held = "DELETE FROM held WHERE turn IN
        (SELECT turn FROM held WHERE since < ?1 AND (declined = 0 OR until <= ?2) LIMIT 8)";
    while erase(sql, held, params![second, now.as_second()])? > 0 {}
    // Or a call that nobody can see or deny any more could still run.
    let warrants = "UPDATE warrants SET subject = NULL, warrant = NULL
        WHERE subject IS NOT NULL AND subject NOT IN (SELECT subject FROM held)";
    erase(sql, warrants, &[])?;
    let settled = "DELETE FROM settled WHERE approval IN (SELECT approval FROM settled
        WHERE time < ?1 AND approval NOT IN (SELECT id FROM held) LIMIT ?2)";
    while erase(sql, settled, params![second, PAGE])? > 0 {}
    let requests =
        "DELETE FROM requests WHERE key IN (SELECT key FROM requests WHERE time < ?1 LIMIT ?2)";
    while erase(sql, requests, params![second, PAGE])? > 0 {}
    erase(sql, "DELETE FROM laptops WHERE seen < ?1", params![second])?;
    let invitations = "DELETE FROM invitations WHERE until < ?1";
    erase(sql, invitations, params![second.min(now.as_second())])?;
    let withheld = "DELETE FROM quarantine WHERE turn IN (SELECT turn FROM quarantine WHERE time < ?1 LIMIT 8)";
    while erase(sql, withheld, params![second])? > 0 {}
    let notices = "DELETE FROM notices WHERE id IN
        (SELECT id FROM notices WHERE time < ?1 AND position IS NOT NULL ORDER BY id LIMIT ?2)";
    while erase(sql, notices, params![second, PAGE])? > 0 {}

    // Of a total's rows before the longest window only the last is needed.
    let before = time.min(now - LONGEST_WINDOW).as_millisecond();
    let totals = "SELECT key, agent, max(time) FROM usage WHERE time < ?1
        GROUP BY key, agent HAVING count(*) > 1";
    let usage = "DELETE FROM usage WHERE key = ?1 AND agent = ?2
        AND time IN (SELECT time FROM usage WHERE key = ?1 AND agent = ?2 AND time < ?3
            ORDER BY time LIMIT ?4)";
    for OldTotal { key, agent, last } in sql.all(totals, params![before])? {
        while erase(sql, usage, params![key, agent, last, PAGE])? > 0 {}
    }
    Ok(())
}

fn erase(sql: &Sql, statement: &str, params: Params) -> Result<usize, LedgerError> {
    let erased = sql.write_one(statement, params)?;
    if erased > 0 {
        make_way(sql)?;
    }
    Ok(erased)
}

/// Gives the freed space back, and the gateways a turn.
fn make_way(sql: &Sql) -> Result<(), LedgerError> {
    if let Some(file) = sql.file() {
        file.shrink()?;
    }
    std::thread::sleep(Duration::from_millis(5));
    Ok(())
}
