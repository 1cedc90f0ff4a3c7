//! What a guard remembers across restarts: the newest card that it has seen, and the receipts that
//! it has honoured.

use std::path::Path;

use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params};
use zkmcp_receipt::{Card, Digest, ReceiptBody};

use crate::{error::LedgerError, sql::sqlite};

const STEPS: [&str; 1] = ["
    CREATE TABLE card (only INTEGER PRIMARY KEY CHECK (only = 0), serial INTEGER NOT NULL, card TEXT NOT NULL) STRICT;
    CREATE TABLE spent (issued INTEGER NOT NULL, nullifier BLOB NOT NULL UNIQUE) STRICT;
    CREATE INDEX spent_by_age ON spent (issued);
    CREATE TABLE horizon (forgotten_before INTEGER NOT NULL) STRICT;
    INSERT INTO horizon VALUES (0);
"];

/// How long a nullifier is kept. What is older is refused unseen, even if the clock steps back.
const KEPT_SECONDS: i64 = 24 * 60 * 60;

/// A receipt is on disk as used, and was not before. Only [`Spent::spend`] makes one.
pub struct Honoured(());

pub struct Spent(Connection);

impl Spent {
    pub fn open(path: &Path) -> Result<Self, LedgerError> {
        sqlite::open(path, &STEPS).map(Self)
    }

    /// Keeps `offered` if it is the first card, or a newer one of the same owner. Returns the card kept.
    pub fn offer_card(&mut self, offered: Card) -> Result<Card, LedgerError> {
        let transaction = self
            .0
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        let kept = transaction
            .query_row("SELECT card FROM card", [], |row| row.get::<_, String>(0))
            .optional()?;
        match kept.as_deref().map(Card::parse).transpose()? {
            Some(kept) if kept.owner() != offered.owner() => Err(LedgerError::Refused(
                "the card has another owner than the one this guard knows".into(),
            )),
            Some(kept) if kept.serial() >= offered.serial() => Ok(kept),
            _ => {
                transaction.execute(
                    "REPLACE INTO card (only, serial, card) VALUES (0, ?1, ?2)",
                    params![offered.serial().cast_signed(), offered.to_json()?],
                )?;
                transaction.commit()?;
                Ok(offered)
            }
        }
    }

    /// Returns once its nullifier and its further warrants' are on disk, unless one was there before or `card` is not the newest.
    pub fn spend(
        &mut self,
        card: &Card,
        body: &ReceiptBody,
        warrants: &[Digest],
    ) -> Result<Honoured, LedgerError> {
        let transaction = self
            .0
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        let number = |query| transaction.query_row(query, [], |row| row.get::<_, i64>(0));
        let serial = number("SELECT serial FROM card")?;
        let forgotten_before = number("SELECT forgotten_before FROM horizon")?;
        if serial != card.serial().cast_signed() {
            return Err(LedgerError::StaleCard);
        }
        let issued = body.issued_at.as_second();
        for nullifier in warrants.iter().chain([&body.nullifier]) {
            let insert = "INSERT OR IGNORE INTO spent (issued, nullifier) VALUES (?1, ?2)";
            if issued < forgotten_before
                || transaction.execute(insert, params![issued, nullifier.0])? == 0
            {
                return Err(LedgerError::Replay);
            }
        }
        if transaction.execute(
            "DELETE FROM spent WHERE issued < ?1",
            [issued - KEPT_SECONDS],
        )? > 0
        {
            transaction.execute(
                "UPDATE horizon SET forgotten_before = max(forgotten_before, ?1)",
                [issued - KEPT_SECONDS],
            )?;
        }
        transaction.commit()?;
        Ok(Honoured(()))
    }
}
