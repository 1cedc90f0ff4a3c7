//! One write transaction on the ledger: the checks, and the appends that they guard.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::value::RawValue;
use zkmcp_receipt::{
    Answer, Card, Code, Decision, Digest, Entry, Event, Frontier, Notice, Opening, Outcome, SaltedNormalizer,
    SecretKey,
};

use crate::{
    LedgerError, Note, Premises,
    allowance::{self, REFUSALS},
    location::MOVED,
    mark::Mark,
    queue,
    record::{CommittedOpening, Record, Recorded, Verdict},
    sql::{Open, Sql, params, word},
    taint, usage,
};

/// A serial, a commitment and an owner.
type CardRow = (i64, [u8; 32], [u8; 32]);

/// The card with the highest serial that any gateway on this ledger has taken up.
pub struct InForce {
    pub card: Card,
    pub normalizer: SaltedNormalizer,
}

pub(crate) struct Transaction<'a> {
    pub(crate) sql: Open<'a>,
    key: &'a SecretKey,
    frontier: Frontier,
    /// The last entry that it appended.
    last: Option<Mark>,
}

pub(crate) struct Head {
    pub(crate) frontier: Frontier,
    /// 0, or a stage of its move to PostgreSQL.
    pub(crate) moved: u32,
}

pub(crate) fn head(sql: &Sql) -> Result<Head, LedgerError> {
    let (size, bytes, moved): (i64, Vec<u8>, _) = sql.one("SELECT size, frontier, moved FROM head", &[])?;
    let damaged = || LedgerError::Unavailable("the head of the log is damaged".into());
    Ok(Head { frontier: Frontier::from_bytes(size.cast_unsigned(), &bytes).ok_or_else(damaged)?, moved })
}

pub(crate) fn in_force(sql: &Sql) -> Result<Option<InForce>, LedgerError> {
    let parse = |(card, normalizer): (String, String)| {
        Ok(InForce { card: Card::parse(&card)?, normalizer: serde_json::from_str(&normalizer)? })
    };
    sql.optional("SELECT card, normalizer FROM cards ORDER BY serial DESC LIMIT 1", &[])?
        .map(parse)
        .transpose()
}

impl<'a> Transaction<'a> {
    /// A ledger that has lost an entry that was `committed` may have forgotten what was spent.
    pub(crate) fn begin(sql: &'a Sql, key: &'a SecretKey, committed: &[Mark]) -> Result<Self, LedgerError> {
        let sql = sql.write()?;
        let Head { frontier, moved: 0 } = head(&sql)? else {
            return Err(LedgerError::Unavailable(MOVED.into()));
        };
        for mark in committed {
            mark.require(&sql)?;
        }
        Ok(Self { sql, key, frontier, last: None })
    }

    /// Returns the last entry that it appended.
    pub(crate) fn commit(self) -> Result<Option<Mark>, LedgerError> {
        let size = self.frontier.size().cast_signed();
        let frontier = self.frontier.to_bytes();
        self.sql
            .execute("UPDATE head SET size = ?1, frontier = ?2 WHERE size != ?1", params![size, frontier])?;
        self.sql.commit().map(|()| self.last)
    }

    /// SQLite is given more pages to write than an ordinary call has, so that the probe does not fit
    /// into room that is too small for one.
    pub(crate) fn probe(&self) -> Result<(), LedgerError> {
        self.sql.batch(
            "INSERT INTO entries (position, entry) VALUES (-1, hex(zeroblob(32768)));
             DELETE FROM entries WHERE position = -1",
            "UPDATE head SET size = size",
        )
    }

    fn latest_card(&self) -> Result<Option<CardRow>, LedgerError> {
        self.sql.optional("SELECT serial, commitment, owner FROM cards ORDER BY serial DESC LIMIT 1", &[])
    }

    /// Puts `offered` in force if it is newer than the card that is, and returns the card in force.
    pub(crate) fn offer_card(&mut self, offered: Option<&InForce>) -> Result<InForce, LedgerError> {
        if let Some(InForce { card, normalizer }) = offered {
            let latest = self.latest_card()?;
            if latest.is_some_and(|(.., owner)| owner != card.owner().0) {
                return Err(LedgerError::Refused(
                    "the card has another owner than the cards in this ledger".into(),
                ));
            }
            if latest.is_none_or(|(serial, ..)| serial < card.serial().cast_signed()) {
                let text = card.to_json()?;
                let row = params![
                    card.serial().cast_signed(),
                    card.commitment().0,
                    card.owner().0,
                    text,
                    serde_json::to_string(normalizer)?
                ];
                self.sql.execute("INSERT INTO cards VALUES (?1, ?2, ?3, ?4, ?5)", row)?;
                self.append(Timestamp::now(), Event::Card(RawValue::from_string(text)?))?;
                self.append_waiting_notices()?;
            }
        }
        in_force(&self.sql)?.ok_or_else(|| LedgerError::Refused("the ledger has no card".into()))
    }

    /// A refusal comes before anything is written but the end of a taint that is over, and what a flood burns.
    pub(crate) fn record(&mut self, record: Record) -> Result<Recorded, LedgerError> {
        record.check_proof()?;
        let Record { verdict, policy_commitment, mut opening, premises, took } = record;
        let in_force = self.latest_card()?.filter(|(_, commitment, _)| *commitment == policy_commitment.0);
        let (serial, ..) = in_force.ok_or(LedgerError::StaleCard)?;
        if let Some(premises) = &premises {
            self.check_premises(premises, &verdict, &opening)?;
        }
        if self.sql.exists("SELECT 1 FROM decisions WHERE nullifier = ?1", params![opening.nullifier.0])? {
            return Err(LedgerError::Replay);
        }
        let is_refused = premises.is_some() && matches!(verdict, Verdict::Denied(_) | Verdict::Held(_));
        if let Some(premises) = premises.as_ref().filter(|_| is_refused) {
            self.count_refusal(premises, &opening)?;
        }
        let mut queued = None;
        let (outcome, code, receipt) = match verdict {
            Verdict::Allowed(proved) => (Outcome::Allowed, None, Some(proved.sign(self.key))),
            Verdict::Denied(code) => (Outcome::Denied, Some(code), None),
            Verdict::Unenforced(code) => (Outcome::Unenforced, code, None),
            Verdict::Held(hold) => {
                queued = hold.map(|hold| queue::hold(&self.sql, hold, &opening)).transpose()?.flatten();
                if hold.is_some() && queued.is_none() {
                    (Outcome::Denied, Some(Code::QueueFull), None)
                } else {
                    (Outcome::Held, Some(Code::ApprovalRequired), None)
                }
            }
            Verdict::Approved(id) => {
                opening.warrants.iter().try_for_each(|warrant| queue::give(&self.sql, id, warrant))?;
                (Outcome::Approved, None, None)
            }
            Verdict::Declined(subject, until) => {
                queue::decline(&self.sql, subject, until)?;
                (Outcome::Denied, Some(Code::Declined), None)
            }
        };
        if let Some(premises) = &premises {
            self.spend(premises, outcome, &opening.context.agent)?;
        }
        if is_refused && !allowance::admits(&self.sql, &opening)? {
            opening = CommittedOpening::new(allowance::excerpt(&opening)?)?;
        }
        let decision = Decision {
            outcome,
            nullifier: opening.nullifier,
            policy_commitment,
            execution_commitment: opening.commitment(),
            code,
            receipt,
            also_spent: opening.also_spent(),
        };
        self.write(&decision, &opening, serial, took)?;
        Ok(match (outcome, queued) {
            (Outcome::Allowed | Outcome::Unenforced, _) => {
                Recorded::Cleared(opening.cleared(decision.receipt))
            }
            (_, Some(queued)) => Recorded::Queued(queued),
            _ if code == Some(Code::QueueFull) => Recorded::QueueFull,
            _ => Recorded::Noted,
        })
    }

    /// Past an agent's allowance its refusals are only counted, and the log says so once.
    fn count_refusal(&mut self, premises: &Premises, opening: &Opening) -> Result<(), LedgerError> {
        let count = REFUSALS.charge(&self.sql, opening, 1)?;
        if count <= REFUSALS.limit {
            return Ok(());
        }
        self.spend(premises, Outcome::Denied, &opening.context.agent)?;
        if count == REFUSALS.limit + 1 {
            self.note(&Note {
                time: Timestamp::from_second(opening.context.time.unix).unwrap_or_default(),
                kind: Notice::Flood,
                server: opening.call.server.clone(),
                agent: opening.context.agent.clone(),
                detail: format!(
                    "refused {} times today; until midnight in UTC no more are recorded",
                    REFUSALS.limit
                ),
            })?;
        }
        Err(LedgerError::Flooded)
    }

    /// A refusal may rest on what has since changed: it then simply came before that change.
    fn check_premises(
        &self,
        premises: &Premises,
        verdict: &Verdict,
        opening: &Opening,
    ) -> Result<(), LedgerError> {
        let sql = &self.sql;
        let context = &opening.context;
        let tainted = taint::renew(sql, &context.agent, &premises.ended, context.time.unix)?;
        let hold = match verdict {
            Verdict::Allowed(_) => {
                tainted == context.tainted
                    && premises.usage_holds(sql)?
                    && premises.may_add(sql)?
                    && premises.approvals_hold(sql)?
            }
            Verdict::Unenforced(_) => premises.may_add(sql)?,
            Verdict::Held(_) => premises.approvals_hold(sql)?,
            _ => true,
        };
        if hold { Ok(()) } else { Err(LedgerError::Overtaken) }
    }

    fn spend(&self, premises: &Premises, outcome: Outcome, agent: &str) -> Result<(), LedgerError> {
        premises.burnt.iter().try_for_each(|warrant| queue::spend(&self.sql, warrant))?;
        if matches!(outcome, Outcome::Allowed | Outcome::Unenforced) {
            premises.warrants.iter().try_for_each(|warrant| queue::spend(&self.sql, warrant))?;
            queue::finish(&self.sql, premises.subject)?;
            for metered in premises.meters.iter().filter(|metered| metered.adds > 0) {
                usage::add(&self.sql, &metered.meter.key, agent, premises.now, metered.adds)?;
            }
        }
        Ok(())
    }

    fn write(
        &mut self,
        decision: &Decision,
        opening: &Opening,
        serial: i64,
        took: Option<Duration>,
    ) -> Result<(), LedgerError> {
        let call = &opening.call;
        let context = &opening.context;
        let time = Timestamp::from_second(context.time.unix)
            .map_err(|error| LedgerError::Unavailable(error.to_string()))?;
        let position = self.append(time, Event::Decision(Box::new(decision.clone())))?;
        let micros = took.map(|took| took.as_micros() as i64);
        let row = params![
            position,
            opening.nullifier.0,
            context.time.unix,
            serial,
            decision.outcome.as_str(),
            word(decision.code)?,
            micros
        ];
        self.sql.execute("INSERT INTO decisions VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULL, ?7)", row)?;
        let context_text = serde_json::to_string(context)?;
        let salt = serde_json::to_string(&opening.salt)?;
        let warrants = serde_json::to_string(&opening.warrants)?;
        let row = params![
            position,
            context.agent,
            call.server,
            call.method.as_str(),
            call.name,
            context_text,
            salt,
            warrants,
            call.arguments.get()
        ];
        self.sql.execute("INSERT INTO openings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)", row)?;
        Ok(())
    }

    /// False if the agent was not tainted.
    pub(crate) fn reset_taint(&mut self, agent: &str, time: Timestamp) -> Result<bool, LedgerError> {
        let was_tainted = taint::reset(&self.sql, agent)?;
        let (server, detail) = Default::default();
        let note = Note { time, kind: Notice::TaintReset, server, agent: agent.into(), detail };
        was_tainted.then(|| self.note(&note)).transpose()?;
        Ok(was_tainted)
    }

    pub(crate) fn answer(
        &mut self,
        time: Timestamp,
        nullifier: Digest,
        answer: Answer,
    ) -> Result<(), LedgerError> {
        // A commit whose reply was lost may have gone through, and then its answers come again.
        let update = "UPDATE decisions SET answer = ?2 WHERE nullifier = ?1 AND answer IS DISTINCT FROM ?2
            AND outcome IN ('allowed', 'unenforced')";
        if self.sql.execute(update, params![nullifier.0, word(answer)?])? > 0 {
            self.append(time, Event::Upstream { nullifier, answer })?;
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.frontier.size() == 0
    }

    pub(crate) fn append(&mut self, time: Timestamp, event: Event) -> Result<i64, LedgerError> {
        let position = self.frontier.size().cast_signed();
        let entry = Entry::append(&mut self.frontier, time, event, self.key)?;
        self.sql.execute("INSERT INTO entries VALUES (?1, ?2)", params![position, entry])?;
        self.last = Some(Mark::new(position, &entry));
        Ok(position)
    }
}
