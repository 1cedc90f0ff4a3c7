//! Laptops' requests. Each is kept with what it wrote, in one transaction, so a repeat at any replica writes nothing.

use jiff::Timestamp;
use zkmcp_receipt::{Answer, DecisionEntry, Digest, Entry, Event, Opening};

use crate::{
    decisions::{self, Answered},
    error::LedgerError,
    laptops::{self, LaptopVisit},
    notices::{self, Note},
    openings,
    quarantine::{self, Withheld},
    record::{DecisionRecord, Recorded},
    sql::{Sql, from_row, params},
    transaction::Transaction,
    unsettled,
};

const KEPT_SECONDS: i64 = 24 * 60 * 60;

#[derive(Clone)]
pub struct Request {
    /// Made of its agent and its nonce.
    pub key: Digest,
    /// A digest of all that it said.
    pub content: Digest,
    pub visit: LaptopVisit,
}

/// What a laptop has to tell, that needs no decision.
pub enum Report {
    Note(Note),
    Withheld(Withheld, String),
    Outcome(WhichCall, Answer),
}

#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WhichCall {
    Decision(Digest),
    /// The latest without an outcome whose origin has this mark, if there is one.
    Mark(Digest),
}

/// What an earlier request with some key came to.
pub enum Earlier {
    Decided(Box<EarlierDecision>),
    /// It said something else, or its opening is pruned.
    Other,
}

pub struct EarlierDecision {
    pub entry: DecisionEntry,
    pub opening: Opening,
    /// Its id in the queue, if it was put there.
    pub approval: Option<Digest>,
    /// What the gate kept with it.
    pub told: String,
}

struct Row {
    content: Digest,
    entry: Option<String>,
    approval: Option<Digest>,
    told: Option<String>,
}

from_row!(Row: content, entry, approval, told);

impl Request {
    fn is_known(&self, sql: &Sql) -> Result<bool, LedgerError> {
        sql.exists("SELECT 1 FROM requests WHERE key = ?1", params![self.key])
    }

    fn keep(
        &self,
        sql: &Sql,
        nullifier: Option<Digest>,
        approval: Option<Digest>,
        told: Option<&str>,
    ) -> Result<(), LedgerError> {
        let now = self.visit.time.as_second();
        // A few at a time, so that the first call after a weekend is as quick as any.
        sql.execute(
            "DELETE FROM requests WHERE key IN (SELECT key FROM requests WHERE time < ?1 ORDER BY time LIMIT 8)",
            params![now - KEPT_SECONDS],
        )?;
        sql.execute(
            "INSERT INTO requests (key, time, content, nullifier, approval, told) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![self.key, now, self.content, nullifier, approval, told],
        )?;
        Ok(())
    }

    pub(crate) fn earlier(&self, sql: &Sql) -> Result<Option<Earlier>, LedgerError> {
        let row: Option<Row> = sql.optional(
            "SELECT content, entry, approval, told
             FROM requests LEFT JOIN decisions USING (nullifier) LEFT JOIN entries USING (position) WHERE key = ?1",
            params![self.key],
        )?;
        let Some(row) = row else {
            return Ok(None);
        };
        if row.content == self.content
            && let Some(entry) = &row.entry
            && let Event::Decision(entry) = serde_json::from_str::<Entry>(entry)?.event
            && let Some(opening) = openings::find(sql, entry.nullifier)?
        {
            return Ok(Some(Earlier::Decided(Box::new(EarlierDecision {
                entry: *entry,
                opening,
                approval: row.approval,
                told: row.told.unwrap_or_default(),
            }))));
        }
        Ok(Some(Earlier::Other))
    }

    pub(crate) fn record(
        &self,
        open: &mut Transaction,
        record: DecisionRecord,
        told: &str,
    ) -> Result<Recorded, LedgerError> {
        if self.is_known(&open.sql)? {
            return Err(LedgerError::Replay);
        }
        let nullifier = record.opening.nullifier;
        let recorded = decisions::record(open, record)?;
        let approval = match &recorded {
            Recorded::Queued(queued) => Some(queued.id),
            _ => None,
        };
        self.keep(&open.sql, Some(nullifier), approval, Some(told))?;
        laptops::see(&open.sql, &self.visit)?;
        Ok(recorded)
    }

    pub(crate) fn report(&self, open: &mut Transaction, report: Report) -> Result<(), LedgerError> {
        match report {
            // A call has one outcome, so this needs no row to be written once.
            Report::Outcome(call, answer) => return self.settle(open, call, answer),
            _ if self.is_known(&open.sql)? => return Ok(()),
            Report::Note(note) => notices::note(open, &note)?,
            Report::Withheld(withheld, content) => quarantine::withhold(open, withheld, &content)?,
        }
        self.keep(&open.sql, None, None, None)
    }

    /// Only the laptop that made a call can say what came of it, under the same agent, and it cannot take that back.
    fn settle(
        &self,
        open: &mut Transaction,
        call: WhichCall,
        answer: Answer,
    ) -> Result<(), LedgerError> {
        let LaptopVisit { agent, id, .. } = &self.visit;
        let nullifier = match call {
            WhichCall::Decision(nullifier) => nullifier,
            // A repeat would find the call before this one that has the same mark.
            WhichCall::Mark(_) if self.is_known(&open.sql)? => return Ok(()),
            WhichCall::Mark(mark) => {
                self.keep(&open.sql, None, None, None)?;
                match unsettled::find(&open.sql, agent, mark, 0)? {
                    Some(nullifier) => nullifier,
                    None => return Ok(()),
                }
            }
        };
        // In any text of the context a quotation mark is escaped, so only the member itself can match.
        let member = format!(r#"%"laptop":{{"id":"{id}"%"#);
        let given: Option<Option<Answer>> = open.sql.optional(
            "SELECT answer FROM decisions JOIN openings USING (position)
             WHERE nullifier = ?1 AND agent = ?2 AND context LIKE ?3 AND outcome IN ('allowed', 'unenforced')",
            params![nullifier, agent, member],
        )?;
        let refused = |why: &str| Err(LedgerError::Refused(why.into()));
        match given {
            None => refused("no such call of this agent and laptop was let through"),
            Some(Some(given)) if given != answer => {
                refused("that call has another outcome already")
            }
            Some(_) => {
                let time = Timestamp::now();
                decisions::answer(
                    open,
                    Answered {
                        time,
                        nullifier,
                        answer,
                    },
                )
            }
        }
    }
}
