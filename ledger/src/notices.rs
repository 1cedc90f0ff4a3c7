//! What was done, other than deciding a call. The log says only what kind of thing; the rest is private.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zkmcp_receipt::{Event, Notice};

use crate::{
    error::LedgerError,
    filter::{Filter, PAGE},
    sql::{FromRow, Sql, SqlRow, from_row, params, word},
    transaction::Transaction,
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Note {
    pub time: Timestamp,
    pub kind: Notice,
    /// Each of these may be empty.
    pub server: String,
    pub agent: String,
    pub detail: String,
}

from_row!(Note: time, kind, server, agent, detail);

struct NoteRow {
    position: Option<i64>,
    note: Note,
}

impl FromRow for NoteRow {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        Ok(Self {
            position: row.take()?,
            note: Note::from_row(row)?,
        })
    }
}

/// A notice that is not in the log yet.
struct Unlogged {
    id: i64,
    kind: Notice,
}

from_row!(Unlogged: id, kind);

/// From `start`, and up to but without `end`.
struct Ids {
    start: i64,
    end: i64,
}

from_row!(Ids: start, end);

/// A log opens with a card, so what is noted before any gateway has run waits for that.
pub(crate) fn note(open: &mut Transaction, note: &Note) -> Result<(), LedgerError> {
    let Note {
        time,
        kind,
        server,
        agent,
        detail,
    } = note;
    let position = if open.is_empty() {
        None
    } else {
        Some(open.append(*time, Event::Notice(*kind))?)
    };
    open.sql.execute(
        "INSERT INTO notices (id, position, time, kind, server, agent, detail)
         VALUES ((SELECT coalesce(max(id), 0) + 1 FROM notices), ?1, ?2, ?3, ?4, ?5, ?6)",
        params![
            position,
            time.as_second(),
            word(kind)?,
            server,
            agent,
            detail
        ],
    )?;
    Ok(())
}

pub(crate) fn append_waiting(open: &mut Transaction) -> Result<(), LedgerError> {
    let waiting = "SELECT id, kind FROM notices WHERE position IS NULL ORDER BY id";
    for Unlogged { id, kind } in open.sql.all(waiting, &[])? {
        let position = open.append(Timestamp::now(), Event::Notice(kind))?;
        open.sql.execute(
            "UPDATE notices SET position = ?2 WHERE id = ?1",
            params![id, position],
        )?;
    }
    Ok(())
}

pub(crate) fn list(
    sql: &Sql,
    filter: &Filter,
    mut visit: impl FnMut(Option<i64>, Note),
) -> Result<(), LedgerError> {
    const MATCHING: &str = "FROM notices WHERE (agent = ?1 OR ?1 IS NULL) AND (server = ?2 OR ?2 IS NULL) AND time >= ?3";
    let Filter { agent, server, .. } = filter;
    let since = filter.since.map_or(i64::MIN, Timestamp::as_second);
    let ids: Ids = match filter.last {
        Some(most) => {
            let latest = format!(
                "SELECT coalesce(min(id), 0), coalesce(max(id) + 1, 0)
                 FROM (SELECT id {MATCHING} ORDER BY id DESC LIMIT ?4) AS latest"
            );
            sql.one(&latest, params![agent, server, since, most])?
        }
        None => sql.one(
            "SELECT coalesce((SELECT min(id) FROM notices), 0),
                 coalesce((SELECT max(id) FROM notices) + 1, 0)",
            &[],
        )?,
    };
    let page = format!(
        "SELECT position, time, kind, server, agent, detail {MATCHING} AND id >= ?4 AND id < ?5
         ORDER BY id"
    );
    for start in (ids.start..ids.end).step_by(PAGE as usize) {
        let end = ids.end.min(start + PAGE);
        for row in sql.all::<NoteRow>(&page, params![agent, server, since, start, end])? {
            visit(row.position, row.note);
        }
    }
    Ok(())
}
