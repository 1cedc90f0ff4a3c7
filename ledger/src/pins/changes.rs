//! The changes that wait for a person, and accepting them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_receipt::{Digest, Notice};

use super::pin::{Pin, Status};
use crate::{
    error::LedgerError,
    notices::{self, Note},
    sql::{FromRow, Sql, SqlRow, from_row, params},
    transaction::Transaction,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerPins {
    pub server: String,
    pub pinned_version: String,
    pub version: String,
    pub pinned_tools: i64,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Change {
    pub tool: String,
    pub status: Status,
    pub objection: Option<String>,
    /// A person has accepted the server's other changes, and left this one hidden.
    pub left: bool,
    #[serde(skip)]
    pub pinned: Option<String>,
    #[serde(skip)]
    pub offered: String,
}

impl ServerPins {
    /// Of all that waits, so that a person can accept exactly what they were shown.
    pub fn id(&self) -> String {
        let parts: Vec<_> = self
            .changes
            .iter()
            .map(|change| change.offered.as_bytes())
            .collect();
        Digest::labelled("changes", &parts)
            .to_string()
            .chars()
            .skip(2)
            .take(16)
            .collect()
    }
}

impl FromRow for ServerPins {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        Ok(Self {
            server: row.take()?,
            pinned_version: row.take()?,
            version: row.take()?,
            pinned_tools: row.take()?,
            changes: Vec::new(),
        })
    }
}

struct ChangeRow {
    server: String,
    tool: String,
    audience: i64,
    objection: Option<String>,
    left: bool,
    offered: String,
}

from_row!(ChangeRow: server, tool, audience, objection, left, offered);

pub(crate) fn list(sql: &Sql) -> Result<Vec<ServerPins>, LedgerError> {
    let servers = "SELECT server, coalesce(pinned_version, ''), coalesce(version, ''),
            (SELECT count(DISTINCT tool) FROM pins WHERE pins.server = known.server)
        FROM (SELECT server FROM servers UNION SELECT server FROM changes) AS known
        LEFT JOIN servers USING (server)";
    let mut all = BTreeMap::new();
    for pins in sql.all::<ServerPins>(servers, &[])? {
        all.insert(pins.server.clone(), pins);
    }
    let changes = "SELECT server, tool, modern, objection, left_hidden, definition FROM changes
        ORDER BY tool";
    for row in sql.all(changes, &[])? {
        let ChangeRow {
            server,
            tool,
            audience,
            objection,
            left,
            offered,
        } = row;
        let pin = Pin::find(sql, &server, &tool, audience)?;
        let status = Status::waiting(objection.as_deref(), pin.as_ref());
        let pinned = pin.map(|pin| pin.definition);
        if let Some(pins) = all.get_mut(&server) {
            pins.changes.push(Change {
                tool,
                status,
                objection,
                left,
                pinned,
                offered,
            });
        }
    }
    Ok(all.into_values().collect())
}

/// Pins what waits, and returns how things stood. A suspect tool is taken only if it is `forced`.
pub(crate) fn accept(
    open: &mut Transaction,
    server: &str,
    shown: Option<&str>,
    forced: &[String],
) -> Result<ServerPins, LedgerError> {
    let refused = |why: String| Err(LedgerError::Refused(why));
    let Some(before) = list(&open.sql)?
        .into_iter()
        .find(|pins| pins.server == server)
    else {
        return refused(format!(
            "nothing is pinned for `{server}`; `zkmcp pins` lists the servers"
        ));
    };
    if shown.is_some_and(|shown| shown != before.id()) {
        return refused(
            "the server's tools have changed again; look at `zkmcp pins` once more".into(),
        );
    }
    if let Some(unknown) = forced
        .iter()
        .find(|tool| before.changes.iter().all(|change| change.tool != **tool))
    {
        return refused(format!("no tool `{unknown}` of `{server}` is waiting"));
    }
    let mut taken = Vec::new();
    for Change {
        tool, objection, ..
    } in &before.changes
    {
        if objection.is_none() || forced.contains(tool) {
            pin_change(&open.sql, server, tool)?;
            taken.push(tool.as_str());
        }
    }
    open.sql.execute(
        "UPDATE changes SET left_hidden = 1 WHERE server = ?1",
        params![server],
    )?;
    open.sql.execute(
        "UPDATE servers SET pinned_version = version WHERE server = ?1",
        params![server],
    )?;
    let detail = format!(
        "version {}; tools: {:.2000}",
        before.version,
        taken.join(", ")
    );
    let time = Timestamp::now();
    let server = server.into();
    notices::note(
        open,
        &Note {
            time,
            kind: Notice::PinsAccepted,
            server,
            agent: String::new(),
            detail,
        },
    )?;
    Ok(before)
}

fn pin_change(sql: &Sql, server: &str, tool: &str) -> Result<(), LedgerError> {
    sql.execute(
        "INSERT INTO pins (server, tool, modern, forced, definition)
         SELECT server, tool, modern, CASE WHEN objection IS NULL THEN 0 ELSE 1 END, definition
         FROM changes WHERE server = ?1 AND tool = ?2
         ON CONFLICT (server, tool, modern)
         DO UPDATE SET forced = excluded.forced, definition = excluded.definition",
        params![server, tool],
    )?;
    sql.execute(
        "DELETE FROM changes WHERE server = ?1 AND tool = ?2",
        params![server, tool],
    )?;
    Ok(())
}
