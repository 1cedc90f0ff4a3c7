//! The calls that wait for approval, and the warrants that are given, spent and burnt. This is private,
//! and no part of the log.

use serde_json::value::RawValue;
use zkmcp_receipt::{Call, Digest, Opening, Warrant};

use crate::{
    LedgerError,
    sql::{Sql, from_word, params},
};

/// How long a call waits after it was last tried, in seconds.
const WAITS: i64 = 24 * 60 * 60;

/// How many bytes one agent's waiting calls may have in all. The largest call fits.
const MAX_WAITING_BYTES: usize = 20 << 20;

/// One agent's exact call.
#[derive(Clone, Copy)]
pub struct Subject(Digest);

impl Subject {
    pub fn new(agent: &str, call: Digest) -> Self {
        Self(Digest::labelled("subject", &[agent.as_bytes(), &call.0]))
    }
}

#[derive(Clone, Copy)]
pub struct Hold {
    pub subject: Subject,
    pub needed: u32,
    /// How many calls its agent may have in the queue.
    pub most: u32,
}

#[derive(Clone, Copy)]
pub struct Queued {
    /// The nullifier of the decision that first held it.
    pub id: Digest,
    /// How many approvals it waits for.
    pub needed: u32,
    pub is_new: bool,
}

/// A call in the queue.
pub struct Waiting {
    pub id: Digest,
    pub agent: String,
    pub call: Call,
    pub needed: u32,
    /// When it was first held, in seconds.
    pub since: i64,
    /// Not spent; they may have expired.
    pub warrants: Vec<Warrant>,
}

/// `None` if the agent has too many waiting, or too much.
pub(crate) fn hold(sql: &Sql, hold: Hold, opening: &Opening) -> Result<Option<Queued>, LedgerError> {
    let Opening { call, context, nullifier, .. } = opening;
    let now = opening.context.time.unix;
    sql.execute("DELETE FROM held WHERE until <= ?1", params![now])?;
    let again = "UPDATE held SET needed = ?2, until = ?3 WHERE subject = ?1 AND declined = 0 RETURNING id";
    if let Some((id,)) = sql.optional(again, params![hold.subject.0.0, hold.needed, now + WAITS])? {
        return Ok(Some(Queued { id: Digest(id), needed: hold.needed, is_new: false }));
    }
    let (count, bytes): (u32, i64) = sql.one(
        "SELECT count(*), coalesce(sum(octet_length(name) + octet_length(arguments)), 0)
         FROM held WHERE agent = ?1 AND declined = 0",
        params![context.agent],
    )?;
    let bytes = bytes as usize + call.name.len() + call.arguments.get().len();
    if count >= hold.most || bytes > MAX_WAITING_BYTES {
        return Ok(None);
    }
    let row = params![
        hold.subject.0.0,
        nullifier.0,
        context.agent,
        hold.needed,
        now,
        now + WAITS,
        call.server,
        call.method.as_str(),
        call.name,
        call.arguments.get()
    ];
    sql.execute("INSERT INTO held VALUES ((SELECT coalesce(max(turn), 0) + 1 FROM held), ?1, ?2, ?3, ?4, ?5, ?6, 0, ?7, ?8, ?9, ?10)", row)?;
    Ok(Some(Queued { id: *nullifier, needed: hold.needed, is_new: true }))
}

pub(crate) fn is_declined(sql: &Sql, subject: Subject, now: i64) -> Result<bool, LedgerError> {
    sql.exists(
        "SELECT 1 FROM held WHERE subject = ?1 AND declined = 1 AND until > ?2",
        params![subject.0.0, now],
    )
}

fn still_waiting(changed: usize) -> Result<(), LedgerError> {
    if changed == 0 { Err(LedgerError::Refused("that call is no longer waiting".into())) } else { Ok(()) }
}

/// It is refused, and not queued again, `until` that second. The warrants that it had are burnt.
pub(crate) fn decline(sql: &Sql, subject: Subject, until: i64) -> Result<(), LedgerError> {
    let decline =
        "UPDATE held SET declined = 1, until = ?2, arguments = '{}' WHERE subject = ?1 AND declined = 0";
    still_waiting(sql.execute(decline, params![subject.0.0, until])?)?;
    sql.execute("UPDATE warrants SET subject = NULL, warrant = NULL WHERE subject = ?1", params![subject.0.0])
        .map(drop)
}

pub(crate) fn give(sql: &Sql, id: Digest, warrant: &Warrant) -> Result<(), LedgerError> {
    let give = "INSERT INTO warrants SELECT ?1, subject, ?2 FROM held WHERE id = ?3 AND declined = 0";
    still_waiting(sql.execute(give, params![warrant.nullifier().0, serde_json::to_string(warrant)?, id.0])?)
}

/// Those that were given for it, and are not spent.
pub(crate) fn warrants(sql: &Sql, subject: Subject) -> Result<Vec<Warrant>, LedgerError> {
    let rows = sql.all("SELECT warrant FROM warrants WHERE subject = ?1", params![subject.0.0])?;
    rows.into_iter().map(|(text,): (String,)| Ok(serde_json::from_str(&text)?)).collect()
}

pub(crate) fn is_spent(sql: &Sql, warrant: &Warrant) -> Result<bool, LedgerError> {
    sql.exists(
        "SELECT 1 FROM warrants WHERE nullifier = ?1 AND warrant IS NULL",
        params![warrant.nullifier().0],
    )
}

pub(crate) fn spend(sql: &Sql, warrant: &Warrant) -> Result<(), LedgerError> {
    sql.execute("INSERT INTO warrants VALUES (?1, NULL, NULL) ON CONFLICT (nullifier) DO UPDATE SET subject = NULL, warrant = NULL", params![warrant.nullifier().0])
        .map(drop)
}

/// The call has run. What was given for it and not used goes too, or it could run again.
pub(crate) fn finish(sql: &Sql, subject: Subject) -> Result<(), LedgerError> {
    sql.execute("DELETE FROM held WHERE subject = ?1", params![subject.0.0])?;
    sql.execute("UPDATE warrants SET subject = NULL, warrant = NULL WHERE subject = ?1", params![subject.0.0])
        .map(drop)
}

/// Visits them oldest first. `ids` is a range.
pub(crate) fn waiting(
    sql: &Sql,
    ids: [Digest; 2],
    now: i64,
    mut visit: impl FnMut(Waiting) -> bool,
) -> Result<(), LedgerError> {
    // Arguments can be large, so each call is read by itself.
    let listing =
        "SELECT id FROM held WHERE declined = 0 AND until > ?1 AND id BETWEEN ?2 AND ?3 ORDER BY turn";
    let reading = "SELECT subject, agent, needed, since, server, method, name, arguments FROM held WHERE id = ?1 AND declined = 0";
    for (id,) in sql.all::<([u8; 32],)>(listing, params![now, ids[0].0, ids[1].0])? {
        let Some((subject, agent, needed, since, server, method, name, arguments)) =
            sql.optional(reading, params![id])?
        else {
            continue;
        };
        let call =
            Call { server, method: from_word(method)?, name, arguments: RawValue::from_string(arguments)? };
        let warrants = warrants(sql, Subject(Digest(subject)))?;
        if !visit(Waiting { id: Digest(id), agent, call, needed, since, warrants }) {
            break;
        }
    }
    Ok(())
}
