//! Following the decisions as they are recorded.
//!
//! A position is given out under the one write lock, which is held until the commit. So whoever has seen a
//! position has seen all before it, however many gateways write. Pruning and moving keep every position.

use std::{fmt, str::FromStr};

use zkmcp_receipt::Digest;

use crate::{
    error::LedgerError,
    filter::{Filter, PAGE},
    head::{MOVED, MoveStage, head},
    listing::{self, Listed},
    reader::Reader,
    sql::params,
};

/// The place of one decision in one ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    position: i64,
    /// No other ledger has this decision there.
    decision: Digest,
}

impl From<&Listed> for Cursor {
    fn from(listed: &Listed) -> Self {
        Self {
            position: listed.index,
            decision: listed.nullifier,
        }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}.{}", self.position, self.decision)
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (position, decision) = text.trim().strip_prefix("1.")?.split_once('.')?;
            Some(Self {
                position: position.parse().ok()?,
                decision: decision.parse().ok()?,
            })
        };
        read().ok_or("expected the whole `cursor` of a line that `zkmcp ledger follow` wrote")
    }
}

/// The decisions after a cursor, a batch at a time.
pub struct Feed {
    last: Option<Cursor>,
    /// The first position that has not been read.
    next: i64,
}

pub struct Batch {
    /// Oldest first.
    pub decisions: Vec<Listed>,
    /// The ledger had no more when this was read.
    pub is_last: bool,
}

impl Feed {
    /// Without a cursor it begins with the first decision.
    pub fn after(last: Option<Cursor>) -> Self {
        let next = last.map_or(0, |last| last.position.saturating_add(1));
        Self { last, next }
    }

    /// It fails if the ledger is not, or is no longer, the one that the feed has come from.
    pub fn read(&mut self, reader: &Reader) -> Result<Batch, LedgerError> {
        reader.sql.check_files()?;
        let sql = reader.sql.snapshot()?;
        if let Some(Cursor { position, decision }) = self.last {
            let known = "SELECT 1 FROM decisions WHERE position = ?1 AND nullifier = ?2";
            if !sql.exists(known, params![position, decision])? {
                return Err(LedgerError::Refused(format!(
                    "the cursor is of another ledger, or this one has lost its end: \
                     it has no decision {decision} at index {position}"
                )));
            }
        }
        let head = head(&sql)?;
        let size = head.frontier.size().cast_signed();
        if self.next >= size && head.stage != MoveStage::Here {
            return Err(LedgerError::Unavailable(MOVED.into()));
        }
        let end = size.min(self.next + PAGE);
        let decisions = listing::between(&sql, &Filter::default(), self.next..end)?;
        self.last = decisions.last().map(Cursor::from).or(self.last);
        self.next = end;
        Ok(Batch {
            decisions,
            is_last: end == size,
        })
    }
}
