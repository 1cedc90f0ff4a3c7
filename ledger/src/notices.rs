//! What was done, other than deciding a call. The log says only what kind of thing; the rest is private.

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_receipt::{Event, Notice};

use crate::{
    Filter, LedgerError,
    listing::PAGE,
    sql::{Sql, from_word, params, word},
    transaction::Transaction,
};

#[derive(Clone, Serialize)]
pub struct Note {
    pub time: Timestamp,
    pub kind: Notice,
    /// Each of these may be empty.
    pub server: String,
    pub agent: String,
    pub detail: String,
}

impl Transaction<'_> {
    /// A log opens with a card, so what is noted before any gateway has run waits for that.
    pub(crate) fn note(&mut self, note: &Note) -> Result<(), LedgerError> {
        let Note { time, kind, server, agent, detail } = note;
        let position = (!self.is_empty()).then(|| self.append(*time, Event::Notice(*kind))).transpose()?;
        self.sql.execute("INSERT INTO notices VALUES ((SELECT coalesce(max(id), 0) + 1 FROM notices), ?1, ?2, ?3, ?4, ?5, ?6)", params![position, time.as_second(), word(kind)?, server, agent, detail])?;
        Ok(())
    }

    pub(crate) fn append_waiting_notices(&mut self) -> Result<(), LedgerError> {
        let waiting: Vec<(i64, _)> =
            self.sql.all("SELECT id, kind FROM notices WHERE position IS NULL ORDER BY id", &[])?;
        for (id, kind) in waiting {
            let position = self.append(Timestamp::now(), Event::Notice(from_word(kind)?))?;
            self.sql.execute("UPDATE notices SET position = ?2 WHERE id = ?1", params![id, position])?;
        }
        Ok(())
    }
}

/// Visits those that match, oldest first, each with its place in the log.
pub(crate) fn list(
    sql: &Sql,
    filter: &Filter,
    mut visit: impl FnMut(Option<i64>, Note),
) -> Result<(), LedgerError> {
    const MATCHING: &str =
        "FROM notices WHERE (agent = ?1 OR ?1 IS NULL) AND (server = ?2 OR ?2 IS NULL) AND time >= ?3";
    let Filter { agent, server, .. } = filter;
    let since = filter.since.map_or(i64::MIN, Timestamp::as_second);
    let (first, last): (Option<i64>, Option<i64>) = match filter.last {
        Some(most) => sql.one(
            &format!(
                "SELECT min(id), max(id) FROM (SELECT id {MATCHING} ORDER BY id DESC LIMIT ?4) AS latest"
            ),
            params![agent, server, since, most],
        )?,
        None => sql.one("SELECT (SELECT min(id) FROM notices), (SELECT max(id) FROM notices)", &[])?,
    };
    let page = format!(
        "SELECT position, time, kind, server, agent, detail {MATCHING} AND id >= ?4 AND id < ?5 ORDER BY id"
    );
    let end = last.map_or(0, |last| last + 1);
    for start in (first.unwrap_or(0)..end).step_by(PAGE as usize) {
        for (position, time, kind, server, agent, detail) in
            sql.all(&page, params![agent, server, since, start, end.min(start + PAGE)])?
        {
            let time = Timestamp::from_second(time).unwrap_or_default();
            visit(position, Note { time, kind: from_word(kind)?, server, agent, detail });
        }
    }
    Ok(())
}
