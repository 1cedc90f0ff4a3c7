//! Decisions, as people and agents list them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_receipt::{Answer, Code, Digest, Outcome};

use crate::{
    LedgerError, Reader,
    sql::{FromRow, Value, from_word, params},
};

/// Long reads go by so many positions at a time. So a slow reader holds no snapshot open against the gateways,
/// and no query grows with the ledger.
pub(crate) const PAGE: i64 = 1000;

/// What people decide has no `micros`.
const CONCEALED: &str = "(
    SELECT position, time, nullifier, answer, serial, CASE outcome WHEN 'held' THEN 'denied' ELSE outcome END AS outcome,
        CASE WHEN code IN ('policy.APPROVAL_REQUIRED', 'approval.QUEUE_FULL', 'approval.DECLINED')
            THEN 'policy.AUTHORIZATION_DENIED' ELSE code END AS code
    FROM decisions WHERE micros IS NOT NULL) AS decisions";

#[derive(Default)]
pub struct Filter {
    pub nullifier: Option<Digest>,
    pub agent: Option<String>,
    pub server: Option<String>,
    pub name: Option<String>,
    pub outcome: Option<Outcome>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Only the latest so many.
    pub last: Option<u32>,
    /// As an agent that must not know of the queue sees them: a held call is denied, and an approval is not there.
    pub conceal: bool,
}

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
}

#[derive(Default)]
pub struct Minute {
    pub outcomes: BTreeMap<Outcome, u32>,
    /// How long each allowed call took to decide.
    pub allowed_micros: Vec<i64>,
}

impl FromRow for Listed {
    fn from_row(row: Vec<Value>) -> Result<Self, LedgerError> {
        let (index, time, nullifier, outcome, code, answer, card_serial, agent, server, method, name) =
            FromRow::from_row(row)?;
        Ok(Self {
            index,
            time: Timestamp::from_second(time)
                .map_err(|error| LedgerError::Unavailable(error.to_string()))?,
            nullifier: Digest(nullifier),
            outcome: from_word(outcome)?,
            code: from_word(code)?,
            answer: from_word(answer)?,
            card_serial,
            agent,
            server,
            method,
            name,
        })
    }
}

impl Reader {
    /// Visits the matching decisions, oldest first.
    pub fn list<E: From<LedgerError>>(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(Listed) -> Result<(), E>,
    ) -> Result<(), E> {
        let Filter { agent, server, name, .. } = filter;
        // The bounds are given for both tables, since PostgreSQL does not carry a range across a join.
        let matching = format!(
            "FROM {} LEFT JOIN openings ON openings.position = decisions.position AND openings.position >= ?7 AND openings.position < ?8
             WHERE (agent = ?1 OR ?1 IS NULL) AND (server = ?2 OR ?2 IS NULL) AND (name = ?3 OR ?3 IS NULL)
               AND (outcome = ?4 OR ?4 IS NULL) AND time >= ?5 AND time < ?6 AND decisions.position >= ?7 AND decisions.position < ?8",
            if filter.conceal { CONCEALED } else { "decisions" }
        );
        let query = format!(
            "SELECT decisions.position, time, nullifier, outcome, code, answer, serial, agent, server, method, name {matching} ORDER BY 1"
        );
        let since = filter.since.map_or(i64::MIN, Timestamp::as_second);
        let until = filter.until.map_or(i64::MAX, Timestamp::as_second);
        let outcome = filter.outcome.map(Outcome::as_str);
        let page = |start: i64, end: i64| {
            self.0.all::<Listed>(&query, params![agent, server, name, outcome, since, until, start, end])
        };

        let mut first = 0;
        let mut end = self.size()?;
        if let Some(nullifier) = filter.nullifier {
            let found = self
                .0
                .optional("SELECT position FROM decisions WHERE nullifier = ?1", params![nullifier.0])?;
            (first, end) = found.map_or((0, 0), |(position,): (i64,)| (position, position + 1));
        }
        if let Some(last) = filter.last {
            let mut wanted = last as usize;
            let floor = std::mem::replace(&mut first, end);
            while wanted > 0 && first > floor {
                let rows = page(floor.max(first - PAGE), first)?;
                let earliest = rows.len().checked_sub(wanted).and_then(|at| rows.get(at));
                first = earliest.map_or(floor.max(first - PAGE), |row| row.index);
                wanted = wanted.saturating_sub(rows.len());
            }
        }
        for start in (first..end).step_by(PAGE as usize) {
            page(start, end.min(start + PAGE))?.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    /// Of the latest `most` calls, those since that minute, by minute.
    pub fn minutes(&self, first: i64, most: u32) -> Result<BTreeMap<i64, Minute>, LedgerError> {
        let query = "SELECT time / 60, outcome, micros FROM decisions WHERE micros IS NOT NULL AND position < ?1 AND position >= ?2 ORDER BY position DESC";
        let mut minutes = BTreeMap::<_, Minute>::new();
        let mut left = 0..most;
        for end in (1..=self.size()?).rev().step_by(PAGE as usize) {
            for (minute, outcome, micros) in self.0.all::<(i64, _, i64)>(query, params![end, end - PAGE])? {
                if minute < first || left.next().is_none() {
                    return Ok(minutes);
                }
                let Minute { outcomes, allowed_micros } = minutes.entry(minute).or_default();
                let outcome = from_word(outcome)?;
                *outcomes.entry(outcome).or_default() += 1;
                allowed_micros.extend((outcome == Outcome::Allowed).then_some(micros));
            }
        }
        Ok(minutes)
    }
}
