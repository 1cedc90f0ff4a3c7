//! The nullifiers that a guard has honoured, each for as long as it could come again.

use zkmcp_receipt::Digest;

use crate::{
    error::LedgerError,
    sql::{Sql, params},
};

/// Two receipts that spend one warrant are dated less than this far apart.
const WARRANT_SECONDS: i64 = 24 * 60 * 60;

/// The nullifiers of one receipt.
pub(super) struct Spending<'a> {
    pub(super) issued: i64,
    pub(super) nullifier: Digest,
    /// Those of its warrants. The first is its own.
    pub(super) warrants: &'a [Digest],
}

impl Spending<'_> {
    /// What may have been used before the horizon is refused unseen. That holds even if the clock steps back, or
    /// another process on this file has a smaller maximum age.
    pub(super) fn spend(&self, sql: &Sql) -> Result<(), LedgerError> {
        let forgotten_before: i64 = sql.one("SELECT forgotten_before FROM horizon", &[])?;
        let earliest_use = if self.warrants.is_empty() {
            self.issued
        } else {
            self.issued - WARRANT_SECONDS
        };
        if earliest_use < forgotten_before {
            return Err(LedgerError::Replay);
        }
        for nullifier in self.warrants.iter().skip(1).chain([&self.nullifier]) {
            let insert = "INSERT OR IGNORE INTO nullifiers (issued, nullifier) VALUES (?1, ?2)";
            if sql.execute(insert, params![self.issued, nullifier])? == 0 {
                return Err(LedgerError::Replay);
            }
        }
        Ok(())
    }

    /// This receipt may be dated `max_age` ahead of the clock, and the next one as far behind it.
    pub(super) fn forget_old(&self, sql: &Sql, max_age: i64) -> Result<(), LedgerError> {
        let kept = max_age.saturating_mul(2).saturating_add(WARRANT_SECONDS);
        let horizon = self.issued.saturating_sub(kept);
        if sql.execute("DELETE FROM nullifiers WHERE issued < ?1", params![horizon])? > 0 {
            sql.execute(
                "UPDATE horizon SET forgotten_before = max(forgotten_before, ?1)",
                params![horizon],
            )?;
        }
        Ok(())
    }
}
