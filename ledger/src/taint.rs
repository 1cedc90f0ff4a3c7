//! Which agents have read untrusted content, and through which of their clients.

use jiff::Timestamp;
use zkmcp_receipt::Notice;

use crate::{
    error::LedgerError,
    notices::{self, Note},
    sql::{Sql, from_row, params},
    transaction::Transaction,
};

/// A taint that was set less than this long ago is not written again.
const FRESH_SECONDS: i64 = 60;

#[derive(Clone)]
pub struct Taint {
    /// The client that read it. What that is, and when it has ended, is for the gateway to say.
    pub holder: String,
    /// When the agent last made a call, in seconds.
    pub active: i64,
}

from_row!(Taint: holder, active);

impl Taint {
    /// The holder for a client that cannot be told from the agent's others. It shares their taints, and they its.
    pub const ANY_CLIENT: &str = "unseen";

    pub fn bears_on(&self, client: &str) -> bool {
        self.holder == client || self.holder == Self::ANY_CLIENT || client == Self::ANY_CLIENT
    }
}

/// [`Taint::bears_on`], for the agent `?1` and its client `?2`, where `?3` is [`Taint::ANY_CLIENT`].
const OF_CLIENT: &str =
    "agent = ?1 AND (holder = ?2 OR holder = ?3 OR CAST(?2 AS TEXT) = CAST(?3 AS TEXT))";

pub(crate) fn of(sql: &Sql, agent: &str) -> Result<Vec<Taint>, LedgerError> {
    sql.all(
        "SELECT holder, active FROM taints WHERE agent = ?1",
        params![agent],
    )
}

pub(crate) fn set(sql: &Sql, agent: &str, new: &Taint) -> Result<(), LedgerError> {
    let is_fresh =
        |old: &Taint| old.holder == new.holder && old.active > new.active - FRESH_SECONDS;
    if of(sql, agent)?.iter().any(is_fresh) {
        return Ok(());
    }
    // The time moves on in any case, so that a call which saw the old row as ended cannot remove
    // the new one.
    sql.execute(
        "INSERT INTO taints (agent, holder, active) VALUES (?1, ?2, ?3) ON CONFLICT (agent, holder)
         DO UPDATE SET active = CASE WHEN taints.active < ?3 THEN ?3 ELSE taints.active + 1 END",
        params![agent, new.holder, new.active],
    )?;
    Ok(())
}

pub(crate) fn remove(sql: &Sql, agent: &str, ended: &[Taint]) -> Result<(), LedgerError> {
    for Taint { holder, active } in ended {
        sql.execute(
            "DELETE FROM taints WHERE agent = ?1 AND holder = ?2 AND active = ?3",
            params![agent, holder, active],
        )?;
    }
    Ok(())
}

/// Notes that a client of the agent is active, and says how many taints bear on it.
pub(crate) fn renew(sql: &Sql, agent: &str, client: &str, now: i64) -> Result<usize, LedgerError> {
    sql.execute(
        &format!("UPDATE taints SET active = CASE WHEN active < ?4 THEN ?4 ELSE active END WHERE {OF_CLIENT}"),
        params![agent, client, Taint::ANY_CLIENT, now],
    )
}

/// Says whether the agent was tainted.
pub(crate) fn reset(
    open: &mut Transaction,
    agent: String,
    time: Timestamp,
) -> Result<bool, LedgerError> {
    let was_tainted = open
        .sql
        .execute("DELETE FROM taints WHERE agent = ?1", params![agent])?
        > 0;
    if was_tainted {
        let kind = Notice::TaintReset;
        notices::note(
            open,
            &Note {
                time,
                kind,
                server: String::new(),
                agent,
                detail: String::new(),
            },
        )?;
    }
    Ok(was_tainted)
}
