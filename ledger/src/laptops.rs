//! The laptops that have joined. All but a row's agent and times is the laptop's own word.

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_receipt::Digest;

use crate::{
    error::LedgerError,
    sql::{Sql, from_row, params},
};

/// A further one takes the place of the one that was seen longest ago.
const MOST_FOR_AN_AGENT: i64 = 1000;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Laptop {
    pub agent: String,
    pub id: Digest,
    pub host: String,
    /// That of its last call. It is empty until then.
    pub client: String,
    /// Of its zkmcp.
    pub version: String,
    pub joined: Timestamp,
    /// When it last joined, started a server or made a call.
    pub seen: Timestamp,
    pub last_call: Option<Timestamp>,
}

from_row!(Laptop: agent, id, host, client, version, joined, seen, last_call);

/// One sign of life.
#[derive(Clone)]
pub struct LaptopVisit {
    pub agent: String,
    pub id: Digest,
    pub host: String,
    pub version: String,
    /// The client that makes a call, if this is one.
    pub calling: Option<String>,
    pub time: Timestamp,
}

pub(crate) fn see(sql: &Sql, visit: &LaptopVisit) -> Result<(), LedgerError> {
    let LaptopVisit {
        agent,
        id,
        host,
        version,
        calling,
        time,
    } = visit;
    let now = time.as_second();
    let called = calling.as_ref().map(|_| now);
    let known = sql.execute(
        "UPDATE laptops SET host = ?3, version = ?4, seen = ?5, client = coalesce(?6, client),
             last_call = coalesce(?7, last_call)
         WHERE agent = ?1 AND id = ?2",
        params![agent, id, host, version, now, calling, called],
    )?;
    if known > 0 {
        return Ok(());
    }
    sql.execute(
        "DELETE FROM laptops WHERE agent = ?1 AND id NOT IN
             (SELECT id FROM laptops WHERE agent = ?1 ORDER BY seen DESC LIMIT ?2)",
        params![agent, MOST_FOR_AN_AGENT - 1],
    )?;
    let client = calling.as_deref().unwrap_or_default();
    sql.execute(
        "INSERT INTO laptops (agent, id, host, version, joined, seen, client, last_call)
         VALUES (?1, ?2, ?3, ?4, ?5, ?5, ?6, ?7)",
        params![agent, id, host, version, now, client, called],
    )?;
    Ok(())
}

pub(crate) fn list(sql: &Sql) -> Result<Vec<Laptop>, LedgerError> {
    sql.all(
        "SELECT agent, id, host, client, version, joined, seen, last_call FROM laptops ORDER BY agent, host, joined",
        &[],
    )
}
