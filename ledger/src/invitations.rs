//! Invitations to enrol a passkey, and the passkeys that wait for the owner. Nothing here gives anyone any power:
//! only a card does. Of an invitation's token only the digest is kept.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use zkmcp_receipt::{Digest, MAX_APPROVERS, Passkey};

use crate::{
    error::LedgerError,
    sql::{FromRow, Sql, SqlRow, from_row, params},
};

/// How long an enrolled passkey waits for the owner, in seconds.
const PENDING: i64 = 7 * 24 * 60 * 60;

/// How long an invitation is remembered after its end, so that its holder is told why it no longer works.
const REMEMBERED: i64 = 7 * 24 * 60 * 60;

pub struct Invited {
    pub person: String,
    pub until: Timestamp,
    pub used: Option<Timestamp>,
}

from_row!(Invited: person, until, used);

/// A passkey that was enrolled, and is not in the card.
#[derive(Clone, Serialize, Deserialize)]
pub struct PendingPasskey {
    #[serde(rename = "name")]
    pub person: String,
    pub enrolled: Timestamp,
    pub passkey: Passkey,
}

impl FromRow for PendingPasskey {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        Ok(Self {
            person: row.take()?,
            enrolled: row.take()?,
            passkey: row.take_json()?,
        })
    }
}

pub(crate) fn add(
    sql: &Sql,
    digest: Digest,
    person: &str,
    now: Timestamp,
    until: Timestamp,
) -> Result<(), LedgerError> {
    let now = now.as_second();
    let open: i64 = sql.one(
        "SELECT count(*) FROM invitations WHERE until > ?1 AND person <> ?2
           AND (used IS NULL OR passkey IS NOT NULL)",
        params![now, person],
    )?;
    if open >= MAX_APPROVERS as i64 {
        return Err(LedgerError::Refused(format!(
            "{MAX_APPROVERS} invitations are open already; accept or withdraw some"
        )));
    }
    sql.execute(
        "DELETE FROM invitations WHERE until < ?1 OR (lower(person) = lower(?2) AND used IS NULL)",
        params![now - REMEMBERED, person],
    )?;
    sql.execute(
        "INSERT INTO invitations (digest, person, until) VALUES (?1, ?2, ?3)",
        params![digest, person, until.as_second()],
    )?;
    Ok(())
}

pub(crate) fn find(sql: &Sql, digest: Digest) -> Result<Option<Invited>, LedgerError> {
    sql.optional(
        "SELECT person, until, used FROM invitations WHERE digest = ?1",
        params![digest],
    )
}

/// One statement tests the invitation and uses it up, so of two that race only one is taken.
pub(crate) fn enrol(
    sql: &Sql,
    digest: Digest,
    passkey: &Passkey,
    now: Timestamp,
) -> Result<bool, LedgerError> {
    let now = now.as_second();
    let changed = sql.execute(
        "UPDATE invitations SET used = ?2, until = ?3, passkey = ?4
         WHERE digest = ?1 AND used IS NULL AND until > ?2",
        params![digest, now, now + PENDING, serde_json::to_string(passkey)?],
    )?;
    Ok(changed > 0)
}

pub(crate) fn pending(sql: &Sql, now: Timestamp) -> Result<Vec<PendingPasskey>, LedgerError> {
    sql.all(
        "SELECT person, used, passkey FROM invitations WHERE passkey IS NOT NULL AND until > ?1
         ORDER BY used, person",
        params![now.as_second()],
    )
}

pub(crate) fn withdraw(
    sql: &Sql,
    person: &str,
    only: Option<&Passkey>,
) -> Result<usize, LedgerError> {
    if let Some(passkey) = only {
        return sql.execute(
            "UPDATE invitations SET passkey = NULL WHERE person = ?1 AND passkey = ?2",
            params![person, serde_json::to_string(passkey)?],
        );
    }
    sql.execute(
        "DELETE FROM invitations WHERE lower(person) = lower(?1)
           AND (used IS NULL OR passkey IS NOT NULL)",
        params![person],
    )
}
