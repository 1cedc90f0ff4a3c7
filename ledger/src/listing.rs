//! Decisions, as people and agents list them.

use std::{collections::BTreeMap, ops::Range};

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_receipt::{Answer, Card, Code, Digest, Opening, Outcome, Receipt};

use crate::{
    error::LedgerError,
    filter::{Filter, PAGE},
    head,
    postings::{self, CANDIDATES, Search},
    sql::{Param, Sql, from_row, params},
};

/// What people decide has no `micros`.
const CONCEALED: &str = "(
    SELECT position, time, nullifier, answer, serial,
        CASE outcome WHEN 'held' THEN 'denied' ELSE outcome END AS outcome,
        CASE WHEN code IN ('policy.APPROVAL_REQUIRED', 'approval.QUEUE_FULL', 'approval.DECLINED')
            THEN 'policy.AUTHORIZATION_DENIED' ELSE code END AS code
    FROM decisions WHERE micros IS NOT NULL) AS decisions";

/// One decision. The agent, server, method and name are gone once its opening is pruned.
#[derive(Clone, Debug, Serialize)]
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

/// Some of the decisions that match a filter.
pub struct Page {
    /// Latest first.
    pub rows: Vec<Listed>,
    /// What the next page is before. `None` if no older decision matches.
    pub next: Option<i64>,
}

/// All that is kept of one decision.
pub struct WholeDecision {
    pub listed: Listed,
    /// `None` if it has been pruned.
    pub opening: Option<Opening>,
    /// `None` unless the call was proved.
    pub receipt: Option<Receipt>,
    /// The one that was in force.
    pub card: Card,
}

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
    if let Some(nullifier) = filter.nullifier {
        return one(sql, filter, nullifier)?.into_iter().try_for_each(visit);
    }
    let mut positions = 0..head::size(sql)?;
    match filter.last {
        Some(0) => return Ok(()),
        Some(last) if i64::from(last) <= PAGE => {
            let rows = page(sql, filter, None, last)?.rows;
            return rows.into_iter().rev().try_for_each(visit);
        }
        Some(last) => positions.start = start_of_last(sql, filter, positions.end, last)?,
        None => {}
    }
    let end = positions.end;
    for start in positions.step_by(PAGE as usize) {
        for row in between(sql, filter, start..end.min(start + PAGE))? {
            visit(row)?;
        }
    }
    Ok(())
}

/// Where the last `wanted` matches before this position begin.
fn start_of_last(
    sql: &Sql,
    filter: &Filter,
    mut before: i64,
    mut wanted: u32,
) -> Result<i64, LedgerError> {
    while wanted > 0 {
        let Page { rows, next } = page(sql, filter, Some(before), wanted)?;
        before = rows.last().map_or(before, |earliest| earliest.index);
        wanted = next.map_or(0, |_| wanted - rows.len() as u32);
    }
    Ok(before)
}

pub(crate) fn one(
    sql: &Sql,
    filter: &Filter,
    nullifier: Digest,
) -> Result<Option<Listed>, LedgerError> {
    let query = "SELECT position FROM decisions WHERE nullifier = ?1";
    let Some(position) = sql.optional::<i64>(query, params![nullifier])? else {
        return Ok(None);
    };
    Ok(between(sql, filter, position..position + 1)?.pop())
}

pub(crate) fn page(
    sql: &Sql,
    filter: &Filter,
    before: Option<i64>,
    most: u32,
) -> Result<Page, LedgerError> {
    let most = most.clamp(1, PAGE as u32) as usize;
    let indexed = postings::end(sql)?;
    let mut end = head::size(sql)?.min(before.unwrap_or(i64::MAX));
    // One more than fits shows that there is a next page.
    let mut rows = Vec::new();
    while rows.len() <= most && end > indexed {
        let start = indexed.max(end - PAGE);
        rows.extend(between(sql, filter, start..end)?.into_iter().rev());
        end = start;
    }
    let mut search = Search::new(sql, filter, end)?;
    while rows.len() <= most {
        let candidates = search.next(sql)?;
        if candidates.is_empty() {
            break;
        }
        rows.extend(among(sql, filter, &candidates)?.into_iter().rev());
    }
    let has_more = rows.len() > most;
    rows.truncate(most);
    let next = rows.last().filter(|_| has_more).map(|last| last.index);
    Ok(Page { rows, next })
}

pub(crate) fn between(
    sql: &Sql,
    filter: &Filter,
    positions: Range<i64>,
) -> Result<Vec<Listed>, LedgerError> {
    let bounds = [positions.start, positions.end - 1];
    matching(sql, filter, "BETWEEN ?7 AND ?8", &bounds)
}

fn among(sql: &Sql, filter: &Filter, positions: &[i64]) -> Result<Vec<Listed>, LedgerError> {
    // One statement serves for all, since each is prepared and kept. So a short list is repeated.
    let repeated: Vec<_> = positions.iter().copied().cycle().take(CANDIDATES).collect();
    let marks: Vec<_> = (0..CANDIDATES).map(|at| format!("?{}", at + 7)).collect();
    let test = format!("IN ({})", marks.join(", "));
    matching(sql, filter, &test, &repeated)
}

/// The matches whose position passes `test`, oldest first. Its `operands` are numbered from 7.
fn matching(
    sql: &Sql,
    filter: &Filter,
    test: &str,
    operands: &[i64],
) -> Result<Vec<Listed>, LedgerError> {
    let Filter {
        agent,
        server,
        name,
        ..
    } = filter;
    let decisions = if filter.conceal {
        CONCEALED
    } else {
        "decisions"
    };
    // PostgreSQL does not carry the test across a join. SQLite does, and would make it once for each row.
    let of_openings = match sql.file() {
        Some(_) => String::new(),
        None => format!("AND openings.position {test}"),
    };
    let query = format!(
        "SELECT decisions.position, time, nullifier, outcome, code, answer, serial,
             agent, server, method, name,
             CAST(CASE WHEN context LIKE '%\"prompted\":true%' THEN 1 ELSE 0 END AS BIGINT)
         FROM {decisions} LEFT JOIN openings ON openings.position = decisions.position {of_openings}
         WHERE (agent = ?1 OR ?1 IS NULL) AND (server = ?2 OR ?2 IS NULL)
           AND (name = ?3 OR ?3 IS NULL) AND (outcome = ?4 OR ?4 IS NULL)
           AND time >= ?5 AND time < ?6 AND decisions.position {test}
         ORDER BY 1"
    );
    let since = filter.since.map_or(i64::MIN, Timestamp::as_second);
    let until = filter.until.map_or(i64::MAX, Timestamp::as_second);
    let outcome = filter.outcome.map(Outcome::as_str);
    let mut values = params![agent, server, name, outcome, since, until].to_vec();
    values.extend(operands.iter().map(Param::value));
    sql.all(&query, &values)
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
