//! Decisions, as people and agents list them.

use std::{collections::BTreeMap, ops::Range};

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_receipt::{Answer, Code, Digest, Outcome};

use crate::{
    error::LedgerError,
    filter::{Filter, PAGE},
    head,
    sql::{Sql, from_row, params},
};

/// What people decide has no `micros`.
const CONCEALED: &str = "(
    SELECT position, time, nullifier, answer, serial,
        CASE outcome WHEN 'held' THEN 'denied' ELSE outcome END AS outcome,
        CASE WHEN code IN ('policy.APPROVAL_REQUIRED', 'approval.QUEUE_FULL', 'approval.DECLINED')
            THEN 'policy.AUTHORIZATION_DENIED' ELSE code END AS code
    FROM decisions WHERE micros IS NOT NULL) AS decisions";

/// One decision. The agent, server, method and name are gone once its opening is pruned.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub index: i64,
    pub time: Timestamp,
    pub nullifier: Digest,
    pub outcome: Outcome,
    pub code: Option<Code>,
    pub answer: Option<Answer>,
    pub card_serial: i64,
    pub agent: Option<String>,
    pub server: Option<String>,
    pub method: Option<String>,
    pub name: Option<String>,
    /// Its client was told to ask the person at it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub prompted: bool,
}

from_row!(Listed: index, time, nullifier, outcome, code, answer, card_serial, agent, server, method, name, prompted);

#[derive(Default)]
pub struct Minute {
    pub outcomes: BTreeMap<Outcome, u32>,
    /// How long each allowed call took to decide.
    pub allowed_micros: Vec<i64>,
}

struct Timing {
    minute: i64,
    outcome: Outcome,
    micros: i64,
}

from_row!(Timing: minute, outcome, micros);

pub(crate) fn list<E: From<LedgerError>>(
    sql: &Sql,
    filter: &Filter,
    mut visit: impl FnMut(Listed) -> Result<(), E>,
) -> Result<(), E> {
    let mut positions = 0..head::size(sql)?;
    if let Some(nullifier) = filter.nullifier {
        let query = "SELECT position FROM decisions WHERE nullifier = ?1";
        let Some(position) = sql.optional::<i64>(query, params![nullifier])? else {
            return Ok(());
        };
        positions = position..position + 1;
    }
    if let Some(last) = filter.last {
        positions.start = start_of_last(sql, filter, &positions, last as usize)?;
    }
    let end = positions.end;
    for start in positions.step_by(PAGE as usize) {
        for row in page(sql, filter, start..end.min(start + PAGE))? {
            visit(row)?;
        }
    }
    Ok(())
}

/// Where the last `wanted` matches among these positions begin.
fn start_of_last(
    sql: &Sql,
    filter: &Filter,
    positions: &Range<i64>,
    mut wanted: usize,
) -> Result<i64, LedgerError> {
    let mut end = positions.end;
    while wanted > 0 && end > positions.start {
        let start = positions.start.max(end - PAGE);
        let rows = page(sql, filter, start..end)?;
        if let Some(earliest) = rows.iter().nth_back(wanted - 1) {
            return Ok(earliest.index);
        }
        wanted -= rows.len();
        end = start;
    }
    Ok(end)
}

fn page(sql: &Sql, filter: &Filter, positions: Range<i64>) -> Result<Vec<Listed>, LedgerError> {
    let Filter {
        agent,
        server,
        name,
        ..
    } = filter;
    let Range { start, end } = positions;
    let decisions = if filter.conceal {
        CONCEALED
    } else {
        "decisions"
    };
    // The bounds are given for both tables, since PostgreSQL does not carry a range across a join.
    let query = format!(
        "SELECT decisions.position, time, nullifier, outcome, code, answer, serial,
             agent, server, method, name,
             CAST(CASE WHEN context LIKE '%\"prompted\":true%' THEN 1 ELSE 0 END AS BIGINT)
         FROM {decisions} LEFT JOIN openings ON openings.position = decisions.position
           AND openings.position >= ?7 AND openings.position < ?8
         WHERE (agent = ?1 OR ?1 IS NULL) AND (server = ?2 OR ?2 IS NULL)
           AND (name = ?3 OR ?3 IS NULL) AND (outcome = ?4 OR ?4 IS NULL)
           AND time >= ?5 AND time < ?6 AND decisions.position >= ?7 AND decisions.position < ?8
         ORDER BY 1"
    );
    let since = filter.since.map_or(i64::MIN, Timestamp::as_second);
    let until = filter.until.map_or(i64::MAX, Timestamp::as_second);
    let outcome = filter.outcome.map(Outcome::as_str);
    sql.all(
        &query,
        params![agent, server, name, outcome, since, until, start, end],
    )
}

pub(crate) fn minutes(
    sql: &Sql,
    first: i64,
    most: u32,
) -> Result<BTreeMap<i64, Minute>, LedgerError> {
    let query = "SELECT time / 60, outcome, micros FROM decisions
        WHERE micros IS NOT NULL AND position < ?1 AND position >= ?2 ORDER BY position DESC";
    let mut minutes = BTreeMap::<_, Minute>::new();
    let mut counted = 0;
    for end in (1..=head::size(sql)?).rev().step_by(PAGE as usize) {
        for call in sql.all::<Timing>(query, params![end, end - PAGE])? {
            if call.minute < first || counted == most {
                return Ok(minutes);
            }
            counted += 1;
            let minute = minutes.entry(call.minute).or_default();
            *minute.outcomes.entry(call.outcome).or_default() += 1;
            if call.outcome == Outcome::Allowed {
                minute.allowed_micros.push(call.micros);
            }
        }
    }
    Ok(minutes)
}
