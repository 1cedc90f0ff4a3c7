//! Whose call each of a server's tasks came from. This is private, and no part of the log.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zkmcp_receipt::{DecisionEntry, Digest, Entry, Event};

use crate::{
    error::LedgerError,
    sql::{Sql, from_row, params},
};

const KEPT_SECONDS: i64 = 30 * 24 * 60 * 60;

pub struct Task {
    pub server: String,
    pub agent: String,
    pub id: String,
}

/// The call that started a task.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskOrigin {
    pub decision: Box<DecisionEntry>,
    /// Its result is untrusted content.
    pub is_untrusted: bool,
}

struct TaskRow {
    entry: String,
    is_untrusted: bool,
}

from_row!(TaskRow: entry, is_untrusted);

impl Task {
    pub(crate) fn keep(
        &self,
        sql: &Sql,
        nullifier: Digest,
        untrusted: bool,
    ) -> Result<(), LedgerError> {
        let now = Timestamp::now().as_second();
        sql.execute(
            "DELETE FROM tasks WHERE time < ?1",
            params![now - KEPT_SECONDS],
        )?;
        sql.execute(
            "INSERT INTO tasks (server, agent, id, nullifier, time, untrusted)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (server, agent, id)
             DO UPDATE SET nullifier = ?4, time = ?5, untrusted = ?6",
            params![
                self.server,
                self.agent,
                self.id,
                nullifier.0,
                now,
                untrusted
            ],
        )?;
        Ok(())
    }

    pub(crate) fn find(&self, sql: &Sql) -> Result<Option<TaskOrigin>, LedgerError> {
        let row: Option<TaskRow> = sql.optional(
            "SELECT entry, untrusted
             FROM tasks JOIN decisions USING (nullifier) JOIN entries USING (position)
             WHERE server = ?1 AND agent = ?2 AND id = ?3",
            params![self.server, self.agent, self.id],
        )?;
        let Some(TaskRow {
            entry,
            is_untrusted,
        }) = row
        else {
            return Ok(None);
        };
        match serde_json::from_str::<Entry>(&entry)?.event {
            Event::Decision(decision) => Ok(Some(TaskOrigin {
                decision,
                is_untrusted,
            })),
            _ => Ok(None),
        }
    }
}
