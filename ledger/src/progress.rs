//! How far a call in the queue has come, for a caller that waits for it.

use serde::{Deserialize, Serialize};
use zkmcp_receipt::Digest;

use crate::{
    error::LedgerError,
    sql::{Sql, from_row, params},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum QueueProgress {
    /// It has so many warrants that are not spent.
    Waiting { warrants: u32 },
    /// A person has refused it, or it has left the queue.
    Over,
}

struct Row {
    declined: bool,
    warrants: u32,
}

from_row!(Row: declined, warrants);

pub(crate) fn of(sql: &Sql, id: Digest) -> Result<QueueProgress, LedgerError> {
    let row: Option<Row> = sql.optional(
        "SELECT declined, (SELECT count(*) FROM warrants WHERE warrants.subject = held.subject)
         FROM held WHERE id = ?1",
        params![id],
    )?;
    Ok(match row {
        Some(row) if !row.declined => QueueProgress::Waiting {
            warrants: row.warrants,
        },
        _ => QueueProgress::Over,
    })
}
