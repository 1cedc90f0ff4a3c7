//! One write transaction on the ledger, in which entries are appended to the log.

use jiff::Timestamp;
use zkmcp_receipt::{Entry, Event, Frontier, SecretKey};

use crate::{
    error::LedgerError,
    head::{self, Head, MOVED, MoveStage, head},
    mark::Mark,
    postings::{self, BLOCK},
    sql::{Open, Sql, params},
};

pub(crate) struct Transaction<'a> {
    pub(crate) sql: Open<'a>,
    pub(crate) key: &'a SecretKey,
    frontier: Frontier,
    /// The block of the index that was being filled when it began.
    block: i64,
    /// The last entry that it appended.
    last: Option<Mark>,
}

impl<'a> Transaction<'a> {
    /// A ledger that has lost an entry that was `committed` may have forgotten what was spent.
    pub(crate) fn begin(
        sql: &'a Sql,
        key: &'a SecretKey,
        committed: &[Mark],
    ) -> Result<Self, LedgerError> {
        let sql = sql.write()?;
        let Head {
            frontier,
            stage: MoveStage::Here,
        } = head(&sql)?
        else {
            return Err(LedgerError::Unavailable(MOVED.into()));
        };
        for mark in committed {
            mark.require(&sql)?;
        }
        Ok(Self {
            sql,
            key,
            block: frontier.size().cast_signed() / BLOCK,
            frontier,
            last: None,
        })
    }

    /// Returns the last entry that it appended.
    pub(crate) fn commit(self) -> Result<Option<Mark>, LedgerError> {
        let size = self.frontier.size().cast_signed();
        if size / BLOCK > self.block {
            postings::extend(&self.sql, size)?;
        }
        head::advance(&self.sql, &self.frontier)?;
        self.sql.commit()?;
        Ok(self.last)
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

    pub(crate) fn is_empty(&self) -> bool {
        self.frontier.size() == 0
    }

    pub(crate) fn append(&mut self, time: Timestamp, event: Event) -> Result<i64, LedgerError> {
        let position = self.frontier.size().cast_signed();
        let entry = Entry::append(&mut self.frontier, time, event, self.key)?;
        let insert = "INSERT INTO entries (position, entry) VALUES (?1, ?2)";
        self.sql.execute(insert, params![position, entry])?;
        self.last = Some(Mark::new(position, &entry));
        Ok(position)
    }
}
