//! A guard's own count of a usage, held against what the gateway states.
//!
//! Take any set of calls that add to one usage within one window. An honest gateway recorded one of them last, and
//! that call's usage includes them all. So the set adds no more than the largest usage that is stated in it. The
//! meter holds for a call if that is true of every such set with the call in it.
//!
//! Less would not do. With only the whole window, one call that overstates its usage, under a rule with no budget,
//! would cover for all the others. With only the window that ends at the call, a gateway could date each call a
//! second before the last, and no two would meet.

use zkmcp_receipt::Digest;

use crate::{
    error::LedgerError,
    sql::{FromRow, Sql, SqlRow, from_row, params},
};

/// So many seconds' calls are forgotten at a time, so that no call waits while a whole day's are.
const FORGOTTEN_AT_ONCE: i64 = 8;

/// What one call adds to one usage, and what its proofs took that usage to be.
pub struct StatedUsage<'a> {
    /// It names the usage, and whose it is.
    pub meter: Digest,
    /// More than 0.
    pub adds: i64,
    /// With this call included.
    pub stated: i64,
    /// The first second that is wholly in the window of every call of a given second.
    pub window_start: Box<dyn Fn(i64) -> i64 + 'a>,
}

/// A second that calls are dated in. The totals run on from second to second, so a window costs two look-ups.
struct MeteredSecond {
    second: i64,
    total_before: i128,
    total_after: i128,
}

impl FromRow for MeteredSecond {
    fn from_row(mut row: SqlRow) -> Result<Self, LedgerError> {
        Ok(Self {
            second: row.take()?,
            total_before: i128::from_be_bytes(row.take()?),
            total_after: i128::from_be_bytes(row.take()?),
        })
    }
}

struct MeteredCall {
    stated: i64,
    second: i64,
    position: i64,
    adds: i64,
}

from_row!(MeteredCall: stated, second, position, adds);

impl StatedUsage<'_> {
    /// Counts the call at that position of the log, and says whether the meter holds for it.
    pub(super) fn count(&self, sql: &Sql, issued: i64, position: i64) -> Result<bool, LedgerError> {
        sql.execute(
            "INSERT INTO metered_calls (meter, second, position, adds, stated) VALUES (?1, ?2, ?3, ?4, ?5)",
            params![self.meter, issued, position, self.adds, self.stated],
        )?;
        for end in self.add_to_totals(sql, issued)? {
            let start = (self.window_start)(end.second);
            if start <= issued && !self.holds_in(sql, start, &end)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns the call's own second, and each later one that has calls.
    fn add_to_totals(&self, sql: &Sql, issued: i64) -> Result<Vec<MeteredSecond>, LedgerError> {
        let mut seconds: Vec<MeteredSecond> = sql.all(
            "SELECT second, total_before, total_after FROM metered_seconds
             WHERE meter = ?1 AND second >= ?2 ORDER BY second",
            params![self.meter, issued],
        )?;
        if seconds.first().is_none_or(|first| first.second > issued) {
            let total = match seconds.first() {
                Some(next) => next.total_before,
                None => self.last_total(sql)?,
            };
            let own = MeteredSecond {
                second: issued,
                total_before: total,
                total_after: total,
            };
            seconds.insert(0, own);
        }
        for row in &mut seconds {
            row.total_after += i128::from(self.adds);
            if row.second > issued {
                row.total_before += i128::from(self.adds);
            }
            sql.execute(
                "REPLACE INTO metered_seconds (meter, second, total_before, total_after) VALUES (?1, ?2, ?3, ?4)",
                params![
                    self.meter,
                    row.second,
                    row.total_before.to_be_bytes(),
                    row.total_after.to_be_bytes()
                ],
            )?;
        }
        Ok(seconds)
    }

    fn last_total(&self, sql: &Sql) -> Result<i128, LedgerError> {
        let last: Option<[u8; 16]> = sql.optional(
            "SELECT total_after FROM metered_seconds WHERE meter = ?1 ORDER BY second DESC LIMIT 1",
            params![self.meter],
        )?;
        Ok(last.map_or(0, i128::from_be_bytes))
    }

    /// A call that states as much as all that remain add up to clears every set that it is in, and is set aside.
    /// This call is soon such a one: at once, unless others have overtaken it. If none is, the rest is a set that fails.
    fn holds_in(&self, sql: &Sql, start: i64, end: &MeteredSecond) -> Result<bool, LedgerError> {
        let before: [u8; 16] = sql.one(
            "SELECT total_before FROM metered_seconds WHERE meter = ?1 AND second >= ?2 ORDER BY second LIMIT 1",
            params![self.meter, start],
        )?;
        let mut remaining = end.total_after - i128::from_be_bytes(before);
        let mut aside = MeteredCall {
            stated: i64::MAX,
            second: i64::MAX,
            position: i64::MAX,
            adds: 0,
        };
        while !covers(self.stated, remaining) {
            let highest: Option<MeteredCall> = sql.optional(
                "SELECT stated, second, position, adds FROM metered_calls INDEXED BY metered_calls_by_stated
                 WHERE meter = ?1 AND (stated, second, position) < (?2, ?3, ?4) AND second BETWEEN ?5 AND ?6
                 ORDER BY stated DESC, second DESC, position DESC LIMIT 1",
                params![self.meter, aside.stated, aside.second, aside.position, start, end.second],
            )?;
            match highest {
                Some(call) if covers(call.stated, remaining) => aside = call,
                _ => return Ok(false),
            }
            remaining -= i128::from(aside.adds);
        }
        Ok(true)
    }

    /// Forgets calls that are in no window of a receipt from `earliest_fresh` on. Seconds go whole, so that the totals
    /// stay those of the calls that are left.
    pub(super) fn forget_old(&self, sql: &Sql, earliest_fresh: i64) -> Result<(), LedgerError> {
        let needed_from = (self.window_start)(earliest_fresh);
        let oldest: Vec<i64> = sql.all(
            "SELECT second FROM metered_seconds WHERE meter = ?1 AND second < ?2 ORDER BY second LIMIT ?3",
            params![self.meter, needed_from, FORGOTTEN_AT_ONCE],
        )?;
        if let Some(last) = oldest.last() {
            for delete in [
                "DELETE FROM metered_calls WHERE meter = ?1 AND second <= ?2",
                "DELETE FROM metered_seconds WHERE meter = ?1 AND second <= ?2",
            ] {
                sql.execute(delete, params![self.meter, last])?;
            }
        }
        Ok(())
    }
}

/// A gateway's count stops at the largest number that a usage can be.
fn covers(stated: i64, total: i128) -> bool {
    stated == i64::MAX || i128::from(stated) >= total
}
