//! The calls that wait for approval, and the warrants that are given, spent and burnt. This is private,
//! and no part of the log.

use zkmcp_receipt::{Call, Digest, Need, Opening, Warrant};

use crate::{
    error::LedgerError,
    ids::IdRange,
    openings::take_call,
    settled::{self, Denial, Fate},
    sql::{FromRow, Sql, SqlRow, from_row, params},
};

/// How long a call waits after it was last tried, in seconds.
const WAITS: i64 = 24 * 60 * 60;

/// How many bytes one agent's waiting calls may have in all. The largest call fits.
const MAX_WAITING_BYTES: usize = 20 << 20;

/// One agent's exact call.
#[derive(Clone, Copy)]
pub struct AgentCall(Digest);

impl AgentCall {
    pub fn new(agent: &str, call: Digest) -> Self {
        Self(Digest::labelled("subject", &[agent.as_bytes(), &call.0]))
    }
}

#[derive(Clone)]
pub struct Hold {
    pub subject: AgentCall,
    pub need: Need,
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
    /// As its last try found it.
    pub need: Need,
    /// When it was first held, in seconds.
    pub since: i64,
    /// Not spent; they may have expired.
    pub warrants: Vec<Warrant>,
}

pub(crate) enum Placed {
    Queued(Queued),
    /// The agent has too many calls waiting, or too much.
    NoRoom,
}

/// What one agent has waiting.
struct Load {
    calls: u32,
    bytes: i64,
}

from_row!(Load: calls, bytes);

/// A waiting call, still without its warrants.
struct HeldRow {
    subject: AgentCall,
    waiting: Waiting,
}

impl FromRow for HeldRow {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        let subject = AgentCall(row.take()?);
        let waiting = Waiting {
            id: row.take()?,
            agent: row.take()?,
            need: take_need(&mut row)?,
            since: row.take()?,
            call: take_call(&mut row)?,
            warrants: Vec::new(),
        };
        Ok(Self { subject, waiting })
    }
}

/// From the columns `needed, ways`. A call that an earlier zkMCP held has only the first.
fn take_need(row: &mut SqlRow) -> Result<Need, LedgerError> {
    let mut need = Need::plain(row.take()?);
    if let Some(ways) = row.take::<Option<String>>()? {
        need.ways = serde_json::from_str(&ways)?;
    }
    Ok(need)
}

pub(crate) fn hold(sql: &Sql, hold: Hold, opening: &Opening) -> Result<Placed, LedgerError> {
    let Hold {
        subject,
        need,
        most,
    } = hold;
    let needed = need.approvals;
    let ways = serde_json::to_string(&need.ways)?;
    let Opening {
        call,
        context,
        nullifier,
        ..
    } = opening;
    let now = context.time.unix;
    sql.execute("DELETE FROM held WHERE until <= ?1", params![now])?;
    let known = sql.optional(
        "UPDATE held SET needed = ?2, until = ?3, ways = ?4
         WHERE subject = ?1 AND declined = 0 RETURNING id",
        params![subject.0, needed, now + WAITS, ways],
    )?;
    if let Some(id) = known {
        return Ok(Placed::Queued(Queued {
            id,
            needed,
            is_new: false,
        }));
    }
    let load: Load = sql.one(
        "SELECT count(*), coalesce(sum(octet_length(name) + octet_length(arguments)), 0)
         FROM held WHERE agent = ?1 AND declined = 0",
        params![context.agent],
    )?;
    let bytes = load.bytes as usize + call.name.len() + call.arguments.get().len();
    if load.calls >= most || bytes > MAX_WAITING_BYTES {
        return Ok(Placed::NoRoom);
    }
    sql.execute(
        "INSERT INTO held (turn, subject, id, agent, needed, since, until, declined,
             server, method, name, arguments, ways)
         VALUES ((SELECT coalesce(max(turn), 0) + 1 FROM held), ?1, ?2, ?3, ?4, ?5, ?6, 0,
             ?7, ?8, ?9, ?10, ?11)",
        params![
            subject.0,
            nullifier,
            context.agent,
            needed,
            now,
            now + WAITS,
            call.server,
            call.method.as_str(),
            call.name,
            call.arguments.get(),
            ways
        ],
    )?;
    Ok(Placed::Queued(Queued {
        id: *nullifier,
        needed,
        is_new: true,
    }))
}

/// The refusal that is in force for it, if there is one.
pub(crate) fn denial(
    sql: &Sql,
    subject: AgentCall,
    now: i64,
) -> Result<Option<Denial>, LedgerError> {
    sql.optional(
        "SELECT who, reason FROM held LEFT JOIN settled ON approval = id
         WHERE subject = ?1 AND declined = 1 AND until > ?2",
        params![subject.0, now],
    )
}

/// It is refused, and not queued again, `until` that second. The warrants that it had are burnt.
pub(crate) fn decline(
    sql: &Sql,
    id: Digest,
    until: i64,
    denial: Denial,
    opening: &Opening,
) -> Result<(), LedgerError> {
    let subject = sql.optional(
        "UPDATE held SET declined = 1, until = ?2, arguments = '{}'
         WHERE id = ?1 AND declined = 0 RETURNING subject",
        params![id, until],
    )?;
    let subject = subject.map(AgentCall).ok_or(LedgerError::Overtaken)?;
    settled::keep(sql, id, Fate::Denied(denial), opening)?;
    burn_warrants(sql, subject)
}

/// The call has run. What was given for it and not used goes too, or it could run again.
pub(crate) fn finish(sql: &Sql, subject: AgentCall, opening: &Opening) -> Result<(), LedgerError> {
    let deleting = "DELETE FROM held WHERE subject = ?1 RETURNING id";
    if let Some(id) = sql.optional(deleting, params![subject.0])? {
        settled::keep(sql, id, Fate::Ran, opening)?;
    }
    burn_warrants(sql, subject)
}

fn burn_warrants(sql: &Sql, subject: AgentCall) -> Result<(), LedgerError> {
    let burn = "UPDATE warrants SET subject = NULL, warrant = NULL WHERE subject = ?1";
    sql.execute(burn, params![subject.0])?;
    Ok(())
}

/// A warrant that is known already is a replay, and a call that waits no longer has been overtaken.
pub(crate) fn give(sql: &Sql, id: Digest, warrant: &Warrant) -> Result<(), LedgerError> {
    let known = "SELECT 1 FROM warrants WHERE nullifier = ?1";
    if sql.exists(known, params![warrant.nullifier()])? {
        return Err(LedgerError::Replay);
    }
    let changed = sql.execute(
        "INSERT INTO warrants (nullifier, subject, warrant)
         SELECT ?1, subject, ?2 FROM held WHERE id = ?3 AND declined = 0",
        params![warrant.nullifier(), serde_json::to_string(warrant)?, id],
    )?;
    if changed == 0 {
        return Err(LedgerError::Overtaken);
    }
    // It can run for as long as the warrant lasts, so it must stay where people can see and deny it.
    sql.execute(
        "UPDATE held SET until = ?2 WHERE id = ?1 AND until < ?2",
        params![id, warrant.expires().as_second()],
    )?;
    Ok(())
}

/// The id under which it waits, or is refused.
pub(crate) fn id_of(sql: &Sql, subject: AgentCall) -> Result<Option<Digest>, LedgerError> {
    sql.optional("SELECT id FROM held WHERE subject = ?1", params![subject.0])
}

/// Those that were given for it, and are not spent.
pub(crate) fn warrants(sql: &Sql, subject: AgentCall) -> Result<Vec<Warrant>, LedgerError> {
    let texts: Vec<String> = sql.all(
        "SELECT warrant FROM warrants WHERE subject = ?1",
        params![subject.0],
    )?;
    texts
        .iter()
        .map(|text| Ok(serde_json::from_str(text)?))
        .collect()
}

pub(crate) fn is_any_spent(sql: &Sql, warrants: &[Warrant]) -> Result<bool, LedgerError> {
    let spent = "SELECT 1 FROM warrants WHERE nullifier = ?1 AND warrant IS NULL";
    for warrant in warrants {
        if sql.exists(spent, params![warrant.nullifier()])? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) fn spend(sql: &Sql, warrants: &[Warrant]) -> Result<(), LedgerError> {
    for warrant in warrants {
        sql.execute(
            "INSERT INTO warrants (nullifier, subject, warrant) VALUES (?1, NULL, NULL)
             ON CONFLICT (nullifier) DO UPDATE SET subject = NULL, warrant = NULL",
            params![warrant.nullifier()],
        )?;
    }
    Ok(())
}

pub(crate) fn waiting(
    sql: &Sql,
    ids: &IdRange,
    now: i64,
    mut visit: impl FnMut(Waiting) -> bool,
) -> Result<(), LedgerError> {
    // Arguments can be large, so each call is read by itself.
    let listing = "SELECT id FROM held WHERE declined = 0 AND until > ?1 AND id BETWEEN ?2 AND ?3
        ORDER BY turn";
    let reading = "SELECT subject, id, agent, needed, ways, since, server, method, name, arguments
        FROM held WHERE id = ?1 AND declined = 0";
    for id in sql.all::<Digest>(listing, params![now, ids.low, ids.high])? {
        let Some(HeldRow {
            subject,
            mut waiting,
        }) = sql.optional(reading, params![id])?
        else {
            continue;
        };
        waiting.warrants = warrants(sql, subject)?;
        if !visit(waiting) {
            break;
        }
    }
    Ok(())
}
