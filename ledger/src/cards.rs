//! The cards that gateways on this ledger have taken up.

use jiff::Timestamp;
use serde_json::value::RawValue;
use zkmcp_receipt::{Card, Digest, Event, SaltedNormalizer};

use crate::{
    error::LedgerError,
    notices,
    sql::{FromRow, Sql, SqlRow, from_row, params},
    transaction::Transaction,
};

/// The card with the highest serial that any gateway on this ledger has taken up.
pub struct InForce {
    pub card: Card,
    pub normalizer: SaltedNormalizer,
}

impl FromRow for InForce {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        let card = Card::parse(&row.take::<String>()?)?;
        let normalizer = row.take_json()?;
        Ok(Self { card, normalizer })
    }
}

/// What can be known of a card without parsing it.
struct CardRow {
    serial: i64,
    commitment: Digest,
    owner: Vec<u8>,
}

from_row!(CardRow: serial, commitment, owner);

fn latest(sql: &Sql) -> Result<Option<CardRow>, LedgerError> {
    sql.optional(
        "SELECT serial, commitment, owner FROM cards ORDER BY serial DESC LIMIT 1",
        &[],
    )
}

pub(crate) fn in_force(sql: &Sql) -> Result<Option<InForce>, LedgerError> {
    sql.optional(
        "SELECT card, normalizer FROM cards ORDER BY serial DESC LIMIT 1",
        &[],
    )
}

/// The serial of the card in force, which must have this commitment.
pub(crate) fn serial_of(sql: &Sql, commitment: Digest) -> Result<i64, LedgerError> {
    match latest(sql)? {
        Some(card) if card.commitment == commitment => Ok(card.serial),
        _ => Err(LedgerError::StaleCard),
    }
}

/// Puts a card in force if it is newer than the one that is.
pub(crate) fn offer(open: &mut Transaction, offered: &InForce) -> Result<(), LedgerError> {
    let InForce { card, normalizer } = offered;
    let serial = card.serial().cast_signed();
    if let Some(latest) = latest(&open.sql)? {
        if latest.owner != card.owner().0 {
            let why = "the card has another owner than the cards in this ledger";
            return Err(LedgerError::Refused(why.into()));
        }
        if latest.serial >= serial {
            return Ok(());
        }
    }
    let text = card.to_json()?;
    let normalizer = serde_json::to_string(normalizer)?;
    open.sql.execute(
        "INSERT INTO cards (serial, commitment, owner, card, normalizer)
         VALUES (?1, ?2, ?3, ?4, ?5)",
        params![serial, card.commitment(), card.owner().0, text, normalizer],
    )?;
    open.append(Timestamp::now(), Event::Card(RawValue::from_string(text)?))?;
    notices::append_waiting(open)
}

pub(crate) fn highest_serial(sql: &Sql) -> Result<u64, LedgerError> {
    let serial: Option<i64> = sql.one("SELECT max(serial) FROM cards", &[])?;
    Ok(serial.unwrap_or(0).cast_unsigned())
}
