//! What became of the calls that waited: which ran, and who refused the others and why. This is private, and is
//! erased when it is pruned.

use jiff::Timestamp;
use serde::Serialize;
use zkmcp_receipt::{Digest, Opening};

use crate::{
    error::LedgerError,
    sql::{FromRow, Sql, SqlRow, from_row, params},
};

/// In characters.
pub const MAX_REASON: usize = 500;
const MAX_NAME: usize = 100;

/// A person's refusal of a waiting call. It has no signature, so it is the gateway's word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Denial {
    pub by: Option<String>,
    /// As they wrote it. Whoever shows it escapes it.
    pub reason: Option<String>,
}

from_row!(Denial: by, reason);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    Ran,
    Denied(Denial),
}

#[derive(Clone, Debug)]
pub struct Settled {
    /// The decision that let it through or refused it.
    pub decision: Digest,
    pub time: Timestamp,
    pub fate: Fate,
}

impl Denial {
    /// A blank text is none.
    pub fn new(by: Option<&str>, reason: Option<&str>) -> Result<Self, LedgerError> {
        Ok(Self {
            by: bounded(by, "a name", MAX_NAME)?,
            reason: bounded(reason, "a reason", MAX_REASON)?,
        })
    }
}

fn bounded(text: Option<&str>, what: &str, most: usize) -> Result<Option<String>, LedgerError> {
    let Some(text) = text.map(str::trim).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    // A form sends each line's end as two characters.
    let text = text.replace("\r\n", "\n");
    if text.chars().count() > most {
        let why = format!("{what} has at most {most} characters");
        return Err(LedgerError::Refused(why));
    }
    Ok(Some(text))
}

impl FromRow for Settled {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        Ok(Self {
            decision: row.take()?,
            time: row.take()?,
            fate: if row.take()? {
                Fate::Denied(Denial::from_row(row)?)
            } else {
                Fate::Ran
            },
        })
    }
}

/// The first fate stands: a refused call may run later, once its refusal has lapsed.
pub(crate) fn keep(
    sql: &Sql,
    approval: Digest,
    fate: Fate,
    opening: &Opening,
) -> Result<(), LedgerError> {
    let is_denied = fate != Fate::Ran;
    let Denial { by, reason } = match fate {
        Fate::Denied(denial) => denial,
        Fate::Ran => Denial::default(),
    };
    let time = opening.context.time.unix;
    sql.execute(
        "INSERT INTO settled (approval, decision, time, denied, who, reason)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING",
        params![approval, opening.nullifier, time, is_denied, by, reason],
    )?;
    Ok(())
}

pub(crate) fn find(sql: &Sql, approval: Digest) -> Result<Option<Settled>, LedgerError> {
    sql.optional(
        "SELECT decision, time, denied, who, reason FROM settled WHERE approval = ?1",
        params![approval],
    )
}

pub(crate) fn denial(sql: &Sql, decision: Digest) -> Result<Option<Denial>, LedgerError> {
    sql.optional(
        "SELECT who, reason FROM settled WHERE decision = ?1 AND denied = 1",
        params![decision],
    )
}
