//! Recording a decision: the checks, and the writes that they guard.

use std::time::Duration;

use jiff::Timestamp;
use zkmcp_receipt::{
    Answer, Code, DecisionEntry, Digest, Event, Notice, Opening, Outcome, Receipt,
};

use crate::{
    allowance::{self, REFUSALS},
    cards,
    error::LedgerError,
    notices::{self, Note},
    openings,
    queue::{self, Placed, Queued},
    record::{CommittedOpening, DecisionRecord, Disposition, Recorded},
    sql::{Sql, params, word},
    standing::Premises,
    taint,
    transaction::Transaction,
    usage,
};

/// What came of a call that was let through.
#[derive(Clone, Copy)]
pub(crate) struct Answered {
    pub(crate) time: Timestamp,
    pub(crate) nullifier: Digest,
    pub(crate) answer: Answer,
}

/// What a verdict comes to, once the queue has had its say.
struct Carried {
    outcome: Outcome,
    code: Option<Code>,
    receipt: Option<Receipt>,
    queued: Option<Queued>,
}

/// A refusal comes before anything is written but the end of a taint that is over, and what a flood burns.
pub(crate) fn record(
    open: &mut Transaction,
    record: DecisionRecord,
) -> Result<Recorded, LedgerError> {
    record.check_proof()?;
    let DecisionRecord {
        verdict,
        policy_commitment,
        mut opening,
        premises,
        took,
    } = record;
    let serial = cards::serial_of(&open.sql, policy_commitment)?;
    if let Some(premises) = &premises {
        check_premises(&open.sql, premises, &verdict, &opening)?;
    }
    let known = "SELECT 1 FROM decisions WHERE nullifier = ?1";
    if open.sql.exists(known, params![opening.nullifier])? {
        return Err(LedgerError::Replay);
    }
    let is_refusal = matches!(
        verdict,
        Disposition::Denied(_) | Disposition::Held(_) | Disposition::Asking
    );
    if is_refusal && let Some(premises) = &premises {
        count_refusal(open, premises, &opening)?;
    }

    let Carried {
        outcome,
        code,
        receipt,
        queued,
    } = carry_out(open, verdict, &opening)?;
    if let Some(premises) = &premises {
        spend(&open.sql, premises, outcome, &opening)?;
        if is_refusal && !allowance::admits(&open.sql, &opening)? {
            opening = CommittedOpening::new(allowance::excerpt(&opening)?)?;
        }
    }
    let decision = DecisionEntry {
        outcome,
        nullifier: opening.nullifier,
        policy_commitment,
        execution_commitment: opening.commitment(),
        code,
        receipt,
        also_spent: opening.also_spent(),
    };
    write(open, &decision, &opening, serial, took)?;
    Ok(match (outcome, queued) {
        (Outcome::Allowed | Outcome::Unenforced, _) => {
            Recorded::Cleared(opening.cleared(decision.receipt))
        }
        (_, Some(queued)) => Recorded::Queued(queued),
        _ if code == Some(Code::QueueFull) => Recorded::QueueFull,
        _ => Recorded::Noted,
    })
}

fn carry_out(
    open: &Transaction,
    verdict: Disposition,
    opening: &Opening,
) -> Result<Carried, LedgerError> {
    let plain = |outcome, code| Carried {
        outcome,
        code,
        receipt: None,
        queued: None,
    };
    let held = plain(Outcome::Held, Some(Code::ApprovalRequired));
    Ok(match verdict {
        Disposition::Allowed(proved) => Carried {
            receipt: Some(proved.sign(open.key)),
            ..plain(Outcome::Allowed, None)
        },
        Disposition::Denied(code) => plain(Outcome::Denied, Some(code)),
        Disposition::Unenforced(code) => plain(Outcome::Unenforced, code),
        Disposition::Asking => held,
        Disposition::Held(hold) => match queue::hold(&open.sql, hold, opening)? {
            Placed::Queued(queued) => Carried {
                queued: Some(queued),
                ..held
            },
            Placed::NoRoom => plain(Outcome::Denied, Some(Code::QueueFull)),
        },
        Disposition::Approved(id) => {
            for warrant in &opening.warrants {
                queue::give(&open.sql, id, warrant)?;
            }
            plain(Outcome::Approved, None)
        }
        Disposition::Declined { id, until, denial } => {
            queue::decline(&open.sql, id, until, denial, opening)?;
            plain(Outcome::Denied, Some(Code::Declined))
        }
    })
}

/// Past an agent's allowance its refusals are only counted, and the log says so once.
fn count_refusal(
    open: &mut Transaction,
    premises: &Premises,
    opening: &Opening,
) -> Result<(), LedgerError> {
    let count = REFUSALS.charge(&open.sql, opening, 1)?;
    if count <= REFUSALS.limit {
        return Ok(());
    }
    spend(&open.sql, premises, Outcome::Denied, opening)?;
    if count == REFUSALS.limit + 1 {
        notices::note(
            open,
            &Note {
                time: Timestamp::from_second(opening.context.time.unix).unwrap_or_default(),
                kind: Notice::Flood,
                server: opening.call.server.clone(),
                agent: opening.context.agent.clone(),
                detail: format!(
                    "refused {} times today; until midnight in UTC no more are recorded",
                    REFUSALS.limit
                ),
            },
        )?;
    }
    Err(LedgerError::Flooded)
}

/// A refusal may rest on what has since changed: it then simply came before that change.
fn check_premises(
    sql: &Sql,
    premises: &Premises,
    verdict: &Disposition,
    opening: &Opening,
) -> Result<(), LedgerError> {
    let context = &opening.context;
    taint::remove(sql, &context.agent, &premises.ended)?;
    let tainted = taint::renew(sql, &context.agent, &premises.client, context.time.unix)? > 0;
    let hold = match verdict {
        Disposition::Allowed(_) => {
            tainted == context.tainted
                && premises.usage_holds(sql)?
                && premises.may_add(sql)?
                && premises.approvals_hold(sql)?
        }
        Disposition::Unenforced(_) => premises.may_add(sql)?,
        Disposition::Held(_) | Disposition::Asking => premises.approvals_hold(sql)?,
        _ => true,
    };
    if hold {
        Ok(())
    } else {
        Err(LedgerError::Overtaken)
    }
}

fn spend(
    sql: &Sql,
    premises: &Premises,
    outcome: Outcome,
    opening: &Opening,
) -> Result<(), LedgerError> {
    let agent = &opening.context.agent;
    queue::spend(sql, &premises.burnt)?;
    if matches!(outcome, Outcome::Allowed | Outcome::Unenforced) {
        queue::spend(sql, &premises.warrants)?;
        queue::finish(sql, premises.subject, opening)?;
        for metered in premises.meters.iter().filter(|metered| metered.adds > 0) {
            usage::add(sql, &metered.meter.key, agent, premises.now, metered.adds)?;
        }
    }
    Ok(())
}

fn write(
    open: &mut Transaction,
    decision: &DecisionEntry,
    opening: &Opening,
    serial: i64,
    took: Option<Duration>,
) -> Result<(), LedgerError> {
    let second = opening.context.time.unix;
    let time = Timestamp::from_second(second)
        .map_err(|error| LedgerError::Unavailable(error.to_string()))?;
    let position = open.append(time, Event::Decision(Box::new(decision.clone())))?;
    let outcome = decision.outcome.as_str();
    let code = word(decision.code)?;
    let micros = took.map(|took| took.as_micros() as i64);
    open.sql.execute(
        "INSERT INTO decisions (position, nullifier, time, serial, outcome, code, micros)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
        params![
            position,
            opening.nullifier,
            second,
            serial,
            outcome,
            code,
            micros
        ],
    )?;
    openings::keep(&open.sql, position, opening)
}

pub(crate) fn answer(open: &mut Transaction, answered: Answered) -> Result<(), LedgerError> {
    let Answered {
        time,
        nullifier,
        answer,
    } = answered;
    // A commit whose reply was lost may have gone through, and then its answers come again.
    let changed = open.sql.execute(
        "UPDATE decisions SET answer = ?2 WHERE nullifier = ?1 AND answer IS DISTINCT FROM ?2
           AND outcome IN ('allowed', 'unenforced')",
        params![nullifier, word(answer)?],
    )?;
    if changed > 0 {
        open.append(time, Event::Upstream { nullifier, answer })?;
    }
    Ok(())
}
