//! What the ledger knows that a decision rests on: read before the proof, and held against it after.

use jiff::Timestamp;
use zkmcp_receipt::{Digest, Warrant};

use crate::{
    error::LedgerError,
    queue::{self, AgentCall},
    settled::Denial,
    sql::Sql,
    taint::{self, Taint},
    tickets::{self, Position},
    usage::Meter,
};

pub struct Inquiry<'a> {
    pub agent: &'a str,
    pub meters: &'a [Meter],
    pub subject: AgentCall,
    /// The warrants that came with the call.
    pub shown: &'a [Warrant],
    /// In seconds.
    pub now: i64,
}

pub struct Standing {
    /// For each meter.
    pub spent: Vec<i64>,
    pub taints: Vec<Taint>,
    /// Given in the queue for this call.
    pub warrants: Vec<Warrant>,
    /// A person has refused this call.
    pub declined: Option<Denial>,
    /// Some shown warrant is spent or burnt.
    pub replayed: bool,
}

impl Inquiry<'_> {
    pub(crate) fn answer(&self, sql: &Sql) -> Result<Standing, LedgerError> {
        let sql = sql.snapshot()?;
        Ok(Standing {
            spent: self
                .meters
                .iter()
                .map(|meter| meter.read(&sql))
                .collect::<Result<_, _>>()?,
            taints: taint::of(&sql, self.agent)?,
            warrants: queue::warrants(&sql, self.subject)?,
            declined: queue::denial(&sql, self.subject, self.now)?,
            replayed: queue::is_any_spent(&sql, self.shown)?,
        })
    }
}

/// One meter, what it read, and what this call adds to it.
#[derive(Clone)]
pub struct Metered {
    pub meter: Meter,
    pub spent: i64,
    pub adds: i64,
}

/// What a gateway's decision took to be so, beside its opening.
#[derive(Clone)]
pub struct Premises {
    pub subject: AgentCall,
    /// Under which it holds a ticket, if it has one.
    pub holder: Digest,
    /// In milliseconds.
    pub now: i64,
    pub meters: Vec<Metered>,
    /// The running client that makes the call, as a taint names its holder.
    pub client: String,
    /// The taints that it took to be over.
    pub ended: Vec<Taint>,
    /// Warrants that were shown with a call that is not theirs.
    pub burnt: Vec<Warrant>,
    /// Those that it counted.
    pub warrants: Vec<Warrant>,
}

impl Premises {
    /// Whether the warrants are still unspent, and nobody has refused the call since.
    pub(crate) fn approvals_hold(&self, sql: &Sql) -> Result<bool, LedgerError> {
        let second = self.now.div_euclid(1000);
        Ok(!queue::is_any_spent(sql, &self.warrants)?
            && queue::denial(sql, self.subject, second)?.is_none())
    }

    /// Whether no other call has an earlier ticket for a usage that this one adds to.
    pub(crate) fn may_add(&self, sql: &Sql) -> Result<bool, LedgerError> {
        let moved = self
            .meters
            .iter()
            .filter(|metered| metered.adds > 0)
            .map(|metered| &metered.meter);
        Ok(
            tickets::position(sql, self.holder, moved, Timestamp::now().as_millisecond())?
                == Position::First,
        )
    }

    pub(crate) fn usage_holds(&self, sql: &Sql) -> Result<bool, LedgerError> {
        for Metered { meter, spent, .. } in &self.meters {
            if meter.read(sql)? != *spent {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
