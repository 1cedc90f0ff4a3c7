//! The calls that were forwarded before a checkpoint, which are what a claim is about.

use zkmcp_receipt::{Digest, Outcome};

use crate::{
    cards::InForce,
    error::LedgerError,
    filter::PAGE,
    reader::Reader,
    sql::{from_row, params},
};

pub struct AllowedCall {
    /// The index of its decision in the log.
    pub position: i64,
    pub nullifier: Digest,
    /// Of the card that it was decided under.
    pub serial: i64,
}

from_row!(AllowedCall: position, nullifier, serial);

impl Reader {
    /// Every card that has been in force, oldest first.
    pub fn cards(&self) -> Result<Vec<InForce>, LedgerError> {
        self.sql
            .all("SELECT card, normalizer FROM cards ORDER BY serial", &[])
    }

    /// How many of the first `size` entries are decisions with this outcome.
    pub fn count_before(&self, size: u64, outcome: Outcome) -> Result<u64, LedgerError> {
        let count: i64 = self.sql.one(
            "SELECT count(*) FROM decisions WHERE position < ?1 AND outcome = ?2",
            params![size.cast_signed(), outcome.as_str()],
        )?;
        Ok(count.cast_unsigned())
    }

    /// Visits the allowed calls among the first `size` entries, oldest first.
    pub fn allowed_before<E: From<LedgerError>>(
        &self,
        size: u64,
        mut visit: impl FnMut(AllowedCall) -> Result<(), E>,
    ) -> Result<(), E> {
        let page = "SELECT position, nullifier, serial FROM decisions
            WHERE position >= ?1 AND position < ?2 AND outcome = ?3 ORDER BY position";
        let size = size.cast_signed();
        for start in (0..size).step_by(PAGE as usize) {
            let end = size.min(start + PAGE);
            let calls = self
                .sql
                .all(page, params![start, end, Outcome::Allowed.as_str()])?;
            calls.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }
}
